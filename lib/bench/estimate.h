/* SPDX-License-Identifier: MIT */
/* Core cycles without a PMU, from the time stamp counter and code of known latency. */
#pragma once

#include "base/cpuset.h"
#include "bench/difference.h"

/*
 * Replaces @result, which the counter could not give, or adds to its reason why that is not
 * possible. The thread is pinned to one of @cpus, and may move among them. @deadline_ns is 0 for
 * none.
 */
int estimate_cycles(const struct run_context *context, const struct cpuset *cpus,
		    uint64_t deadline_ns, struct event_result *result);
