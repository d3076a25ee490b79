/* SPDX-License-Identifier: MIT */
/*
 * A frame of threads or processes as a pivot table: processes that hold threads, each a line
 * with a cell for every event and metric.
 */
#pragma once

#include "base/strmap.h"
#include "frame/expr.h"
#include "frame/frame.h"

enum {
	PIVOT_NO_ID = -1
};

#define PIVOT_TASK_LABELS (BY(PID) | BY(TID) | BY(COMM))

/* Readings of one event that differ in these have a column each. */
#define PIVOT_COLUMN_LABELS (~(PIVOT_TASK_LABELS | BY(STATE) | BY(LEVEL) | BY_ORIGIN))

struct pivot_line {
	int pid; /* or PIVOT_NO_ID */
	int tid; /* PIVOT_NO_ID for a process, and for the remainder that belongs to no thread */
	const char *comm; /* NULL if it is unknown */
	bool has_exited;

	size_t process; /* its place among the processes, before any sorting */
	size_t first_cell;
	size_t next_alike; /* the position, plus one, of the next line of a reused id; or 0 */
};

struct pivot_process {
	struct pivot_line sum;
	size_t first_thread; /* in the pivot's `threads` */
	size_t thread_count; /* 1 in a frame of processes */
};

struct pivot_column {
	const struct hwt_reading *first; /* for its name, unit, role, index, PMU and cgroup */
	/* The reading that belongs to no task, as duration_time's, or NULL. It is the total. */
	const struct hwt_reading *whole;
	bool has_values; /* on any line but the total */
};

/* A zeroed pivot is empty. It borrows from its frame, and keeps its memory for the next. */
struct pivot {
	VEC(struct pivot_column) columns;
	VEC(struct pivot_line) lines; /* the frame's threads or processes, in its order */
	VEC(struct pivot_process) processes;
	VEC(const struct pivot_line *) threads; /* the same lines, process by process */
	struct pivot_line total;

	VEC(const struct hwt_reading *) cells;
	VEC(struct hwt_reading) sums;
	VEC(struct expr_value) values;
	size_t most_cells;
	struct idmap by_id; /* lines, and then processes */
	struct idmap by_column;
	struct idmap last_found; /* by reused id and column: where the search for a line resumes */
};

enum pivot_key_kind {
	PIVOT_BY_PID,
	PIVOT_BY_TID,
	PIVOT_BY_COMM,
	PIVOT_BY_COLUMN, /* the largest first */
};

struct pivot_key {
	enum pivot_key_kind kind;
	size_t column;
};

static inline bool frame_is_of_tasks(const struct hwt_frame *frame)
{
	return frame->split & (BY(PID) | BY(TID));
}

/*
 * Makes the columns, lines, processes and threads. The sums have no cells yet. Fails with -E2BIG if
 * nearly all cells would be empty, since time and memory would then grow with the frame's square.
 */
int pivot_build(struct pivot *pivot, const struct hwt_frame *frame);

/*
 * Fills the cells of each process's sum, and of the total. A metric is computed anew from the sums
 * of its inputs. Only in a mean of runs must those have columns, or its cell stays empty.
 */
int pivot_add_up(struct pivot *pivot, const struct hwt_frame *frame);

/* NULL if the line has no such reading. */
static inline const struct hwt_reading *pivot_cell(const struct pivot *pivot,
						   const struct pivot_line *line, size_t column)
{
	return pivot->cells.items[line->first_cell + column];
}

/* Whether every event of the line is known to be 0. */
bool pivot_is_idle(const struct pivot *pivot, const struct pivot_line *line);

/* @name is "pid", "tid", "comm", a column's, or "" for the first column. Fails with -ENOENT. */
int pivot_find_key(const struct pivot *pivot, const char *name, struct pivot_key *key);

/*
 * Orders the threads by the key called @name. Those that lack it come last, and equal ones keep the
 * frame's order. With @by_process, each process stays together, in the order of the sums; without
 * it, the processes no longer describe the threads.
 */
int pivot_sort(struct pivot *pivot, const struct hwt_frame *frame, const char *name,
	       bool by_process);

void pivot_free(struct pivot *pivot);
