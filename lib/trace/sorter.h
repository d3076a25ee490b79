/* SPDX-License-Identifier: MIT */
/*
 * An external sort: turns points into a few sorted runs, in bounded memory. Every point of a run
 * was added before those of the next run, so a merge that prefers the earlier run is a stable sort.
 */
#pragma once

#include "base/vec.h"
#include "trace/spool.h"

struct sorter_limits {
	size_t shortest_run; /* so many points in order are spooled as they are */
	size_t most_buffered; /* points, which are then sorted */
	size_t most_runs; /* that one merge takes */
	size_t spool_bytes; /* that stay in memory */
};

/* They add up to about 25 MiB. */
extern const struct sorter_limits sorter_default_limits;

struct sorter {
	struct sorter_limits limits;
	struct spool spool;
	VEC(struct sorted_run) runs;
	struct hwt_point *buffer; /* followed by the scratch space of the sort */
	size_t buffered;
	bool is_buffer_sorted;
};

/* @directory is borrowed. */
void sorter_init(struct sorter *sorter, const struct sorter_limits *limits, const char *directory);

int sorter_add(struct sorter *sorter, const struct hwt_point *points, size_t count);

/* Leaves all points in `runs`, of which there are at most `most_runs`. */
int sorter_finish(struct sorter *sorter);

void sorter_free(struct sorter *sorter);
