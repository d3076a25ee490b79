/* SPDX-License-Identifier: MIT */
#include "format/grid.h"

#include <sys/types.h>

#include "format/escape.h"

/* A cell wider than this pushes its own row to the right, and leaves the other rows alone. */
enum {
	WIDEST_COLUMN = 48
};

void style_set(struct write_buffer *buffer, enum style style)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "\033[0m",
		[STYLE_HEADING] = "\033[1m",
		[STYLE_FAINT] = "\033[2m",
		[STYLE_WARNING] = "\033[33m",
	};

	if (buffer->colour)
		text_add(&buffer->text, codes[style]);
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

void grid_end_number(struct grid *grid, enum style style)
{
	const size_t length = grid->text.length - cell_start(grid, grid->cells.count);

	grid->cells.items[grid->cells.count++] =
		(struct grid_cell){ grid->text.length, (uint32_t)length, style };
}

void grid_end_cell(struct grid *grid, enum style style)
{
	struct grid_cell *cell = &grid->cells.items[grid->cells.count];

	grid_end_number(grid, style);
	if (cell->width)
		cell->width = (uint32_t)utf8_width(grid->text.bytes + cell->end - cell->width,
						   cell->width);
}

void grid_add_word(struct grid *grid, const char *word, enum style style)
{
	if (word)
		escape_plain(&grid->text, word);
	grid_end_cell(grid, style);
}

void grid_copy_cell(const struct grid *grid, size_t position, struct text *text)
{
	const size_t start = cell_start(grid, position);

	text_add_bytes(text, text_string(&grid->text) + start,
		       grid->cells.items[position].end - start);
}

size_t grid_width(const struct grid *grid, size_t count)
{
	size_t width = 0;

	for (size_t i = 0; i < count; i++)
		width += grid->columns.items[i].width + (grid->columns.items[i].width && width);
	return width;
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

static void arrange_from(struct grid *grid, size_t first_cell, size_t width)
{
	const struct grid_cell *cell = grid->cells.items + first_cell;

	for (size_t done = first_cell; done < grid->cells.count; done += grid->columns.count) {
		vec_for_each(column, &grid->columns) {
			if (cell->width > column->width && cell->width <= WIDEST_COLUMN)
				column->width = cell->width;
			cell++;
		}
	}
	if (place_columns(grid, 2) > width)
		place_columns(grid, 1);
}

void grid_arrange(struct grid *grid, size_t width)
{
	arrange_from(grid, 0, width);
}

/* Where a cell starts if nothing is in its way. */
static size_t aligned_start(const struct grid_column *column, const struct grid_cell *cell)
{
	if (column->to_right && cell->width < column->width)
		return column->start + column->width - cell->width;
	return column->start;
}

/* Adds a cell at @start of a line that is @used wide, and returns the line's new width. */
static size_t add_cell(struct write_buffer *buffer, const struct grid *grid, size_t position,
		       size_t used, size_t start)
{
	const struct grid_cell *cell = &grid->cells.items[position];
	size_t offset = cell_start(grid, position);

	if (cell->end == offset)
		return used;
	if (used && start <= used)
		start = used + 1;
	text_add_repeated(&buffer->text, ' ', start - used);
	if (cell->style != STYLE_PLAIN)
		style_set(buffer, cell->style);
	text_add_bytes(&buffer->text, grid->text.bytes + offset, cell->end - offset);
	if (cell->style != STYLE_PLAIN)
		style_set(buffer, STYLE_PLAIN);
	return start + cell->width;
}

size_t grid_add_cells(struct write_buffer *buffer, const struct grid *grid, size_t row,
		      size_t count)
{
	size_t first = row * grid->columns.count;
	size_t used = 0;

	for (size_t i = 0; i < count; i++)
		used = add_cell(
			buffer, grid, first + i, used,
			aligned_start(&grid->columns.items[i], &grid->cells.items[first + i]));
	return used;
}

void grid_add_row(struct write_buffer *buffer, const struct grid *grid, size_t row)
{
	size_t last = grid->columns.count - 1;
	size_t position = row * grid->columns.count + last;
	const struct grid_cell *cell = &grid->cells.items[position];
	size_t used = grid_add_cells(buffer, grid, row, last);
	size_t start = aligned_start(&grid->columns.items[last], cell);

	if (cell->width && start + cell->width > buffer->width && cell->width < buffer->width &&
	    used <= buffer->width) {
		start = buffer->width - cell->width;
		/* A stream keeps one line for each reading, for grep. */
		if (start <= used && !buffer_has_flag(buffer, HWT_WRITER_STREAM)) {
			text_add_char(&buffer->text, '\n');
			used = 0;
		}
	}
	add_cell(buffer, grid, position, used, start);
	text_add_char(&buffer->text, '\n');
}

void grid_free(struct grid *grid)
{
	vec_free(&grid->columns);
	vec_free(&grid->cells);
	vec_free(&grid->value_widths);
	text_free(&grid->text);
}

static void add_number(struct text *text, size_t number)
{
	text_add_char(text, '[');
	text_add_u64(text, number);
	text_add_char(text, ']');
}

static void add_mark(struct footnotes *footnotes, struct text *text, const char *reason,
		     bool is_once)
{
	struct strmap_entry *entry = strmap_add(&footnotes->numbers, reason);
	struct footnote *note;

	if (entry && !entry->number &&
	    !vec_push(&footnotes->all, (struct footnote){ .reason = entry->key }))
		entry->number = footnotes->all.count;
	if (!entry || !entry->number) {
		text->failed = true;
		return;
	}
	note = &footnotes->all.items[entry->number - 1];
	if (note->printed_until <= footnotes->table && vec_push(&footnotes->pending, entry->number))
		text->failed = true;
	note->printed_until = footnotes->table + 1;
	if (!is_once || note->last_row != footnotes->row)
		add_number(text, entry->number);
	note->last_row = footnotes->row;
}

void footnotes_add_mark(struct footnotes *footnotes, struct text *text, const char *reason)
{
	add_mark(footnotes, text, reason, false);
}

void footnotes_add_once(struct footnotes *footnotes, struct text *text, const char *reason)
{
	add_mark(footnotes, text, reason, true);
}

void footnote_print(struct write_buffer *buffer, size_t number, const char *reason)
{
	struct text *text = &buffer->text;
	const size_t start = text->length;

	add_number(text, number);
	text_add_char(text, ' ');
	wrap_add(text, reason, text->length - start, text->length - start, buffer->width);
}

void footnotes_print(struct footnotes *footnotes, struct write_buffer *buffer)
{
	vec_for_each(number, &footnotes->pending)
		footnote_print(buffer, *number, footnotes->all.items[*number - 1].reason);
	footnotes->pending.count = 0;
}

void footnotes_restart(struct footnotes *footnotes)
{
	footnotes->table++;
	footnotes->pending.count = 0;
}

void footnotes_free(struct footnotes *footnotes)
{
	strmap_free(&footnotes->numbers);
	vec_free(&footnotes->all);
	vec_free(&footnotes->pending);
}

void pivot_table_add_finding(const struct pivot_table *table, struct text *sentences)
{
	struct write_buffer *buffer = table->buffer;

	if (table->page) {
		table->page->add_finding(table->page, text_string(sentences));
	} else if (sentences->length) {
		wrap_add(&buffer->text, text_string(sentences), 0, 0, buffer->width);
		text_add_char(&buffer->text, '\n');
	}
	buffer->text.failed |= sentences->failed;
	text_free(sentences);
}

/* Returns the number of rows before the headings, which are the grid's last. */
static ssize_t fill_band(struct pivot_table *table, size_t first, size_t end)
{
	const size_t marks = table->label_count + end - first;
	struct grid *grid = table->grid;
	size_t value_cells;

	if (vec_reserve(&grid->columns, marks + 1))
		return -ENOMEM;
	grid->columns.count = marks + 1;
	for (size_t i = 0; i <= marks; i++)
		grid->columns.items[i] = i < table->label_count
						 ? table->labels[i]
						 : (struct grid_column){ .to_right = i < marks };
	if (grid_start(grid, table->row_count))
		return -ENOMEM;
	table->first = first;
	table->end = end;
	table->add_rows(table);
	value_cells = grid->cells.count;
	arrange_from(grid, 0, table->buffer->width);
	table->add_headings(table);
	arrange_from(grid, value_cells, table->buffer->width);
	return text_check(&grid->text) ? -ENOMEM : (ssize_t)(value_cells / grid->columns.count);
}

static int print_band(const struct pivot_table *table, ssize_t value_rows)
{
	const struct grid *grid = table->grid;

	if (value_rows < 0)
		return (int)value_rows;
	if (table->page) {
		table->page->add_band(table->page, grid, (size_t)value_rows);
		return 0;
	}
	for (size_t row = (size_t)value_rows; row < grid->cells.count / grid->columns.count;
	     row++) {
		if (grid_add_cells(table->buffer, grid, row, grid->columns.count))
			text_add_char(&table->buffer->text, '\n');
	}
	for (size_t row = 0; row < (size_t)value_rows; row++) {
		grid_add_cells(table->buffer, grid, row, grid->columns.count);
		text_add_char(&table->buffer->text, '\n');
	}
	return 0;
}

static int add_bands(struct pivot_table *table, size_t first, size_t end)
{
	struct grid *grid = table->grid;
	const size_t marks = vec_last(&grid->columns)->width;
	const size_t fixed = grid_width(grid, table->label_count) + marks + (marks != 0);
	int err = vec_reserve(&grid->value_widths, end);

	for (size_t i = first; !err && i < end; i++)
		grid->value_widths.items[i] =
			grid->columns.items[table->label_count + i - first].width + 1;
	for (size_t next; !err && first < end; first = next) {
		size_t width = fixed + grid->value_widths.items[first];

		for (next = first + 1; next < end; next++) {
			width += grid->value_widths.items[next];
			if (width > table->buffer->width)
				break;
		}
		next -= next == table->tied_column && next > first + 1;
		err = print_band(table, fill_band(table, first, next));
		if (next < end && table->spaces_bands)
			text_add_char(&table->buffer->text, '\n');
	}
	return err;
}

int pivot_table_add(struct pivot_table *table, size_t first, size_t end)
{
	const ssize_t rows = fill_band(table, first, end);
	const struct grid *grid = table->grid;

	if (rows >= 0 && table->wraps &&
	    grid_width(grid, grid->columns.count) > table->buffer->width)
		return add_bands(table, first, end);
	return print_band(table, rows);
}
