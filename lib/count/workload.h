/* SPDX-License-Identifier: MIT */
/*
 * A child process that waits before its exec, so that counters can be opened on it.
 *
 * A spawner is such a child that runs one command after another. It never execs, so counters with
 * enable_on_exec stay off in it, and start in each command that inherits them. It can use vfork()
 * since it is small: the kernel credits a command with the peak memory of the image that it left.
 */
#pragma once

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

#include <hwtally/hwtally.h>

#include "base/vec.h"
#include "count/simulator_exec.h"
#include "frame/counter_total.h"

/* The start time distinguishes a process from a later one that reuses its pid. */
struct descendant {
	pid_t pid;
	uint64_t start_ticks;
};

struct hwt_workload {
	unsigned int generation;
	pid_t pid;
	pid_t holder; /* see memory_holder.h; not positive if there is none */
	int gate; /* our end of the socket on which the child waits; -1 after the start */
	bool is_simulated;
	int interrupt_fd; /* the caller's, or -1 */
	_Atomic uint64_t started_ns; /* as perf_now_ns(); 0 before the start */
	long forked_kib; /* what the child had resident while it was a copy of us */

	/* Those that were signalled. Once their parents exit, /proc no longer links them to us. */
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

/* Fails with -EINVAL if it is too late to open events on @workload, which may be NULL. */
static inline int workload_check_unstarted(const struct hwt_workload *workload)
{
	if (workload && workload->gate < 0)
		return error_set(EINVAL, "'%s' has started; open its counters before that",
				 workload->program);
	if (workload && workload->is_simulated)
		return error_set(EINVAL, "'%s' will be simulated, so nothing else can count it",
				 workload->program);
	return 0;
}

/* Has a workload that is not yet started run under the simulator, which reports to @log_fd. */
int workload_simulate(struct hwt_workload *workload, const struct simulator_command *simulator,
		      int log_fd);

/* As hwt_workload_spawn(). The command reads the file @input, unless that is NULL. */
int workload_spawn(struct hwt_workload *workload, const char *const *argv, const char *input);

/* Whether processes outlived a spawner's last command. They are the spawner's descendants. */
bool workload_has_orphans(const struct hwt_workload *workload);

/* As hwt_workload_wait(), but it also fails with -EAGAIN when @other_fd is readable. */
int workload_wait(struct hwt_workload *workload, int timeout_ms, int other_fd, int *status);

/* Gets the peak of resident memory, and returns its status. @workload may be NULL. */
struct caveat workload_peak_memory(const struct hwt_workload *workload, uint64_t *bytes);

static inline uint64_t workload_time_ns(struct timeval time)
{
	return ((uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_usec) * 1000;
}
