/* SPDX-License-Identifier: MIT */
/* A frame of statistics over ranks as rows: the readings that differ only in `statistic`. */
#pragma once

#include "frame/frame.h"

enum rank_column {
	RANK_SUM,
	RANK_MIN,
	RANK_MEAN,
	RANK_MAX,
	RANK_IMBALANCE,
	RANK_OF_MAX,
	RANK_COLUMNS,
};

extern const char *const rank_headings[RANK_COLUMNS];

struct rank_row {
	const struct hwt_reading *first;
	const struct hwt_reading *cells[RANK_COLUMNS]; /* NULL where there is no value */
	size_t end; /* where the next row starts in the frame */
};

/* Moves @row, which is zeroed at first, to the next. Returns false after the last. */
bool rank_row_next(const struct hwt_frame *frame, struct rank_row *row);
