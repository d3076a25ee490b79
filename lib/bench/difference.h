/* SPDX-License-Identifier: MIT */
/* The cost of a copy: the difference between a series of runs with 2U copies and one with U. */
#pragma once

#include "bench/shared_result.h"
#include "kernel/user_counter.h"

/* A perf event, an MSR or the tick counter. */
struct measured_counter {
	const char *name;
	struct counter_read read; /* one that always works */
	const struct perf_event_mmap_page *page; /* if user space may be able to read it instead */
	size_t position; /* of a perf event, in the plan */

	struct bounded_value cost;
	enum read_method method; /* that was used */
	bool called_kernel; /* for any counter of its runs */
};

struct run_context {
	const struct snippet *snippet;
	struct snippet_memory *memory;
	const struct log *log;
	bool is_warm; /* the initial warm-up is done */
};

/* The shape of the first series, or of the @second. */
struct routine_shape difference_shape(const struct snippet *snippet, bool second);

/* With kept registers, lets the snippet walk a few laps of its memory. Otherwise does nothing. */
int difference_warm_caches(const struct run_context *context);

/* Sorts @values, of which there is at least one. */
double aggregate_values(double *values, size_t count, enum hwt_bench_aggregate aggregate);

/* Sets the cost of each counter, in as many passes as they need. */
int difference_measure(struct run_context *context, struct measured_counter *measured,
		       size_t count);

/* Fails with -E2BIG if the benchmark would not fit the available memory. */
int difference_check_memory(const struct snippet *snippet, size_t measured);
