/* SPDX-License-Identifier: MIT */
/* All text reaches the screen through these. Control characters and invalid bytes are escaped. */
#pragma once

#include "base/macros.h"

enum paint_style {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_FAINT,
	STYLE_ACCENT,
	STYLE_WARNING,
	STYLE_HEADING,
	STYLE_SORTED,
	STYLE_SELECTED,
	STYLE_COUNT,
};

/* A place on the screen, which moves right with what is painted. The edge cuts it off. */
struct paint_cursor {
	int y;
	int x;
	enum paint_style style;
};

int paint_screen_width(void);
int paint_screen_height(void);

/* A picture is painted on a blank screen, and only its differences are sent. */
void paint_begin(void);
void paint_end(void);

/* How many columns @text takes, with its escapes. */
int paint_width(const char *text);

void paint_text(struct paint_cursor *cursor, const char *text);

/* Sets the cursor's style, and paints a short text. */
void paint_printf(struct paint_cursor *cursor, enum paint_style style, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* These fill exactly @width columns. Text that is longer ends in an ellipsis. */
void paint_left(struct paint_cursor *cursor, const char *text, int width);
void paint_right(struct paint_cursor *cursor, const char *text, int width);

/* Fills the rest of the line. */
void paint_fill(struct paint_cursor *cursor);

/* Breaks @text at spaces, and paints the lines from @top to before @bottom. Returns how many. */
int paint_paragraph(struct paint_cursor cursor, const char *text, int top, int bottom);

/* @fancy in a UTF-8 locale, else @plain. */
const char *paint_symbol(const char *fancy, const char *plain);
