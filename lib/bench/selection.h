/* SPDX-License-Identifier: MIT */
/* All that a run counts, as one list of events. */
#pragma once

#include "event/event.h"

struct hwt_bench;

/*
 * The caller's events come first, since their metrics know them by index. Then come the fixed
 * counters and the config. Two kinds of readings that are no events have the indices after those.
 */
struct selection {
	struct hwt_events *events;
	size_t callers; /* how many are the caller's */
	bool has_fixed;
	size_t cycles; /* the index of "Core cycles", if has_fixed */
	size_t ticks; /* that of the time stamp counter, likewise */
	size_t first_msr;
	size_t count; /* of all indices */
	bool *taken_alone; /* for each event */
};

/* @cpu is where the snippet will run. @selection is to be released in any case. */
int selection_make(struct selection *selection, const struct hwt_bench *bench, int cpu);
void selection_release(struct selection *selection);
