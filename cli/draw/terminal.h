/* SPDX-License-Identifier: MIT */
/* The primitives of charts in a terminal. Characters alone carry the picture; colour adds to it. */
#pragma once

#include "draw/label.h"
#include "draw/scale.h"

enum {
	TERMINAL_INDENT = 2,
	TERMINAL_LEAST_WIDTH = 40,
	TERMINAL_MOST_WIDTH = 200
};

#define SGR_BOLD "1"
#define SGR_FAINT "2"
#define SGR_WARNING "33"
#define SGR_DATA "36"

struct text_canvas {
	struct text *out;
	struct terminal_traits traits;
	size_t cursor; /* from the start of the line */
	size_t spaces; /* not yet written, so that no line ends with spaces */
	struct text
		label; /* pending plain text, which the next terminal_flush() or the like takes */
	struct text omissions; /* of the chart being drawn */
};

/* Sets the style of what follows, or with NULL ends it. */
void terminal_style(struct text_canvas *term, const char *sgr);

/* Moves right to @column, if that is ahead. */
void terminal_move(struct text_canvas *term, size_t column);

/* Adds one character, @count times. */
void terminal_put(struct text_canvas *term, const char *unicode, char ascii, size_t count);

/* Writes the pending label, cut at the right edge. @sgr may be NULL. */
void terminal_flush(struct text_canvas *term, const char *sgr);

/* The same, right-aligned to end before @column. */
void terminal_flush_before(struct text_canvas *term, size_t column, const char *sgr);

void terminal_end_line(struct text_canvas *term);

/* Writes the pending label, if there is one, as a wrapped paragraph. */
void terminal_paragraph(struct text_canvas *term, size_t indent, const char *sgr);
void terminal_axis_caption(struct text_canvas *term, const struct chart_axis *axis);

/* Draws an axis of @width columns that starts at @left, with its ticks and its name. */
void terminal_x_axis(struct text_canvas *term, const struct chart_axis *axis,
		     const struct scale *scale, size_t left, size_t width);

/* Centres the axis's name on a line of its own. */
void terminal_name_x_axis(struct text_canvas *term, const struct chart_axis *axis, size_t left,
			  size_t width);
