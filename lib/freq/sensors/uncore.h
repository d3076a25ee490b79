/* SPDX-License-Identifier: MIT */
/* Events of PMUs outside the cores, counted with the library's own counters. */
#pragma once

#include "freq/sensors/meter.h"
#include "machine/pmu.h"

/* One event on one CPU of its PMU's cpumask. */
struct uncore_event {
	const struct pmu *pmu;
	const struct pmu_alias *alias;
	int cpu;
	size_t index; /* in the request */

	/* Since the sample before. If the status has no value, the count means nothing. */
	struct count count;
	struct fault fault;
};

/* A zeroed one is empty. */
struct uncore {
	VEC(struct uncore_event) list;
	struct hwt_events *events;
	struct hwt_counters *counters; /* NULL if nothing can be counted: each fault says why */
	bool has_begun;
};

/* Events that differ only in their CPU must be added one after the other. */
int uncore_add(struct uncore *uncore, const struct pmu *pmu, const struct pmu_alias *alias,
	       int cpu);

/* Fails only for lack of memory. Counting begins at the first sample. */
int uncore_open(struct uncore *uncore, struct scene *scene);

void uncore_sample(struct uncore *uncore);

/* Tells @meter what was wrong with the last sample. Returns whether there is a count to add. */
bool uncore_event_has_count(const struct uncore_event *event, struct meter *meter);

void uncore_close(struct uncore *uncore);
