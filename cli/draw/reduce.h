/* SPDX-License-Identifier: MIT */
/*
 * Histograms, series and distributions, reduced to what a picture can hold. What was merged or left
 * out is told in @remarks. Free the result after a failure too.
 */
#pragma once

#include "base/text.h"
#include "base/vec.h"
#include "draw/chart.h"
#include "draw/scale.h"

struct bin {
	double from;
	double to;
	double count;
	double height; /* the count, or the density */
};

struct bins {
	VEC(struct bin) list;
	struct scale x;
	struct scale y; /* not yet settled */
};

/* @histogram has bins. */
int reduce_histogram(const struct histogram *histogram, size_t most, struct bins *bins,
		     struct text *remarks);

struct curve_point {
	double x;
	double y;
	double low, high; /* both are y where there is no envelope */
	double until; /* where a step's envelope ends */
	enum point_mark mark;
};

struct curve {
	const struct series_line *line;
	VEC(struct curve_point) points;
	struct scale y; /* not yet settled */
};

struct curves {
	struct curve at[CHART_MOST_LINES];
	size_t count;
	struct scale x;
	bool has_estimates;
	bool has_partials;
};

int reduce_series(const struct series *series, size_t most_points, struct curves *curves,
		  struct text *remarks);
void curves_free(struct curves *curves);

/* The quartiles of samples, or an estimate in its interval. */
struct box {
	double least, low, middle, high, most;
	VEC(double) samples; /* the known ones, ascending */
};

int reduce_distribution(const struct distribution *row, struct box *box);

/* "median 12 ms, quartiles 11 to 14, 30 samples" or "1.12 (1.08 to 1.15)" */
void box_describe(struct text *text, const struct box *box, const char *unit);

/* These hold the first @count rows. */
struct scale distributions_scale(const struct distributions *chart, size_t count);
struct scale bars_scale(const struct bar_list *chart, size_t count);

enum {
	TABLE_GAP = 2
};

/* In characters. */
struct table_layout {
	size_t widths[CHART_MOST_TABLE_COLUMNS];
	size_t count;
	size_t width; /* of the whole, with its gaps */
};

/* Fits the first @rows in @room. Names are cut, and columns left out, but a number is never cut. */
void reduce_table(const struct chart_table *table, size_t rows, size_t room,
		  struct table_layout *layout, struct text *remarks);

/* Row 0 is the heading. */
const char *table_text(const struct chart_table *table, size_t row, size_t column);
