/* SPDX-License-Identifier: MIT */
/* One run of a benchmark. It is done in a child process, so that no snippet can harm the caller. */
#pragma once

#include "bench/difference.h"
#include "bench/event_layout.h"
#include "bench/msr.h"

struct bench_job {
	struct snippet snippet;
	struct event_layout layout;
	const struct msr_config *msr_config;
	struct msr_device msr;
	struct snippet_memory memory; /* the handle's, if that is kept */
	int cpu;
	struct cpuset allowed; /* the CPUs that an estimate may move to */
	uint64_t deadline_ns; /* as perf_now_ns(); 0 for none */
	int interrupt_fd; /* or -1 */
	bool is_logged;
	struct shared_result *shared;
};

/* Does @job in a child, and leaves no process behind. Returns 0 if its results are complete. */
int child_run(struct bench_job *job);

/* In the child: counts the layout's events in rounds, each of which has as many as run together. */
int rounds_measure(const struct bench_job *job, struct run_context *context);

/*
 * In the child: replaces the result for core cycles, which no counter could give, by an estimate
 * from the time stamp counter, or adds to its reason why that is not possible.
 */
int estimate_cycles(const struct bench_job *job, const struct run_context *context);
