/* SPDX-License-Identifier: MIT */
/* A child process that waits before its exec, so that counters can be opened on it. */
#pragma once

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

#include <hwtally/hwtally.h>

#include "base/vec.h"
#include "frame/counter_total.h"

/* A process that is told from a later one with its pid by the time of its start. */
struct descendant {
	pid_t pid;
	uint64_t start_ticks;
};

struct hwt_workload {
	unsigned int generation;
	pid_t pid;
	int gate; /* our end of the socket on which the child waits; -1 once it was let go */
	_Atomic uint64_t started_ns; /* as perf_now_ns(); 0 before the start */
	long forked_kib; /* what the child had resident while it was a copy of us */

	/* Those that were signalled. Once their parents end, nothing else leads to them. */
	VEC(struct descendant) descendants;

	/* NULL for one command. A spawner keeps its gate, and its times are sums over its runs. */
	struct spawner *spawner;

	/* Known once it was reaped. */
	bool has_ended;
	uint64_t ended_ns;
	int status; /* as a shell gives it; -1 if someone else reaped it */
	struct rusage usage;

	char program[];
};

/* Fails with -ECHILD if @workload, which may be NULL, was made before a fork. */
int workload_check_fork(const struct hwt_workload *workload);

/* Gets the peak of resident memory, and returns how far it holds. @workload may be NULL. */
struct caveat workload_peak_memory(const struct hwt_workload *workload, uint64_t *bytes);

static inline uint64_t workload_time_ns(struct timeval time)
{
	return ((uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_usec) * 1000;
}
