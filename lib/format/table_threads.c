/* SPDX-License-Identifier: MIT */
#include "format/table_threads.h"

#include <string.h>

#include "format/cell.h"
#include "format/escape.h"
#include "format/perf_style.h"

/* The columns before the values. The marks follow them. */
enum {
	COLUMN_TIME,
	COLUMN_PID,
	COLUMN_TID,
	COLUMN_NAME,
	FIRST_VALUE,
};

enum heading_row {
	HEADING_START, /* of a name that is broken in two */
	HEADING_NAME,
	HEADING_UNIT,
	HEADING_ROWS,
};

enum line_kind {
	LINE_TASK,
	LINE_SUBTOTAL,
	LINE_TOTAL,
};

/* The lines of a frame with some of its columns. */
struct block {
	struct thread_table *table;
	struct write_buffer *page;
	struct footnotes *footnotes;
	const struct hwt_frame *frame;
	struct shown_column *shown;
	size_t count;
	bool breaks_names;
	size_t rows; /* but for the headings, which are the grid's last */
};

static void add_id(struct grid *grid, int id)
{
	if (id != PIVOT_NO_ID)
		text_add_i64(&grid->text, id);
	grid_end_cell(grid, STYLE_PLAIN);
}

static void add_word(struct grid *grid, const char *word, enum style style)
{
	if (word)
		escape_plain(&grid->text, word);
	grid_end_cell(grid, style);
}

static const char *status_word(enum hwt_status status)
{
	return status == HWT_STATUS_NOT_COUNTED ? "not counted" : hwt_status_name(status);
}

static void add_value(const struct block *block, const struct hwt_reading *cell, enum style style)
{
	struct grid *grid = &block->table->grid;
	size_t start;

	if (!cell || perf_missing_value(cell)) {
		add_word(grid, cell ? "-" : NULL, STYLE_WARNING);
		return;
	}
	if (cell->status != HWT_STATUS_OK)
		text_add_char(&grid->text, '~');
	start = grid->text.length;
	perf_add_value(&grid->text, cell, 2, 0);
	if (!buffer_has_flag(block->page, HWT_WRITER_PLAIN_DIGITS) && cell->value >= 999)
		digits_group(&grid->text, start);
	grid_end_cell(grid, cell->status == HWT_STATUS_OK ? style : STYLE_WARNING);
}

static int note_reason(const struct block *block, const char *reason)
{
	size_t number;

	if (footnotes_refer(block->footnotes, reason, &number))
		return -ENOMEM;
	vec_for_each(known, &block->table->notes) {
		if (*known == number)
			return 0;
	}
	return vec_push(&block->table->notes, number);
}

static void add_note_number(struct text *text, size_t number)
{
	text_add_char(text, '[');
	text_add_u64(text, number);
	text_add_char(text, ']');
}

/* "exited partial [1][2]", of the statuses in the set @statuses. */
static void add_marks(const struct block *block, bool has_exited, unsigned int statuses)
{
	struct grid *grid = &block->table->grid;
	struct text *text = &grid->text;
	const size_t start = text->length;

	if (has_exited)
		text_add(text, "exited");
	for (enum hwt_status status = HWT_STATUS_SCALED; statuses >> status; status++) {
		if (statuses & 1U << status) {
			text_add(text, text->length > start ? " " : "");
			text_add(text, status_word(status));
		}
	}
	if (block->table->notes.count && text->length > start)
		text_add_char(text, ' ');
	vec_for_each(number, &block->table->notes)
		add_note_number(text, *number);
	grid_end_cell(grid, statuses >> HWT_STATUS_SCALED ? STYLE_WARNING : STYLE_FAINT);
}

static int add_line(struct block *block, const struct pivot_line *line, enum line_kind kind)
{
	const enum style style = kind == LINE_TASK ? STYLE_PLAIN : STYLE_HEADING;
	struct grid *grid = &block->table->grid;
	const char *last_reason = NULL;
	unsigned int statuses = 0;

	if (block->frame->span == HWT_SPAN_INTERVAL)
		digits_add_seconds(&grid->text, block->frame->time_ns, 3);
	grid_end_cell(grid, STYLE_PLAIN);
	add_id(grid, line->pid);
	if (kind == LINE_SUBTOTAL)
		add_word(grid, "total", style);
	else
		add_id(grid, line->tid);
	add_word(grid, kind == LINE_TOTAL ? "Total" : line->comm, style);

	block->table->notes.count = 0;
	for (size_t i = 0; i < block->count; i++) {
		const struct hwt_reading *cell =
			pivot_cell(&block->table->pivot, line, block->shown[i].column);

		add_value(block, cell, style);
		if (!cell)
			continue;
		statuses |= 1U << cell->status;
		if (cell->reason && cell->reason != last_reason && note_reason(block, cell->reason))
			return -ENOMEM;
		last_reason = cell->reason;
	}
	add_marks(block, line->has_exited, statuses);
	block->rows++;
	return 0;
}

static int add_lines(struct block *block)
{
	const struct pivot *pivot = &block->table->pivot;
	bool needs_total = pivot->processes.count != 1;
	int err = 0;

	vec_for_each(process, &pivot->processes) {
		for (size_t i = 0; !err && i < process->thread_count; i++)
			err = add_line(block, pivot->threads.items[process->first_thread + i],
				       LINE_TASK);
		if (!err && process->thread_count > 1)
			err = add_line(block, &process->sum, LINE_SUBTOTAL);
	}
	for (size_t i = 0; i < block->count; i++)
		needs_total |= pivot->columns.items[block->shown[i].column].whole != NULL;
	return !err && needs_total ? add_line(block, &pivot->total, LINE_TOTAL) : err;
}

/* Performance Inspector's own headings for these two. */
static const char *heading_of(const struct hwt_reading *reading)
{
	if (!strcmp(reading->name, "DISP"))
		return "Disp";
	return strcmp(reading->name, "INTR") ? reading->name : "Intr";
}

/* The length of the first line of a name in two: up to the joint nearest its middle, or 0. */
static size_t break_of(const char *name)
{
	const size_t length = strlen(name);
	size_t longer_part = length;
	size_t best = 0;

	for (size_t at = 1; at < length; at++) {
		const size_t longer = at > length - at ? at : length - at;

		if (strchr("-_./:,", name[at - 1]) && longer < longer_part) {
			longer_part = longer;
			best = at;
		}
	}
	return best;
}

static void add_unit(struct text *text, const struct hwt_reading *reading)
{
	const char *const words[] = {
		perf_unit(reading),
		labels_text(&reading->labels, HWT_LABEL_LEVEL),
		labels_text(&reading->labels, HWT_LABEL_PMU),
		labels_text(&reading->labels, HWT_LABEL_CGROUP),
	};
	const size_t start = text->length;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (words[i] && *words[i]) {
			text_add(text, text->length > start ? " " : "");
			escape_plain(text, words[i]);
		}
	}
}

static void add_heading_row(const struct block *block, enum heading_row row)
{
	const bool is_main = row == HEADING_NAME;
	const bool has_time = block->frame->span == HWT_SPAN_INTERVAL;
	const bool has_tids = block->frame->split & HWT_BY(HWT_LABEL_TID);
	struct grid *grid = &block->table->grid;

	add_word(grid, is_main && has_time ? "time" : NULL, STYLE_HEADING);
	add_word(grid, is_main ? "PID" : NULL, STYLE_HEADING);
	add_word(grid, is_main && has_tids ? "TID" : NULL, STYLE_HEADING);
	add_word(grid, is_main ? "Name" : NULL, STYLE_HEADING);
	for (size_t i = 0; i < block->count; i++) {
		const struct hwt_reading *first =
			block->table->pivot.columns.items[block->shown[i].column].first;
		const char *name = heading_of(first);
		const bool is_too_long = strlen(name) > grid->columns.items[FIRST_VALUE + i].width;
		const size_t joint = block->breaks_names && is_too_long ? break_of(name) : 0;

		if (row == HEADING_START)
			escape_plain_bytes(&grid->text, name, joint);
		else if (is_main)
			escape_plain(&grid->text, name + joint);
		else
			add_unit(&grid->text, first);
		grid_end_cell(grid, row == HEADING_UNIT ? STYLE_FAINT : STYLE_HEADING);
	}
	grid_end_cell(grid, STYLE_PLAIN);
}

/* The width of the first @count columns, one space apart. */
static size_t width_of(const struct grid *grid, size_t count)
{
	size_t width = 0;

	for (size_t i = 0; i < count; i++)
		width += grid->columns.items[i].width + (grid->columns.items[i].width && width);
	return width;
}

/* Names are broken only if the table would be too wide with them whole. */
static bool must_break_names(const struct block *block)
{
	const struct grid *grid = &block->table->grid;
	size_t width = width_of(grid, grid->columns.count);

	for (size_t i = 0; i < block->count; i++) {
		const size_t of_values = grid->columns.items[FIRST_VALUE + i].width;
		const size_t of_name = strlen(
			block->table->pivot.columns.items[block->shown[i].column].first->name);

		width += of_name > of_values ? of_name - of_values : 0;
	}
	return width > block->page->width;
}

static int lay_out(struct block *block)
{
	const struct pivot *pivot = &block->table->pivot;
	struct grid *grid = &block->table->grid;
	const size_t marks = FIRST_VALUE + block->count;

	grid->columns.count = 0;
	for (size_t i = 0; i <= marks; i++) {
		if (vec_push(&grid->columns,
			     (struct grid_column){ .to_right = i != COLUMN_NAME && i != marks }))
			return -ENOMEM;
	}
	block->rows = 0;
	if (grid_start(grid, pivot->threads.count + pivot->processes.count + 1 + HEADING_ROWS) ||
	    add_lines(block))
		return -ENOMEM;
	grid_arrange(grid, block->page->width);

	block->breaks_names = must_break_names(block);
	for (enum heading_row row = 0; row < HEADING_ROWS; row++)
		add_heading_row(block, row);
	grid_arrange(grid, block->page->width);
	return text_check(&grid->text);
}

static void add_block(const struct block *block)
{
	const struct grid *grid = &block->table->grid;
	struct write_buffer *page = block->page;

	for (size_t i = 0; i < HEADING_ROWS; i++) {
		if (grid_add_cells(page, grid, block->rows + i, grid->columns.count))
			text_add_char(&page->text, '\n');
	}
	for (size_t i = 0; i < block->rows; i++) {
		grid_add_cells(page, grid, i, grid->columns.count);
		text_add_char(&page->text, '\n');
	}
}

/* A terminal would fold long lines, so it gets the columns a few at a time. */
static int add_in_blocks(struct block *block)
{
	const struct grid *grid = &block->table->grid;
	const size_t fixed = width_of(grid, FIRST_VALUE) + vec_last(&grid->columns)->width + 1;
	const struct shown_column *end = block->shown + block->count;

	for (size_t i = 0; i < block->count; i++)
		block->shown[i].width = grid->columns.items[FIRST_VALUE + i].width + 1;
	for (; block->shown < end; block->shown += block->count) {
		size_t width = fixed + block->shown->width;

		for (block->count = 1; block->shown + block->count < end; block->count++) {
			width += block->shown[block->count].width;
			if (width > block->page->width)
				break;
		}
		if (lay_out(block))
			return -ENOMEM;
		add_block(block);
		if (block->shown + block->count < end)
			text_add_char(&block->page->text, '\n');
	}
	return 0;
}

/* The reading that says why a column would hold nothing, or NULL if it is worth showing. */
static const struct hwt_reading *excuse_of(const struct pivot_column *column)
{
	if (column->has_values)
		return NULL;
	if (column->whole)
		return reading_has_value(column->whole) ? NULL : column->whole;
	return column->first->status == HWT_STATUS_UNSUPPORTED ? column->first : NULL;
}

static bool is_same_excuse(const struct hwt_reading *a, const struct hwt_reading *b)
{
	return b && a->status == b->status &&
	       !strcmp(a->reason ? a->reason : "", b->reason ? b->reason : "");
}

/* "cycles, instructions: unsupported [1]" */
static int add_excuses(const struct block *block)
{
	const struct pivot *pivot = &block->table->pivot;
	struct text *line = &block->table->grid.text;

	text_truncate(line, 0);
	for (size_t i = 0; i < pivot->columns.count; i++) {
		const struct hwt_reading *excuse = excuse_of(&pivot->columns.items[i]);
		size_t number = 0;

		if (!excuse)
			continue;
		text_add(line, excuse->name);
		if (i + 1 < pivot->columns.count &&
		    is_same_excuse(excuse, excuse_of(&pivot->columns.items[i + 1]))) {
			text_add(line, ", ");
			continue;
		}
		if (excuse->reason && footnotes_refer(block->footnotes, excuse->reason, &number))
			return -ENOMEM;
		text_add(line, ": ");
		text_add(line, status_word(excuse->status));
		if (number) {
			text_add_char(line, ' ');
			add_note_number(line, number);
		}
		wrap_add(&block->page->text, text_string(line), 0, 2, block->page->width);
		text_truncate(line, 0);
	}
	return text_check(line);
}

int thread_table_add(struct thread_table *table, struct write_buffer *page,
		     struct footnotes *footnotes, const struct hwt_frame *frame)
{
	struct block block = {
		.table = table, .page = page, .footnotes = footnotes, .frame = frame
	};
	const struct grid *grid = &table->grid;
	int err = pivot_build(&table->pivot, frame);

	if (!err)
		err = pivot_add_up(&table->pivot, frame);
	table->shown.count = 0;
	for (size_t i = 0; !err && i < table->pivot.columns.count; i++) {
		if (!excuse_of(&table->pivot.columns.items[i]))
			err = vec_push(&table->shown, (struct shown_column){ .column = i });
	}
	block.shown = table->shown.items;
	block.count = table->shown.count;
	if (err || !block.count)
		return err ? err : add_excuses(&block);

	err = lay_out(&block);
	if (!err && page->is_terminal && width_of(grid, grid->columns.count) > page->width)
		err = add_in_blocks(&block);
	else if (!err)
		add_block(&block);
	if (!err && frame->span == HWT_SPAN_TOTAL &&
	    table->shown.count < table->pivot.columns.count)
		text_add_char(&page->text, '\n');
	return err ? err : add_excuses(&block);
}

void thread_table_free(struct thread_table *table)
{
	pivot_free(&table->pivot);
	grid_free(&table->grid);
	vec_free(&table->shown);
	vec_free(&table->notes);
}
