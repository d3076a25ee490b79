/* SPDX-License-Identifier: MIT */
/* The ranks of a job, folded one at a time into statistics. A zeroed one is empty. */
#pragma once

#include "base/text.h"
#include "commands/report/settings.h"
#include "commands/report/sums.h"

struct rank_id {
	int64_t number;
	const char *host; /* or NULL */
};

struct extreme {
	struct hwt_reading reading;
	struct rank_id rank;
};

/* What is known of one series beside its sum. */
struct rank_spread {
	struct extreme least;
	struct extreme most;
	size_t count; /* of the ranks that have a value */
};

struct ranks {
	struct sums sums;
	VEC(struct rank_spread) spreads; /* one for each sum */
	struct idmap seen; /* by rank: the name of its file */
	int64_t expected; /* how many the job had at least */
	size_t folded; /* how many had readings that were wanted */
	bool has_lost_lines;
	struct rank_id slowest;
	uint64_t slowest_ns;

	size_t missing_count;
	struct text missing; /* a sentence, or empty */
	struct text remark;
	VEC(size_t) order;
};

/* Fails with -EEXIST if the rank has been seen. @file must outlive @ranks. */
int ranks_admit(struct ranks *ranks, int64_t rank, const char *file);

/* Takes in one rank's sums for a bin. */
int rank_sums_add(struct ranks *ranks, struct rank_id rank, const struct hwt_frame *frame,
		  uint64_t bin);

/* Finds the missing ranks, the slowest, and the order of the sums. */
int ranks_conclude(struct ranks *ranks, const struct wishes *settings);

/*
 * Each fills @frame for the bin that starts at @first in the order: one with the sums of counts,
 * for metrics to be computed from, and the other, given those, with all statistics.
 */
int rank_sums_take_sums(const struct ranks *ranks, size_t first, struct hwt_frame *frame);
int rank_sums_take_statistics(const struct ranks *ranks, size_t *first,
			      const struct hwt_frame *sums, struct hwt_frame *frame);

void rank_sums_free(struct ranks *ranks);
