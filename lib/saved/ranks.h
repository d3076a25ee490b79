/* SPDX-License-Identifier: MIT */
/* Statistics over the ranks of a job, which are added one at a time. A zeroed one is empty. */
#pragma once

#include "base/text.h"
#include "frame/accumulator.h"
#include "saved/filter.h"

enum {
	MAX_RANKS = 1 << 26
};

struct rank_id {
	int64_t number; /* or -1 */
	const char *host; /* or NULL */
};

struct ranks {
	struct accumulator sums;
	VEC(struct rank_statistics) statistics; /* one for each entry of the sums */
	struct idmap seen; /* the name of each rank's file */
	int64_t job_size; /* as the meta records say, or 0 */
	const char *job; /* the same, or NULL */
	int64_t expected; /* how many ranks the job had at least */
	unsigned int count; /* of the ranks that had readings; the caller counts them */
	bool has_damaged_lines;
	struct rank_id slowest;
	uint64_t slowest_ns;

	struct text missing; /* a sentence, or empty */
	struct text slowest_remark;
};

/* Fails with -EEXIST if the rank is to be left out. @job is NULL, or @job_size 0, if unknown. */
int ranks_begin_rank(struct ranks *ranks, int64_t rank, const char *job, int64_t job_size,
		     const char *file);

/* Adds one rank's sums for a bin. */
int ranks_add(struct ranks *ranks, struct rank_id rank, const struct hwt_frame *frame,
	      uint64_t bin);

/* Sorts the sums, and finds the slowest rank and the missing ones that @filter selects. */
int ranks_finish(struct ranks *ranks, const struct filter *filter);

/* Fills @sums with the counts of the bin at @first in the order, added over the ranks. */
int ranks_take_sums(const struct ranks *ranks, size_t first, struct hwt_frame *sums);

/* Fills @frame with the statistics of that bin, from @sums and their metrics. Advances *@first. */
int ranks_take_statistics(struct ranks *ranks, size_t *first, const struct hwt_frame *sums,
			  struct hwt_frame *frame);

void ranks_free(struct ranks *ranks);
