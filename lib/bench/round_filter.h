/* SPDX-License-Identifier: MIT */
/* Selects the timing rounds that nothing disturbed, and takes their median. It reads no clock. */
#pragma once

#include "bench/shared_result.h"

enum {
	FILTER_LONGEST_BATCH = 200, /* the most that limits.batch_rounds may be */
	FILTER_MOST_BATCHES = 15,
	FILTER_FLOOR_RANK = 4,
};

/* The snippet's two samples, and the calibrator's loops around and between them. */
struct timing_round {
	/* Ticks for a cycle: by the multiplications before and after, and by the additions. */
	double before;
	double after;
	double added;
	/* Ticks for a NOP, in the fastest and the slowest block. */
	double fastest_nop;
	double slowest_nop;
	double copy; /* ticks for a copy: the samples' difference, over that of their copies */
};

struct filter_limits {
	/* One step of the counter, as a share of a loop's time. It widens each limit. */
	double chain_resolution;
	double nop_resolution;
	double nop_cap; /* more cycles for a NOP than any undisturbed core needs */
	double resolution; /* of the samples, in cycles for a copy */
	size_t batch_rounds; /* a batch has at least this many, and at most twice as many */
	size_t batch_kept; /* of which this many are quiet */
	bool are_rounds_long; /* so that a batch may end as soon as that many are quiet */
	bool is_code_long; /* longer than the calibrator's loops, which the front end streams */
	bool walks_memory; /* whose latency drifts with the rest of the machine's load */
};

struct round_batch {
	struct bounded_value median;
	double nop; /* how quiet it was, in cycles for a NOP */
};

/* The smallest values seen, ascending. The last is used, as the first may be outliers. */
struct lowest_values {
	double values[FILTER_FLOOR_RANK];
	size_t count;
};

/* Zero it, and set the limits. */
struct round_filter {
	struct filter_limits limits;
	struct lowest_values fastest_nops;
	struct lowest_values slowest_nops;
	/* The open batch: how many rounds it has had, and those whose chains agreed. */
	size_t rounds;
	size_t steady_count;
	struct {
		double cycles;
		double nop;
	} steady[2 * FILTER_LONGEST_BATCH];
	size_t batch_count;
	struct round_batch batches[FILTER_MOST_BATCHES];
};

enum filter_state {
	FILTER_UNDECIDED, /* more rounds are needed */
	FILTER_NOISY, /* likewise, and a batch was given up: try another CPU */
	FILTER_AGREED, /* round_filter_result() is good */
	FILTER_UNSTEADY, /* the machine is quiet, but the batches disagree or are wide */
};

/* @round is NULL for one that is known to be disturbed. */
enum filter_state round_filter_add(struct round_filter *filter, const struct timing_round *round);

/* Cycles for a NOP on the quiet core, as far as is known. */
double round_filter_nop_floor(const struct round_filter *filter);

/* From the batches that agree, or else from all. There must be at least one. */
struct bounded_value round_filter_result(const struct round_filter *filter);
