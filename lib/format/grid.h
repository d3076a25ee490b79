/* SPDX-License-Identifier: MIT */
/* Cells of text in aligned columns. A zeroed grid is empty, and keeps its memory when reused. */
#pragma once

#include "base/vec.h"
#include "format/format.h"

enum style {
	STYLE_PLAIN,
	STYLE_HEADING,
	STYLE_FAINT,
	STYLE_WARNING,
};

struct grid_column {
	bool to_right;
	bool is_suffix; /* one space after the column before it, as a unit follows its number */
	size_t width; /* it only grows, so that the frames of a stream line up */
	size_t start; /* set by grid_arrange() */
};

struct grid_cell {
	size_t end; /* in the grid's text, where the next cell starts */
	uint32_t width;
	enum style style;
};

struct grid {
	VEC(struct grid_column) columns;
	VEC(struct grid_cell) cells;
	struct text text; /* the caller adds a cell's escaped text here, then ends the cell */
};

/* Drops the cells, and makes room for @rows rows of the columns. */
int grid_start(struct grid *grid, size_t rows);

/* Ends the next cell of the row. */
void grid_end_cell(struct grid *grid, enum style style);

/* Places the columns that hold anything, closer together if they would not fit in @width. */
void grid_arrange(struct grid *grid, size_t width);

/* Adds the first @count cells of a row, and returns the width of the line so far. */
size_t grid_add_cells(struct write_buffer *page, const struct grid *grid, size_t row, size_t count);

/* Adds a whole row and its newline. A last cell that would pass the edge is moved. */
void grid_add_row(struct write_buffer *page, const struct grid *grid, size_t row);

void grid_free(struct grid *grid);

/* Sets the style of what follows, if the page has colour. */
void style_set(struct write_buffer *page, enum style style);
