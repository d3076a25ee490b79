/* SPDX-License-Identifier: MIT */
/* Counts the layout's events in rounds, each of which has as many as run together. */
#pragma once

#include "bench/difference.h"
#include "bench/event_layout.h"

/* The calling thread is pinned to @cpu. The time stamp counter is measured too, if selected. */
int rounds_measure(struct run_context *context, const struct event_layout *layout, int cpu,
		   struct shared_result *shared);
