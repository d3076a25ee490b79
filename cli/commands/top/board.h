/* SPDX-License-Identifier: MIT */
/* What the screen can show of one frame. It is a copy, since a frame lasts only until a service. */
#pragma once

#include "base/arena.h"
#include "frame/pivot.h"

struct board_column {
	const char *name;
	const char *unit;
	const char *pmu; /* if the event has a column for each */
	const char *level; /* if only one mode is counted */
	bool is_clock;
	bool has_rate;
};

struct board_cell {
	double value;
	const char *reason;
	enum hwt_status status;
};

enum row_kind {
	ROW_TOTAL,
	ROW_PROCESS,
	ROW_THREAD,
};

struct board_row {
	enum row_kind kind;
	int pid; /* or PIVOT_NO_ID */
	int tid; /* likewise */
	const char *comm;
	bool has_exited;
	bool is_denied; /* it has no value at all, for lack of permission */
	size_t children; /* of a process: so many of the following rows are its threads */
	size_t live_threads; /* of a process or the total */
	const struct board_cell *cells; /* one for each column */
};

/* A zeroed board is empty. */
struct board {
	enum hwt_span span;
	uint64_t elapsed_ns;
	const char *remark;
	size_t live_processes;
	size_t denied_processes;

	VEC(struct board_column) columns;
	VEC(struct board_row) rows; /* the total, then each process with its threads */
	struct arena arena;
};

/* Replaces the contents, by way of @pivot. After a failure the board can only be freed. */
int board_take(struct board *board, struct pivot *pivot, const struct hwt_frame *frame);

void board_free(struct board *board);
