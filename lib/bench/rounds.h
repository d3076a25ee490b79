/* SPDX-License-Identifier: MIT */
/* Counts the selection's events in rounds, each of which has as many as run together. */
#pragma once

#include "bench/selection.h"
#include "bench/series.h"

/* The calling thread is pinned to @cpu. The time stamp counter is measured too, if selected. */
int rounds_measure(struct runner *runner, const struct selection *selection, int cpu,
		   struct report *report);
