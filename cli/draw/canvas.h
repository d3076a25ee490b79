/* SPDX-License-Identifier: MIT */
/*
 * The SVG primitives. A chart is the same SVG in a file of its own and in an HTML page.
 *
 * Horizontal positions are percentages, so that in HTML a plot follows the window while its text
 * keeps its size. Paths cannot take percentages, so they go in a nested <svg> that is stretched.
 */
#pragma once

#include "draw/label.h"
#include "draw/reduce.h"

/* The build embeds the .css and .js files of this directory. */
extern const char asset_chart_css[];
extern const char asset_page_css[];
extern const char asset_page_js[];

/* In pixels. */
enum {
	CANVAS_WIDTH = 880,
	CANVAS_MARGIN = 28,
	CANVAS_INNER_WIDTH = CANVAS_WIDTH - 2 * CANVAS_MARGIN,
	CANVAS_CHARACTER = 7, /* the average width of a character */
	CANVAS_LINE = 20,
	CANVAS_ABOVE_PLOT = 30, /* room for the name of the y axis */
	CANVAS_BELOW_PLOT = 44 /* room for the x axis */
};

/* As a share of the plot. A narrower box would vanish. */
#define CANVAS_NARROWEST_BOX 0.002

struct plot {
	size_t left, top, bottom; /* margins */
	size_t width; /* 0 for the full width */
	size_t height;
};

struct canvas {
	struct text *out;
	bool in_html;
	size_t shrink; /* divides the limits of charts, when the page would be too large */
	size_t most_length; /* of `out` after the last chart */
	size_t drawn; /* how many charts fitted */
	size_t y; /* in an SVG file, where the next element goes */
	size_t key_x; /* where the next item of the key (the legend) goes; 0 outside a key */
	struct plot plot;
	struct text label; /* pending plain text, which the next canvas_text() or the like takes */
	struct text omissions; /* of the chart being drawn */
	struct text data; /* in HTML, the JSON for the chart's tooltips */
};

/* Adds the pending label and then @string, cut to @most characters, as escaped markup. */
void canvas_flush(struct canvas *canvas, const char *string, size_t most);

/* Draws the pending label at @across (0 to 1) of the plot, plus @dx pixels. */
void canvas_text(struct canvas *canvas, const char *class, double across, int dx, double y);

void canvas_line(struct canvas *canvas, const char *class, double from, double to, double y1,
		 double y2);

/* A pending label becomes its tooltip. */
void canvas_box(struct canvas *canvas, const char *class, double from, double to, double y,
		double height);

/* Adds the pending label to the key, after @sample: SVG of 16 by 12 pixels, or NULL. */
void canvas_key(struct canvas *canvas, const char *sample);
void canvas_end_key(struct canvas *canvas);

void canvas_begin_plot(struct canvas *canvas, struct plot plot);
void canvas_end_plot(struct canvas *canvas);

/* Opens the stretched <svg>, in which the plot is @width by @height. "</svg>" closes it. */
void canvas_begin_paths(struct canvas *canvas, size_t width, size_t height);

double canvas_y(const struct canvas *canvas, const struct scale *scale, double value);

/* The names of the axes. Either may be NULL. */
void canvas_name_axes(struct canvas *canvas, const struct chart_axis *x,
		      const struct chart_axis *y);
void canvas_x_ticks(struct canvas *canvas, const struct scale *scale);

/* Rounds @y, and begins a plot with its grid. */
void canvas_begin_graph(struct canvas *canvas, const struct scale *x, struct scale *y);

/* Adds @before, and then a number or null, to the data. */
void canvas_data_number(struct canvas *canvas, const char *before, double value,
			unsigned int digits);

/* Adds @before, and then the pending label and @string as a JSON string, to the data. */
void canvas_data_string(struct canvas *canvas, const char *before, const char *string);

/* These draw a chart that has data, without its title. */
void svg_chart(struct canvas *canvas, const struct reduced_chart *reduced);
void svg_timeline(struct canvas *canvas, const struct reduced_chart *reduced);
void svg_heat_map(struct canvas *canvas, const struct reduced_chart *reduced);
