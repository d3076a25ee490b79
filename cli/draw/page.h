/* SPDX-License-Identifier: MIT */
/*
 * A page of charts as plain data, and its three renderings: text, SVG and HTML. A zeroed field is
 * left out. Any string may come from a user. A missing value is NAN, and is never drawn as 0.
 *
 * A chart may have any size. What exceeds these limits is merged or left out, with a note under the
 * chart. So a caller that bins its own data gains nothing from finer bins.
 */
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "base/vec.h"

enum {
	CHART_MOST_SIDE = 128, /* rows of a heat map; columns too, unless it has few rows */
	CHART_MOST_COLUMNS = 400,
	CHART_MOST_LAYERS = 500,
	CHART_MOST_BINS = 400,
	CHART_MOST_POINTS = 800, /* of one line */
	CHART_MOST_LINES = 8,
	CHART_MOST_ROWS = 100, /* of bars, a table or distributions */
	CHART_MOST_TABLE_COLUMNS = 24,
	PAGE_MOST_BYTES = 5000000
};

struct chart_axis {
	const char *label; /* "time" */
	const char *unit; /* "s"; NULL for a plain number */
	bool log; /* applies to histograms, the x of lines, and a heat map's colours */
};

/* How neighbouring cells are combined when there are too many. */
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
	double step; /* the width of a bin, as of time; 0 for plain numbers, such as CPUs */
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
	bool starts_at_zero; /* the colours of a mean; those of a sum always do */
	const double *cells; /* of all layers together, by rows; NULL to add up the entries */

	/* In any order, with repeats. A cell without entries is 0, or missing in a mean. */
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

enum point_mark page_mark(enum hwt_status status);

struct chart_point {
	double x; /* ascending */
	double y; /* NAN leaves a gap */
	double low, high; /* if the line has an envelope */
	enum point_mark mark;
};

struct chart_line {
	const char *name;
	const struct chart_point *points;
	size_t point_count;
	bool steps; /* each value holds until the next point */
	bool envelope;
};

/* Lines beyond CHART_MOST_LINES are left out, so put the total first. */
struct line_chart {
	struct chart_axis x;
	struct chart_axis y;
	const struct chart_line *lines;
	size_t line_count;
};

struct chart_bar {
	const char *name;
	double value;
	const char *annotation;
	size_t depth; /* in a tree, whose inner nodes are pale */
	bool stands_out; /* all others of its chart are then pale */
};

struct bar_chart {
	struct chart_axis value;
	const struct chart_bar *bars;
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

/* A box plot of the samples. Without samples, an estimate with its confidence interval. */
struct distribution {
	const char *name;
	const double *samples; /* in any order */
	size_t sample_count;
	double estimate, low, high; /* only without samples */
	const char *annotation; /* "higher" */
	const char *description; /* in place of its numbers */
	bool is_pale; /* an interval that shows nothing */
};

struct distributions {
	struct chart_axis value;
	const struct distribution *rows;
	size_t row_count;
	bool has_reference;
	double reference; /* a line across the rows, such as a ratio of 1 */
	double tolerance; /* a band of this much on each side of it */
};

/* In the order of drawing. */
enum span_kind {
	SPAN_BLOCKED,
	SPAN_PREEMPTED,
	SPAN_RUNNING,
	SPAN_REGION,
	SPAN_KINDS
};

/* One span, or several short ones, whose lengths then add up to less than the whole. */
struct chart_span {
	double from, to; /* in seconds */
	double length;
	size_t count;
};

/* Filled by span_track_add(). */
struct span_track {
	struct chart_span *spans;
	size_t count;
};

struct span_row {
	const char *name;
	size_t depth; /* 0 for a thread, and more for the regions under it */
	struct span_track tracks[SPAN_KINDS];
};

struct timeline_chart {
	struct chart_axis x;
	double from, to;
	const struct span_row *rows;
	size_t row_count;
};

enum chart_kind {
	CHART_HEAT_MAP,
	CHART_HISTOGRAM,
	CHART_LINES,
	CHART_TABLE,
	CHART_TIMELINE,
	CHART_BARS, /* this and the next are for SVG and HTML alone */
	CHART_DISTRIBUTIONS
};

struct chart {
	enum chart_kind kind;
	const char *title;
	const char *caption; /* a sentence on how to read it */
	union {
		struct heat_map heat_map;
		struct histogram histogram;
		struct line_chart line_chart;
		struct bar_chart bars;
		struct chart_table table;
		struct timeline_chart timeline;
		struct distributions distributions;
	};
	const char *footnotes; /* lines under it, in HTML */
	bool y_starts_at_zero; /* of lines */
	bool x_is_binary; /* every x of its lines is a power of two, as a log axis's ticks then are
			   */
};

struct page_fact {
	const char *name; /* "migrations" */
	const char *value; /* "1,204" */
};

/* A zeroed one is empty. ENOMEM is remembered, so that a caller adds freely and checks once. */
struct chart_page {
	const char *title;
	const char *subtitle;
	string_vec findings; /* the page opens with them */
	VEC(struct page_fact) facts;
	string_vec warnings; /* above the charts, but in HTML below the one that shows a finding */
	VEC(struct chart) charts;
	string_vec notes; /* below them */
	struct arena arena; /* holds what they point to */
	int err;
};

/* Each returns the page's first error. Texts are borrowed. A fact without a value is "missing". */
int page_add_chart(struct chart_page *page, const struct chart *chart);
int page_add_table(struct chart_page *page, const char *title,
		   struct chart_table table); /* as several charts, if it is long */
int page_add_fact(struct chart_page *page, const char *name, const char *value);
int page_add_finding(struct chart_page *page, const char *finding);
int page_add_findings(struct chart_page *page, const char *lines); /* one for each line */
int page_add_meta(struct chart_page *page, const struct hwt_meta *meta); /* as facts, copied */
int page_add_warning(struct chart_page *page, const char *warning);
int page_add_note(struct chart_page *page, const char *note);

/* These results live as long as the page. On ENOMEM, an array is NULL and a text is "". */
void *page_array(struct chart_page *page, size_t count, size_t size); /* zeroed */
const char *page_take_text(struct chart_page *page, struct text *text); /* frees @text */
const char *page_unsigned(struct chart_page *page, uint64_t value); /* "1,204" */
const char *page_signed(struct chart_page *page, int64_t value);
const char *page_number(struct chart_page *page, double value); /* to four digits */
const char *page_printf(struct chart_page *page, const char *format, ...) PRINTF_LIKE(2, 3);

/* Moves the chart at @from up to @to, if it is below that. */
void page_raise_chart(struct chart_page *page, size_t from, size_t to);

void page_free(struct chart_page *page);

struct terminal_traits {
	size_t width;
	bool unicode;
	bool colour;
};

/* The width of @fd or 80 columns, whether the locale is UTF-8, and NO_COLOR. */
struct terminal_traits terminal_traits_of(int fd);

/* Each of these appends to @out. */
int draw_text(struct text *out, const struct chart_page *page,
	      const struct terminal_traits *traits);

/* One standalone picture. A heat map's layers are added up. */
int draw_svg(struct text *out, const struct chart_page *page);

/* One file that needs no network, of less than PAGE_MOST_BYTES. */
int draw_html(struct text *out, const struct chart_page *page);

/* --format html: any command's frames as one page, which is written when the output is closed. */
extern const struct format html_writer;
