/* SPDX-License-Identifier: MIT */
/*
 * Decides which groups of a plan are counted all the time, and which are multiplexed by us, in time
 * slices. The API and the manual call a time slice a turn.
 */
#pragma once

#include "count/fit_test.h"

/* Groups that must be in the same time slice, since they hold instances of the same event. */
struct linked_groups {
	group_list groups;
	size_t event_count;
};

typedef VEC(struct linked_groups) linked_groups_vec;

/* Groups that compete for the same counters. One of its time slices is counted at a time. */
struct contention_set {
	VEC(group_list) slices;
	bool has_breakpoint;
};

struct schedule {
	group_list always_on;
	VEC(struct contention_set) contention_sets; /* each has two slices or more */
	size_t max_slices; /* of any contention set; 0 if there is none */
	bool lacks_descriptors;
	bool reopens; /* the slices cannot all be open at once, even if they are disabled */
};

struct schedule_options {
	enum hwt_sharing sharing;
	size_t turn_events; /* 0 for as many as fit */
	size_t threads; /* of the target */
	bool has_no_slices; /* whatever does not fit is left to the kernel */
};

/*
 * Puts every group of @plan but its clock in one item of @links, in the order of their first
 * events. With @keeps_metrics, a metric's inputs that need no hardware counter are linked too.
 */
int linked_groups_find(linked_groups_vec *links, const struct plan *plan, bool keeps_metrics);
void linked_groups_release(linked_groups_vec *links);

/* It may split groups of @plan. */
int schedule_make(struct schedule *schedule, struct plan *plan, struct fit_test *fit_test,
		  const struct schedule_options *options);

/*
 * Lists the groups that are open throughout one of @runs runs. With several runs, each time slice
 * gets its own. The last has the always_on groups, and gives a frame its times.
 */
int schedule_list_run(const struct schedule *schedule, const struct plan *plan, size_t run,
		      size_t runs, group_list *groups);

/* How many descriptors the group takes. */
size_t schedule_descriptors(const struct plan_group *group, size_t threads);

void schedule_release(struct schedule *schedule);
