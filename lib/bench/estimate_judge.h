/* SPDX-License-Identifier: MIT */
/* Which timings of a snippet to believe, and what they say. Pure: it reads no clock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
	JUDGE_LONGEST_BATCH = 200, /* the most that rules.batch_rounds may be */
	JUDGE_MOST_BATCHES = 15,
	JUDGE_FLOOR_RANK = 4,
};

/* The snippet's two samples, and the calibrator's loops around and between them. */
struct round {
	/* Ticks for a cycle: by the multiplications before and after, and by the additions. */
	double before;
	double after;
	double added;
	/* Ticks for a NOP, in the fastest and the slowest block. */
	double fastest_nop;
	double slowest_nop;
	double copy; /* ticks for a copy: the samples' difference, over that of their copies */
};

struct rules {
	/* One step of the counter, as a share of a loop's time. It widens each gate. */
	double chain_resolution;
	double nop_resolution;
	double nop_cap; /* cycles for a NOP that no core needs if it is left alone */
	double resolution; /* cycles for a copy that the samples cannot tell apart */
	size_t batch_rounds; /* a batch has at least this many, and at most twice as many */
	size_t batch_kept; /* of which this many are quiet */
};

/* In cycles. */
struct bounded {
	double value;
	double low;
	double high;
};

struct batch {
	struct bounded median;
	double nop; /* how quiet it was, in cycles for a NOP */
};

/* The smallest values seen, ascending. The last of them is no freak. */
struct lowest {
	double values[JUDGE_FLOOR_RANK];
	size_t count;
};

/* Zero it, and set the rules. */
struct judge {
	struct rules rules;
	struct lowest fastest_nops;
	struct lowest slowest_nops;
	/* The open batch: how many rounds it has had, and those whose chains agreed. */
	size_t rounds;
	size_t steady_count;
	struct {
		double cycles;
		double nop;
	} steady[2 * JUDGE_LONGEST_BATCH];
	size_t batch_count;
	struct batch batches[JUDGE_MOST_BATCHES];
};

enum verdict {
	VERDICT_OPEN, /* more rounds are needed */
	VERDICT_NOISY, /* likewise, and a batch was given up: try another CPU */
	VERDICT_AGREED, /* judge_result() is good */
	VERDICT_UNSTEADY, /* the machine is quiet, but the batches disagree or are vague */
};

/* @round is NULL for one that is known to be spoilt. */
enum verdict judge_round(struct judge *judge, const struct round *round);

/* Cycles for a NOP on the quiet core, as far as is known. */
double judge_nop_floor(const struct judge *judge);

/* From the batches that agree, or else from all. There must be at least one. */
struct bounded judge_result(const struct judge *judge);

/* The cycles of a copy by one round, quiet or not. */
double round_cycles(const struct round *round);
