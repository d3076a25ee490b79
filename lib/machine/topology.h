/* SPDX-License-Identifier: MIT */
/* Which CPUs there are, and where each of them sits. */
#pragma once

#include "machine/machine.h"

/*
 * The kernel's ids, which may be sparse and large. A core's id is unique only within its die.
 * Where the kernel gives two cores of a die the same id, each core is named after its first CPU.
 */
struct cpu_place {
	int core;
	int die;
	int package;
	int node;
};

/* The online CPUs, as they were at the first call. It reads one file. */
int topology_online(struct machine *machine, const struct cpuset **online);

/* The CPUs that could ever come online. */
int topology_possible(struct machine *machine, const struct cpuset **possible);

/* Parses a user's list, or "all". A CPU that is absent or offline is an error that says which. */
int topology_select(struct machine *machine, const char *list, struct cpuset *selected);

/* Where files are missing, a CPU is a core of its own in die, package and node 0. */
int topology_place(struct machine *machine, int cpu, struct cpu_place *place);

/* Where the kernel knows no clusters, each die is the one cluster 0. */
int topology_cluster(const struct machine *machine, int cpu, int *cluster);

/*
 * Names the cache of @cpu at @level, or with 0 at the last level, by the lowest CPU that shares it,
 * as perf does: "L3-ID8". The name lives as long as the machine.
 */
int topology_cache(struct machine *machine, int cpu, uint64_t level, const char **name);
