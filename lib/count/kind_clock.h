/* SPDX-License-Identifier: MIT */
/*
 * How long a task runs on each kind of core. On a hybrid machine, time_running falls behind
 * time_enabled both while a counter is multiplexed and while the task is on another kind of core.
 * Only the first may be extrapolated over. These clocks tell the two apart, and take no counter.
 */
#pragma once

#include "count/group_set.h"

/* The most descriptors that the clocks of one site take. */
size_t kind_clocks_descriptors(const struct plan *plan);

/* Appends the clocks to the groups of a thread's site, disabled. A failure may leave some. */
int kind_clocks_open(struct group_set *set, const struct plan *plan);
