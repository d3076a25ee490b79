/* SPDX-License-Identifier: MIT */
/*
 * A thread's clock: ticks since an anchor, which is a moment of CLOCK_MONOTONIC with the ticks'
 * rate. An anchor serves for no longer than that rate was measured over, so a program that dies
 * young has times as good as any, and none waits for a calibration.
 */
#pragma once

#include <stdbool.h>

#include "kernel/perf.h"
#include "kernel/ticks.h"
#include "trace/recording.h"

/* A zeroed one has no anchor yet. */
struct trace_clock {
	uint64_t window; /* the ticks for which the anchor serves. 0 asks for a new one */
	bool uses_ticks; /* otherwise the kernel's nanoseconds stand in for them */
	struct recorded_anchor anchor;
	struct recorded_anchor origin; /* the rate is measured from here */
	struct recorded_anchor next_origin;
	double ns_per_tick;
};

/* Whether all CPUs show the same ticks, at a steady rate. */
bool trace_clock_has_ticks(void);

void trace_clock_anchor(struct trace_clock *clock);

/* Huge if the counter went back, as it may over a suspend. */
static inline uint64_t trace_clock_elapsed(const struct trace_clock *clock)
{
	return (clock->uses_ticks ? ticks_glance() : perf_now_ns()) - clock->anchor.ticks;
}
