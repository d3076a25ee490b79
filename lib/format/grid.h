/* SPDX-License-Identifier: MIT */
/* The layout of tables for people: cells in aligned columns, footnotes, and pivot tables. */
#pragma once

#include "base/strmap.h"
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

/* A zeroed grid is empty, and keeps its memory when it is reused. */
struct grid {
	VEC(struct grid_column) columns;
	VEC(struct grid_cell) cells;
	struct text text; /* the caller adds a cell's escaped text here, then ends the cell */
	VEC(size_t) value_widths; /* of a pivot table, before it is wrapped */
};

/* Drops the cells, and makes room for @rows rows of the columns. */
int grid_start(struct grid *grid, size_t rows);

/* Ends the next cell of the row. */
void grid_end_cell(struct grid *grid, enum style style);

/* The same for a cell of ASCII, which need not be measured. */
void grid_end_number(struct grid *grid, enum style style);

/* Adds a whole cell. @word is escaped, and may be NULL. */
void grid_add_word(struct grid *grid, const char *word, enum style style);

/* Adds the text of the cell at @position to @text. */
void grid_copy_cell(const struct grid *grid, size_t position, struct text *text);

/* The width of the first @count columns, one space apart. */
size_t grid_width(const struct grid *grid, size_t count);

/* Places the columns that hold anything, closer together if they would not fit in @width. */
void grid_arrange(struct grid *grid, size_t width);

/* Adds the first @count cells of a row, and returns the width of the line so far. */
size_t grid_add_cells(struct write_buffer *buffer, const struct grid *grid, size_t row,
		      size_t count);

/* Adds a whole row and its newline. A last cell that would pass the edge is moved. */
void grid_add_row(struct write_buffer *buffer, const struct grid *grid, size_t row);

void grid_free(struct grid *grid);

/* Sets the style of what follows, if the buffer has colour. */
void style_set(struct write_buffer *buffer, enum style style);

struct footnote {
	const char *reason;
	unsigned int printed_until; /* the first table that has to print it again */
	uint64_t last_row; /* of footnotes_add_once() */
};

/* The reasons under a table. Each keeps its number, and is printed once. Zeroed is empty. */
struct footnotes {
	struct strmap numbers;
	VEC(struct footnote) all;
	VEC(size_t) pending;
	unsigned int table; /* footnotes_restart() increments it */
	uint64_t row; /* the caller increments it */
};

/* Adds "[3]" to @text, and makes @reason pending unless it has been printed. */
void footnotes_add_mark(struct footnotes *footnotes, struct text *text, const char *reason);

/* The same, unless the current row has the mark already. */
void footnotes_add_once(struct footnotes *footnotes, struct text *text, const char *reason);

void footnote_print(struct write_buffer *buffer, size_t number, const char *reason);
void footnotes_print(struct footnotes *footnotes, struct write_buffer *buffer);

/* The next table prints all its footnotes, even those that an earlier one had. */
void footnotes_restart(struct footnotes *footnotes);

void footnotes_free(struct footnotes *footnotes);

struct table_bar {
	const char *name;
	double value;
	const char *annotation;
	size_t depth; /* in a tree */
	bool stands_out;
};

/*
 * An HTML page, which takes the parts of a table in place of the buffer. So a page and a terminal
 * share one layout. It copies the texts, and remembers a failure.
 */
struct table_page {
	void (*add_finding)(struct table_page *page, const char *lines);
	void (*begin_bars)(struct table_page *page, const char *title, const char *unit);
	void (*add_bar)(struct table_page *page, const struct table_bar *bar);
	/* The rows of @grid after the first @value_rows are its headings. */
	void (*add_band)(struct table_page *page, const struct grid *grid, size_t value_rows);
};

/*
 * A table with a row for each thread, CPU or event. A row has label columns, value columns and one
 * last column of marks. If it wraps, the value columns are printed in bands that fit the width, and
 * each band repeats the labels.
 */
struct pivot_table {
	struct write_buffer *buffer;
	struct grid *grid;
	struct footnotes *footnotes;
	const struct hwt_frame *frame;
	struct table_page *page; /* or NULL */

	const struct grid_column *labels;
	size_t label_count;
	size_t row_count; /* at most, with the headings */
	bool wraps;
	bool spaces_bands; /* with an empty line */
	size_t tied_column; /* a value column that must not start a band, or 0 */

	/* Each adds whole rows to the grid. The headings can use the widths of the values. */
	void (*add_rows)(struct pivot_table *table);
	void (*add_headings)(struct pivot_table *table);
	size_t first; /* the value columns of the band that is being filled */
	size_t end;
};

/* Adds @sentences, if there are any, and an empty line. It frees them. */
void pivot_table_add_finding(const struct pivot_table *table, struct text *sentences);

/* Adds the value columns from @first up to @end to the buffer. */
int pivot_table_add(struct pivot_table *table, size_t first, size_t end);
