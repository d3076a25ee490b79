/* SPDX-License-Identifier: MIT */
#include "trace/tournament.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/error.h"

enum {
	LANE_POINTS = 24, /* 32 lanes then fit in the first-level cache */
	ALL_BUFFERS = 8 << 20,
	LARGEST_BUFFER = 32 << 10,
};

/* In the rank of a lane that has run out. No time is free to say so. */
#define FINISHED (UINT64_C(1) << 63)

struct lane {
	const struct hwt_point *next;
	const struct hwt_point *end;
	struct hwt_point points[LANE_POINTS];
	struct run_reader reader;
};

struct entrant {
	uint64_t time;
	uint64_t rank; /* the index of its lane */
};

static bool beats(struct entrant a, struct entrant b)
{
	return ((unsigned __int128)a.time << 64 | a.rank) <
	       ((unsigned __int128)b.time << 64 | b.rank);
}

static int refill(struct lane *lane)
{
	int count = run_reader_next(&lane->reader, lane->points, LANE_POINTS);

	lane->next = lane->points;
	lane->end = lane->points + MAX(count, 0);
	return MIN(count, 0);
}

static struct entrant entrant_of(const struct lane *lane, uint64_t index)
{
	if (lane->next == lane->end)
		return (struct entrant){ UINT64_MAX, index | FINISHED };
	return (struct entrant){ lane->next->time, index };
}

/* Plays the first round. Lane i is the leaf count + i, and a match's winner goes to half its index.
 */
static int seed(struct tournament *tournament)
{
	const size_t count = tournament->count;
	struct entrant *winners = calloc(2 * count, sizeof(*winners));

	if (!winners)
		return error_no_memory();
	for (size_t i = 0; i < count; i++)
		winners[count + i] = entrant_of(&tournament->lanes[i], i);
	for (size_t match = count - 1; match; match--) {
		const struct entrant *pair = &winners[2 * match];
		const bool second_wins = beats(pair[1], pair[0]);

		winners[match] = pair[second_wins];
		tournament->tree[match] = pair[!second_wins];
	}
	tournament->tree[0] = winners[1];
	free(winners);
	return 0;
}

int tournament_open(struct tournament *tournament, const struct spool *spool,
		    const struct run *runs, size_t count, uint64_t from, uint64_t to)
{
	*tournament = (struct tournament){ 0 };
	if (!count)
		return 0;
	tournament->lanes = calloc(count, sizeof(struct lane));
	tournament->tree = calloc(count, sizeof(struct entrant));
	if (!tournament->lanes || !tournament->tree)
		return error_no_memory();

	for (const struct run *run = runs; run < runs + count; run++) {
		struct lane *lane = &tournament->lanes[tournament->count];
		int err;

		if (run->last.time < from || run->first_time > to)
			continue;
		tournament->count++;
		err = run_reader_open(&lane->reader, spool, run,
				      MIN(ALL_BUFFERS / count, LARGEST_BUFFER));
		if (!err)
			err = refill(lane);
		if (err)
			return err;
	}
	return tournament->count ? seed(tournament) : 0;
}

/* Who wins cannot be predicted, so the two change places by a mask and not by a branch. */
static struct entrant play(struct entrant *loser, struct entrant winner)
{
	const uint64_t swap = -(uint64_t)beats(*loser, winner);
	const uint64_t time = (loser->time ^ winner.time) & swap;
	const uint64_t rank = (loser->rank ^ winner.rank) & swap;

	loser->time ^= time;
	loser->rank ^= rank;
	return (struct entrant){ winner.time ^ time, winner.rank ^ rank };
}

int tournament_next(struct tournament *tournament, struct hwt_point *points, int most)
{
	struct entrant *const tree = tournament->tree;
	struct lane *const lanes = tournament->lanes;
	const size_t leaves = tournament->count;
	struct entrant winner;
	int count = 0;

	if (!leaves)
		return 0;
	for (winner = tree[0]; count < most && !(winner.rank & FINISHED);) {
		const size_t index = winner.rank;
		struct lane *lane = &lanes[index];

		points[count++] = *lane->next++;
		if (lane->next == lane->end) {
			int err = refill(lane);

			if (err)
				return err;
		}
		winner = entrant_of(lane, index);
		for (size_t match = (leaves + index) / 2; match; match /= 2)
			winner = play(&tree[match], winner);
	}
	tree[0] = winner;
	return count;
}

void tournament_close(struct tournament *tournament)
{
	for (size_t i = 0; i < tournament->count; i++)
		run_reader_close(&tournament->lanes[i].reader);
	free(tournament->lanes);
	free(tournament->tree);
	*tournament = (struct tournament){ 0 };
}
