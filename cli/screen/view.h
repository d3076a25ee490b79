/* SPDX-License-Identifier: MIT */
/* A snapshot of a frame, what the user has chosen to see of it, and the lines that follow. */
#pragma once

#include "base/arena.h"
#include "base/idmap.h"
#include "base/text.h"
#include "frame/pivot.h"

struct snapshot_cell {
	double value;
	const char *reason;
	enum hwt_status status;
};

enum row_kind {
	ROW_TOTAL,
	ROW_PROCESS,
	ROW_THREAD,
};

struct snapshot_row {
	enum row_kind kind;
	int pid; /* or PIVOT_NO_ID */
	int tid; /* likewise */
	const char *comm;
	bool has_exited;
	bool is_denied; /* it has no value at all, for lack of permission */
	size_t children; /* of a process: so many of the following rows are its threads */
	size_t live_threads; /* of a process or the total */
	const struct snapshot_cell *cells; /* one for each column */
};

/*
 * The values of a frame's pivot, with its sums. Keys redraw it long after hwt_counters_service()
 * has invalidated the frame. A zeroed one is empty.
 */
struct screen_snapshot {
	enum hwt_span span;
	uint64_t elapsed_ns;
	struct remarks remarks;
	size_t live_processes;
	size_t denied_processes;

	VEC(struct hwt_reading) columns; /* each column's first, for its name, unit and labels */
	VEC(struct snapshot_row) rows; /* the total, then each process with its threads */
	struct arena arena;
};

/* Replaces the contents, by way of @pivot. After a failure the snapshot can only be freed. */
int snapshot_take(struct screen_snapshot *snapshot, struct pivot *pivot,
		  const struct hwt_frame *frame);

void snapshot_free(struct screen_snapshot *snapshot);

/* Sort keys other than the number of a column. They are on the screen in this order. */
enum {
	SORT_BY_PID = -3,
	SORT_BY_COMM = -2,
	SORT_BY_THREADS = -1,
};

enum view_page {
	PAGE_TABLE,
	PAGE_HELP,
	PAGE_DETAILS,
};

struct view_line {
	const struct snapshot_row *row;
	bool is_open; /* a process whose threads follow */
	bool is_last; /* of a process's threads */
};

struct view {
	const struct screen_snapshot *snapshot;
	const char *subject;
	enum view_page page;
	int sort;
	bool is_reversed;
	bool shows_totals;
	bool hides_idle;
	bool is_paused;
	bool opens_all;
	struct idmap exceptions; /* the pids to which opens_all does not apply */
	struct text filter;
	bool edits_filter;

	VEC(struct view_line) lines;
	size_t selected;
	/* The selection stays with this task as the order changes, or else at the top. */
	bool follows;
	struct snapshot_row followed;

	/* Drawing keeps these within the screen. */
	size_t first_line;
	size_t first_column;
	size_t end_column; /* the first that the screen has no room for */
	bool scrolls_to_sorted;
	int page_offset;
	int body_height;
};

void view_init(struct view *view);

/* Whether the first row has the least value. */
bool view_ascends(const struct view *view);

/* Lists the lines again, after the snapshot or a choice has changed. */
int view_arrange(struct view *view);

/* NULL if there are no lines. */
const struct view_line *view_selection(const struct view *view);

/* Moves the selection, as far as there are lines. */
void view_move(struct view *view, int64_t lines);

/* Opens or closes the selected process. On the total, it does so to all. */
int view_toggle(struct view *view);
void view_toggle_all(struct view *view);

/* Draws the whole screen, and keeps the scrolling within what there is to show. */
int view_draw(struct view *view);

void view_free(struct view *view);
