/* SPDX-License-Identifier: MIT */
/* Merges sorted runs with a loser tree (a tournament tree). Among equal times, the earlier run
 * wins. */
#pragma once

#include "trace/spool.h"

/* A zeroed one is closed. */
struct loser_tree {
	size_t count;
	struct merge_input *inputs;
	struct merge_key *nodes; /* the winner, then the loser of each match */
};

/* Runs with no point from @from to @to are not read. It must be closed even after a failure. */
int loser_tree_open(struct loser_tree *tree, const struct spool *spool,
		    const struct sorted_run *runs, size_t count, uint64_t from, uint64_t to);

/* Returns how many points it stored, and 0 at the end. */
int loser_tree_next(struct loser_tree *tree, struct hwt_point *points, int most);

void loser_tree_close(struct loser_tree *tree);
