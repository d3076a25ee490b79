/* SPDX-License-Identifier: MIT */
/* All that the inputs of a merge have told: who and what there is, and the selected points. */
#pragma once

#include "base/arena.h"
#include "base/idmap.h"
#include "trace/input.h"
#include "trace/sorter.h"

struct trace_source {
	enum hwt_source_kind kind;
	const char *id;
	const char *name;
	int pid;
	int tid;
	const char *host; /* NULL if it is unknown */
	int rank; /* or -1 */
	bool selected; /* by itself, whatever its series */
};

struct trace_series {
	enum hwt_series_kind kind;
	const char *name;
	bool selected;
	uint64_t size;
};

struct series_pattern {
	const char *glob;
	bool has_matched;
};

struct intake {
	struct hwt_merge_options options;
	struct arena arena;
	VEC(struct series_pattern) patterns;

	VEC(struct trace_source) sources;
	VEC(struct trace_series) series;
	struct idmap
		threads; /* from pid and tid, or a later key, to the source's number, plus one */
	struct idmap series_names; /* from a hash to the series' number, plus one */
	struct idmap cpus; /* of struct cpu_place */
	size_t cpu_count;

	bool has_anchor;
	uint64_t anchor_time;
	uint64_t anchor_unix_ns;
	uint64_t first_time; /* above last_time while there is no point */
	uint64_t last_time;
	uint64_t damaged;
	uint64_t lost;

	const char *first_host;
	bool spans_hosts;

	const char *host; /* of the file that is being read */
	int rank;
	bool converts_ticks;
	uint64_t bytes_done; /* in the files before it */
	uint64_t bytes_in_all;
	struct sorter sorter;
};

/* It must be freed even after a failure. */
int intake_init(struct intake *intake, const struct hwt_merge_options *options);

int intake_select(struct intake *intake, const char *glob);

/* Fails if a pattern has matched nothing. */
int intake_check_selection(const struct intake *intake);

void intake_free(struct intake *intake);
