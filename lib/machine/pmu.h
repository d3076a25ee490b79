/* SPDX-License-Identifier: MIT */
/* The PMUs in sysfs: their types, CPUs, format fields and aliases. */
#pragma once

#include "base/cpuset.h"
#include "machine/machine.h"

enum pmu_kind {
	PMU_CORE, /* the counters of one kind of core: cpu, cpu_atom, armv8_pmuv3_0 */
	PMU_UNCORE, /* it has a cpumask, counts for no task, and is opened on those CPUs alone */
	PMU_OTHER, /* software, msr and the like */
};

struct pmu {
	const char *name;
	uint32_t type;
	enum pmu_kind kind;
	struct cpuset cpus; /* from `cpumask` or `cpus`; empty if it serves every CPU */
	bool is_hybrid; /* a core PMU on a machine that has several */
};

/* Whether the machine has a core PMU. */
bool pmu_has_core(struct machine *machine);

void pmu_list_free(struct pmu_list *pmus);
