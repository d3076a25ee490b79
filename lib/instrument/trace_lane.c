/* SPDX-License-Identifier: MIT */
#include "instrument/trace_lane.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/macros.h"

/* A full disk must not make each point cost failing system calls. */
#define RETRY_NS NS_PER_MS

enum {
	ANCHOR_AND_POINT = 4 /* stamps, at most */
};

/* Writes the calling thread's entry, unless the file has it, and by the same name. */
static int name_thread(struct lane *lane)
{
	struct {
		struct block_header block;
		struct recorded_thread thread;
	} entry = {
		{ .type = BLOCK_THREADS, .size = sizeof(entry.thread) },
		{ (lane->thread_count - lane->has_thread) & STAMP_LOW_MASK, getpid(),
		  (int32_t)syscall(SYS_gettid), -1, "" },
	};
	int err;

	prctl(PR_GET_NAME, entry.thread.comm);
	if (lane->has_thread && !strcmp(entry.thread.comm, lane->thread.comm))
		return 0;
	err = trace_file_append(&lane->file, &entry.block);
	if (err)
		return err;
	lane->thread = entry.thread;
	lane->thread_count = entry.thread.source + 1;
	lane->has_thread = true;
	return 0;
}

static int name_series(struct lane *lane, const char *name, const struct trace_series **series)
{
	struct trace_series *draft;
	int err = series_draft(&lane->series, name, &draft);

	if (!err)
		err = trace_file_append(&lane->file, &draft->block);
	if (err)
		return err;
	series_keep(&lane->series, draft);
	*series = draft;
	return 0;
}

/* Does the writing that must come before an anchor and a point. */
static int prepare(struct lane *lane, const char *folder, const char *name,
		   const struct trace_series **series)
{
	int err = 0;

	if (lane->failure && perf_now_ns() < lane->retry_ns)
		return lane->failure;
	if (!lane->file.area)
		err = trace_file_create(&lane->file, folder);
	if (!err && !lane->has_thread)
		err = name_thread(lane);
	if (!err && !*series)
		err = name_series(lane, name, series);
	if (!err && !lane_has_room(lane, ANCHOR_AND_POINT))
		err = trace_file_drain(&lane->file);

	lane->failure = err == -E2BIG ? 0 : err;
	if (lane->failure)
		lane->retry_ns = perf_now_ns() + RETRY_NS;
	return err;
}

static void put_anchor(struct lane *lane)
{
	struct recorded_area *area = lane->file.area;
	union recorded_stamp *stamp = &area->stamps[AREA_COUNT(area->state)];

	trace_clock_anchor(&lane->clock);
	stamp->head = STAMP_HEAD(STAMP_ANCHOR, lane->thread.source);
	stamp->ns_per_tick = (float)lane->clock.ns_per_tick;
	stamp[1].ns = lane->clock.anchor.ns;
	__atomic_store_n(&area->state, area->state + 2, __ATOMIC_RELEASE);
}

int lane_add(struct lane *lane, const char *folder, const char *name, int64_t value)
{
	const struct trace_series *series = series_find(&lane->series, name);

	if (!series || !lane->has_thread || !lane_has_room(lane, ANCHOR_AND_POINT)) {
		const int err = prepare(lane, folder, name, &series);

		if (err)
			return err;
	}
	put_anchor(lane);
	lane_put(lane->file.area, series->number, 0, value);
	return 0;
}

void lane_leave(struct lane *lane)
{
	if (lane->has_thread)
		name_thread(lane);
	lane->has_thread = false;
	lane->failure = 0;
	lane->clock.window = 0;
}
