/* SPDX-License-Identifier: MIT */
#include "format/rank_rows.h"

#include <string.h>

#include "format/cell.h"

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
