/* SPDX-License-Identifier: MIT */
/* Heat maps as SVG, and the data from which the page's script draws their layers. */
#include "draw/canvas.h"

enum {
	NAME_WIDTH = 22, /* in characters; the others are in pixels */
	WIDEST_CELL = 88,
	TALLEST_CELL = 56,
	TALLEST_STRIP = 24, /* a row of a map over time, or of one that is a list */
	TALLEST_MAP = 576,
	NAME_HEIGHT = 14,
	NUMBERED_WIDTH = 44, /* the smallest cell that shows its number */
	NUMBERED_HEIGHT = 20,
	RULED_SIZE = 14, /* the smallest cells that get gaps between them */
	LEGEND_STEP = 7, /* the width of one colour */
	LEGEND_MARGIN = 16, /* for half of the first tick's label */
	LEGEND_HEIGHT = 52,
	SWATCH_GAP = 22,
};

static struct plot plot_for(const struct heat_grid *grid)
{
	struct scale unused;
	bool is_over_time = heat_side_scale(&grid->columns, &unused);
	size_t rows = grid->rows.count;
	size_t cell = at_most(TALLEST_MAP / rows, TALLEST_CELL);
	bool is_list = is_over_time || rows > grid->columns.count;
	struct plot plot = {
		.left = heat_name_width(&grid->rows, NAME_WIDTH) * CANVAS_CHARACTER + 12,
		.top = CANVAS_ABOVE_PLOT,
		.bottom = CANVAS_BELOW_PLOT,
		.height = rows * (is_list ? at_most(cell, TALLEST_STRIP) : cell),
	};

	if (!is_over_time)
		plot.width = grid->columns.count * at_most(WIDEST_CELL, cell * 8 / 5);
	return plot;
}

/* One path for each colour, of the runs of cells that have it. */
static void draw_cells(struct canvas *canvas, const struct heat_grid *grid)
{
	struct text paths[LEVEL_MISSING + 1] = { 0 };
	size_t columns = grid->columns.count;

	for (size_t row = 0; row < grid->rows.count; row++) {
		const double *values = grid->values + row * columns;
		size_t end;

		for (size_t first = 0; first < columns; first = end) {
			size_t level = heat_level(&grid->scale, values[first]);

			end = first + 1;
			while (end < columns && heat_level(&grid->scale, values[end]) == level)
				end++;
			text_printf(&paths[level], "M%zu %zuh%zuv1H%zuz", first, row, end - first,
				    first);
		}
	}
	/* A missing cell is a hole, through which the pattern shows. */
	canvas_box(canvas, "missing", 0, 1, 0, (double)canvas->plot.height);
	canvas_begin_paths(canvas, columns, grid->rows.count);
	for (size_t level = 0; level < ARRAY_SIZE(paths); level++) {
		if (paths[level].length && level != LEVEL_MISSING)
			text_printf(canvas->out, "<path class=\"cell h%zu%s\" d=\"%s\"/>\n", level,
				    level == LEVEL_BLANK ? " blank" : "",
				    text_string(&paths[level]));
		text_free(&paths[level]);
	}
	text_add(canvas->out, "</svg>\n");
}

static void draw_gaps(struct canvas *canvas, const struct heat_grid *grid)
{
	size_t cell_height = canvas->plot.height / grid->rows.count;
	size_t columns = grid->columns.count;

	if (cell_height < RULED_SIZE)
		return;
	for (size_t i = 1; i < grid->rows.count; i++)
		canvas_line(canvas, "gap", 0, 1, (double)(i * cell_height),
			    (double)(i * cell_height));
	for (size_t i = 1; canvas->plot.width / columns >= RULED_SIZE && i < columns; i++)
		canvas_line(canvas, "gap", (double)i / (double)columns, (double)i / (double)columns,
			    0, (double)canvas->plot.height);
}

static double middle_of(size_t index, size_t count)
{
	return ((double)index + 0.5) / (double)count;
}

static void draw_numbers(struct canvas *canvas, const struct heat_grid *grid)
{
	size_t columns = grid->columns.count;
	size_t rows = grid->rows.count;

	if (canvas->plot.width / columns < NUMBERED_WIDTH ||
	    canvas->plot.height / rows < NUMBERED_HEIGHT)
		return;
	text_printf(canvas->out, "<g class=\"numbers%s\">\n", columns > 6 ? " spare" : "");
	for (size_t i = 0; i < rows * columns; i++) {
		double value = grid->values[i];
		size_t level = heat_level(&grid->scale, value);
		struct text class = { 0 };

		text_printf(&class, level < LEVEL_BLANK ? "middle h%zu" : "middle tick", level);
		if (level != LEVEL_MISSING)
			cell_add_prefixed(&canvas->label, value, fabs(value), 3);
		canvas_text(canvas, text_string(&class), middle_of(i % columns, columns), 0,
			    middle_of(i / columns, rows) * (double)canvas->plot.height + 4);
		text_free(&class);
	}
	text_add(canvas->out, "</g>\n");
}

static void draw_names(struct canvas *canvas, const struct heat_grid *grid)
{
	const struct plot *plot = &canvas->plot;
	size_t stride = heat_name_stride(&grid->rows, plot->height / NAME_HEIGHT);
	size_t width = (heat_name_width(&grid->columns, NAME_WIDTH) + 1) * CANVAS_CHARACTER;
	struct scale scale;

	canvas_name_axes(canvas, &grid->map->columns.axis, &grid->map->rows.axis);
	for (size_t i = 0; i < grid->rows.count; i += stride) {
		heat_add_name(&canvas->label, &grid->rows, i, NAME_WIDTH);
		canvas_text(canvas, "tick end", 0, -8,
			    middle_of(i, grid->rows.count) * (double)plot->height + 4);
	}
	if (heat_side_scale(&grid->columns, &scale)) {
		canvas_x_ticks(canvas, &scale);
		return;
	}
	stride = heat_name_stride(&grid->columns, at_most(plot->width / width, 16));
	for (size_t i = 0; i < grid->columns.count; i += stride) {
		bool is_spare = i / stride % 2 && grid->columns.count / stride * width > 200;

		heat_add_name(&canvas->label, &grid->columns, i, NAME_WIDTH);
		canvas_text(canvas, is_spare ? "tick middle spare" : "tick middle",
			    middle_of(i, grid->columns.count), 0, (double)plot->height + 18);
	}
}

static void draw_legend(struct canvas *canvas, const struct scale *scale, const char *class)
{
	struct axis_ticks ticks;

	text_printf(canvas->out, "<g class=\"%s\">\n", class);
	scale_ticks_across(scale, canvas->plot.width / CANVAS_CHARACTER, &ticks);
	for (size_t i = 0; i < ticks.count; i++) {
		canvas_line(canvas, "axis", ticks.at[i].place, ticks.at[i].place, 10, 14);
		text_add(&canvas->label, ticks.at[i].label);
		canvas_text(canvas, "tick middle", ticks.at[i].place, 0, 27);
	}
	text_add(canvas->out, "</g>\n");
}

/* Goes @dx pixels to the right of the colour bar. */
static void draw_swatch(struct canvas *canvas, const char *class, const char *name, int dx)
{
	text_printf(canvas->out,
		    "<rect class=\"%s\" x=\"100%%\" width=\"20\" height=\"10\" "
		    "transform=\"translate(%d)\"/>\n",
		    class, dx);
	text_add(&canvas->label, name);
	canvas_text(canvas, "tick middle", 1, dx + 10, 27);
}

static void draw_key(struct canvas *canvas, const struct heat_grid *grid)
{
	bool has_blanks = (grid->has_zero || grid->layers.count) && grid->scale.low >= 0;

	canvas_begin_plot(canvas, (struct plot){ .left = LEGEND_MARGIN,
						 .top = CANVAS_LINE,
						 .width = PALETTE_LEVELS * LEGEND_STEP,
						 .height = LEGEND_HEIGHT - CANVAS_LINE });
	label_add_axis(&canvas->label, &grid->map->value);
	canvas_text(canvas, "label", 0, -LEGEND_MARGIN, -7);
	canvas_begin_paths(canvas, PALETTE_LEVELS, canvas->plot.height);
	for (size_t i = 0; i < PALETTE_LEVELS; i++)
		text_printf(canvas->out, "<path class=\"cell h%zu\" d=\"M%zu 0h1v10h-1z\"/>", i, i);
	text_add(canvas->out, "</svg>\n");
	draw_legend(canvas, &grid->scale, "of-whole");
	if (grid->layers.count)
		draw_legend(canvas, &grid->layer_scale, "of-layer");
	if (has_blanks)
		draw_swatch(canvas, "blank", "0", SWATCH_GAP);
	if (grid->has_missing)
		draw_swatch(canvas, "missing", LABEL_MISSING, (has_blanks ? 3 : 1) * SWATCH_GAP);
	canvas_end_plot(canvas);
}

static void add_side_data(struct canvas *canvas, const char *key, const struct merged_side *merged)
{
	text_printf(&canvas->data, ",\"%s\":", key);
	canvas_data_string(canvas, "{\"label\":", merged->side->axis.label);
	text_add(&canvas->data, ",\"names\":[");
	for (size_t i = 0; i < merged->count; i++) {
		heat_add_name(&canvas->label, merged, i, 2 * LABEL_WIDTH);
		canvas_data_string(canvas, i ? "," : "", NULL);
	}
	text_add(&canvas->data, "]}");
}

/* Each cell is three numbers: its index minus the previous one's, its value and its colour. */
static void add_layer_data(struct canvas *canvas, const struct heat_grid *grid)
{
	add_side_data(canvas, "layers", &grid->layers);
	text_printf(&canvas->data, ",\"absent\":%s,\"cells\":[",
		    grid->map->merge == CHART_SUM ? "0" : "null");
	for (size_t i = 0; i < grid->layer_cell_count; i++) {
		const struct heat_cell *cell = &grid->layer_cells[i];

		text_printf(&canvas->data, "%s%zu", i ? "," : "",
			    cell->index - (i ? cell[-1].index : 0));
		canvas_data_number(canvas, ",", cell->value, LABEL_DIGITS);
		text_printf(&canvas->data, ",%zu", heat_level(&grid->layer_scale, cell->value));
	}
	text_printf(&canvas->data, "],\"levels\":%d", PALETTE_LEVELS);
}

static void add_data(struct canvas *canvas, const struct heat_grid *grid)
{
	const struct chart_axis *value = &grid->map->value;

	canvas_data_string(canvas, "{\"kind\":\"heat\",\"unit\":", value->unit ?: value->label);
	add_side_data(canvas, "rows", &grid->rows);
	add_side_data(canvas, "columns", &grid->columns);
	if (grid->layers.count)
		add_layer_data(canvas, grid);
	text_add(&canvas->data, ",\"whole\":[");
	for (size_t i = 0; i < grid->rows.count * grid->columns.count; i++)
		canvas_data_number(canvas, i ? "," : "", grid->values[i], LABEL_DIGITS);
	text_add(&canvas->data, "]}");
}

void svg_heat_map(struct canvas *canvas, const struct reduced_chart *reduced)
{
	const struct heat_grid *grid = &reduced->grid;

	canvas_begin_plot(canvas, plot_for(grid));
	draw_cells(canvas, grid);
	draw_gaps(canvas, grid);
	draw_numbers(canvas, grid);
	draw_names(canvas, grid);
	canvas_end_plot(canvas);
	draw_key(canvas, grid);
	if (canvas->in_html)
		add_data(canvas, grid);
}
