/* SPDX-License-Identifier: MIT */
/* Why the kernel refused to open an event: from an errno to its true cause, and the remedy. */
#pragma once

#include <hwtally/hwtally.h>

#include "kernel/perf.h"
#include "machine/pmu.h"

/* A failed perf_open(), after every fallback that the caller had. */
struct refused_open {
	int code; /* the positive errno */
	const union perf_attr *attr;
	const struct pmu *pmu; /* NULL for the kernel's fixed types */
	pid_t pid; /* -1 for a CPU or a cgroup, 0 for the calling thread */
	int cpu;
	bool in_group; /* it was opened as a member of a group */
};

struct refusal {
	enum hwt_status status; /* one that has no value */
	const char *reason; /* "cause; remedy", in lower case; lives as long as the machine */
};

/* Never fails. Equal reasons share one text, so that any number of refusals take flat memory. */
struct refusal refusal_diagnose(struct machine *machine, const struct refused_open *open);

/* Why a machine that has no core PMU cannot count hardware events. */
const char *refusal_no_pmu(struct machine *machine);
