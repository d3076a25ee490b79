/* SPDX-License-Identifier: MIT */
#include "trace/sorter.h"

#include <string.h>
#include <sys/param.h>

enum {
	INSERTION_LENGTH = 16,
	BATCH = 256
};

static void sort_by_insertion(struct hwt_point *points, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		const struct hwt_point point = points[i];
		size_t place = i;

		for (; place && points[place - 1].time > point.time; place--)
			points[place] = points[place - 1];
		points[place] = point;
	}
}

/*
 * Merges the sorted ranges on both sides of @middle, from the back. Only points that overlap in
 * time are moved. The second range is never the longer, so it is the one copied to @scratch.
 */
static void merge_ranges(struct hwt_point *start, struct hwt_point *middle, struct hwt_point *end,
			 struct hwt_point *scratch)
{
	struct hwt_point *left = middle;
	struct hwt_point *right;

	if (middle[-1].time <= middle->time)
		return;
	while (end[-1].time >= middle[-1].time)
		end--;
	memcpy(scratch, middle, (size_t)(end - middle) * sizeof(*scratch));
	right = scratch + (end - middle);

	while (right > scratch && left > start) {
		const bool left_is_later = left[-1].time > right[-1].time;

		*--end = (left_is_later ? left : right)[-1];
		left -= left_is_later;
		right -= !left_is_later;
	}
	memcpy(start, scratch, (size_t)(right - scratch) * sizeof(*scratch));
}

/* A stable merge sort, linear for nearly sorted input. @scratch has room for @count / 2 points. */
static void point_sort(struct hwt_point *points, size_t count, struct hwt_point *scratch)
{
	for (size_t at = 0; at < count; at += INSERTION_LENGTH)
		sort_by_insertion(points + at, MIN(INSERTION_LENGTH, count - at));
	for (size_t width = INSERTION_LENGTH; width < count; width *= 2) {
		for (size_t at = 0; at + width < count; at += 2 * width)
			merge_ranges(points + at, points + at + width,
				     points + MIN(at + 2 * width, count), scratch);
	}
}

const struct sorter_limits sorter_default_limits = {
	.shortest_run = 4 << 10,
	.most_buffered = 512 << 10,
	.most_runs = 2048,
	.spool_bytes = 4 << 20,
};

void sorter_init(struct sorter *sorter, const struct sorter_limits *limits, const char *directory)
{
	*sorter = (struct sorter){
		.limits = *limits,
		.spool = { .directory = directory, .capacity = limits->spool_bytes, .fd = -1 },
		.is_buffer_sorted = true,
	};
}

/* How many of the first points are in order, and not before @time. */
static size_t count_in_order(const struct hwt_point *points, size_t count, uint64_t time)
{
	size_t i = 0;

	for (; i < count && points[i].time >= time; i++)
		time = points[i].time;
	return i;
}

static struct sorted_run *last_run(const struct sorter *sorter)
{
	return sorter->runs.items ? vec_last(&sorter->runs) : NULL;
}

static int spool_buffered(struct sorter *sorter)
{
	const struct sorted_run *last = last_run(sorter);
	const size_t count = sorter->buffered;

	if (!sorter->is_buffer_sorted)
		point_sort(sorter->buffer, count, sorter->buffer + sorter->limits.most_buffered);
	sorter->buffered = 0;
	sorter->is_buffer_sorted = true;

	if ((!last || sorter->buffer->time < last->last.time) &&
	    vec_push(&sorter->runs, spool_start_run(&sorter->spool)))
		return -ENOMEM;
	return spool_append(&sorter->spool, vec_last(&sorter->runs), sorter->buffer, count);
}

/* Buffers points until they make a sorted run that is long enough, or the buffer is full. */
static int buffer_points(struct sorter *sorter, const struct hwt_point *points, size_t count,
			 size_t *taken)
{
	const struct sorter_limits *limits = &sorter->limits;
	const size_t held = sorter->buffered;

	count = MIN(count,
		    (sorter->is_buffer_sorted ? limits->shortest_run : limits->most_buffered) -
			    held);
	if (sorter->is_buffer_sorted)
		sorter->is_buffer_sorted =
			count_in_order(points, count, held ? sorter->buffer[held - 1].time : 0) ==
			count;
	memcpy(sorter->buffer + held, points, count * sizeof(*points));
	sorter->buffered += count;
	*taken = count;

	if (sorter->buffered <
	    (sorter->is_buffer_sorted ? limits->shortest_run : limits->most_buffered))
		return 0;
	return spool_buffered(sorter);
}

int sorter_add(struct sorter *sorter, const struct hwt_point *points, size_t count)
{
	const size_t room = sorter->limits.most_buffered + sorter->limits.most_buffered / 2;
	int err = 0;

	/* Sorted input touches few of its pages. */
	if (!sorter->buffer && !(sorter->buffer = calloc(room, sizeof(*points))))
		return error_no_memory();
	for (size_t taken = 0; !err && count; points += taken, count -= taken) {
		struct sorted_run *run = last_run(sorter);

		/* Sorted input goes straight on to the end of its run. */
		taken = run && !sorter->buffered ? count_in_order(points, count, run->last.time)
						 : 0;
		err = taken ? spool_append(&sorter->spool, run, points, taken)
			    : buffer_points(sorter, points, count, &taken);
	}
	return err;
}

static int merge_runs(struct spool *spool, const struct sorted_run *runs, size_t count,
		      struct sorted_run *joined)
{
	struct hwt_point points[BATCH];
	struct loser_tree tree;
	struct sorted_run run = spool_start_run(spool);
	int result = loser_tree_open(&tree, spool, runs, count, 0, UINT64_MAX);

	while (!result && (result = loser_tree_next(&tree, points, BATCH)) > 0)
		result = spool_append(spool, &run, points, (size_t)result);
	loser_tree_close(&tree);
	for (size_t i = 0; i < count; i++)
		spool_discard(spool, &runs[i]);
	*joined = run;
	return result;
}

/* Merges adjacent runs, and no more of them than it must. */
static int reduce_runs(struct sorter *sorter)
{
	const size_t most = sorter->limits.most_runs;
	struct sorted_run *runs = sorter->runs.items;
	size_t excess = sorter->runs.count - most;
	size_t kept = 0;

	for (size_t at = 0, group; at < sorter->runs.count; at += group, kept++) {
		int err = 0;

		group = MIN(MIN(most, excess + 1), sorter->runs.count - at);
		excess -= group - 1;
		if (group > 1)
			err = merge_runs(&sorter->spool, runs + at, group, &runs[kept]);
		else
			runs[kept] = runs[at];
		if (err)
			return err;
	}
	sorter->runs.count = kept;
	return spool_flush(&sorter->spool);
}

int sorter_finish(struct sorter *sorter)
{
	int err = sorter->buffered ? spool_buffered(sorter) : 0;

	free(sorter->buffer);
	sorter->buffer = NULL;
	if (!err)
		err = spool_flush(&sorter->spool);
	while (!err && sorter->runs.count > sorter->limits.most_runs)
		err = reduce_runs(sorter);
	return err;
}

void sorter_free(struct sorter *sorter)
{
	spool_free(&sorter->spool);
	vec_free(&sorter->runs);
	free(sorter->buffer);
}
