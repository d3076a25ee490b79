/* SPDX-License-Identifier: MIT */
#include "trace/merge.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "base/options.h"

int hwt_merge_new(const struct hwt_merge_options *options, struct hwt_merge **merge)
{
	struct hwt_merge_options ours = { 0 };
	int err = options_copy(&ours, sizeof(ours), options);

	*merge = NULL;
	if (err)
		return err;
	*merge = calloc(1, sizeof(**merge));
	if (!*merge)
		return error_no_memory();
	err = intake_init(&(*merge)->intake, &ours);
	if (err) {
		hwt_merge_free(*merge);
		*merge = NULL;
	}
	return err;
}

static int check_state(const struct hwt_merge *merge, enum merge_state wanted)
{
	static const char *const complaints[] = {
		[MERGE_NEW] = "the merge is not loaded; call hwt_merge_load() first",
		[MERGE_LOADED] = "the merge is loaded already; make a new one for other input",
		[MERGE_FAILED] = "the merge has failed, and can only be freed",
	};

	return merge->state == wanted ? 0 : error_set(EINVAL, "%s", complaints[merge->state]);
}

int hwt_merge_add(struct hwt_merge *merge, const char *path)
{
	if (!path || !*path)
		return error_set(EINVAL, "a path is empty; name a file or a folder");
	return check_state(merge, MERGE_NEW) ?: inputs_add(&merge->inputs, &merge->intake, path);
}

int hwt_merge_select(struct hwt_merge *merge, const char *pattern)
{
	if (!pattern)
		return error_set(EINVAL, "a pattern is NULL; name a series");
	return check_state(merge, MERGE_NEW) ?: intake_select(&merge->intake, pattern);
}

int hwt_merge_load(struct hwt_merge *merge)
{
	int err = check_state(merge, MERGE_NEW);

	if (err)
		return err;
	err = inputs_read(&merge->inputs, &merge->intake, &merge->clock);
	if (!err)
		err = intake_check_selection(&merge->intake);
	if (!err)
		err = sorter_finish(&merge->intake.sorter);
	merge->state = err ? MERGE_FAILED : MERGE_LOADED;
	return err ?: hwt_merge_rewind(merge, 0, UINT64_MAX);
}

int hwt_merge_rewind(struct hwt_merge *merge, uint64_t from, uint64_t to)
{
	const struct sorter *sorter = &merge->intake.sorter;
	int err = check_state(merge, MERGE_LOADED);

	if (err)
		return err;
	merge->from = from;
	merge->to = to;
	tournament_close(&merge->tournament);
	err = tournament_open(&merge->tournament, &sorter->spool, sorter->runs.items,
			      sorter->runs.count, from, to);
	if (err)
		merge->state = MERGE_FAILED;
	return err;
}

/* Returns how many of the points are in the range, which are then the first. */
static int trim(struct hwt_merge *merge, struct hwt_point *points, int count)
{
	int early = 0;

	if (points[count - 1].time > merge->to)
		tournament_close(&merge->tournament);
	while (count && points[count - 1].time > merge->to)
		count--;
	while (early < count && points[early].time < merge->from)
		early++;
	if (early)
		memmove(points, points + early, (size_t)(count - early) * sizeof(*points));
	return count - early;
}

int hwt_merge_next(struct hwt_merge *merge, struct hwt_point *points, size_t capacity)
{
	int count = check_state(merge, MERGE_LOADED);

	if (!capacity)
		return error_set(EINVAL, "hwt_merge_next() needs room for a point");
	while (!count) {
		count = tournament_next(&merge->tournament, points, (int)MIN(capacity, INT_MAX));
		if (count < 0)
			merge->state = MERGE_FAILED;
		if (count <= 0)
			break;
		count = trim(merge, points, count);
	}
	return count;
}

void hwt_merge_free(struct hwt_merge *merge)
{
	if (!merge)
		return;
	tournament_close(&merge->tournament);
	inputs_free(&merge->inputs);
	intake_free(&merge->intake);
	free(merge);
}
