/* SPDX-License-Identifier: MIT */
#include "trace/loser_tree.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/error.h"

enum {
	INPUT_POINTS = 24, /* 32 inputs then fit in the L1 cache */
	ALL_BUFFERS = 8 << 20,
	LARGEST_BUFFER = 32 << 10,
};

/* Set in the `order` of an exhausted input, since any time is a valid one. */
#define FINISHED (UINT64_C(1) << 63)

struct merge_input {
	const struct hwt_point *next;
	const struct hwt_point *end;
	struct hwt_point points[INPUT_POINTS];
	struct run_reader reader;
};

struct merge_key {
	uint64_t time;
	uint64_t order; /* the index of its input */
};

static bool precedes(struct merge_key a, struct merge_key b)
{
	return ((unsigned __int128)a.time << 64 | a.order) <
	       ((unsigned __int128)b.time << 64 | b.order);
}

static int refill(struct merge_input *input)
{
	int count = run_reader_next(&input->reader, input->points, INPUT_POINTS);

	input->next = input->points;
	input->end = input->points + MAX(count, 0);
	return MIN(count, 0);
}

static struct merge_key key_of(const struct merge_input *input, uint64_t index)
{
	if (input->next == input->end)
		return (struct merge_key){ UINT64_MAX, index | FINISHED };
	return (struct merge_key){ input->next->time, index };
}

/* Input i is the leaf at count + i, and the parent of a node is at half its index. */
static int build_tree(struct loser_tree *tree)
{
	const size_t count = tree->count;
	struct merge_key *winners = calloc(2 * count, sizeof(*winners));

	if (!winners)
		return error_no_memory();
	for (size_t i = 0; i < count; i++)
		winners[count + i] = key_of(&tree->inputs[i], i);
	for (size_t match = count - 1; match; match--) {
		const struct merge_key *pair = &winners[2 * match];
		const bool second_wins = precedes(pair[1], pair[0]);

		winners[match] = pair[second_wins];
		tree->nodes[match] = pair[!second_wins];
	}
	tree->nodes[0] = winners[1];
	free(winners);
	return 0;
}

int loser_tree_open(struct loser_tree *tree, const struct spool *spool,
		    const struct sorted_run *runs, size_t count, uint64_t from, uint64_t to)
{
	*tree = (struct loser_tree){ 0 };
	if (!count)
		return 0;
	tree->inputs = calloc(count, sizeof(struct merge_input));
	tree->nodes = calloc(count, sizeof(struct merge_key));
	if (!tree->inputs || !tree->nodes)
		return error_no_memory();

	for (const struct sorted_run *run = runs; run < runs + count; run++) {
		struct merge_input *input = &tree->inputs[tree->count];
		int err;

		if (run->last.time < from || run->first_time > to)
			continue;
		tree->count++;
		err = run_reader_open(&input->reader, spool, run,
				      MIN(ALL_BUFFERS / count, LARGEST_BUFFER));
		if (!err)
			err = refill(input);
		if (err)
			return err;
	}
	return tree->count ? build_tree(tree) : 0;
}

/* The winner is unpredictable, so the swap uses a mask instead of a branch. */
static struct merge_key replay_match(struct merge_key *loser, struct merge_key winner)
{
	const uint64_t swap = -(uint64_t)precedes(*loser, winner);
	const uint64_t time = (loser->time ^ winner.time) & swap;
	const uint64_t order = (loser->order ^ winner.order) & swap;

	loser->time ^= time;
	loser->order ^= order;
	return (struct merge_key){ winner.time ^ time, winner.order ^ order };
}

int loser_tree_next(struct loser_tree *tree, struct hwt_point *points, int most)
{
	struct merge_key *const nodes = tree->nodes;
	struct merge_input *const inputs = tree->inputs;
	const size_t leaves = tree->count;
	struct merge_key winner;
	int count = 0;

	if (!leaves)
		return 0;
	for (winner = nodes[0]; count < most && !(winner.order & FINISHED);) {
		const size_t index = winner.order;
		struct merge_input *input = &inputs[index];

		points[count++] = *input->next++;
		if (input->next == input->end) {
			int err = refill(input);

			if (err)
				return err;
		}
		winner = key_of(input, index);
		for (size_t match = (leaves + index) / 2; match; match /= 2)
			winner = replay_match(&nodes[match], winner);
	}
	nodes[0] = winner;
	return count;
}

void loser_tree_close(struct loser_tree *tree)
{
	for (size_t i = 0; i < tree->count; i++)
		run_reader_close(&tree->inputs[i].reader);
	free(tree->inputs);
	free(tree->nodes);
	*tree = (struct loser_tree){ 0 };
}
