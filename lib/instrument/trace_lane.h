/* SPDX-License-Identifier: MIT */
/* A file, and what it takes to write points to it. It belongs to one thread at a time. */
#pragma once

#include "instrument/trace_clock.h"
#include "instrument/trace_file.h"
#include "instrument/trace_series.h"

/* A zeroed one has no file yet. */
struct lane {
	struct lane *next; /* among all of the process */
	struct lane *inner; /* for a signal handler that finds this one busy */
	bool is_free;
	bool is_busy;

	bool has_thread; /* the file has named the present owner */
	uint32_t thread_count;
	struct recorded_thread thread;

	int failure; /* the latest, which stands until retry_ns */
	uint64_t retry_ns;

	struct trace_clock clock;
	struct series_table series;
	struct trace_file file;
};

/* Whoever sees the new count, in a crashed program's file too, sees the stamps. */
static inline void lane_put(struct recorded_area *area, uint32_t series, uint64_t ticks,
			    int64_t value)
{
	uint64_t state = area->state;
	union recorded_stamp *stamp = &area->stamps[AREA_COUNT(state)];

	if (__builtin_expect(series < STAMP_WIDE && value == (int32_t)value, true)) {
		stamp->head = STAMP_HEAD(series, ticks);
		stamp->value = (int32_t)value;
	} else {
		stamp->head = STAMP_HEAD(STAMP_WIDE, ticks);
		stamp->series = series;
		stamp[1].wide_value = value;
		state++;
	}
	__atomic_store_n(&area->state, state + 1, __ATOMIC_RELEASE);
}

static inline bool lane_has_room(const struct lane *lane, uint32_t stamps)
{
	return AREA_COUNT(lane->file.area->state) + stamps <= lane->file.capacity;
}

/* Adds a point if that takes no system call: the series is known, and there is room. */
static inline bool lane_try(struct lane *lane, const char *name, int64_t value)
{
	const struct trace_series *series = series_find(&lane->series, name);
	uint64_t ticks;

	if (!series || !lane_has_room(lane, 2))
		return false;
	ticks = trace_clock_elapsed(&lane->clock);
	if (ticks >= lane->clock.window)
		return false;
	lane_put(lane->file.area, series->number, ticks, value);
	return true;
}

/* Adds a point, whatever that takes. A failure is a negative errno with no message. */
int lane_add(struct lane *lane, const char *folder, const char *name, int64_t value);

/* The calling thread, which is ending, gives it up. */
void lane_leave(struct lane *lane);
