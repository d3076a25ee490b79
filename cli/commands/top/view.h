/* SPDX-License-Identifier: MIT */
/* What the user has chosen to see of a board, and the lines that follow from that. */
#pragma once

#include "base/idmap.h"
#include "base/text.h"
#include "commands/top/board.h"

/* Beside the numbers of the columns. In this order they stand on the screen. */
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
	const struct board_row *row;
	bool is_open; /* a process whose threads follow */
	bool is_last; /* of a process's threads */
};

struct view {
	const struct board *board;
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
	struct board_row followed;

	/* Drawing keeps these within the screen. */
	size_t first_line;
	size_t first_column;
	size_t end_column; /* the first that the screen has no room for */
	bool seeks_sorted; /* scroll to the sorted column */
	int page_offset;
	int body_height;
};

void view_init(struct view *view);

/* Whether the first row has the least value. */
bool view_ascends(const struct view *view);

/* Lists the lines again, after the board or a choice has changed. */
int view_arrange(struct view *view);

/* NULL if there are no lines. */
const struct view_line *view_selection(const struct view *view);

/* Moves the selection, as far as there are lines. */
void view_move(struct view *view, int64_t lines);

/* Opens or closes the selected process. On the total, it does so to all. */
int view_toggle(struct view *view);
void view_toggle_all(struct view *view);

void view_free(struct view *view);
