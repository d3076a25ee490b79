/* SPDX-License-Identifier: MIT */
/*
 * A survey learns what the selection holds. Each view then makes its own passes over the points,
 * so that memory grows with the threads, series and CPUs, and never with the points.
 */
#pragma once

#include "base/statistics.h"
#include "commands/trace/report/sheet.h"
#include "machine/topology.h"
#include "trace/bins.h"

struct source_facts {
	bool is_selected;
	bool is_active; /* it has a point, or runs, in the selected time */
};

/* Of the selected points. The values are those after decoding. */
struct series_facts {
	struct moments moments;
	int64_t least;
	int64_t most;
	int64_t least_positive; /* 0 if there is none */
};

struct cpu_facts {
	bool is_seen;
	bool is_placed;
	uint32_t lane;
	struct cpu_place place;
};

struct report {
	const struct report_settings *settings;
	struct stream stream;
	struct sheet sheet;
	uint64_t hz; /* 0 if the rate is unknown */
	struct time_bins whole; /* the selected time as one bin */
	struct time_bins bins;

	struct source_facts *sources;
	size_t source_count;
	struct series_facts *series;
	size_t series_count;
	uint64_t points;
	uint64_t impossible;
	struct ranked *runners; /* each source with the time that it ran, the longest first */
	size_t runner_count;

	struct cpu_facts *cpus; /* by number */
	size_t cpu_count; /* any other number is impossible */
	bool has_topology;
	/* A lane is a CPU, or in a picture of very many a few neighbours. */
	size_t lane_count;
	const char **lane_names;
	uint32_t *lane_sizes;
};

/* survey.c */

/* Fills in the facts of sources, series and CPUs. They live as long as the sheet. */
int report_survey(struct report *report);

/* What a point says once it is decoded: the number of a "number", else its value. */
static inline int64_t report_value(const struct report *report, const struct hwt_point *point)
{
	return report->stream.decodes[point->series] == DECODE_NUMBER ? number_of(point->value)
								      : point->value;
}

/* The number of selected points that are decoded so. */
uint64_t report_size(const struct report *report, enum decode decode);

#define DECODED_AS(decode) (1U << (decode))

enum {
	WALK_ALL = UINT16_MAX,
	/* Also visits what came before --from, and the threads that are not selected. */
	WALK_CONTEXT = 1U << 16
};

typedef int point_visitor(void *context, const struct hwt_point *point);

/* Visits the selected points that are DECODED_AS() one of @which, unless a CPU is impossible. */
int report_walk(struct report *report, unsigned int which, point_visitor *visit, void *context);

/* runs.c */

static inline int64_t run_key(uint32_t cpu, uint32_t source)
{
	return (int64_t)cpu << 32 | source;
}

static inline uint32_t run_cpu(int64_t key)
{
	return (uint32_t)(key >> 32);
}

static inline uint32_t run_source(int64_t key)
{
	return (uint32_t)key;
}

/* Sums up how long each selected thread ran on each CPU in each bin, under its run_key(). */
int report_runs(struct report *report, const struct time_bins *bins, bin_taker *take,
		void *context);

/* cpus.c */

/* Learns which CPUs there can be, and where they sit. */
int report_place_cpus(struct report *report);

/* Gives each CPU that was seen its lane. */
int report_lay_lanes(struct report *report);

struct heat_side report_cpu_side(const struct report *report, const char *label);

/* axes.c */

int report_choose_bins(struct report *report);

/* A length of time in seconds, or in ticks if their rate is unknown. */
double report_length(const struct report *report, uint64_t length);
const char *report_length_text(struct report *report, uint64_t length); /* "20 ms" */
struct chart_axis report_time_axis(const struct report *report);
struct heat_side report_time_side(const struct report *report, const struct time_bins *bins);

/* These fill in a record's fields for a span of time, a bin, and a thread or stat array. */
void report_put_span(const struct report *report, uint64_t start, uint64_t end, struct field *row);
void report_put_bin(const struct report *report, const struct closed_bin *bin, struct field *row);
void report_put_source(const struct report *report, uint32_t source, struct field *row);

/* "xz 4711", or a stat array's name. */
const char *report_source_text(struct report *report, uint32_t source);

/* ranking.c */

struct ranked {
	uint32_t index;
	uint64_t weight;
};

/* Sorts the heaviest first, and the lower index among equals. Returns how many have weight. */
size_t ranking_sort(struct ranked *ranking, size_t count);

/* How many of @count are drawn. A note tells of the rest, which are @what. */
size_t ranking_top(struct report *report, size_t count, const char *what);

/* The views. Each does nothing if the selection has nothing for it. */
int report_migrations(struct report *report);
int report_migrants(struct report *report);
int report_occupancy(struct report *report);
int report_values(struct report *report);
int report_counters(struct report *report);
