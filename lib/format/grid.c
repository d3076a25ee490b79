/* SPDX-License-Identifier: MIT */
#include "format/grid.h"

#include "format/escape.h"

/* A cell wider than this pushes its own row to the right, and leaves the other rows alone. */
enum {
	WIDEST_COLUMN = 48
};

void style_set(struct write_buffer *page, enum style style)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "\033[0m",
		[STYLE_HEADING] = "\033[1m",
		[STYLE_FAINT] = "\033[2m",
		[STYLE_WARNING] = "\033[33m",
	};

	if (page->colour)
		text_add(&page->text, codes[style]);
}

int grid_start(struct grid *grid, size_t rows)
{
	grid->cells.count = 0;
	text_truncate(&grid->text, 0);
	return vec_reserve(&grid->cells, rows * grid->columns.count);
}

static size_t cell_start(const struct grid *grid, size_t position)
{
	return position ? grid->cells.items[position - 1].end : 0;
}

void grid_end_cell(struct grid *grid, enum style style)
{
	size_t start = cell_start(grid, grid->cells.count);
	size_t length = grid->text.length - start;

	grid->cells.items[grid->cells.count++] = (struct grid_cell){
		.end = grid->text.length,
		.width = length ? (uint32_t)utf8_width(grid->text.bytes + start, length) : 0,
		.style = style,
	};
}

/* Returns the width of the whole. */
static size_t place_columns(struct grid *grid, size_t gap)
{
	size_t end = 0;

	vec_for_each(column, &grid->columns) {
		size_t own_gap = column->is_suffix ? 1 : gap;

		column->start = end ? end + own_gap : 0;
		if (column->width)
			end = column->start + column->width;
	}
	return end;
}

void grid_arrange(struct grid *grid, size_t width)
{
	const struct grid_cell *cell = grid->cells.items;

	for (size_t done = 0; done < grid->cells.count; done += grid->columns.count) {
		vec_for_each(column, &grid->columns) {
			if (cell->width > column->width && cell->width <= WIDEST_COLUMN)
				column->width = cell->width;
			cell++;
		}
	}
	if (place_columns(grid, 2) > width)
		place_columns(grid, 1);
}

/* Where a cell starts if nothing is in its way. */
static size_t aligned_start(const struct grid_column *column, const struct grid_cell *cell)
{
	if (column->to_right && cell->width < column->width)
		return column->start + column->width - cell->width;
	return column->start;
}

/* Adds a cell at @start of a line that is @used wide, and returns the line's new width. */
static size_t add_cell(struct write_buffer *page, const struct grid *grid, size_t position,
		       size_t used, size_t start)
{
	const struct grid_cell *cell = &grid->cells.items[position];
	size_t offset = cell_start(grid, position);

	if (cell->end == offset)
		return used;
	if (used && start <= used)
		start = used + 1;
	text_add_repeated(&page->text, ' ', start - used);
	if (cell->style != STYLE_PLAIN)
		style_set(page, cell->style);
	text_add_bytes(&page->text, grid->text.bytes + offset, cell->end - offset);
	if (cell->style != STYLE_PLAIN)
		style_set(page, STYLE_PLAIN);
	return start + cell->width;
}

size_t grid_add_cells(struct write_buffer *page, const struct grid *grid, size_t row, size_t count)
{
	size_t first = row * grid->columns.count;
	size_t used = 0;

	for (size_t i = 0; i < count; i++)
		used = add_cell(
			page, grid, first + i, used,
			aligned_start(&grid->columns.items[i], &grid->cells.items[first + i]));
	return used;
}

void grid_add_row(struct write_buffer *page, const struct grid *grid, size_t row)
{
	size_t last = grid->columns.count - 1;
	size_t position = row * grid->columns.count + last;
	const struct grid_cell *cell = &grid->cells.items[position];
	size_t used = grid_add_cells(page, grid, row, last);
	size_t start = aligned_start(&grid->columns.items[last], cell);

	if (cell->width && start + cell->width > page->width && cell->width < page->width &&
	    used <= page->width) {
		start = page->width - cell->width;
		/* A stream keeps one line for each reading, for grep. */
		if (start <= used && !buffer_has_flag(page, HWT_WRITER_STREAM)) {
			text_add_char(&page->text, '\n');
			used = 0;
		}
	}
	add_cell(page, grid, position, used, start);
	text_add_char(&page->text, '\n');
}

void grid_free(struct grid *grid)
{
	vec_free(&grid->columns);
	vec_free(&grid->cells);
	text_free(&grid->text);
}
