/* SPDX-License-Identifier: MIT */
/* How many counters a PMU has. */
#pragma once

#include "machine/pmu.h"

/* In falling order of trust. */
enum capacity_source {
	CAPACITY_UNKNOWN,
	CAPACITY_TRIAL, /* so many ran at once: one that the NMI watchdog holds is left out */
	CAPACITY_CPU,
	CAPACITY_TABLE,
	CAPACITY_DRIVER,
};

/* The numbers are those of one CPU, box or mesh. They mean nothing if the source is unknown. */
struct capacity {
	enum capacity_source source;
	int general; /* counters that take any event */
	int fixed; /* counters that serve one event each; -1 if that is unknown */
	const char *note; /* a limit that the numbers do not show, or NULL */
};

/* The source's name in records, such as "trial". NULL if it is unknown. */
const char *capacity_source_name(enum capacity_source source);

/* The same for people: "found free by trial". */
const char *capacity_source_phrase(enum capacity_source source);

/*
 * Uses the best source that is available. The running kernel and CPUID are used only if the
 * machine's sysfs is /sys. On a hybrid chip the calling thread moves to @pmu's cores and back.
 */
struct capacity capacity_of(struct machine *machine, const struct pmu *pmu);

/* Only tries to fill the counters, on the running kernel, whichever sysfs @pmu is from. */
struct capacity capacity_by_trial(const struct pmu *pmu);
