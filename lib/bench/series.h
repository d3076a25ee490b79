/* SPDX-License-Identifier: MIT */
/* The two series of runs, and the figures that their difference gives. */
#pragma once

#include "bench/report.h"
#include "bench/routine.h"
#include "kernel/user_counter.h"

/* Something to read around the snippet. */
struct gauge {
	const char *name;
	struct probe probe; /* one that always works */
	const struct perf_event_mmap_page *page; /* if user space may be able to read it instead */

	struct figure figure;
	bool called_kernel;
};

struct runner {
	const struct snippet *snippet;
	struct stage *stage;
	const struct log *log;
	bool is_warm; /* the initial warm-up is done */
};

/* The shape of the first series, or of the @second. */
struct routine_shape series_shape(const struct snippet *snippet, bool second);

/* Sorts @values, of which there is at least one. */
double series_aggregate(int64_t *values, size_t count, enum hwt_bench_aggregate aggregate);

/* Sets the figure of each gauge, in as many passes as they need. */
int series_measure(struct runner *runner, struct gauge *gauges, size_t count);
