/* SPDX-License-Identifier: MIT */
/* Decides which groups of a plan are counted all the time, and which take turns. */
#pragma once

#include "count/fit_test.h"

/* Groups that compete for the same counters. One of its turns is counted at a time. */
struct lane {
	VEC(group_list) turns;
	bool has_breakpoint;
};

struct schedule {
	group_list standing;
	VEC(struct lane) lanes; /* each has two turns or more */
	size_t most_turns; /* of any lane; 0 if there is none */
	bool lacks_descriptors;
	bool reopens; /* the kernel would not hold all the turns, even with their counters off */
};

struct schedule_wishes {
	enum hwt_sharing sharing;
	size_t turn_events; /* 0 for as many as fit */
	size_t threads; /* of the target */
	bool has_no_turns; /* whatever does not fit is left to the kernel */
};

/* It may cut groups of @plan. */
int schedule_make(struct schedule *schedule, struct plan *plan, struct fit_test *fit_test,
		  const struct schedule_wishes *wishes);

/* How many descriptors the group takes. */
size_t schedule_descriptors(const struct plan_group *group, size_t threads);

void schedule_release(struct schedule *schedule);
