/* SPDX-License-Identifier: MIT */
/* The table of a parallel job. */
#include "format/cell.h"
#include "format/escape.h"
#include "format/rank_rows.h"
#include "format/table.h"

/* The ranks' elapsed time, unlike duration_time, is in msec, as their task-clock is. */
static struct hwt_reading as_shown(const struct hwt_reading *reading)
{
	struct hwt_reading shown = *reading;

	if (shown.role == ROLE_WALL_TIME && shown.kind != HWT_READING_CLOCK)
		shown.role = ROLE_CPU_TIME;
	return shown;
}

/* "task-clock (msec) [region solve] partial [1]" */
static void add_event(const struct pivot_table *table, struct hwt_reading reading)
{
	const label_set labels = ~(BY_ORIGIN | BY(STATISTIC));
	struct text *text = &table->grid->text;

	escape_plain(text, reading.name);
	if (*cell_unit(&reading)) {
		text_add(text, " (");
		escape_plain(text, cell_unit(&reading));
		text_add_char(text, ')');
	}
	cell_add_bracketed(text, &reading.labels, labels);
	if (reading_has_value(&reading) && reading.status != HWT_STATUS_OK)
		text_printf(text, " %s", cell_status(reading.status));
	if (reading.reason) {
		text_add_char(text, ' ');
		footnotes_add_mark(table->footnotes, text, reading.reason);
	}
	grid_end_cell(table->grid, STYLE_PLAIN);
}

static void add_row(const struct pivot_table *table, const struct rank_row *row)
{
	const struct hwt_reading *const *cells = row->cells;
	const struct hwt_reading *first = row->first;
	const struct hwt_reading *most = cells[RANK_MAX];
	struct grid *grid = table->grid;

	add_event(table, as_shown(first));
	for (enum rank_column column = 0; column < RANK_OF_MAX; column++) {
		if (cells[column]) {
			const struct hwt_reading shown = as_shown(cells[column]);

			cell_add_value(&grid->text, &shown,
				       !buffer_has_flag(table->buffer, HWT_WRITER_PLAIN_DIGITS));
			text_add(&grid->text, column == RANK_IMBALANCE ? "%" : "");
		} else if (column == RANK_SUM && !reading_has_value(first)) {
			text_add(&grid->text, cell_status(first->status));
		}
		grid_end_cell(grid, STYLE_PLAIN);
	}
	if (most && labels_have(&most->labels, HWT_LABEL_RANK))
		text_add_i64(&grid->text, most->labels.values[HWT_LABEL_RANK].number);
	grid_end_cell(grid, STYLE_PLAIN);
	grid_end_cell(grid, STYLE_PLAIN);
}

static void add_rows(struct pivot_table *table)
{
	for (struct rank_row row = { 0 }; rank_row_next(table->frame, &row);)
		add_row(table, &row);
}

static void add_headings(struct pivot_table *table)
{
	grid_add_word(table->grid, "event", STYLE_HEADING);
	for (size_t i = 0; i < RANK_COLUMNS; i++)
		grid_add_word(table->grid,
			      table->grid->columns.items[1 + i].width ? rank_headings[i] : NULL,
			      STYLE_HEADING);
	grid_end_cell(table->grid, STYLE_PLAIN);
}

int rank_table_add(struct pivot_table table)
{
	static const struct grid_column event = { 0 };

	table.labels = &event;
	table.label_count = 1;
	table.row_count = table.frame->readings.count + 1;
	table.add_rows = add_rows;
	table.add_headings = add_headings;
	return pivot_table_add(&table, 0, RANK_COLUMNS);
}
