/* SPDX-License-Identifier: MIT */
/* Merges sorted runs through a tree of losers. Among equal times, the earlier run wins. */
#pragma once

#include "trace/spool.h"

/* A zeroed one is closed. */
struct tournament {
	size_t count;
	struct lane *lanes;
	struct entrant *tree; /* the winner, then the loser of each match */
};

/* Runs with no point from @from to @to are not read. It must be closed even after a failure. */
int tournament_open(struct tournament *tournament, const struct spool *spool,
		    const struct run *runs, size_t count, uint64_t from, uint64_t to);

/* Returns how many points it stored, and 0 at the end. */
int tournament_next(struct tournament *tournament, struct hwt_point *points, int most);

void tournament_close(struct tournament *tournament);
