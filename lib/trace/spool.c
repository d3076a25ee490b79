/* SPDX-License-Identifier: MIT */
#include "trace/spool.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/error.h"
#include "base/swar.h"

/*
 * An encoded point is a control byte, its source and series if they differ from the last point's,
 * the time since that point, and the zigzag-encoded value. The two numbers take 1 to 8 bytes each.
 * They are copied as whole words, so every buffer has LONGEST_POINT bytes of slack.
 */
enum {
	LENGTH_BITS = 3,
	LENGTH_MASK = 7,
	NEW_ORIGIN = 1 << 6,
	LONGEST_POINT = 1 + 3 * 8,
	/* Once there is a file, only this much of the buffer is used, so that it stays cached. */
	WRITE_SIZE = 256 << 10,
};

static unsigned int extra_bytes(uint64_t number)
{
	return (unsigned int)(63 ^ __builtin_clzll(number | 1)) / 8;
}

static uint8_t *encode(uint8_t *out, const struct hwt_point *point, const struct hwt_point *last)
{
	const uint64_t step = point->time - last->time;
	const uint64_t value = (uint64_t)point->value << 1 ^ (uint64_t)(point->value >> 63);
	const unsigned int step_extra = extra_bytes(step);
	const unsigned int value_extra = extra_bytes(value);
	unsigned int control = step_extra | value_extra << LENGTH_BITS;
	uint8_t *at = out + 1;

	if (point->source != last->source || point->series != last->series) {
		control |= NEW_ORIGIN;
		word_store(at, (uint64_t)point->series << 32 | point->source);
		at += 8;
	}
	*out = (uint8_t)control;
	word_store(at, step);
	at += step_extra + 1;
	word_store(at, value);
	return at + value_extra + 1;
}

static uint64_t read_number(const uint8_t **at, unsigned int extra)
{
	const uint64_t number = word_load(*at) & UINT64_MAX >> (56 - 8 * extra);

	*at += extra + 1;
	return number;
}

/* @point holds the previous point, and gets the next. */
static const uint8_t *decode(const uint8_t *at, struct hwt_point *point)
{
	const unsigned int control = *at++;
	uint64_t value;

	if (control & NEW_ORIGIN) {
		point->source = (uint32_t)word_load(at);
		point->series = (uint32_t)(word_load(at) >> 32);
		at += 8;
	}
	point->time += read_number(&at, control & LENGTH_MASK);
	value = read_number(&at, control >> LENGTH_BITS & LENGTH_MASK);
	point->value = (int64_t)(value >> 1 ^ -(value & 1));
	return at;
}

static int fail(const struct spool *spool, const char *verb, int code)
{
	return error_set(
		code,
		"cannot %s a temporary file in %s: %s; set TMPDIR to a directory with room "
		"for about 8 bytes a point",
		verb, spool->directory, error_text(code));
}

static int make_file(struct spool *spool)
{
	char path[PATH_MAX];

	spool->fd = open(spool->directory, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
	if (spool->fd >= 0)
		return 0;

	/* NFS, for one, has no O_TMPFILE. */
	if (snprintf(path, sizeof(path), "%s/hwtally-XXXXXX", spool->directory) >=
	    (int)sizeof(path))
		return fail(spool, "make", ENAMETOOLONG);
	spool->fd = mkostemp(path, O_CLOEXEC);
	if (spool->fd < 0)
		return fail(spool, "make", errno);
	unlink(path);
	return 0;
}

static int write_buffer(struct spool *spool)
{
	int err = spool->fd < 0 ? make_file(spool) : 0;

	for (size_t done = 0; !err && done < spool->buffered;) {
		ssize_t length = write(spool->fd, spool->buffer + done, spool->buffered - done);

		if (length > 0)
			done += (size_t)length;
		else if (!length || errno != EINTR)
			err = fail(spool, "write", length ? errno : ENOSPC);
	}
	spool->written += spool->buffered;
	spool->buffered = 0;
	spool->capacity = MIN(spool->capacity, WRITE_SIZE);
	return err;
}

struct sorted_run spool_start_run(const struct spool *spool)
{
	const uint64_t end = spool->written + spool->buffered;

	return (struct sorted_run){ .start = end, .end = end };
}

int spool_append(struct spool *spool, struct sorted_run *run, const struct hwt_point *points,
		 size_t count)
{
	const struct hwt_point *const end = points + count;
	struct hwt_point last = run->last;

	if (!spool->buffer && !(spool->buffer = malloc(spool->capacity + LONGEST_POINT)))
		return error_no_memory();
	if (run->start == run->end)
		run->first_time = points->time;

	while (points < end) {
		int err = spool->buffered >= spool->capacity ? write_buffer(spool) : 0;
		const uint8_t *const full = spool->buffer + spool->capacity;
		uint8_t *at = spool->buffer + spool->buffered;

		if (err)
			return err;
		for (; points < end && at < full; points++) {
			const struct hwt_point point = *points;

			at = encode(at, &point, &last);
			last = point;
		}
		spool->buffered = (size_t)(at - spool->buffer);
	}
	run->last = last;
	run->end = spool->written + spool->buffered;
	return 0;
}

int spool_flush(struct spool *spool)
{
	return spool->fd >= 0 ? write_buffer(spool) : 0;
}

void spool_discard(struct spool *spool, const struct sorted_run *run)
{
	if (spool->fd >= 0)
		fallocate(spool->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)run->start,
			  (off_t)(run->end - run->start));
}

void spool_free(struct spool *spool)
{
	if (spool->fd >= 0)
		close(spool->fd);
	free(spool->buffer);
}

/* Reading the runs back */

enum {
	INPUT_POINTS = 24, /* 32 inputs then fit in the L1 cache */
	ALL_BUFFERS = 8 << 20,
	LARGEST_BUFFER = 32 << 10,
};

/* Set in the `order` of an exhausted input, since any time is a valid one. */
#define FINISHED (UINT64_C(1) << 63)

/* One run */
struct merge_input {
	const struct hwt_point *next;
	const struct hwt_point *end;
	struct hwt_point points[INPUT_POINTS];

	const struct spool *spool;
	uint64_t offset; /* of what is not yet in the buffer */
	uint64_t end_offset;
	uint8_t *buffer;
	size_t capacity;
	size_t at;
	size_t filled;
	struct hwt_point last;
};

static int read_bytes(struct merge_input *input)
{
	const struct spool *spool = input->spool;
	size_t wanted;

	input->filled -= input->at;
	memmove(input->buffer, input->buffer + input->at, input->filled);
	input->at = 0;

	while ((wanted = MIN(input->capacity - input->filled, input->end_offset - input->offset))) {
		uint8_t *to = input->buffer + input->filled;
		ssize_t length = (ssize_t)wanted;

		if (spool->fd < 0)
			memcpy(to, spool->buffer + input->offset, wanted);
		else
			length = pread(spool->fd, to, wanted, (off_t)input->offset);
		if (length < 0 && errno == EINTR)
			continue;
		if (length <= 0)
			return fail(spool, "read", length ? errno : EIO);
		input->filled += (size_t)length;
		input->offset += (size_t)length;
	}
	return 0;
}

/* Decodes the next points. None means that the run has ended. */
static int refill(struct merge_input *input)
{
	const int err = input->filled - input->at < LONGEST_POINT ? read_bytes(input) : 0;
	struct hwt_point point = input->last;
	const uint8_t *at = input->buffer + input->at;
	const uint8_t *limit = input->buffer + input->filled;
	struct hwt_point *out = input->points;

	if (err)
		return err;
	/* The buffer may end inside a point. */
	if (input->offset < input->end_offset)
		limit -= LONGEST_POINT - 1;
	while (out < input->points + INPUT_POINTS && at < limit) {
		at = decode(at, &point);
		*out++ = point;
	}
	input->at = (size_t)(at - input->buffer);
	input->last = point;
	input->next = input->points;
	input->end = out;
	return 0;
}

struct merge_key {
	uint64_t time;
	uint64_t order; /* the index of its input */
};

static bool precedes(struct merge_key a, struct merge_key b)
{
	return ((unsigned __int128)a.time << 64 | a.order) <
	       ((unsigned __int128)b.time << 64 | b.order);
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
		const size_t share = MIN(ALL_BUFFERS / count, LARGEST_BUFFER);
		struct merge_input *input = &tree->inputs[tree->count];
		int err;

		if (run->last.time < from || run->first_time > to)
			continue;
		tree->count++;
		input->spool = spool;
		input->offset = run->start;
		input->end_offset = run->end;
		input->capacity = MIN(share, run->end - run->start) + LONGEST_POINT;
		input->buffer = calloc(1, input->capacity + LONGEST_POINT);
		err = input->buffer ? refill(input) : error_no_memory();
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
		free(tree->inputs[i].buffer);
	free(tree->inputs);
	free(tree->nodes);
	*tree = (struct loser_tree){ 0 };
}
