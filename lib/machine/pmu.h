/* SPDX-License-Identifier: MIT */
/*
 * The PMUs in sysfs: their types, CPUs, format fields and aliases. Each file is read once, when it
 * is first needed, and whatever these functions hand out lives as long as the machine.
 */
#pragma once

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
	bool is_offline; /* it names its CPUs, and none of them is online */

	const char *directory;
	struct pmu_cache *cache;
};

typedef VEC(const struct pmu *) pmu_vec;

/* The bits of the attr that a term fills, from the lowest up. They need not be adjacent. */
struct pmu_field {
	unsigned int word; /* 0 for config, up to 3 for config3 */
	uint64_t mask;
};

/* An event that the PMU's driver has given a name. */
struct pmu_alias {
	const char *name;
	const char *terms; /* "event=0xcd,umask=0x1,ldlat=?" */
	const char *unit; /* never NULL */
	double scale;
	bool snapshot;
	bool per_package;
};

/* Whether the machine has a core PMU. */
bool pmu_has_core(struct machine *machine);

/* Whose design the core PMUs are, which decides what their fixed counters count. */
enum core_design {
	CORE_OTHER, /* or there is no core PMU */
	CORE_INTEL,
	CORE_ARM,
};

enum core_design pmu_core_design(struct machine *machine);

/* Whether @pmu is one of several kinds of Arm core, be they Arm's own or Apple's. */
static inline bool pmu_is_big_little(struct machine *machine, const struct pmu *pmu)
{
	return pmu->is_hybrid && pmu_core_design(machine) != CORE_INTEL;
}

/* Gets every PMU, in the order of their names. */
int pmu_all(struct machine *machine, const struct pmu **pmus, size_t *count);

/* Appends the core PMUs: none without a hardware PMU, and several on a hybrid machine. */
int pmu_cores(struct machine *machine, pmu_vec *cores);

/* These get NULL if there is none. */
int pmu_first_core(struct machine *machine, const struct pmu **core);
int pmu_of_type(struct machine *machine, uint64_t type, const struct pmu **pmu);

/* Appends the core PMUs of a hybrid machine, and nothing on any other. */
int pmu_hybrid_cores(struct machine *machine, pmu_vec *cores);

/*
 * Appends the PMU called @pattern, or else all that it names as a glob or as a family: "imc" and
 * "uncore_imc" both mean each uncore_imc_N.
 */
int pmu_match(struct machine *machine, const char *pattern, pmu_vec *matches);

/*
 * Gets the CPUs for which an uncore PMU counts when it is opened on @cpu: those of its core, cache
 * or package. @scope stays empty if the PMU serves the whole machine, or if that is not known.
 */
int pmu_scope(struct machine *machine, const struct pmu *pmu, int cpu, struct cpuset *scope);

/* Whether @pattern is @name, its family, or a glob for it. */
bool pmu_name_matches(const char *pattern, const char *name);

/* @name without "uncore_". */
const char *pmu_short_name(const char *name);

/* The length of @name without its instance number: 7 for "arm_cmn_0". */
size_t pmu_family_length(const char *name);

/* These set the result to NULL if the PMU has no such thing. Aliases ignore letter case. */
int pmu_find_field(const struct pmu *pmu, const char *name, const struct pmu_field **field);
int pmu_find_alias(const struct pmu *pmu, const char *name, const struct pmu_alias **alias);

int pmu_field_names(const struct pmu *pmu, const string_vec **names);
int pmu_alias_names(const struct pmu *pmu, const string_vec **names);

void pmu_list_free(struct pmu_list *pmus);
