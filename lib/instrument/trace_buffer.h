/* SPDX-License-Identifier: MIT */
/*
 * A thread's clock: ticks since an anchor, which is a moment of CLOCK_MONOTONIC with the ticks'
 * rate. An anchor is used for no longer than its rate was measured over, so a short program has
 * accurate times without waiting for a calibration.
 */
#pragma once

#include <stdbool.h>

#include "instrument/trace_file.h"
#include "instrument/trace_series.h"
#include "kernel/perf.h"
#include "kernel/ticks.h"
#include "trace/recording.h"

/* A zeroed one has no anchor yet. */
struct trace_clock {
	uint64_t window; /* the ticks for which the anchor serves. 0 asks for a new one */
	bool uses_ticks; /* otherwise a tick is a nanosecond of CLOCK_MONOTONIC */
	struct recorded_anchor anchor;
	struct recorded_anchor origin; /* the rate is measured from here */
	struct recorded_anchor next_origin;
	double ns_per_tick;
};

/* Whether all CPUs show the same ticks, at a steady rate. */
bool trace_clock_has_ticks(void);

/* Huge if the counter went back, as it may over a suspend. */
static inline uint64_t trace_clock_elapsed(const struct trace_clock *clock)
{
	return (clock->uses_ticks ? ticks_now_unordered() : perf_now_ns()) - clock->anchor.ticks;
}

/* A trace file with its clock and series, for one thread at a time. A zeroed one has no file. */
struct trace_buffer {
	struct trace_buffer *next; /* among all of the process */
	struct trace_buffer *inner; /* for a signal handler that finds this one busy */
	bool is_free;
	bool is_busy;

	bool has_thread; /* the file has named the present owner */
	uint32_t thread_count;
	struct recorded_thread thread;

	int failure; /* the latest, which is returned until retry_ns */
	uint64_t retry_ns;

	struct trace_clock clock;
	struct series_table series;
	struct trace_file file;
	struct series_table regions; /* apart, since a region may have the name of a series */
};

static inline struct series_table *trace_buffer_names(struct trace_buffer *buffer,
						      enum recorded_kind kind)
{
	return kind == RECORDED_REGION ? &buffer->regions : &buffer->series;
}

/* The count is stored last, so that a crashed program's file has only whole points. */
static inline void trace_buffer_put(struct recorded_area *area, uint32_t series, uint64_t ticks,
				    int64_t value)
{
	uint64_t state = area->state;
	union packed_point *packed = &area->words[AREA_COUNT(state)];

	if (__builtin_expect(series < PACKED_WIDE && value == (int32_t)value, true)) {
		packed->head = PACKED_HEAD(series, ticks);
		packed->value = (int32_t)value;
	} else {
		packed->head = PACKED_HEAD(PACKED_WIDE, ticks);
		packed->series = series;
		packed[1].wide_value = value;
		state++;
	}
	__atomic_store_n(&area->state, state + 1, __ATOMIC_RELEASE);
}

static inline bool trace_buffer_has_room(const struct trace_buffer *buffer, uint32_t words)
{
	return AREA_COUNT(buffer->file.area->state) + words <= buffer->file.capacity;
}

/* Adds a point if that takes no system call: the series is known, and there is room. */
static inline bool trace_buffer_try(struct trace_buffer *buffer, enum recorded_kind kind,
				    const char *name, int64_t value)
{
	const struct trace_series *series = series_find(trace_buffer_names(buffer, kind), name);
	uint64_t ticks;

	if (!series || !trace_buffer_has_room(buffer, 2))
		return false;
	ticks = trace_clock_elapsed(&buffer->clock);
	if (ticks >= buffer->clock.window)
		return false;
	trace_buffer_put(buffer->file.area, series->number, ticks, value);
	return true;
}

/* The slow path, which may write blocks. A failure is a negative errno with no message. */
int trace_buffer_add(struct trace_buffer *buffer, const char *directory, enum recorded_kind kind,
		     const char *name, int64_t value);

/* The calling thread, which is ending, gives it up. */
void trace_buffer_leave(struct trace_buffer *buffer);
