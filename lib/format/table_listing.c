/* SPDX-License-Identifier: MIT */
/* Listings as tables, whose last column may be wrapped prose. */
#include <string.h>

#include "format/cell.h"
#include "format/escape.h"
#include "format/table.h"

enum {
	LEAST_PROSE_WIDTH = 24, /* with less room, prose goes under its row */
	PROSE_INDENT = 4,
};

struct listing_layout {
	const struct listing *listing;
	struct grid grid; /* the columns that are not shown stay empty, and take no room */
	size_t prose; /* the last column shown, if it is text, which is wrapped; else SIZE_MAX */
	bool has_columns;
	bool has_headings;
};

static void add_heading(struct listing_layout *layout, size_t column)
{
	const struct listing *listing = layout->listing;
	const char *heading = listing->columns[column].heading;
	unsigned int types = 0;

	for (size_t at = column; at < listing->fields.count; at += listing->column_count)
		types |= 1U << listing->fields.items[at].type;
	if (!(types & ~(1U << FIELD_ABSENT | 1U << FIELD_NULL)))
		heading = NULL;
	layout->grid.columns.items[column] =
		(struct grid_column){ .to_right =
					      !(types & (1U << FIELD_TEXT | 1U << FIELD_BOOLEAN)) };
	grid_add_word(&layout->grid, heading, STYLE_HEADING);
	if (heading) {
		layout->has_columns = true;
		layout->has_headings |= *heading != '\0';
		layout->prose =
			types & 1U << FIELD_TEXT && !listing->never_wraps ? column : SIZE_MAX;
	}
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

static int fill_grid(struct listing_layout *layout, size_t rows, bool plain_digits)
{
	const struct listing *listing = layout->listing;
	struct grid *grid = &layout->grid;

	grid->columns.count = listing->column_count;
	if (vec_reserve(&grid->columns, listing->column_count) || grid_start(grid, rows + 1))
		return -ENOMEM;
	for (size_t column = 0; column < listing->column_count; column++)
		add_heading(layout, column);
	for (size_t i = 0; i < rows; i++) {
		const struct field *row = listing->fields.items + i * listing->column_count;

		for (size_t j = 0; j < listing->column_count; j++) {
			if (listing->columns[j].heading &&
			    (j != layout->prose || row[j].type != FIELD_TEXT))
				add_field(&grid->text, &row[j], plain_digits);
			grid_end_cell(grid, STYLE_PLAIN);
		}
	}
	grid_arrange(grid, SIZE_MAX);
	return text_check(&grid->text);
}

/* Ends a line that is @used wide with prose whose column is at @indent. */
static void add_prose(struct write_buffer *buffer, const char *prose, size_t used, size_t indent)
{
	size_t start = used && indent <= used ? used + 1 : indent;

	if (!*prose) {
		text_add_char(&buffer->text, '\n');
		return;
	}
	if (start + LEAST_PROSE_WIDTH > buffer->width && start + strlen(prose) > buffer->width) {
		text_add_char(&buffer->text, '\n');
		used = 0;
		if (indent + LEAST_PROSE_WIDTH > buffer->width)
			indent = PROSE_INDENT;
		start = indent;
	}
	text_add_repeated(&buffer->text, ' ', start - used);
	wrap_add(&buffer->text, prose, start, indent, buffer->width);
}

static void add_row(struct write_buffer *buffer, const struct listing_layout *layout, size_t row)
{
	if (!layout->listing->never_wraps) {
		grid_add_row(buffer, &layout->grid, row);
		return;
	}
	grid_add_cells(buffer, &layout->grid, row, layout->listing->column_count);
	text_add_char(&buffer->text, '\n');
}

int table_listing(struct write_buffer *buffer, const struct listing *listing, bool is_first UNUSED)
{
	const size_t rows =
		listing->fields.count ? listing->fields.count / listing->column_count : 0;
	struct listing_layout layout = { .listing = listing };
	struct grid *grid = &layout.grid;
	const int err = fill_grid(&layout, rows, buffer_has_flag(buffer, HWT_WRITER_PLAIN_DIGITS));

	if (!err && layout.has_headings)
		add_row(buffer, &layout, 0);
	for (size_t i = 0; !err && layout.has_columns && i < rows; i++) {
		const struct field *row = listing->fields.items + i * listing->column_count;

		if (layout.prose != SIZE_MAX && row[layout.prose].type == FIELD_TEXT)
			add_prose(buffer, row[layout.prose].text,
				  grid_add_cells(buffer, grid, i + 1, layout.prose),
				  grid->columns.items[layout.prose].start);
		else
			add_row(buffer, &layout, i + 1);
	}
	grid_free(grid);
	return err;
}
