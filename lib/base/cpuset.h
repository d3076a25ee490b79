/* SPDX-License-Identifier: MIT */
/* Sets of CPU numbers. A zeroed set is empty. A CPU's number is never its position in a set. */
#pragma once

#include <stdbool.h>

#include "base/text.h"
#include "base/vec.h"

/* Far above any kernel's NR_CPUS. It only keeps "0-4000000000" from exhausting memory. */
enum {
	CPUSET_HIGHEST_CPU = (1 << 20) - 1
};

struct cpuset {
	int_vec cpus; /* ascending, each once */
};

/* Adds the CPUs of a list such as "0,4-7", which may be empty. */
int cpuset_parse(struct cpuset *set, const char *list);

int cpuset_add(struct cpuset *set, int cpu);
bool cpuset_has(const struct cpuset *set, int cpu);

/* Appends the set to @out as the shortest list. */
void cpuset_format(const struct cpuset *set, struct text *out);

void cpuset_free(struct cpuset *set);
