/* SPDX-License-Identifier: MIT */
/*
 * Finds out which groups fit a PMU by running them. A successful open proves nothing: the kernel
 * validates a group against an empty PMU, ignoring the NMI watchdog's counter. A pinned group gives
 * the answer at once, since it either runs or goes into the error state.
 */
#pragma once

#include "count/opener.h"

/* Set `opener`, and zero the rest. */
struct fit_test {
	struct opener *opener;
	int_vec fds; /* of the groups that are kept running */
	struct cpuset saved_affinity; /* from before the thread moved to one kind of core */
	const struct pmu *core_pmu; /* of the cores that it has moved to, or NULL */
};

/*
 * Runs a group beside the earlier ones, and keeps it open. Sets *@fitting to how many members, from
 * the first on, run together. One that the kernel would refuse anywhere takes no counter, and gets
 * the reason in its counter_info.
 */
int fit_test_add(struct fit_test *fit_test, const struct plan_group *group, size_t *fitting);

/* Closes all but the first @kept descriptors. */
void fit_test_clear(struct fit_test *fit_test, size_t kept);

/* Opens each group once, to learn which members the kernel accepts, with which fallbacks. */
int fit_test_open_each(struct fit_test *fit_test);

/* Splits each group of @plan that could never be scheduled into parts that can. */
int fit_test_split_groups(struct fit_test *fit_test, struct plan *plan);

void fit_test_release(struct fit_test *fit_test);
