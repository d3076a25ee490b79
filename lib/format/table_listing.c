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
	VEC(size_t) shown; /* the listing's column behind each of the grid's */
	bool has_headings;
	bool ends_in_prose; /* the last column is text, which is wrapped and not kept in cells */
	struct grid grid;
};

static bool is_blank(const struct field *field)
{
	return field->type == FIELD_ABSENT || field->type == FIELD_NULL;
}

static int choose_column(struct listing_layout *layout, size_t column)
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

static bool is_prose(const struct listing_layout *layout, const struct field *row, size_t position)
{
	return layout->ends_in_prose && position + 1 == layout->shown.count &&
	       row[layout->shown.items[position]].type == FIELD_TEXT;
}

static int fill_grid(struct listing_layout *layout, size_t rows, const struct write_buffer *buffer)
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
					  buffer_has_flag(buffer, HWT_WRITER_PLAIN_DIGITS));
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

static void add_rows(struct write_buffer *buffer, const struct listing_layout *layout, size_t rows)
{
	const struct listing *listing = layout->listing;
	const struct grid *grid = &layout->grid;
	size_t last = layout->shown.count - 1;

	if (layout->has_headings)
		grid_add_row(buffer, grid, 0);
	for (size_t i = 0; i < rows; i++) {
		const struct field *row = listing->fields.items + i * listing->column_count;

		if (is_prose(layout, row, last))
			add_prose(buffer, row[layout->shown.items[last]].text,
				  grid_add_cells(buffer, grid, i + 1, last),
				  grid->columns.items[last].start);
		else
			grid_add_row(buffer, grid, i + 1);
	}
}

int table_listing(struct write_buffer *buffer, const struct listing *listing, bool is_first UNUSED)
{
	struct listing_layout layout = { .listing = listing };
	int result = 0;

	for (size_t i = 0; !result && i < listing->column_count; i++)
		result = choose_column(&layout, i);
	if (!result && layout.shown.count) {
		size_t rows = listing->fields.count / listing->column_count;

		result = fill_grid(&layout, rows, buffer);
		if (!result)
			add_rows(buffer, &layout, rows);
	}
	vec_free(&layout.shown);
	grid_free(&layout.grid);
	return result;
}

static struct field hundredths(bool is_known, double value)
{
	if (is_known && fabs(value) < 1e15)
		value = (double)(int64_t)(value * 100 + copysign(0.5, value)) / 100;
	return is_known ? field_number(value) : field_absent();
}

static int add_result(struct listing *listing, const struct hwt_reading *reading)
{
	const bool has_value = reading_has_value(reading);
	const bool is_ok = reading->status == HWT_STATUS_OK;
	const char *note =
		is_ok ? NULL
		      : arena_printf(&listing->texts, "%s: %s", hwt_status_name(reading->status),
				     reading->reason ? reading->reason : "");
	const struct field row[] = {
		field_text(labels_text(&reading->labels, HWT_LABEL_BENCHMARK)),
		field_text(reading->name),
		hundredths(has_value, reading->value),
		field_text(has_value && *reading->unit ? reading->unit : NULL),
		hundredths(has_value && reading->has_bounds, reading->low),
		hundredths(has_value && reading->has_bounds, reading->high),
		field_text(note),
	};

	return is_ok || note ? listing_add(listing, row) : -ENOMEM;
}

int table_benchmark(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	static const struct listing_column columns[] = {
		{ NULL, "benchmark" }, { NULL, "event" }, { NULL, "value" }, { NULL, "" },
		{ NULL, "low" },       { NULL, "high" },  { NULL, "" },
	};
	struct listing listing = { .columns = columns, .column_count = ARRAY_SIZE(columns) };
	int err = 0;

	for (size_t i = 0; !err && i < frame->readings.count; i++)
		err = add_result(&listing, &frame->readings.items[i]);
	if (!err)
		err = table_listing(buffer, &listing, false);
	if (frame->readings.count &&
	    labels_have(&frame->readings.items->labels, HWT_LABEL_BENCHMARK))
		text_add_char(&buffer->text, '\n');
	listing_free(&listing);
	return err;
}
