/* SPDX-License-Identifier: MIT */
/* The table of a parallel job, and the sentences on the balance of its ranks. */
#include <string.h>
#include <sys/param.h>

#include "format/cell.h"
#include "format/escape.h"
#include "format/rank_rows.h"
#include "format/table.h"

enum {
	DIGITS = 4,
	MOST_BALANCED = 5, /* percent above the mean */
};

static const char *region_of(const struct rank_row *row)
{
	return labels_text(&row->first->labels, HWT_LABEL_REGION);
}

static bool is_region_time(const struct hwt_reading *reading)
{
	return reading->role == ROLE_REGION && !strcmp(reading->name, "time");
}

static bool is_complete(const struct rank_row *row)
{
	return row->cells[RANK_MIN] && row->cells[RANK_MEAN] && row->cells[RANK_MAX] &&
	       row->cells[RANK_IMBALANCE];
}

static bool is_elapsed(const struct rank_row *row)
{
	return row->first->role == ROLE_WALL_TIME && row->first->kind == HWT_READING_LEVEL;
}

/* The first row of the whole command that is the CPU time, or else any but the elapsed time. */
static bool find_work(const struct hwt_frame *frame, struct rank_row *work)
{
	work->first = NULL;
	for (struct rank_row row = { 0 }; rank_row_next(frame, &row);) {
		if (is_complete(&row) && !is_elapsed(&row) && !region_of(&row) &&
		    (!work->first ||
		     (row.first->role == ROLE_CPU_TIME && work->first->role != ROLE_CPU_TIME)))
			*work = row;
	}
	return work->first;
}

static double excess_of(const struct rank_row *row)
{
	return row->cells[RANK_MAX]->value - row->cells[RANK_MEAN]->value;
}

/*
 * The region in which a rank lags the mean most. An outer region lags as much as its inner one, so
 * this takes the shortest that has nearly all of that lag.
 */
static bool find_region(const struct hwt_frame *frame, struct rank_row *region)
{
	double most = 0;

	region->first = NULL;
	for (struct rank_row row = { 0 }; rank_row_next(frame, &row);) {
		if (is_complete(&row) && is_region_time(row.first))
			most = MAX(most, excess_of(&row));
	}
	for (struct rank_row row = { 0 }; rank_row_next(frame, &row);) {
		if (is_complete(&row) && is_region_time(row.first) &&
		    excess_of(&row) >= 0.9 * most &&
		    (!region->first || row.cells[RANK_MAX]->value < region->cells[RANK_MAX]->value))
			*region = row;
	}
	return region->first;
}

/* The row that the finding is about: the elapsed time, or else the work, or else a region. */
static bool find_lead(const struct hwt_frame *frame, struct rank_row *lead)
{
	for (*lead = (struct rank_row){ 0 }; rank_row_next(frame, lead);) {
		if (is_complete(lead) && is_elapsed(lead))
			return true;
	}
	return find_work(frame, lead) || find_region(frame, lead);
}

/* "rank 3 on node7", for the min or the max of a row. */
static void add_name(struct text *text, const struct hwt_reading *extreme)
{
	text_add(text, "rank ");
	text_add_i64(text, extreme->labels.values[HWT_LABEL_RANK].number);
	if (labels_have(&extreme->labels, HWT_LABEL_HOST)) {
		text_add(text, " on ");
		escape_plain(text, labels_text(&extreme->labels, HWT_LABEL_HOST));
	}
}

static void add_balance(struct text *text, const struct rank_row *row)
{
	const struct hwt_reading *most = row->cells[RANK_MAX];
	const double imbalance = row->cells[RANK_IMBALANCE]->value;

	text_add(text, text->length ? "\n" : "");
	if (is_elapsed(row)) {
		text_add(text, "The slowest is ");
	} else if (region_of(row)) {
		text_add(text, "The ranks differ most in region ");
		escape_plain(text, region_of(row));
		text_add(text, ", where the slowest is ");
	} else {
		text_add(text, "The highest ");
		escape_plain(text, most->name);
		cell_add_bracketed(text, &most->labels, ~(BY_ORIGIN | BY(STATISTIC)));
		text_add(text, " is that of ");
	}
	add_name(text, most);
	text_add(text, ", with ");
	cell_add_scaled(text, most->value, DIGITS, most->unit);
	text_printf(text, ": %s%.*f%% above the mean", imbalance < MOST_BALANCED ? "only " : "",
		    imbalance < MOST_BALANCED, imbalance);
	if (most->status != HWT_STATUS_OK)
		text_printf(text, " (%s)", cell_status(most->status));
	text_add_char(text, '.');
}

static void write_finding(struct text *text, const struct hwt_frame *frame, struct remarks *rest)
{
	const char *missing = remarks_find(&frame->remarks, "ranks_missing");
	struct rank_row row;
	bool names_slowest;

	*rest = frame->remarks;
	if (frame->span != HWT_SPAN_TOTAL)
		return;
	names_slowest = frame->ranks > 1 && find_lead(frame, &row) && is_elapsed(&row);
	if (names_slowest)
		add_balance(text, &row);
	if (frame->ranks == 1) {
		text_add(text, "One rank shows no balance.");
	} else {
		const size_t start = text->length;

		if (find_work(frame, &row))
			add_balance(text, &row);
		if (find_region(frame, &row))
			add_balance(text, &row);
		if (text->length == start && !(frame->split & BY(REGION)))
			text_add(text, names_slowest ? "\nNo event has a value."
						     : "No event has a value.");
	}
	if (missing)
		text_printf(text, "\nThis is not the whole job: %s.", missing);

	rest->count = 0;
	vec_for_each(remark, &frame->remarks) {
		if (remark->text != missing &&
		    !(names_slowest && !strcmp(remark->code, "slowest_rank")))
			rest->items[rest->count++] = *remark;
	}
}

static void add_bars(const struct pivot_table *table, const struct rank_row *row)
{
	const struct hwt_reading *most = row->cells[RANK_MAX];
	struct text *text = &table->grid->text;
	double divisor;

	text_truncate(text, 0);
	escape_plain(text, most->name);
	cell_add_bracketed(text, &most->labels, ~(BY_ORIGIN | BY(STATISTIC)));
	text_add(text, " by rank");
	table->page->begin_bars(table->page, text_string(text),
				cell_scale_unit(most->unit, most->value, &divisor));
	for (enum rank_column column = RANK_MAX; column >= RANK_MIN; column--) {
		const struct hwt_reading *reading = row->cells[column];

		text_truncate(text, 0);
		text_add(text, rank_headings[column]);
		if (column != RANK_MEAN) {
			text_add(text, ": ");
			add_name(text, reading);
		}
		table->page->add_bar(
			table->page,
			&(struct table_bar){ .name = text_string(text),
					     .value = reading->value / divisor,
					     .annotation = reading->status
								   ? cell_status(reading->status)
								   : NULL });
	}
}

/* The ranks' times, unlike duration_time, are in msec, as their task-clock is. */
static struct hwt_reading as_shown(const struct hwt_reading *reading)
{
	struct hwt_reading shown = *reading;

	if ((shown.role == ROLE_WALL_TIME && shown.kind != HWT_READING_CLOCK) ||
	    is_region_time(reading))
		shown.role = ROLE_CPU_TIME;
	return shown;
}

static void add_event_and_unit(struct text *text, const struct hwt_reading *reading)
{
	escape_plain(text, reading->name);
	if (*cell_unit(reading)) {
		text_add(text, " (");
		escape_plain(text, cell_unit(reading));
		text_add_char(text, ')');
	}
}

/* "task-clock (msec) [user mode] partial [1]", or under its event "  solve partial [1]" */
static void add_event(const struct pivot_table *table, struct hwt_reading reading)
{
	const char *region = labels_text(&reading.labels, HWT_LABEL_REGION);
	struct text *text = &table->grid->text;

	if (region) {
		text_add(text, "  ");
		escape_plain(text, region);
	} else {
		add_event_and_unit(text, &reading);
	}
	cell_add_bracketed(text, &reading.labels, ~(BY_ORIGIN | BY(STATISTIC) | BY(REGION)));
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
		/* A small mean of counts must not be rounded to 0. */
		if (column == RANK_MEAN && cells[column] && first->kind == HWT_READING_COUNT &&
		    !*first->unit && cells[column]->value < 10) {
			cell_add_hundredths(&grid->text, cells[column]->value);
		} else if (cells[column]) {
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

/* Whether a region's @row would only repeat why the whole command, which follows, has no value. */
static bool repeats_missing(const struct hwt_frame *frame, const struct rank_row *row)
{
	for (const struct hwt_reading *next = row->first;
	     !cell_has_value(row->first) && next < frame->readings.items + frame->readings.count &&
	     next->index == row->first->index;
	     next++) {
		if (!labels_have(&next->labels, HWT_LABEL_REGION))
			return next->status == row->first->status;
	}
	return false;
}

/* Each event of the regions is a heading, with a row for each region under it. */
static void add_region_rows(const struct pivot_table *table, bool of_time)
{
	const struct hwt_reading *last = NULL;

	for (struct rank_row row = { 0 }; rank_row_next(table->frame, &row);) {
		if (!region_of(&row) || is_region_time(row.first) != of_time ||
		    repeats_missing(table->frame, &row))
			continue;
		if (!last || last->index != row.first->index) {
			const struct hwt_reading shown = as_shown(row.first);

			add_event_and_unit(&table->grid->text, &shown);
			text_add(&table->grid->text, " by region");
			for (size_t i = 0; i < table->grid->columns.count; i++)
				grid_end_cell(table->grid, STYLE_HEADING);
		}
		last = row.first;
		add_row(table, &row);
	}
}

static void add_rows(struct pivot_table *table)
{
	for (struct rank_row row = { 0 }; rank_row_next(table->frame, &row);) {
		if (!region_of(&row))
			add_row(table, &row);
	}
	add_region_rows(table, true);
	add_region_rows(table, false);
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

int rank_table_add(struct pivot_table table, struct remarks *rest)
{
	static const struct grid_column event = { 0 };
	struct text finding = { 0 };
	struct rank_row lead;

	write_finding(&finding, table.frame, rest);
	pivot_table_add_finding(&table, &finding);
	if (table.page && table.frame->ranks > 1 && find_lead(table.frame, &lead))
		add_bars(&table, &lead);
	table.labels = &event;
	table.label_count = 1;
	table.row_count = 2 * table.frame->readings.count + 1;
	table.add_rows = add_rows;
	table.add_headings = add_headings;
	return pivot_table_add(&table, 0, RANK_COLUMNS);
}
