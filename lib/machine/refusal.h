/* SPDX-License-Identifier: MIT */
/* Why the kernel refused to open an event: from an errno to its true cause, and the remedy. */
#pragma once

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
	/* If not NULL, the remedy for a lack of access is added to this, and not to the reason. */
	struct text *remedy;
};

/* The status has no value, and the reason is "cause; remedy", as of machine_caveat(). */
struct caveat refusal_diagnose(struct machine *machine, const struct refused_open *open);

/* Why a machine that has no core PMU cannot count hardware events. */
const char *refusal_no_pmu(struct machine *machine);
