/* SPDX-License-Identifier: MIT */
/*
 * Where the calling thread may run. Tests link a simulated kernel in place of affinity.c.
 * Failures are negative errnos, with no message.
 */
#pragma once

#include "base/cpuset.h"

/* Adds the CPUs that this thread may run on to @cpus. */
int affinity_get(struct cpuset *cpus);

/* Confines this thread to @cpus, and returns once it runs on one of them. */
int affinity_set(const struct cpuset *cpus);
