/* SPDX-License-Identifier: MIT */
/* The CPUs on which an instance is opened. Instances with the same CPUs get the same pointer. */
#pragma once

#include "event/event.h"

/* The CPUs of the target that suit a PMU. */
struct reach {
	const struct pmu *pmu;
	bool per_package;
	struct cpuset cpus;
};

typedef VEC(struct reach *) reach_vec;

/* The PMU whose counters cannot share a group with any other's, or NULL. */
const struct pmu *reach_binding_pmu(const struct event_instance *instance);

/* @target is NULL if it is made of threads. So is *@cpus if the instance is opened on those. */
int reach_find(reach_vec *known, struct machine *machine, const struct cpuset *target,
	       const struct event_instance *instance, const struct cpuset **cpus);

void reach_free(reach_vec *known);
