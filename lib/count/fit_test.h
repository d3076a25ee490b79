/* SPDX-License-Identifier: MIT */
/*
 * Finds out what fits a PMU by trying it. A successful open proves nothing: the kernel checks a
 * group against an empty PMU, on which the NMI watchdog holds no counter. A pinned group tells at
 * once, since it either runs or cannot be read.
 */
#pragma once

#include "count/opener.h"

/* Set `opener`, and zero the rest. */
struct fit_test {
	struct opener *opener;
	int_vec fds; /* of the groups that are held */
	struct cpuset
		saved_affinity; /* where the thread could run before it moved to a kind of core */
	const struct pmu *core_pmu; /* the one that it is on, or NULL if it is at home */
};

/*
 * Runs a group beside those that are held, and holds it. Sets *@fitting to how many members, from
 * the first on, run together. One that the kernel would refuse anywhere takes no room, and gets
 * the reason in its series.
 */
int fit_test_add(struct fit_test *fit_test, const struct plan_group *group, size_t *fitting);

/* Lets go of all but the first @kept descriptors. */
void fit_test_clear(struct fit_test *fit_test, size_t kept);

/* Opens each group once, to learn what the kernel makes of its members. */
int fit_test_open_each(struct fit_test *fit_test);

/* Cuts each group of @plan that could never run into parts that can. */
int fit_test_split_groups(struct fit_test *fit_test, struct plan *plan);

void fit_test_release(struct fit_test *fit_test);
