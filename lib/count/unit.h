/* SPDX-License-Identifier: MIT */
/* A unit is the groups that must be in one turn, since they hold instances of the same event. */
#pragma once

#include "count/plan.h"

struct unit {
	const size_t *groups;
	size_t group_count;
	size_t event_count;
};

struct units {
	VEC(struct unit) list; /* in the order of their first events */
	size_t *groups;
};

/*
 * Every group of @plan but its clock is in one unit. With @keeps_metrics, those inputs of a metric
 * that need no counter share theirs.
 */
int units_find(struct units *units, const struct plan *plan, bool keeps_metrics);

void units_release(struct units *units);
