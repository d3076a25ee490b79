/* SPDX-License-Identifier: MIT */
/*
 * What the SVG file and the HTML page share: each chart is the same SVG in both.
 *
 * Across a plot, places are percentages, so on a page it follows the window while its text keeps
 * its size. Paths cannot take percentages, and lie in an inner picture that is stretched.
 */
#pragma once

#include "base/text.h"
#include "draw/chart.h"
#include "draw/scale.h"

/* In pixels. */
enum {
	CANVAS_WIDTH = 880,
	CANVAS_MARGIN = 28,
	CANVAS_INNER_WIDTH = CANVAS_WIDTH - 2 * CANVAS_MARGIN,
	CANVAS_CHARACTER = 7, /* the width of an ordinary one */
	CANVAS_LINE = 20,
	CANVAS_ABOVE_PLOT = 30, /* room for the name of the upright axis */
	CANVAS_BELOW_PLOT = 44 /* room for the other axis */
};

struct plot {
	size_t left, top, bottom; /* margins */
	size_t width; /* 0 for all that there is */
	size_t height;
};

struct canvas {
	struct text *out;
	bool in_html;
	size_t shrink; /* divides the budgets, when the page would be too large */
	size_t most_length; /* of the text, after the last chart */
	size_t drawn; /* how many charts fitted */
	size_t y; /* in a file, where the next thing goes */
	size_t key_x; /* where the key's next item goes; 0 outside a key */
	struct plot plot;
	struct text words; /* plain text, which the next canvas_text() or the like takes */
	struct text remarks; /* on the chart being drawn */
	struct text data; /* in HTML, the JSON that the chart's tooltips need */
};

typedef int canvas_writer(struct canvas *canvas, const struct chart_page *page);

/* Calls @write with ever less detail, until every chart fits or there is no detail left to lose. */
int canvas_fit(struct text *out, const struct chart_page *page, canvas_writer *write);

/* Calls @add for as many charts as fit, and says if that was not all. */
int canvas_add_charts(struct canvas *canvas, const struct chart_page *page,
		      int (*add)(struct canvas *canvas, const struct chart *chart));

/* Adds the words as markup, and empties them. */
void canvas_add_words(struct canvas *canvas);

/* Draws the words at @across (0 to 1) of the plot, and @dx pixels further. */
void canvas_text(struct canvas *canvas, const char *class, double across, int dx, double y);

/* These draw paragraphs between plots. A NULL or empty one is left out. */
void canvas_say(struct canvas *canvas, const char *class, const char *string);
void canvas_say_all(struct canvas *canvas, const char *class, const char *const *strings,
		    size_t count);
void canvas_say_remarks(struct canvas *canvas, const char *class);

void canvas_line(struct canvas *canvas, const char *class, double from, double to, double y1,
		 double y2);

/* The words, if there are any, become its tooltip. */
void canvas_box(struct canvas *canvas, const char *class, double from, double to, double y,
		double height);

/* Adds the words to the key, after @sample: SVG of 16 by 12 pixels, or NULL. */
void canvas_key(struct canvas *canvas, const char *sample);
void canvas_end_key(struct canvas *canvas);

void canvas_begin_plot(struct canvas *canvas, struct plot plot);
void canvas_end_plot(struct canvas *canvas);

/* Opens the stretched picture, in which the plot is @width by @height. "</svg>" closes it. */
void canvas_begin_paths(struct canvas *canvas, size_t width, size_t height);

double canvas_y(const struct canvas *canvas, const struct scale *scale, double value);

/* The names of the axes. Either may be NULL. */
void canvas_name_axes(struct canvas *canvas, const struct chart_axis *x,
		      const struct chart_axis *y);
void canvas_x_ticks(struct canvas *canvas, const struct scale *scale);

/* Rounds @y, and begins a plot with its grid. */
void canvas_begin_graph(struct canvas *canvas, const struct scale *x, struct scale *y);

/* Adds the styles of charts, and then the pattern of missing values. */
void canvas_add_css(struct text *out);
void canvas_add_patterns(struct text *out);

/* Adds a number, or null, to the data. */
void canvas_data_number(struct canvas *canvas, double value, unsigned int digits);

/* Adds the words to the data as a string. */
void canvas_data_words(struct canvas *canvas);

/* Draws any chart without its title. A table is SVG too, which HTML has no need of. */
int svg_chart(struct canvas *canvas, const struct chart *chart);
int svg_heat_map(struct canvas *canvas, const struct heat_map *map);
int svg_histogram(struct canvas *canvas, const struct histogram *histogram);
int svg_series(struct canvas *canvas, const struct series *series);
void svg_bars(struct canvas *canvas, const struct bar_list *chart);
void svg_table(struct canvas *canvas, const struct chart_table *table);
int svg_distributions(struct canvas *canvas, const struct distributions *chart);
