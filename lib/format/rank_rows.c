/* SPDX-License-Identifier: MIT */
#include "format/rank_rows.h"

#include <string.h>

#include "format/cell.h"
#include "format/escape.h"

enum {
	DIGITS = 4,
	MOST_BALANCED = 5, /* percent above the mean */
};

const char *const rank_headings[RANK_COLUMNS] = {
	"sum", "min", "mean", "max", "imbalance", "rank"
};

static enum rank_column column_of(const struct hwt_reading *reading)
{
	const char *statistic = labels_text(&reading->labels, HWT_LABEL_STATISTIC);
	enum rank_column column = RANK_SUM;

	while (statistic && column < RANK_IMBALANCE &&
	       strcmp(rank_headings[column], statistic) != 0)
		column++;
	return column;
}

/* The statistics of one row follow each other, in the order of the columns. */
bool rank_row_next(const struct hwt_frame *frame, struct rank_row *row)
{
	const struct hwt_reading *reading;

	if (row->end == frame->readings.count)
		return false;
	reading = &frame->readings.items[row->end];
	*row = (struct rank_row){ .first = reading, .end = row->end };
	do {
		row->cells[column_of(reading)] = cell_has_value(reading) ? reading : NULL;
		reading++;
	} while (++row->end < frame->readings.count && reading->index == row->first->index &&
		 column_of(reading) > column_of(reading - 1) &&
		 !labels_compare(&reading->labels, &row->first->labels,
				 ~(BY_ORIGIN | BY(STATISTIC))));
	return true;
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

/* The first row that is the CPU time, or else any but the elapsed time. */
static bool find_work(const struct hwt_frame *frame, struct rank_row *work)
{
	work->first = NULL;
	for (struct rank_row row = { 0 }; rank_row_next(frame, &row);) {
		if (is_complete(&row) && !is_elapsed(&row) &&
		    (!work->first ||
		     (row.first->role == ROLE_CPU_TIME && work->first->role != ROLE_CPU_TIME)))
			*work = row;
	}
	return work->first;
}

bool rank_row_find_lead(const struct hwt_frame *frame, struct rank_row *lead)
{
	for (*lead = (struct rank_row){ 0 }; rank_row_next(frame, lead);) {
		if (is_complete(lead) && is_elapsed(lead))
			return true;
	}
	return find_work(frame, lead);
}

void rank_add_name(struct text *text, const struct hwt_reading *extreme)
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
	} else {
		text_add(text, "The highest ");
		escape_plain(text, most->name);
		cell_add_bracketed(text, &most->labels, ~(BY_ORIGIN | BY(STATISTIC)));
		text_add(text, " is that of ");
	}
	rank_add_name(text, most);
	text_add(text, ", with ");
	cell_add_scaled(text, most->value, DIGITS, most->unit);
	text_printf(text, ": %s%.*f%% above the mean", imbalance < MOST_BALANCED ? "only " : "",
		    imbalance < MOST_BALANCED, imbalance);
	if (most->status != HWT_STATUS_OK)
		text_printf(text, " (%s)", cell_status(most->status));
	text_add_char(text, '.');
}

void rank_finding_write(struct text *text, const struct hwt_frame *frame, struct remarks *rest)
{
	const char *missing = remarks_find(&frame->remarks, "ranks_missing");
	struct rank_row row;
	bool names_slowest;

	*rest = frame->remarks;
	if (frame->span != HWT_SPAN_TOTAL)
		return;
	names_slowest = frame->ranks > 1 && rank_row_find_lead(frame, &row) && is_elapsed(&row);
	if (names_slowest)
		add_balance(text, &row);
	if (frame->ranks == 1)
		text_add(text, "One rank shows no balance.");
	else if (find_work(frame, &row))
		add_balance(text, &row);
	else
		text_add(text, names_slowest ? "\nNo event has a value." : "No event has a value.");
	if (missing)
		text_printf(text, "\nThis is not the whole job: %s.", missing);

	rest->count = 0;
	vec_for_each(remark, &frame->remarks) {
		if (remark->text != missing &&
		    !(names_slowest && !strcmp(remark->code, "slowest_rank")))
			rest->items[rest->count++] = *remark;
	}
}
