/* SPDX-License-Identifier: MIT */
#include "format/table_listing.h"

#include <string.h>

#include "format/cell.h"
#include "format/escape.h"
#include "format/grid.h"

enum {
	LEAST_PROSE_WIDTH = 24, /* with less room, prose goes under its row */
	PROSE_INDENT = 4,
};

struct layout {
	const struct listing *listing;
	VEC(size_t) shown; /* the listing's column behind each of the grid's */
	bool has_headings;
	bool ends_in_prose; /* the last column is text, which is wrapped and not kept in cells */
	struct grid grid;
};

static bool is_blank(const struct field *field)
{
	return field->type == FIELD_ABSENT || field->type == FIELD_NULL;
}

static int choose_column(struct layout *layout, size_t column)
{
	const struct listing *listing = layout->listing;
	bool is_used = false;
	bool has_text = false;
	bool has_words = false;

	for (size_t at = column; at < listing->fields.count; at += listing->column_count) {
		const struct field *field = &listing->fields.items[at];

		is_used |= !is_blank(field);
		has_text |= field->type == FIELD_TEXT;
		has_words |= field->type == FIELD_TEXT || field->type == FIELD_BOOLEAN;
	}
	if (!is_used || !listing->columns[column].heading)
		return 0;

	layout->has_headings |= listing->columns[column].heading[0] != '\0';
	layout->ends_in_prose = has_text;
	if (vec_push(&layout->shown, column))
		return -ENOMEM;
	return vec_push(&layout->grid.columns, (struct grid_column){ .to_right = !has_words });
}

static void add_field(struct text *text, const struct field *field, bool plain_digits)
{
	size_t start = text->length;

	if (field->type == FIELD_TEXT) {
		escape_plain(text, field->text);
	} else if (field->type == FIELD_BOOLEAN) {
		text_add(text, field->boolean ? "yes" : "no");
	} else {
		field_add_literal(text, field);
		if (!plain_digits)
			digits_group(text, start);
	}
}

static bool is_prose(const struct layout *layout, const struct field *row, size_t position)
{
	return layout->ends_in_prose && position + 1 == layout->shown.count &&
	       row[layout->shown.items[position]].type == FIELD_TEXT;
}

static int fill_grid(struct layout *layout, size_t rows, const struct write_buffer *page)
{
	const struct listing *listing = layout->listing;
	struct grid *grid = &layout->grid;

	if (grid_start(grid, rows + 1))
		return -ENOMEM;
	vec_for_each(column, &layout->shown) {
		escape_plain(&grid->text, listing->columns[*column].heading);
		grid_end_cell(grid, STYLE_HEADING);
	}
	for (size_t i = 0; i < rows; i++) {
		const struct field *row = listing->fields.items + i * listing->column_count;

		for (size_t j = 0; j < layout->shown.count; j++) {
			if (!is_prose(layout, row, j))
				add_field(&grid->text, &row[layout->shown.items[j]],
					  buffer_has_flag(page, HWT_WRITER_PLAIN_DIGITS));
			grid_end_cell(grid, STYLE_PLAIN);
		}
	}
	grid_arrange(grid, SIZE_MAX);
	return text_check(&grid->text);
}

/* Ends a line that is @used wide with prose whose column is at @indent. */
static void add_prose(struct write_buffer *page, const char *prose, size_t used, size_t indent)
{
	size_t start = used && indent <= used ? used + 1 : indent;

	if (!*prose) {
		text_add_char(&page->text, '\n');
		return;
	}
	if (start + LEAST_PROSE_WIDTH > page->width && start + strlen(prose) > page->width) {
		text_add_char(&page->text, '\n');
		used = 0;
		if (indent + LEAST_PROSE_WIDTH > page->width)
			indent = PROSE_INDENT;
		start = indent;
	}
	text_add_repeated(&page->text, ' ', start - used);
	wrap_add(&page->text, prose, start, indent, page->width);
}

static void add_rows(struct write_buffer *page, const struct layout *layout, size_t rows)
{
	const struct listing *listing = layout->listing;
	const struct grid *grid = &layout->grid;
	size_t last = layout->shown.count - 1;

	if (layout->has_headings)
		grid_add_row(page, grid, 0);
	for (size_t i = 0; i < rows; i++) {
		const struct field *row = listing->fields.items + i * listing->column_count;

		if (is_prose(layout, row, last))
			add_prose(page, row[layout->shown.items[last]].text,
				  grid_add_cells(page, grid, i + 1, last),
				  grid->columns.items[last].start);
		else
			grid_add_row(page, grid, i + 1);
	}
}

int table_listing(struct write_buffer *page, const struct listing *listing, bool is_first UNUSED)
{
	struct layout layout = { .listing = listing };
	int result = 0;

	for (size_t i = 0; !result && i < listing->column_count; i++)
		result = choose_column(&layout, i);
	if (!result && layout.shown.count) {
		size_t rows = listing->fields.count / listing->column_count;

		result = fill_grid(&layout, rows, page);
		if (!result)
			add_rows(page, &layout, rows);
	}
	vec_free(&layout.shown);
	grid_free(&layout.grid);
	return result;
}
