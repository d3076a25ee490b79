/* SPDX-License-Identifier: MIT */
/*
 * A page of charts, as plain data. Everything is borrowed, and a zeroed field is left out. Any
 * string may be a user's text. A missing value is NAN, and is never drawn as 0.
 *
 * A chart may have any size. What is above a budget is merged or left out, and the page says so.
 * A caller that bins for itself gains nothing from finer bins than the budgets.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	CHART_MOST_SIDE = 128, /* rows of a heat map; columns too, unless it has few rows */
	CHART_MOST_COLUMNS = 400,
	CHART_MOST_LAYERS = 500,
	CHART_MOST_BINS = 400,
	CHART_MOST_POINTS = 800, /* of one line */
	CHART_MOST_LINES = 8,
	CHART_MOST_ROWS = 100, /* of bars, a table or distributions */
	CHART_MOST_TABLE_COLUMNS = 12,
	PAGE_MOST_BYTES = 5000000
};

struct chart_axis {
	const char *label; /* "time" */
	const char *unit; /* "s"; NULL for a plain number */
	bool log; /* heeded by histograms, and by a heat map's colours */
};

/* How two cells or bins become one. */
enum chart_merge {
	CHART_SUM,
	CHART_MEAN
};

/* The rows, columns or layers of a heat map. */
struct heat_side {
	struct chart_axis axis;
	size_t count;
	const char *const *names; /* or NULL, and then number i is start + i * step */
	double start;
	double step; /* 0: plain numbers, such as CPUs. Otherwise spans of this width, such as time
		      */
};

struct heat_entry {
	uint32_t layer;
	uint32_t row;
	uint32_t column;
	double value;
};

struct heat_map {
	struct heat_side rows;
	struct heat_side columns;
	struct heat_side layers; /* the time bins behind the slider; none if its count is 0 */
	struct chart_axis value;
	enum chart_merge merge;
	const double *cells; /* the whole, row after row; or NULL to make it from the entries */

	/* In any order, and a place may repeat. One that has none is 0, or missing in a mean. */
	const struct heat_entry *entries;
	size_t entry_count;
};

struct histogram_marker {
	const char *name; /* "p99" */
	double value;
};

struct histogram {
	struct chart_axis x;
	struct chart_axis y;
	size_t bin_count;
	const double *edges; /* bin_count + 1, ascending */
	const double *counts;
	bool density; /* draws count / (sum of the counts * width of the bin) */
	const struct histogram_marker *markers;
	size_t marker_count;
};

enum point_mark {
	POINT_EXACT,
	POINT_ESTIMATED,
	POINT_PARTIAL
};

struct series_point {
	double x; /* ascending */
	double y; /* NAN leaves a gap */
	double low, high; /* if the line has an envelope */
	enum point_mark mark;
};

struct series_line {
	const char *name;
	const struct series_point *points;
	size_t point_count;
	bool steps; /* each value holds until the next point */
	bool envelope;
};

/* Lines beyond the budget are left out, so put the total first. */
struct series {
	struct chart_axis x;
	struct chart_axis y;
	const struct series_line *lines;
	size_t line_count;
};

struct bar {
	const char *name;
	double value;
	const char *remark;
};

struct bar_list {
	struct chart_axis value;
	const struct bar *bars;
	size_t bar_count;
};

struct chart_column {
	const char *name;
	bool numeric; /* aligned to the right */
};

struct chart_table {
	const struct chart_column *columns;
	size_t column_count;
	const char *const *cells; /* row after row; NULL is a missing value */
	size_t row_count;
};

/* Drawn as a box over a strip of the samples, or without samples as an estimate in its interval. */
struct distribution {
	const char *name;
	const double *samples; /* in any order */
	size_t sample_count;
	double estimate, low, high; /* only without samples */
	const char *remark; /* "higher" */
};

struct distributions {
	struct chart_axis value;
	const struct distribution *rows;
	size_t row_count;
	bool has_reference;
	double reference; /* a line across the rows, such as a ratio of 1 */
	double tolerance; /* a band of this much on each side of it */
};

enum chart_kind {
	CHART_HEAT_MAP,
	CHART_HISTOGRAM,
	CHART_SERIES,
	CHART_BARS,
	CHART_TABLE,
	CHART_DISTRIBUTIONS
};

struct chart {
	enum chart_kind kind;
	const char *title;
	const char *caption; /* a sentence on how to read it */
	union {
		struct heat_map heat_map;
		struct histogram histogram;
		struct series series;
		struct bar_list bars;
		struct chart_table table;
		struct distributions distributions;
	};
};

struct page_fact {
	const char *name; /* "migrations" */
	const char *value; /* "1,204" */
};

struct chart_page {
	const char *title;
	const char *subtitle;
	const struct page_fact *facts;
	size_t fact_count;
	const char *const *warnings; /* above the charts */
	size_t warning_count;
	const struct chart *charts;
	size_t chart_count;
	const char *const *notes; /* below them */
	size_t note_count;
};

/* Whether it has no cell, bin, point or row. Such a chart is drawn as its title and "No data". */
bool chart_is_empty(const struct chart *chart);
