/* SPDX-License-Identifier: MIT */
/* All that a run counts, as one list of events. */
#pragma once

#include "event/event.h"

struct hwt_bench;

/*
 * The caller's events come first, since metrics refer to them by index. Then come the fixed
 * counters and the config. The tick counter and the MSRs have the indices after those.
 */
struct event_layout {
	struct hwt_events *events;
	size_t user_count; /* how many are the caller's */
	bool has_fixed;
	size_t cycles; /* the index of "Core cycles", if has_fixed */
	size_t ticks; /* that of the time stamp counter, likewise */
	size_t first_msr;
	size_t count; /* of all indices */
	bool *taken_alone; /* for each event */
};

/* @cpu is where the snippet will run. @layout is to be released in any case. */
int event_layout_make(struct event_layout *layout, const struct hwt_bench *bench, int cpu);
void event_layout_release(struct event_layout *layout);
