/* SPDX-License-Identifier: MIT */
/* The planner: from events and a machine to the groups that are to be opened. It opens nothing. */
#pragma once

#include "event/event.h"

#define PLAN_NO_GROUP SIZE_MAX

/* One event on one PMU. An event that opens nothing still gets one, with no instance or group. */
struct plan_counter {
	size_t event; /* its index; meaningless for a helper */
	const struct event *spec;
	const struct event_instance *instance;
	size_t group;
};

/* Why the members are in one group. */
enum group_reason {
	GROUP_SINGLE,
	GROUP_EXPLICIT, /* the user wrote it */
	GROUP_WEAK, /* the user's :W, or a metric's inputs; it may be split */
	GROUP_RATIO, /* the members are divided by each other, so they should see the same time */
	GROUP_TOPDOWN, /* the kernel derives the members from their leader */
	GROUP_SOFTWARE, /* it only saves calls of read() */
};

/* Counters that the kernel schedules together, and that one read() gets. */
struct plan_group {
	const struct cpuset *cpus; /* it is opened on each of these; if NULL, on each thread */
	const struct pmu *pmu; /* the uncore PMU or kind of core that it is bound to, or NULL */
	const char *cgroup;
	size_t first; /* its members are plan.members[first] and those after it */
	size_t count;
	enum group_reason reason;
	bool was_split; /* it is a part of a group that the planner had to split */
	uint32_t unique_members; /* a bit for each role or top-down event; none may repeat */
	size_t unsplittable_count; /* this many leading members cannot be counted apart */
};

/* Positions in plan.groups. */
typedef VEC(size_t) group_list;

struct plan {
	/*
	 * The first `asked_count` are in the order of their events. The rest are helpers, which
	 * nobody asked for: a `slots` to lead a top-down group, and the event of `clock_group`.
	 */
	VEC(struct plan_counter) counters;
	size_t asked_count;
	VEC(struct plan_group) groups;
	VEC(size_t) members; /* positions in `counters` */
	size_t largest_group;
	bool has_pinned;

	/* A dummy event, whose time_enabled is how long the target ran. It is opened if needed. */
	size_t clock_group;

	pmu_vec core_pmus; /* the core PMUs of a hybrid machine, if any of them is used */
	bool has_core_clocks; /* threads get the core clocks of group_set.c */

	VEC(struct pmu_cpus *) pmu_cpus; /* a cache, so that equal sets have the same address */
	struct arena arena;
};

/* @cpus is the target, and must outlive the plan. It is NULL if the target is made of threads. */
int plan_make(struct plan *plan, struct hwt_events *events, const struct cpuset *cpus);

/* Makes the member at @position lead a new group, with those after it, on each of its PMUs. */
int plan_split_group(struct plan *plan, size_t group, size_t position);

/* The position in plan.counters of a group's member. */
static inline size_t plan_member(const struct plan *plan, const struct plan_group *group,
				 size_t position)
{
	return plan->members.items[group->first + position];
}

static inline bool plan_group_is_uncore(const struct plan_group *group)
{
	return group->pmu && group->pmu->kind == PMU_UNCORE;
}

/* The bit of @pmu in a set of kinds of core; 0 if it is no core PMU of a hybrid machine. */
kind_set plan_core_kind(const struct plan *plan, const struct pmu *pmu);

/* The PMU whose counters cannot share a group with any other's, or NULL. */
const struct pmu *plan_binding_pmu(const struct event_instance *instance);

/* Whether it needs a hardware counter or a debug register. */
bool plan_takes_counter(const struct event_instance *instance);

/* Whether it needs a counter of a PMU, so that the kernel may multiplex it. */
static inline bool plan_may_multiplex(const struct event_instance *instance)
{
	return plan_takes_counter(instance) && instance->type != PERF_TYPE_BREAKPOINT;
}

/* Whether it is Intel's `slots`, or one of its top-down metrics. */
bool plan_is_topdown(const struct event_instance *instance);

/* Whether it is one of Intel's top-down metrics, which open only in a group that *@slots leads. */
bool plan_find_slots(const struct event_instance *instance, struct event_instance *slots);

void plan_release(struct plan *plan);
