/* SPDX-License-Identifier: MIT */
/*
 * Sorted runs of points, delta-encoded in about 8 bytes each. They stay in memory while they are
 * few, and then go to an unlinked file. A loser tree (a tournament tree) reads them back in order.
 */
#pragma once

#include <stdbool.h>

#include <hwtally/hwtally.h>

struct sorted_run {
	uint64_t start; /* offsets in the spool */
	uint64_t end;
	uint64_t first_time;
	struct hwt_point last; /* the base of the next point's delta */
};

/* Set `directory`, `capacity`, and `fd` to -1, and zero the rest. */
struct spool {
	const char *directory;
	size_t capacity; /* of the buffer */
	int fd;
	uint8_t *buffer;
	size_t buffered;
	uint64_t written;
};

/* Gives an empty run at the spool's end. */
struct sorted_run spool_start_run(const struct spool *spool);

/* Adds at least one point, in order, to the run that was started last. */
int spool_append(struct spool *spool, struct sorted_run *run, const struct hwt_point *points,
		 size_t count);

/* Makes all that was appended readable. */
int spool_flush(struct spool *spool);

/* Punches a hole in place of a run that is no longer needed. */
void spool_discard(struct spool *spool, const struct sorted_run *run);

void spool_free(struct spool *spool);

/* Merges runs. Among equal times, the earlier run wins. A zeroed one is closed. */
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
