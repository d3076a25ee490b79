/* SPDX-License-Identifier: MIT */
/* Heat maps in a terminal: the numbers themselves where they fit, and otherwise shades. */
#include <stdio.h>
#include <string.h>

#include "draw/heat.h"
#include "draw/label.h"
#include "draw/palette.h"
#include "draw/terminal.h"

enum {
	MOST_ROWS = 64, /* and as many columns still fit a terminal of 80 */
	NUMBER_WIDTH = 8, /* of a cell that shows its number */
	WIDEST_SHADED_CELL = 4,
	LEGEND_WIDTH = 16,
	SGR_SIZE = 16
};

struct layout {
	size_t name_width;
	size_t left;
	size_t cell_width;
	bool numbers;
};

static void put_shade(struct screen *screen, size_t level, size_t count)
{
	static const char *const shades[] = { "░", "▒", "▓", "█" };
	static const char ascii[] = ":-=+*#%@";
	char sgr[SGR_SIZE];

	snprintf(sgr, sizeof(sgr), "38;5;%u", palette_terminal_colour(level));
	screen_style(screen, sgr);
	screen_put(screen,
		   screen->terminal.colour ? "█"
					   : shades[level * ARRAY_SIZE(shades) / PALETTE_LEVELS],
		   ascii[level * strlen(ascii) / PALETTE_LEVELS], count);
	screen_style(screen, NULL);
}

static void draw_cell(struct screen *screen, const struct heat_grid *grid,
		      const struct layout *layout, double value)
{
	size_t end = screen->column + layout->cell_width;
	size_t level = scale_part(&grid->scale, value, PALETTE_LEVELS);
	bool is_shaded = is_known(value) && !heat_is_blank(&grid->scale, value);

	if (layout->numbers) {
		if (is_known(value))
			label_add_prefixed(&screen->words, value, fabs(value), 3);
		else
			text_add(&screen->words, "?");
		screen_words_before(screen, end - 2, is_shaded ? NULL : SGR_FAINT);
		screen_move(screen, end - 1);
		if (is_shaded)
			put_shade(screen, level, 1);
	} else if (is_shaded) {
		put_shade(screen, level, layout->cell_width);
	} else {
		screen_style(screen, SGR_FAINT);
		screen_put(screen, is_known(value) ? "·" : NULL, is_known(value) ? '.' : '?', 1);
		screen_style(screen, NULL);
	}
	screen_move(screen, end);
}

static void draw_column_names(struct screen *screen, const struct heat_grid *grid,
			      const struct layout *layout)
{
	const struct chart_axis *axis = &grid->map->columns.axis;
	size_t width = grid->columns.count * layout->cell_width;
	size_t name_width = heat_name_width(&grid->columns, layout->name_width);
	size_t stride = heat_name_stride(&grid->columns, width / (name_width + 1));
	struct scale scale;

	if (heat_side_scale(&grid->columns, &scale)) {
		screen_x_axis(screen, axis, &scale, layout->left, width);
		return;
	}
	for (size_t i = 0; i < grid->columns.count; i += stride) {
		size_t start = layout->left + i * layout->cell_width;

		if (start <= screen->column && i)
			continue;
		heat_add_name(&screen->words, &grid->columns, i, layout->name_width);
		screen_move(screen, start);
		screen_words_before(screen, layout->numbers ? start + NUMBER_WIDTH - 2 : 0,
				    SGR_FAINT);
	}
	screen_end_line(screen);
	screen_name_x_axis(screen, axis, layout->left, width);
}

static void draw_legend(struct screen *screen, const struct heat_grid *grid,
			const struct layout *layout)
{
	screen_move(screen, SCREEN_INDENT);
	label_add_prefixed(&screen->words, grid->scale.low, fabs(grid->scale.low), 3);
	text_add_char(&screen->words, ' ');
	screen_words(screen, NULL);
	for (size_t i = 0; i < LEGEND_WIDTH; i++)
		put_shade(screen, i * (PALETTE_LEVELS - 1) / (LEGEND_WIDTH - 1), 1);
	text_add_char(&screen->words, ' ');
	label_add_prefixed(&screen->words, grid->scale.high, fabs(grid->scale.high), 3);
	screen_words(screen, NULL);

	label_add_axis(&screen->words, &grid->map->value);
	if (!layout->numbers && grid->has_zero && heat_is_blank(&grid->scale, 0))
		text_printf(&screen->words, "   %s is 0", screen->terminal.unicode ? "·" : ".");
	if (grid->has_missing)
		text_add(&screen->words, "   ? is " LABEL_MISSING);
	if (screen->column + 3 + screen->words.length > screen->terminal.width) {
		screen_end_line(screen);
		screen_say(screen, SCREEN_INDENT, SGR_FAINT);
		return;
	}
	screen_move(screen, screen->column + 3);
	screen_words(screen, SGR_FAINT);
	screen_end_line(screen);
}

static void draw_grid(struct screen *screen, const struct heat_grid *grid, size_t name_width)
{
	struct layout layout = { .name_width = name_width };
	struct scale time;

	layout.left = SCREEN_INDENT + heat_name_width(&grid->rows, name_width) + 1;
	layout.cell_width = (screen->terminal.width - layout.left) / grid->columns.count;
	if (!heat_side_scale(&grid->columns, &time)) {
		layout.numbers = layout.cell_width >= NUMBER_WIDTH;
		layout.cell_width = layout.numbers ? NUMBER_WIDTH
						   : at_most(layout.cell_width, WIDEST_SHADED_CELL);
	}
	screen_say_axis(screen, &grid->map->rows.axis);
	for (size_t row = 0; row < grid->rows.count; row++) {
		heat_add_name(&screen->words, &grid->rows, row, name_width);
		screen_words_before(screen, layout.left - 1, SGR_FAINT);
		screen_move(screen, layout.left);
		for (size_t column = 0; column < grid->columns.count; column++)
			draw_cell(screen, grid, &layout,
				  grid->values[row * grid->columns.count + column]);
		screen_end_line(screen);
	}
	draw_column_names(screen, grid, &layout);
	draw_legend(screen, grid, &layout);
}

int terminal_heat_map(struct screen *screen, const struct heat_map *map)
{
	size_t name_width = screen->terminal.width * 3 / 10;
	struct merged_side rows = heat_merge_side(&map->rows, MOST_ROWS);
	struct heat_limits limits = {
		.rows = MOST_ROWS,
		.columns = screen->terminal.width - SCREEN_INDENT - 1 -
			   heat_name_width(&rows, name_width),
	};
	struct heat_grid grid;
	int err;

	/* A square map stays square, so that its diagonal is one. */
	if (map->rows.count == map->columns.count)
		limits.rows = limits.columns = at_most(limits.columns, MOST_ROWS);
	if (limits.rows < MOST_ROWS)
		limits.rows = limits.columns =
			screen->terminal.width - SCREEN_INDENT - 1 - name_width;
	err = heat_merge(map, &limits, &grid, &screen->remarks);
	if (!err)
		draw_grid(screen, &grid, name_width);
	heat_free(&grid);
	return err;
}
