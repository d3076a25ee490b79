/* SPDX-License-Identifier: MIT */
#include "instrument/trace_buffer.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/macros.h"
#include "kernel/files.h"
#include "trace/recording.h"

/* NTP slews CLOCK_MONOTONIC, so anchors are renewed, and the rate is of recent time only. */
#define LONGEST_WINDOW_NS (20 * NS_PER_MS)
#define ORIGIN_STEP_NS (100 * NS_PER_MS)

/* The kernel checks the counter between CPUs, and stops offering one that has failed. */
bool trace_clock_has_ticks(void)
{
	char offered[256];
	char *rest = offered;

	if (file_read(offered, sizeof(offered),
		      "/sys/devices/system/clocksource/clocksource0/available_clocksource") < 0)
		return false;
	for (const char *name; (name = strsep(&rest, " "));) {
		if (!strcmp(name, "tsc") || !strcmp(name, "arch_sys_counter"))
			return true;
	}
	return false;
}

/* The two clocks diverge when the machine is suspended, or moved to another host. */
static bool has_jumped(const struct trace_clock *clock, const struct recorded_anchor *now)
{
	const double ns = (double)(now->ns - clock->anchor.ns);
	const double expected = (double)(now->ticks - clock->anchor.ticks) * clock->ns_per_tick;

	if (now->ticks < clock->anchor.ticks)
		return true;
	return clock->ns_per_tick > 0 ? fabs(expected - ns) > ns / 1000 + NS_PER_US
				      : ns > ORIGIN_STEP_NS;
}

static void follow_ticks(struct trace_clock *clock)
{
	const struct recorded_anchor now = recording_anchor_now();
	uint64_t ticks;
	uint64_t ns;

	if (!clock->anchor.ns || has_jumped(clock, &now))
		clock->origin = clock->next_origin = now;
	if (now.ns - clock->next_origin.ns > ORIGIN_STEP_NS) {
		clock->origin = clock->next_origin;
		clock->next_origin = now;
	}
	ticks = now.ticks - clock->origin.ticks;
	ns = now.ns - clock->origin.ns;

	clock->anchor = now;
	clock->ns_per_tick = ticks ? (double)ns / (double)ticks : 0;
	if (ticks && ns > LONGEST_WINDOW_NS)
		ticks = (uint64_t)(LONGEST_WINDOW_NS / clock->ns_per_tick);
	clock->window = !ns ? 0 : ticks < PACKED_LOW_MASK ? ticks : PACKED_LOW_MASK;
}

static void renew_anchor(struct trace_clock *clock)
{
	if (clock->uses_ticks) {
		follow_ticks(clock);
		return;
	}
	clock->anchor.ns = clock->anchor.ticks = perf_now_ns();
	clock->ns_per_tick = 1;
	clock->window = PACKED_LOW_MASK;
}

/* A full disk must not make each point cost failing system calls. */
#define RETRY_NS NS_PER_MS

enum {
	ANCHOR_AND_POINT = 4 /* words, at most */
};

/* Writes the calling thread's entry, unless the file has it, and by the same name. */
static int name_thread(struct trace_buffer *buffer)
{
	struct {
		struct block_header block;
		struct recorded_thread thread;
	} entry = {
		{ .type = BLOCK_THREADS, .size = sizeof(entry.thread) },
		{ (buffer->thread_count - buffer->has_thread) & PACKED_LOW_MASK, getpid(),
		  (int32_t)syscall(SYS_gettid), -1, "" },
	};
	int err;

	prctl(PR_GET_NAME, entry.thread.comm);
	if (buffer->has_thread && !strcmp(entry.thread.comm, buffer->thread.comm))
		return 0;
	err = trace_file_append(&buffer->file, &entry.block);
	if (err)
		return err;
	buffer->thread = entry.thread;
	buffer->thread_count = entry.thread.source + 1;
	buffer->has_thread = true;
	return 0;
}

static int name_series(struct trace_buffer *buffer, enum recorded_kind kind, const char *name,
		       const struct trace_series **series)
{
	struct trace_series *prepared;
	int err = series_prepare(trace_buffer_names(buffer, kind), name, &prepared);

	if (err)
		return err;
	prepared->number = buffer->series.count + buffer->regions.count;
	prepared->kind = kind;
	err = trace_file_append(&buffer->file, &prepared->block);
	if (err)
		return err;
	series_add(trace_buffer_names(buffer, kind), prepared);
	*series = prepared;
	return 0;
}

/* Does the writing that must come before an anchor and a point. */
static int prepare(struct trace_buffer *buffer, const char *directory, enum recorded_kind kind,
		   const char *name, const struct trace_series **series)
{
	int err = 0;

	if (buffer->failure && perf_now_ns() < buffer->retry_ns)
		return buffer->failure;
	if (!buffer->file.area)
		err = trace_file_create(&buffer->file, directory);
	if (!err && !buffer->has_thread)
		err = name_thread(buffer);
	if (!err && !*series)
		err = name_series(buffer, kind, name, series);
	if (!err && !trace_buffer_has_room(buffer, ANCHOR_AND_POINT))
		err = trace_file_drain(&buffer->file);

	buffer->failure = err == -E2BIG ? 0 : err;
	if (buffer->failure)
		buffer->retry_ns = perf_now_ns() + RETRY_NS;
	return err;
}

static void put_anchor(struct trace_buffer *buffer)
{
	struct recorded_area *area = buffer->file.area;
	union packed_point *packed = &area->words[AREA_COUNT(area->state)];

	renew_anchor(&buffer->clock);
	packed->head = PACKED_HEAD(PACKED_ANCHOR, buffer->thread.source);
	packed->ns_per_tick = (float)buffer->clock.ns_per_tick;
	packed[1].ns = buffer->clock.anchor.ns;
	__atomic_store_n(&area->state, area->state + 2, __ATOMIC_RELEASE);
}

int trace_buffer_add(struct trace_buffer *buffer, const char *directory, enum recorded_kind kind,
		     const char *name, int64_t value)
{
	const struct trace_series *series = series_find(trace_buffer_names(buffer, kind), name);

	if (!series || !buffer->has_thread || !trace_buffer_has_room(buffer, ANCHOR_AND_POINT)) {
		const int err = prepare(buffer, directory, kind, name, &series);

		if (err)
			return err;
	}
	put_anchor(buffer);
	trace_buffer_put(buffer->file.area, series->number, 0, value);
	return 0;
}

void trace_buffer_leave(struct trace_buffer *buffer)
{
	if (buffer->has_thread)
		name_thread(buffer);
	buffer->has_thread = false;
	buffer->failure = 0;
	buffer->clock.window = 0;
}
