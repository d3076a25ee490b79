/* SPDX-License-Identifier: MIT */
#include "draw/heat.h"

#include <string.h>

#include "base/idmap.h"
#include "draw/label.h"

struct merged_side heat_merge_side(const struct heat_side *side, size_t most)
{
	size_t group = group_size(side->count, most ? most : 1);

	return (struct merged_side){ side, group, (side->count + group - 1) / group };
}

static size_t index_of(const struct heat_grid *grid, size_t row, size_t column)
{
	return row / grid->rows.group * grid->columns.count + column / grid->columns.group;
}

static bool is_inside(const struct heat_map *map, const struct heat_entry *entry)
{
	return entry->row < map->rows.count && entry->column < map->columns.count;
}

static void cell_add(struct heat_cell *cell, double value)
{
	if (is_known(value)) {
		cell->value += value;
		cell->parts++;
	}
}

static double cell_value(const struct heat_cell *cell, enum chart_merge merge)
{
	if (!cell->parts)
		return NAN;
	return merge == CHART_MEAN ? cell->value / (double)cell->parts : cell->value;
}

static struct scale colour_scale(const struct heat_map *map)
{
	struct scale scale = scale_empty(map->value.log);
	const bool is_share = map->value.unit && !strcmp(map->value.unit, "%");

	if (map->merge == CHART_SUM || map->starts_at_zero || is_share)
		scale_include(&scale, 0);
	/* Otherwise a nearly idle machine would look as hot as a busy one. */
	if (is_share)
		scale_include(&scale, 100);
	return scale;
}

static void add_up_layers(const struct heat_grid *grid, struct heat_cell *cells)
{
	const struct heat_map *map = grid->map;

	for (size_t row = 0; map->cells && row < map->rows.count; row++) {
		for (size_t column = 0; column < map->columns.count; column++)
			cell_add(&cells[index_of(grid, row, column)],
				 map->cells[row * map->columns.count + column]);
	}
	for (size_t i = 0; !map->cells && i < map->entry_count; i++) {
		const struct heat_entry *entry = &map->entries[i];
		struct heat_cell *cell;

		if (!is_inside(map, entry))
			continue;
		cell = &cells[index_of(grid, entry->row, entry->column)];
		cell_add(cell, entry->value);
		if (!cell->parts)
			grid->values[cell - cells] = NAN;
	}
}

static int merge_total(struct heat_grid *grid, struct arena *arena)
{
	const struct heat_map *map = grid->map;
	size_t count = grid->rows.count * grid->columns.count;
	struct heat_cell *cells = arena_alloc(arena, count * sizeof(*cells));

	grid->values = arena_alloc(arena, count * sizeof(*grid->values));
	if (!cells || !grid->values)
		return -ENOMEM;
	add_up_layers(grid, cells);
	grid->scale = colour_scale(map);
	for (size_t i = 0; i < count; i++) {
		if (cells[i].parts || map->cells || map->merge == CHART_MEAN)
			grid->values[i] = cell_value(&cells[i], map->merge);
		scale_include(&grid->scale, grid->values[i]);
		grid->has_zero |= grid->values[i] == 0;
		grid->has_missing |= !is_known(grid->values[i]);
	}
	scale_ensure_extent(&grid->scale);
	return 0;
}

static int compare_indices(const void *a, const void *b)
{
	const struct heat_cell *first = a;
	const struct heat_cell *second = b;

	return (first->index > second->index) - (first->index < second->index);
}

static int gather_layers(const struct heat_grid *grid, struct idmap *cells)
{
	const struct heat_map *map = grid->map;

	for (size_t i = 0; i < map->entry_count; i++) {
		const struct heat_entry *entry = &map->entries[i];
		size_t layer = entry->layer / grid->layers.group;
		size_t index = layer * grid->rows.count * grid->columns.count +
			       index_of(grid, entry->row, entry->column);
		struct heat_cell *cell;

		if (!is_inside(map, entry) || entry->layer >= map->layers.count)
			continue;
		cell = idmap_add(cells, (int64_t)index);
		if (!cell)
			return error_no_memory();
		cell->index = index;
		cell_add(cell, entry->value);
	}
	return 0;
}

static int merge_layers(struct heat_grid *grid, struct arena *arena)
{
	struct idmap cells = IDMAP_OF(struct heat_cell);
	struct heat_cell *cell;
	size_t cursor = 0;

	if (!gather_layers(grid, &cells))
		grid->layer_cells = arena_alloc(arena, (cells.count + 1) * sizeof(*cell));
	grid->layer_scale = colour_scale(grid->map);
	while (grid->layer_cells && (cell = idmap_next(&cells, &cursor))) {
		cell->value = cell_value(cell, grid->map->merge);
		scale_include(&grid->layer_scale, cell->value);
		grid->layer_cells[grid->layer_cell_count++] = *cell;
	}
	scale_ensure_extent(&grid->layer_scale);
	idmap_free(&cells);
	if (!grid->layer_cells)
		return -ENOMEM;
	qsort(grid->layer_cells, grid->layer_cell_count, sizeof(*cell), compare_indices);
	return 0;
}

/* If the layers have too many cells, both the map and the time bins get coarser. */
static void choose_groups(struct heat_grid *grid, const struct heat_limits *limits)
{
	const struct heat_map *map = grid->map;
	size_t layers = at_most(map->layers.count, limits->layers);

	grid->rows = heat_merge_side(&map->rows, limits->rows);
	grid->columns = heat_merge_side(&map->columns, limits->columns);
	if (!layers)
		return;
	if (map->entry_count > limits->layer_cells &&
	    grid->rows.count * grid->columns.count * layers > limits->layer_cells) {
		grid->rows = heat_merge_side(&map->rows, limits->rows / 2);
		grid->columns = heat_merge_side(&map->columns, limits->columns / 2);
		layers = at_most(layers,
				 limits->layer_cells / (grid->rows.count * grid->columns.count));
	}
	grid->layers = heat_merge_side(&map->layers, layers);
}

int heat_merge(const struct heat_map *map, const struct heat_limits *limits, struct heat_grid *grid,
	       struct arena *arena, struct text *omissions)
{
	*grid = (struct heat_grid){ .map = map };
	choose_groups(grid, limits);
	label_note_merged(omissions, grid->rows.group, map->rows.count, "rows", map->merge);
	label_note_merged(omissions, grid->columns.group, map->columns.count, "columns",
			  map->merge);
	label_note_merged(omissions, grid->layers.group, map->layers.count, "time bins",
			  map->merge);
	return merge_total(grid, arena) ?: grid->layers.count ? merge_layers(grid, arena) : 0;
}

static bool is_number_or_range(const char *name)
{
	return name && *name != '-' && !name[strspn(name, "0123456789-")];
}

/* Turns @name into a range up to @last: "a to z", but "0-15" for "0-7" and "8-15". */
static void extend_name(struct text *name, const char *last, size_t most)
{
	if (is_number_or_range(text_string(name)) && is_number_or_range(last)) {
		const char *dash = strchr(last, '-');

		text_truncate(name, strcspn(text_string(name), "-"));
		text_add_char(name, '-');
		label_add(name, dash ? dash + 1 : last, most);
	} else {
		text_add(name, " to ");
		label_add(name, last, most);
	}
}

size_t heat_add_name(struct text *text, const struct merged_side *merged, size_t index, size_t most)
{
	const struct heat_side *side = merged->side;
	size_t first = index * merged->group;
	size_t end = at_most(first + merged->group, side->count);
	struct text name = { 0 };
	size_t width;

	if (side->names) {
		label_add(&name, side->names[first], most);
		if (end - first > 1)
			extend_name(&name, side->names[end - 1], most);
	} else if (side->step > 0) {
		label_add_span(&name, side->start + (double)first * side->step,
			       side->start + (double)end * side->step, side->axis.unit);
	} else {
		text_printf(&name, "%.15g", side->start + (double)first);
		if (end - first > 1)
			text_printf(&name, "-%.15g", side->start + (double)(end - 1));
	}
	width = label_add(text, text_string(&name), most);
	text_free(&name);
	return width;
}

size_t heat_name_width(const struct merged_side *merged, size_t most)
{
	struct text names = { 0 };
	size_t widest = 1;

	for (size_t i = 0; i < merged->count; i++) {
		size_t width = heat_add_name(&names, merged, i, most);

		if (width > widest)
			widest = width;
	}
	text_free(&names);
	return widest;
}

size_t heat_name_stride(const struct merged_side *merged, size_t most)
{
	size_t stride = 1;

	while (stride < group_size(merged->count, most ? most : 1))
		stride *= 2;
	return stride;
}

bool heat_side_scale(const struct merged_side *merged, struct scale *scale)
{
	const struct heat_side *side = merged->side;

	if (side->names || !(side->step > 0))
		return false;
	*scale = scale_empty(false);
	scale_include(scale, side->start);
	scale_include(scale, side->start + (double)(merged->count * merged->group) * side->step);
	scale->has_fractions = true;
	scale_ensure_extent(scale);
	return true;
}

enum {
	CHANNELS = 3,
	STOPS = 10
};

/* Viridis (van der Walt and Smith, CC0) at each tenth, without the darkest, for black terminals. */
static const unsigned char on_dark[STOPS][CHANNELS] = {
	{ 0x48, 0x24, 0x75 }, { 0x41, 0x44, 0x87 }, { 0x35, 0x5f, 0x8d }, { 0x2a, 0x78, 0x8e },
	{ 0x21, 0x91, 0x8c }, { 0x22, 0xa8, 0x84 }, { 0x44, 0xbf, 0x70 }, { 0x7a, 0xd1, 0x51 },
	{ 0xbd, 0xdf, 0x26 }, { 0xfd, 0xe7, 0x25 },
};

/* Viridis reversed, but from a pale tint, since its yellow would make the least value the loudest.
 */
static const unsigned char on_light[STOPS][CHANNELS] = {
	{ 0xdd, 0xed, 0xec }, { 0xb7, 0xe0, 0xd8 }, { 0x8c, 0xcf, 0xc2 }, { 0x5f, 0xba, 0xaf },
	{ 0x37, 0xa1, 0x9e }, { 0x27, 0x86, 0x92 }, { 0x2f, 0x69, 0x8e }, { 0x3c, 0x4c, 0x89 },
	{ 0x46, 0x2c, 0x7a }, { 0x44, 0x01, 0x54 },
};

static unsigned int channel_of(const unsigned char stops[STOPS][CHANNELS], size_t level,
			       size_t channel)
{
	const size_t last = PALETTE_LEVELS - 1;
	size_t place = level * (STOPS - 1);
	size_t stop = place / last;
	size_t past = place % last;
	size_t next = past ? stops[stop + 1][channel] : 0;

	return (unsigned int)((stops[stop][channel] * (last - past) + next * past) / last);
}

unsigned int palette_terminal_colour(size_t level)
{
	unsigned int index = 0;

	/* The cube starts at 16, and its steps are 0, 95, 135, 175, 215 and 255. */
	for (size_t channel = 0; channel < CHANNELS; channel++) {
		unsigned int value = channel_of(on_dark, level, channel);

		index = index * 6 + (value < 115 ? value >= 48 : (value - 35) / 40);
	}
	return 16 + index;
}

static void add_classes(struct text *css, const unsigned char stops[STOPS][CHANNELS])
{
	for (size_t i = 0; i < PALETTE_LEVELS; i++) {
		const unsigned int green = channel_of(stops, i, 1);

		text_printf(css, ".h%zu{fill:#%02x%02x%02x}", i, channel_of(stops, i, 0), green,
			    channel_of(stops, i, 2));
		/* Green carries most of the lightness. */
		text_printf(css, "text.h%zu{fill:%s}", i, green < 0x8e ? "#fff" : "#000");
	}
}

void palette_add_css(struct text *css)
{
	add_classes(css, on_light);
	text_add(css, "\n@media (prefers-color-scheme: dark){");
	add_classes(css, on_dark);
	text_add(css, "}\n");
}
