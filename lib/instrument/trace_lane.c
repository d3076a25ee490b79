/* SPDX-License-Identifier: MIT */
#include "instrument/trace_lane.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/macros.h"

/* A full disk must not make each point cost failing system calls. */
#define RETRY_NS NS_PER_MS

/* Writes the calling thread's entry, unless the file has it, and by the same name. */
static int name_thread(struct lane *lane)
{
	struct {
		struct block_header block;
		struct recorded_thread thread;
	} entry = {
		{ .type = BLOCK_THREADS, .size = sizeof(entry.thread) },
		{ lane->thread_count - lane->has_thread, getpid(), (int32_t)syscall(SYS_gettid), -1,
		  "" },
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

static bool has_room(const struct lane *lane)
{
	return AREA_COUNT(lane->file.area->state) + 2U <= lane->file.capacity;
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
	if (!err && !has_room(lane))
		err = trace_file_drain(&lane->file);

	lane->failure = err == -E2BIG ? 0 : err;
	if (lane->failure)
		lane->retry_ns = perf_now_ns() + RETRY_NS;
	return err;
}

int lane_add(struct lane *lane, const char *folder, const char *name, int64_t value)
{
	const struct trace_series *series = series_find(&lane->series, name);
	struct recorded_area *area;

	if (!series || !lane->has_thread || !has_room(lane)) {
		const int err = prepare(lane, folder, name, &series);

		if (err)
			return err;
	}
	area = lane->file.area;
	trace_clock_anchor(&lane->clock);
	lane_put(area, area->state,
		 (union recorded_stamp){ .anchor = { lane->thread.source + STAMP_IS_ANCHOR,
						     (float)lane->clock.ns_per_tick,
						     lane->clock.anchor.ns } });
	lane_put(area, area->state,
		 (union recorded_stamp){ .point = { series->number, 0, value } });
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
