/* SPDX-License-Identifier: MIT */
/* How a column's heading and its cells are spelt. */
#pragma once

#include "base/text.h"
#include "commands/top/board.h"

enum {
	FIGURE_WIDTH = 7 /* of any cell, without its mark */
};

/* Each of these appends to @out, for the column @at. */
void figure_heading(const struct board *board, size_t at, struct text *out);

/* A few digits, or a word for why there are none. */
void figure_brief(const struct board *board, size_t at, const struct board_cell *cell,
		  struct text *out);

/* The whole value with its unit. The cell must have one. */
void figure_exact(const struct board *board, size_t at, const struct board_cell *cell,
		  struct text *out);

/* What follows a figure to say that it is to be read with care, or a space. */
const char *figure_mark(const struct board_cell *cell);
