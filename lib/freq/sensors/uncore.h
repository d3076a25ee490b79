/* SPDX-License-Identifier: MIT */
/* The uncore events that sensors read, through hwt_counters. */
#pragma once

#include "freq/sensors/total.h"
#include "machine/pmu.h"

/* One event on one CPU of its PMU's cpumask. */
struct uncore_event {
	const struct pmu *pmu;
	const struct pmu_alias *alias;
	int cpu;
	size_t index; /* in the request */

	/* Since the sample before. If the status has no value, the count means nothing. */
	struct count count;
	struct caveat caveat;
};

/* A zeroed one is empty. */
struct uncore_counters {
	VEC(struct uncore_event) list;
	struct hwt_events *events;
	struct hwt_counters *counters; /* NULL if nothing can be counted: each caveat says why */
	bool has_begun;
};

/* Events that differ only in their CPU must be added one after the other. */
int uncore_add(struct uncore_counters *uncore, const struct pmu *pmu, const struct pmu_alias *alias,
	       int cpu);

/* Fails only for lack of memory. Counting begins at the first sample. */
int uncore_open(struct uncore_counters *uncore, struct freq_context *context);

void uncore_sample(struct uncore_counters *uncore);

/* Copies the last sample's caveat to @total. Returns whether there is a count to add. */
bool uncore_event_has_count(const struct uncore_event *event, struct sensor_total *total);

void uncore_close(struct uncore_counters *uncore);
