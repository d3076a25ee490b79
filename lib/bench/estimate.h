/* SPDX-License-Identifier: MIT */
/* Core cycles without a PMU, from the time stamp counter and code of known latency. */
#pragma once

#include "base/cpuset.h"
#include "bench/shared_result.h"

struct estimate_request {
	struct snippet_memory *memory; /* the one-time init has run on it */
	/* The user's pieces and parameters, with U for `copies`. No marker is in the code. */
	struct routine_shape shape;
	bool keeps_copies; /* the user chose U, so it holds wherever the result depends on it */
	bool basic; /* the series have no copy and U copies */
	const struct cpuset *cpus; /* where it may move. It is pinned to one of them */
	uint64_t deadline_ns; /* as perf_now_ns(): it returns a result by then */
	const struct log *log;
};

struct estimate {
	enum hwt_status status; /* ESTIMATED, CONTENDED, or one without a value */
	const char *reason;
	const char *source;
	struct bounded_value cycles; /* for one copy */
};

/* Runs in the child, and may allocate. The texts need to last only until it is called again. */
int estimate_cycles(const struct estimate_request *request, struct estimate *estimate);
