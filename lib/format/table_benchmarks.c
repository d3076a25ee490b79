/* SPDX-License-Identifier: MIT */
/* The table of `bench`: a row for each snippet, written as soon as it is measured. */
#include <string.h>

#include "format/cell.h"
#include "format/escape.h"
#include "format/table.h"

/* Room for what later rows are likely to bring, since a wider cell repeats the headings. */
enum {
	NAME_WIDTH = 20,
	PARAMETER_WIDTH = 14,
	VALUE_WIDTH = 6,
};

static int add_column(struct grid *grid, const char *heading, size_t width, bool to_right)
{
	if (vec_push(&grid->columns,
		     (struct grid_column){ .to_right = to_right, .width = width }) ||
	    vec_reserve(&grid->cells, 2 * grid->columns.count))
		return -ENOMEM;
	grid_add_word(grid, heading, STYLE_HEADING);
	return 0;
}

static int add_headings(struct grid *grid, const struct hwt_frame *frame)
{
	const struct labels *labels = &frame->readings.items->labels;
	int err = grid_start(grid, 0);

	grid->columns.count = 0;
	if (!err && labels_have(labels, HWT_LABEL_BENCHMARK))
		err = add_column(grid, "benchmark", NAME_WIDTH, false);
	if (!err && labels_have(labels, HWT_LABEL_PARAMETER))
		err = add_column(grid, "parameter", PARAMETER_WIDTH, false);
	vec_for_each(reading, &frame->readings) {
		if (err || !reading_has_value(reading))
			continue;
		escape_plain(&grid->text, reading->name);
		cell_add_suffix(&grid->text, *reading->unit ? reading->unit : NULL, escape_plain);
		err = add_column(grid, NULL, VALUE_WIDTH, true);
		if (!err && reading->has_bounds)
			err = add_column(grid, "low", VALUE_WIDTH, true)
				      ?: add_column(grid, "high", VALUE_WIDTH, true);
	}
	return err ? err : add_column(grid, NULL, 0, false);
}

static bool are_alike(const struct hwt_reading *a, const struct hwt_reading *b)
{
	return a->status == b->status && a->reason && b->reason && !strcmp(a->reason, b->reason);
}

/* Marks the footnote "A, B (unsupported): REASON", at the first of the readings that share it. */
static void add_footnote(struct footnotes *footnotes, struct text *marks,
			 const struct hwt_frame *frame, const struct hwt_reading *first)
{
	struct text note = { 0 };

	vec_for_each(reading, &frame->readings) {
		if (!are_alike(reading, first))
			continue;
		if (reading < first)
			return;
		text_printf(&note, "%s%s", note.length ? ", " : "", reading->name);
	}
	text_printf(&note, " (%s): %s", cell_status(first->status), first->reason);
	footnotes_add_mark(footnotes, marks, text_string(&note));
	marks->failed |= note.failed;
	text_free(&note);
}

/* "estimated [1][2]": the worst status of any value, and the footnotes. */
static void add_marks(struct grid *grid, struct footnotes *footnotes, const struct hwt_frame *frame)
{
	enum hwt_status worst = HWT_STATUS_OK;
	bool has_value = false;

	vec_for_each(reading, &frame->readings) {
		has_value |= reading_has_value(reading);
		if (reading_has_value(reading) && status_is_worse(reading->status, worst))
			worst = reading->status;
	}
	if (worst != HWT_STATUS_OK || !has_value)
		text_printf(&grid->text, "%s ", has_value ? cell_status(worst) : "no result");
	vec_for_each(reading, &frame->readings) {
		if (reading->status != HWT_STATUS_OK && reading->reason)
			add_footnote(footnotes, &grid->text, frame, reading);
	}
	vec_for_each(remark, &frame->remarks)
		footnotes_add_mark(footnotes, &grid->text, remark->text);
	grid_end_cell(grid,
		      worst == HWT_STATUS_CONTENDED || !has_value ? STYLE_WARNING : STYLE_FAINT);
}

static void add_value(struct grid *grid, double value, enum style style)
{
	cell_add_hundredths(&grid->text, value);
	grid_end_number(grid, style);
}

static void add_values(struct grid *grid, const struct hwt_frame *frame)
{
	const struct labels *labels = &frame->readings.items->labels;

	if (labels_have(labels, HWT_LABEL_BENCHMARK))
		grid_add_word(grid, labels_text(labels, HWT_LABEL_BENCHMARK), STYLE_PLAIN);
	if (labels_have(labels, HWT_LABEL_PARAMETER))
		grid_add_word(grid, labels_text(labels, HWT_LABEL_PARAMETER), STYLE_PLAIN);
	vec_for_each(reading, &frame->readings) {
		if (!reading_has_value(reading))
			continue;
		add_value(grid, reading->value, STYLE_PLAIN);
		if (reading->has_bounds) {
			add_value(grid, reading->low, STYLE_FAINT);
			add_value(grid, reading->high, STYLE_FAINT);
		}
	}
}

/* Whether the headings that were printed last also serve this row. It takes their widths. */
static bool fit_last_headings(struct benchmark_table *state, size_t headings_length)
{
	struct grid *grid = &state->grid;
	const bool is_same =
		state->headings.length == headings_length &&
		state->columns.count == grid->columns.count &&
		!memcmp(text_string(&state->headings), text_string(&grid->text), headings_length);
	bool fits = is_same;

	for (size_t i = 0; is_same && i + 1 < grid->columns.count; i++) {
		struct grid_column *column = &grid->columns.items[i];

		if (column->width > state->columns.items[i].width)
			fits = false;
		else
			column->width = state->columns.items[i].width;
	}
	return fits;
}

static int keep_headings(struct benchmark_table *state, size_t length)
{
	text_truncate(&state->headings, 0);
	text_add_bytes(&state->headings, text_string(&state->grid.text), length);
	state->columns.count = 0;
	vec_for_each(column, &state->grid.columns) {
		if (vec_push(&state->columns, *column))
			return -ENOMEM;
	}
	return text_check(&state->headings);
}

static void add_line(struct write_buffer *buffer, const struct grid *grid, size_t row)
{
	grid_add_cells(buffer, grid, row, grid->columns.count);
	text_add_char(&buffer->text, '\n');
}

int benchmark_table_add(struct benchmark_table *state, struct write_buffer *buffer,
			struct footnotes *footnotes, const struct hwt_frame *frame)
{
	struct grid *grid = &state->grid;
	size_t headings_length;
	size_t marks;
	int err = add_headings(grid, frame);

	if (err)
		return err;
	headings_length = grid->text.length;
	marks = grid->columns.count - 1;
	add_values(grid, frame);
	add_marks(grid, footnotes, frame);
	if (text_check(&grid->text))
		return -ENOMEM;
	grid_arrange(grid, SIZE_MAX);
	/* A row without values, such as one that failed, needs no headings of its own. */
	if (marks && grid->columns.items[marks - 1].to_right &&
	    !fit_last_headings(state, headings_length)) {
		grid_arrange(grid, SIZE_MAX);
		add_line(buffer, grid, 0);
		err = keep_headings(state, headings_length);
	}
	grid_arrange(grid, SIZE_MAX);
	add_line(buffer, grid, 1);
	return err;
}

void benchmark_table_free(struct benchmark_table *state)
{
	grid_free(&state->grid);
	text_free(&state->headings);
	vec_free(&state->columns);
}
