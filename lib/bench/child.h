/* SPDX-License-Identifier: MIT */
/* The process in which a snippet runs, so that nothing it does can harm the caller. */
#pragma once

#include "bench/event_layout.h"
#include "bench/msr.h"
#include "bench/shared_result.h"

struct bench_job {
	struct snippet snippet;
	struct event_layout layout;
	const struct msr_config *msr_config;
	struct msr_device msr;
	int cpu;
	struct cpuset allowed; /* the CPUs that an estimate may move to */
	uint64_t deadline_ns; /* as perf_now_ns(); 0 for none */
	bool is_logged;
	struct shared_result *shared;
};

/* Does @job in a child, and leaves no process behind. Returns 0 if its results are complete. */
int child_run(struct bench_job *job);
