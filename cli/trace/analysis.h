/* SPDX-License-Identifier: MIT */
/*
 * What the views of a trace report share. A first pass finds out what the selection holds. Each
 * view then makes its own passes, so memory grows with the threads, series and CPUs, never with
 * points.
 */
#pragma once

#include "base/statistics.h"
#include "draw/page.h"
#include "format/listing.h"
#include "machine/topology.h"
#include "trace/bins.h"
#include "trace/report.h"
#include "trace/spans.h"

/* All kinds of record share these, so that CSV has one header. */
enum report_column {
	COLUMN_SERIES,
	COLUMN_SOURCE,
	COLUMN_PID,
	COLUMN_TID,
	COLUMN_COMM,
	COLUMN_BIN,
	COLUMN_TIME,
	COLUMN_ELAPSED,
	COLUMN_TIME_TICKS,
	COLUMN_ELAPSED_TICKS,
	COLUMN_CPU,
	COLUMN_FROM_CPU,
	COLUMN_TO_CPU,
	COLUMN_LOW,
	COLUMN_HIGH,
	COLUMN_NAME,
	COLUMN_COUNT,
	COLUMN_VALUE,
	COLUMN_MIN,
	COLUMN_MEAN,
	COLUMN_MAX,
	COLUMN_DENSITY,
	COLUMN_RUN_NS,
	COLUMN_BUSY,
	COLUMN_CROSS_CORE,
	COLUMN_CROSS_PACKAGE,
	COLUMN_CROSS_NODE,
	COLUMN_REASON,
	COLUMN_BLOCKED_NS,
	COLUMN_PREEMPTED_NS,
	COLUMN_REGION_NS,
	COLUMNS
};

/* Of the selected points. The values are those after decoding. */
struct series_stats {
	struct moments moments;
	int64_t least;
	int64_t most;
	int64_t least_positive; /* 0 if there is none */
};

struct cpu_stats {
	bool is_seen;
	bool is_placed;
	uint32_t row; /* in charts */
	struct cpu_place place;
};

struct ranked {
	uint32_t index;
	uint64_t weight;
};

/* One region in one thread. */
struct traced_region {
	struct region_span span; /* first, for spans_add() */
	uint32_t outer; /* the series of the region that its first call was in, plus one; or 0 */
	uint32_t current_outer; /* the same for its latest call */
	uint64_t first_ns; /* the begin of that first call */
	uint64_t calls; /* that begin in the selection */
	uint64_t ns;
	struct span_row *row; /* of the timeline, if it is drawn */
};

struct trace_report {
	const struct analysis_settings *settings;
	struct point_stream *stream;
	bool is_drawn; /* otherwise the report is records */
	struct chart_page page; /* holds the report's memory and its first error, in both cases */
	struct listing records; /* not yet written */
	uint64_t hz; /* 0 if the rate is unknown */
	struct time_bins whole; /* the selected time as one bin */
	struct time_bins bins;
	struct bin_totals totals; /* of the current pass */

	size_t source_count;
	bool *is_selected; /* of each source */
	bool *is_active; /* it has a point, runs or is known to sleep in the selected time */
	struct ranked *run_times; /* of each source, the longest first */
	size_t running_count; /* how many of those are not 0 */
	struct series_stats *series;
	size_t series_count;
	uint64_t points;
	bool has_switches; /* in and out; or there are none, since every thread slept */
	bool has_spans; /* a region or a thread's wait overlaps the selection */
	uint64_t impossible; /* points whose CPU is out of range */

	struct timeline_chart timeline;
	struct span_row **thread_rows; /* of each source, NULL where it is not drawn; or NULL */

	struct cpu_stats *cpus; /* by number */
	size_t cpu_count;
	bool has_topology;
	/* A row is a CPU or, in a chart of very many, a few neighbours. */
	size_t cpu_rows;
	const char **cpu_row_names;
	uint32_t *cpu_row_sizes;
};

/* A point's decoded value: the number of a "number", else its value. */
static inline int64_t report_value(const struct trace_report *report, const struct hwt_point *point)
{
	return report->stream->decodes[point->series] == DECODE_NUMBER ? number_of(point->value)
								       : point->value;
}

/* The number of selected points that are decoded so. */
uint64_t report_size(const struct trace_report *report, enum decode decode);

/* Whether a series of @kind has points, at any time and in any thread. */
bool report_has_series(const struct trace_report *report, enum hwt_series_kind kind);

#define DECODED_AS(decode) (1U << (decode))

enum {
	PASS_ALL = UINT16_MAX,
	/* Also visits what came before --from, and the threads that are not selected. */
	PASS_CONTEXT = 1U << 16
};

typedef int point_visitor(void *context, const struct hwt_point *point);

/* Visits the selected points that are DECODED_AS() one of @which, unless a CPU is impossible. */
int report_pass(struct trace_report *report, unsigned int which, point_visitor *visit,
		void *context);

/* The same, where @visit adds to report->totals, which passes each of the @bins to @on_bin. */
int report_binned_pass(struct trace_report *report, unsigned int which, point_visitor *visit,
		       const struct time_bins *bins, bin_visitor *on_bin, void *context);

/* Two numbers, such as a CPU and a source, as the key of a bin's total. */
static inline int64_t pair_key(uint32_t first, uint32_t second)
{
	return (int64_t)first << 32 | second;
}

static inline uint32_t key_first(int64_t key)
{
	return (uint32_t)(key >> 32);
}

static inline uint32_t key_second(int64_t key)
{
	return (uint32_t)key;
}

/* Adds up how long each selected thread ran on each CPU in each bin, by pair_key(CPU, source). */
int report_run_times(struct trace_report *report, const struct time_bins *bins, bin_visitor *on_bin,
		     void *context);

/* A length of time in seconds, or in ticks if their rate is unknown. */
double report_length(const struct trace_report *report, uint64_t length);
const char *report_length_text(struct trace_report *report, uint64_t length); /* "20 ms" */
const char *report_share_text(struct trace_report *report, uint64_t part,
			      uint64_t whole); /* "2.5%" */
struct heat_side report_time_side(const struct trace_report *report, const struct time_bins *bins);
struct heat_side report_cpu_side(const struct trace_report *report, const char *label);

/* "xz 4711", or a stat array's name. */
const char *report_source_text(struct trace_report *report, uint32_t source);

/* Sorts the heaviest first, and the lower index among equals. Returns how many have weight. */
size_t ranking_sort(struct ranked *ranking, size_t count);

/* How many of @count are drawn. A note mentions the rest, which are @what, unless it is NULL. */
size_t ranking_top(struct trace_report *report, size_t count, const char *what);

/* These fill in a record's fields for a span of time, and for a thread or stat array. */
void report_put_span(const struct trace_report *report, uint64_t start, uint64_t end,
		     struct field *row);
void report_put_source(const struct trace_report *report, uint32_t source, struct field *row);

/* Queues a record. A NULL @kind writes those that are queued. Returns the report's first error. */
int report_record(struct trace_report *report, const char *kind, const struct field row[COLUMNS]);

/* A record of @kind for the whole selection, or one of @bin_kind with the fields of its bin. */
int report_bin_record(struct trace_report *report, const struct closed_bin *bin, const char *kind,
		      const char *bin_kind, struct field row[COLUMNS]);

/* Adds what the reader must know to trust the numbers. @warning is borrowed. */
void report_add_warning(struct trace_report *report, const char *warning);

/* The same, and prints it on standard error unless the report is drawn on the terminal. */
void report_warn(struct trace_report *report, const char *warning);

/* Adds the timeline's chart, with empty rows for the top threads and @regions, longest first. */
int timeline_lay_out(struct trace_report *report, struct traced_region **regions, size_t count);

/* Draws the selected part of a span, unless @row is NULL. Returns that part's length. */
uint64_t timeline_add(struct trace_report *report, struct span_row *row, enum span_kind kind,
		      uint64_t start, uint64_t end);

/* The views. Each does nothing if the selection has nothing for it. */
int report_regions(struct trace_report *report); /* the first, since it lays out the timeline */
int report_off_cpu(struct trace_report *report);
int report_migrations(struct trace_report *report);
int report_occupancy(struct trace_report *report);
int report_values(struct trace_report *report);
int report_counters(struct trace_report *report);
