/* SPDX-License-Identifier: MIT */
/* The planner: from events and a machine to the groups that are to be opened. It opens nothing. */
#pragma once

#include "event/event.h"

#define PLAN_NO_GROUP SIZE_MAX

/* One event on one PMU. An event with nothing to open has one counter, without instance or group.
 */
struct plan_counter {
	size_t event;
	const struct event_instance *instance;
	size_t group;
};

/* Counters that the kernel schedules together, and that one read() gets. */
struct plan_group {
	const struct cpuset *cpus; /* it is opened on each of these; if NULL, on each thread */
	const struct pmu *pmu; /* the uncore PMU or kind of core that it is bound to, or NULL */
	const char *cgroup;
	bool is_asked; /* the user wrote it, and not as a weak group */
	size_t first; /* its members are plan.members[first] and those after it */
	size_t count;
};

/* The CPUs of the target that suit a PMU. */
struct plan_reach {
	const struct pmu *pmu;
	bool per_package;
	struct cpuset cpus;
};

struct plan {
	VEC(struct plan_counter) counters; /* in the order of their events */
	VEC(struct plan_group) groups;
	VEC(size_t) members; /* positions in `counters` */
	VEC(struct plan_reach *) reaches;
	size_t largest_group;
};

/* @cpus is the target, and must outlive the plan. It is NULL if the target is made of threads. */
int plan_make(struct plan *plan, struct hwt_events *events, const struct cpuset *cpus);

/* Whether the group is opened on @cpu, or for -1 on threads. */
bool plan_group_is_on(const struct plan_group *group, int cpu);

void plan_release(struct plan *plan);
