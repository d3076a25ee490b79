/* SPDX-License-Identifier: MIT */
/* Downsamples a chart to what a picture can hold, and finds its scales, for both back ends. */
#pragma once

#include "draw/heat.h"

enum {
	TABLE_GAP = 2 /* in characters, between columns */
};

struct chart_limits {
	struct heat_limits heat;
	size_t bins;
	size_t points; /* of one line */
	size_t rows; /* of bars, a table or distributions */
	size_t spans; /* of a whole timeline, roughly */
	size_t table_width; /* in characters */
};

struct histogram_bar {
	double from;
	double to;
	double count;
	double height; /* the count, or the density */
};

struct curve_point {
	double x;
	double y;
	double low, high; /* both are y where there is no envelope */
	double until; /* where a step's envelope ends */
	enum point_mark mark;
};

struct curve {
	const struct chart_line *line;
	struct curve_point *points;
	size_t count;
	struct scale y;
};

/* The quartiles of samples, or an estimate with its interval. */
struct box_plot {
	double least, low, middle, high, most;
	double *samples; /* ascending, without the missing ones */
	size_t count;
};

/* In characters. Names are cut and columns left out to fit, but a number is never cut. */
struct table_widths {
	size_t columns[CHART_MOST_TABLE_COLUMNS];
	size_t count;
	size_t total; /* with the gaps */
};

struct reduced_chart {
	const struct chart *chart;
	size_t count; /* of bars, lines or rows. 0 if the chart has no data; 1 for a heat map */
	struct scale x;
	struct scale y; /* of a histogram. Like that of a curve, it may still lack an extent */
	union {
		struct heat_grid grid;
		struct histogram_bar *bars;
		struct curve *curves;
		struct box_plot *boxes;
		struct table_widths widths;
		struct span_row *span_rows;
	};
	size_t marker_count;
	bool has_span_kind[SPAN_KINDS];
	bool has_estimates;
	bool has_partials;
	struct arena arena;
};

/* Says in @omissions what was merged or left out. Free the arena, also after a failure. */
int chart_reduce(const struct chart *chart, const struct chart_limits *limits,
		 struct reduced_chart *reduced, struct text *omissions);

/* "median 12 ms (quartiles 11 to 14, n = 30)" or "1.12 (1.08 to 1.15)" */
void box_describe(struct text *text, const struct box_plot *box, const char *unit);

/* Row 0 is the heading. */
const char *table_text(const struct chart_table *table, size_t row, size_t column);
