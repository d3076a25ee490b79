/* SPDX-License-Identifier: MIT */
/* The table of threads or processes, with subtotals. */
#include <string.h>

#include "base/match.h"
#include "format/cell.h"
#include "format/escape.h"
#include "format/table.h"

/* time, PID, TID and Name */
static const struct grid_column label_columns[] = {
	{ .to_right = true },
	{ .to_right = true },
	{ .to_right = true },
	{ 0 },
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

struct thread_layout {
	struct pivot_table table; /* first, so that its callbacks can find the rest */
	const struct pivot *pivot;
	const size_t *shown;
};

static const struct pivot_column *column_at(const struct thread_layout *layout, size_t at)
{
	return &layout->pivot->columns.items[layout->shown[at]];
}

static void add_id(struct grid *grid, int id)
{
	if (id != PIVOT_NO_ID)
		text_add_i64(&grid->text, id);
	grid_end_number(grid, STYLE_PLAIN);
}

static void add_value(const struct pivot_table *table, const struct hwt_reading *cell,
		      enum style style)
{
	struct grid *grid = table->grid;

	if (!cell || !cell_has_value(cell)) {
		grid_add_word(grid, cell ? "-" : NULL, STYLE_WARNING);
		return;
	}
	if (cell->status != HWT_STATUS_OK)
		text_add_char(&grid->text, '~');
	cell_add_value(&grid->text, cell, !buffer_has_flag(table->buffer, HWT_WRITER_PLAIN_DIGITS));
	grid_end_number(grid, cell->status == HWT_STATUS_OK ? style : STYLE_WARNING);
}

static void add_footnotes(const struct thread_layout *layout, const struct pivot_line *line)
{
	const struct pivot_table *table = &layout->table;
	const char *last = NULL;

	table->footnotes->row++;
	for (size_t i = table->first; i < table->end; i++) {
		const struct hwt_reading *cell = pivot_cell(layout->pivot, line, layout->shown[i]);

		if (!cell || !cell->reason || cell->reason == last)
			continue;
		footnotes_add_once(table->footnotes, &table->grid->text, cell->reason);
		last = cell->reason;
	}
}

/* "exited partial [1][2]". @statuses has a bit for each status in the line. */
static void add_marks(const struct thread_layout *layout, const struct pivot_line *line,
		      unsigned int statuses, bool has_reasons)
{
	struct grid *grid = layout->table.grid;
	struct text *text = &grid->text;
	const size_t start = text->length;

	if (line->has_exited)
		text_add(text, "exited");
	for (enum hwt_status status = HWT_STATUS_SCALED; statuses >> status; status++) {
		if (statuses & 1U << status) {
			text_add(text, text->length > start ? " " : "");
			text_add(text, cell_status(status));
		}
	}
	if (has_reasons) {
		text_add(text, text->length > start ? " " : "");
		add_footnotes(layout, line);
	}
	grid_end_cell(grid, statuses >> HWT_STATUS_SCALED ? STYLE_WARNING : STYLE_FAINT);
}

static void add_line(const struct thread_layout *layout, const struct pivot_line *line,
		     enum line_kind kind)
{
	const enum style style = kind == LINE_TASK ? STYLE_PLAIN : STYLE_HEADING;
	const struct pivot_table *table = &layout->table;
	struct grid *grid = table->grid;
	unsigned int statuses = 0;
	bool has_reasons = false;

	if (table->frame->span == HWT_SPAN_INTERVAL)
		digits_add_seconds(&grid->text, table->frame->time_ns, 3);
	grid_end_number(grid, STYLE_PLAIN);
	add_id(grid, line->pid);
	if (kind == LINE_SUBTOTAL)
		grid_add_word(grid, "total", style);
	else
		add_id(grid, line->tid);
	grid_add_word(grid, kind == LINE_TOTAL ? "Total" : line->comm, style);

	for (size_t i = table->first; i < table->end; i++) {
		const struct hwt_reading *cell = pivot_cell(layout->pivot, line, layout->shown[i]);

		add_value(table, cell, style);
		if (cell) {
			statuses |= 1U << cell->status;
			has_reasons |= cell->reason != NULL;
		}
	}
	add_marks(layout, line, statuses, has_reasons);
}

static void add_rows(struct pivot_table *table)
{
	const struct thread_layout *layout = (const struct thread_layout *)table;
	const struct pivot *pivot = layout->pivot;
	bool needs_total = pivot->processes.count != 1;

	vec_for_each(process, &pivot->processes) {
		for (size_t i = 0; i < process->thread_count; i++)
			add_line(layout, pivot->threads.items[process->first_thread + i],
				 LINE_TASK);
		if (process->thread_count > 1)
			add_line(layout, &process->sum, LINE_SUBTOTAL);
	}
	for (size_t i = table->first; i < table->end; i++)
		needs_total |= column_at(layout, i)->whole != NULL;
	if (needs_total)
		add_line(layout, &pivot->total, LINE_TOTAL);
}

/* Performance Inspector's own headings for these two. */
static const char *heading_of(const struct hwt_reading *reading)
{
	if (!strcmp(reading->name, "DISP"))
		return "Disp";
	return strcmp(reading->name, "INTR") ? reading->name : "Intr";
}

/* Where to break a name in two lines: after the punctuation nearest its middle, or 0. */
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
		cell_unit(reading),
		labels_text(&reading->labels, HWT_LABEL_LEVEL),
		labels_text(&reading->labels, HWT_LABEL_PMU),
		labels_text(&reading->labels, HWT_LABEL_CGROUP),
	};
	const label_set others = PIVOT_COLUMN_LABELS & ~(BY(PMU) | BY(CGROUP));
	const size_t start = text->length;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (words[i] && *words[i]) {
			text_add(text, text->length > start ? " " : "");
			escape_plain(text, words[i]);
		}
	}
	if (reading->labels.present & others) {
		text_add(text, text->length > start ? " " : "");
		cell_add_labels(text, &reading->labels, others);
	}
}

static size_t values_width(const struct pivot_table *table, size_t at)
{
	return table->grid->columns.items[table->label_count + at - table->first].width;
}

/* Names are broken only if the table would be too wide with them whole. */
static bool must_break_names(const struct thread_layout *layout)
{
	const struct pivot_table *table = &layout->table;
	size_t width = grid_width(table->grid, table->grid->columns.count);

	for (size_t i = table->first; i < table->end; i++) {
		const size_t of_name = strlen(column_at(layout, i)->first->name);

		width += of_name > values_width(table, i) ? of_name - values_width(table, i) : 0;
	}
	return width > table->buffer->width;
}

static void add_headings(struct pivot_table *table)
{
	const struct thread_layout *layout = (const struct thread_layout *)table;
	const bool breaks_names = must_break_names(layout);
	const char *const labels[] = { table->frame->span == HWT_SPAN_INTERVAL ? "time" : NULL,
				       "PID", table->frame->split & BY(TID) ? "TID" : NULL,
				       "Name" };
	struct grid *grid = table->grid;

	for (enum heading_row row = 0; row < HEADING_ROWS; row++) {
		for (size_t i = 0; i < ARRAY_SIZE(labels); i++)
			grid_add_word(grid, row == HEADING_NAME ? labels[i] : NULL, STYLE_HEADING);
		for (size_t i = table->first; i < table->end; i++) {
			const struct hwt_reading *first = column_at(layout, i)->first;
			const char *name = heading_of(first);
			const size_t at = breaks_names && strlen(name) > values_width(table, i)
						  ? break_of(name)
						  : 0;

			if (row == HEADING_START)
				escape_plain_bytes(&grid->text, name, at);
			else if (row == HEADING_NAME)
				escape_plain(&grid->text, name + at);
			else
				add_unit(&grid->text, first);
			grid_end_cell(grid, row == HEADING_UNIT ? STYLE_FAINT : STYLE_HEADING);
		}
		grid_end_cell(grid, STYLE_PLAIN);
	}
}

/* The reading that says why a column would hold nothing, or NULL if it is worth showing. */
static const struct hwt_reading *why_empty(const struct pivot_column *column)
{
	if (column->has_values)
		return NULL;
	if (column->whole)
		return reading_has_value(column->whole) ? NULL : column->whole;
	return column->first->status == HWT_STATUS_UNSUPPORTED ? column->first : NULL;
}

/* "cycles, instructions: unsupported [1]" */
static int list_empty_columns(const struct pivot_table *table, const struct pivot *pivot)
{
	struct text *line = &table->grid->text;

	text_truncate(line, 0);
	for (size_t i = 0; i < pivot->columns.count; i++) {
		const struct hwt_reading *missing = why_empty(&pivot->columns.items[i]);
		const struct hwt_reading *next = i + 1 < pivot->columns.count
							 ? why_empty(&pivot->columns.items[i + 1])
							 : NULL;

		if (!missing)
			continue;
		text_add(line, missing->name);
		if (next && next->status == missing->status &&
		    match_equal(next->reason, missing->reason)) {
			text_add(line, ", ");
			continue;
		}
		text_add(line, ": ");
		text_add(line, cell_status(missing->status));
		if (missing->reason) {
			text_add_char(line, ' ');
			footnotes_add_mark(table->footnotes, line, missing->reason);
		}
		wrap_add(&table->buffer->text, text_string(line), 0, 2, table->buffer->width);
		text_truncate(line, 0);
	}
	return text_check(line);
}

int thread_table_add(struct thread_table *state, struct pivot_table table)
{
	struct pivot *pivot = &state->pivot;
	struct thread_layout layout;
	int err = pivot_build(pivot, table.frame) ?: pivot_add_up(pivot, table.frame);

	state->shown.count = 0;
	for (size_t i = 0; !err && i < pivot->columns.count; i++) {
		if (!why_empty(&pivot->columns.items[i]))
			err = vec_push(&state->shown, i);
	}
	if (err || !state->shown.count)
		return err ? err : list_empty_columns(&table, pivot);

	table.labels = label_columns;
	table.label_count = ARRAY_SIZE(label_columns);
	table.row_count = pivot->threads.count + pivot->processes.count + 1 + HEADING_ROWS;
	/* A terminal would fold long lines. A file keeps one line for each task, for grep. */
	table.wraps = table.buffer->is_terminal || table.buffer->options.width;
	table.spaces_bands = true;
	table.add_rows = add_rows;
	table.add_headings = add_headings;
	layout = (struct thread_layout){ table, pivot, state->shown.items };
	err = pivot_table_add(&layout.table, 0, state->shown.count);
	if (table.frame->span == HWT_SPAN_TOTAL && state->shown.count < pivot->columns.count)
		text_add_char(&table.buffer->text, '\n');
	return err ? err : list_empty_columns(&table, pivot);
}
