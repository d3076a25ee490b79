/* SPDX-License-Identifier: MIT */
/* What the charts for a terminal share. Characters alone carry the picture; colour adds to it. */
#pragma once

#include "draw/draw.h"
#include "draw/scale.h"

enum {
	SCREEN_INDENT = 2,
	SCREEN_LEAST_WIDTH = 40,
	SCREEN_MOST_WIDTH = 200
};

#define SGR_BOLD "1"
#define SGR_FAINT "2"
#define SGR_WARNING "33"
#define SGR_DATA "36"

struct screen {
	struct text *out;
	struct draw_terminal terminal;
	size_t column; /* of the cursor */
	size_t spaces; /* that are owed, and dropped at the end of a line */
	struct text words; /* plain text, which the next screen_words() or screen_say() takes */
	struct text remarks; /* on the chart being drawn */
};

/* Sets the style of what follows, or with NULL ends it. */
void screen_style(struct screen *screen, const char *sgr);

/* Moves right to @column, if that is ahead. */
void screen_move(struct screen *screen, size_t column);

/* Adds one character, @count times. */
void screen_put(struct screen *screen, const char *unicode, char ascii, size_t count);

/* Adds the words, cut at the edge. @sgr may be NULL. */
void screen_words(struct screen *screen, const char *sgr);

/* The same, so that they end before @column. */
void screen_words_before(struct screen *screen, size_t column, const char *sgr);

void screen_end_line(struct screen *screen);

/* Adds the words, if there are any, as a paragraph. */
void screen_say(struct screen *screen, size_t indent, const char *sgr);
void screen_say_axis(struct screen *screen, const struct chart_axis *axis);

/* Draws an axis of @width columns that starts at @left, with its ticks and its name. */
void screen_x_axis(struct screen *screen, const struct chart_axis *axis, const struct scale *scale,
		   size_t left, size_t width);

/* Centres the axis's name on a line of its own. */
void screen_name_x_axis(struct screen *screen, const struct chart_axis *axis, size_t left,
			size_t width);

int terminal_heat_map(struct screen *screen, const struct heat_map *map);
int terminal_histogram(struct screen *screen, const struct histogram *histogram);
int terminal_series(struct screen *screen, const struct series *series);
void terminal_bars(struct screen *screen, const struct bar_list *chart);
void terminal_table(struct screen *screen, const struct chart_table *table);
int terminal_distributions(struct screen *screen, const struct distributions *chart);
