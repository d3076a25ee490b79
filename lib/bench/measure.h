/* SPDX-License-Identifier: MIT */
/* All that the child does: it measures the snippet, and fills in the report. */
#pragma once

#include "bench/msr.h"
#include "bench/report.h"
#include "bench/selection.h"

struct job {
	struct snippet snippet;
	struct selection selection;
	const struct msr_config *msr_config;
	struct msr_device msr;
	int cpu;
	struct cpuset allowed; /* where an estimate may look for quiet */
	uint64_t deadline_ns; /* as perf_now_ns(); 0 for none */
	bool is_logged;
	struct report *report;
};

/* It pins the process, and installs signal handlers. */
int measure(struct job *job);
