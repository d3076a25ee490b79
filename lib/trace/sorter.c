/* SPDX-License-Identifier: MIT */
#include "trace/sorter.h"

#include <string.h>
#include <sys/param.h>

#include "trace/point_sort.h"
#include "trace/tournament.h"

enum {
	BATCH = 256
};

const struct sorter_limits sorter_usual_limits = {
	.shortest_run = 4 << 10,
	.most_held = 512 << 10,
	.most_runs = 2048,
	.spool_bytes = 4 << 20,
};

void sorter_init(struct sorter *sorter, const struct sorter_limits *limits, const char *folder)
{
	*sorter = (struct sorter){
		.limits = *limits,
		.spool = { .folder = folder, .capacity = limits->spool_bytes, .fd = -1 },
		.held_in_order = true,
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

static struct run *last_run(const struct sorter *sorter)
{
	return sorter->runs.items ? vec_last(&sorter->runs) : NULL;
}

static int spool_held(struct sorter *sorter)
{
	const struct run *last = last_run(sorter);
	const size_t count = sorter->held_count;

	if (!sorter->held_in_order)
		point_sort(sorter->held, count, sorter->held + sorter->limits.most_held);
	sorter->held_count = 0;
	sorter->held_in_order = true;

	if ((!last || sorter->held->time < last->last.time) &&
	    vec_push(&sorter->runs, spool_start_run(&sorter->spool)))
		return -ENOMEM;
	return spool_append(&sorter->spool, vec_last(&sorter->runs), sorter->held, count);
}

/* Takes as many as it needs to know what to do with those that it holds. */
static int hold(struct sorter *sorter, const struct hwt_point *points, size_t count, size_t *taken)
{
	const struct sorter_limits *limits = &sorter->limits;
	const size_t held = sorter->held_count;

	count = MIN(count,
		    (sorter->held_in_order ? limits->shortest_run : limits->most_held) - held);
	if (sorter->held_in_order)
		sorter->held_in_order =
			count_in_order(points, count, held ? sorter->held[held - 1].time : 0) ==
			count;
	memcpy(sorter->held + held, points, count * sizeof(*points));
	sorter->held_count += count;
	*taken = count;

	if (sorter->held_count < (sorter->held_in_order ? limits->shortest_run : limits->most_held))
		return 0;
	return spool_held(sorter);
}

int sorter_add(struct sorter *sorter, const struct hwt_point *points, size_t count)
{
	const size_t room = sorter->limits.most_held + sorter->limits.most_held / 2;
	int err = 0;

	/* Sorted input touches few of its pages. */
	if (!sorter->held && !(sorter->held = calloc(room, sizeof(*points))))
		return error_no_memory();
	for (size_t taken = 0; !err && count; points += taken, count -= taken) {
		struct run *run = last_run(sorter);

		/* Sorted input goes straight on to the end of its run. */
		taken = run && !sorter->held_count ? count_in_order(points, count, run->last.time)
						   : 0;
		err = taken ? spool_append(&sorter->spool, run, points, taken)
			    : hold(sorter, points, count, &taken);
	}
	return err;
}

static int join_runs(struct spool *spool, const struct run *runs, size_t count, struct run *joined)
{
	struct hwt_point points[BATCH];
	struct tournament tournament;
	struct run run = spool_start_run(spool);
	int result = tournament_open(&tournament, spool, runs, count, 0, UINT64_MAX);

	while (!result && (result = tournament_next(&tournament, points, BATCH)) > 0)
		result = spool_append(spool, &run, points, (size_t)result);
	tournament_close(&tournament);
	for (size_t i = 0; i < count; i++)
		spool_discard(spool, &runs[i]);
	*joined = run;
	return result;
}

/* Joins neighbours, and no more of them than it must. */
static int reduce_runs(struct sorter *sorter)
{
	const size_t most = sorter->limits.most_runs;
	struct run *runs = sorter->runs.items;
	size_t excess = sorter->runs.count - most;
	size_t kept = 0;

	for (size_t at = 0, group; at < sorter->runs.count; at += group, kept++) {
		int err = 0;

		group = MIN(MIN(most, excess + 1), sorter->runs.count - at);
		excess -= group - 1;
		if (group > 1)
			err = join_runs(&sorter->spool, runs + at, group, &runs[kept]);
		else
			runs[kept] = runs[at];
		if (err)
			return err;
	}
	sorter->runs.count = kept;
	return spool_settle(&sorter->spool);
}

int sorter_finish(struct sorter *sorter)
{
	int err = sorter->held_count ? spool_held(sorter) : 0;

	free(sorter->held);
	sorter->held = NULL;
	if (!err)
		err = spool_settle(&sorter->spool);
	while (!err && sorter->runs.count > sorter->limits.most_runs)
		err = reduce_runs(sorter);
	return err;
}

void sorter_free(struct sorter *sorter)
{
	spool_free(&sorter->spool);
	vec_free(&sorter->runs);
	free(sorter->held);
}
