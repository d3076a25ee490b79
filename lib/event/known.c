/* SPDX-License-Identifier: MIT */
#include "event/known.h"

#include <string.h>

#include "base/match.h"

static const struct known_pmu pmus[] = {
	{ "cpu", PMU_CORE, "x86 processors" },
	{ "cpu_core", PMU_CORE, "Intel's hybrid processors" },
	{ "cpu_atom", PMU_CORE, "Intel's hybrid processors" },
	{ "cpu_lowpower", PMU_CORE, "some of Intel's hybrid processors" },
	{ "armv8_pmuv3", PMU_CORE, "Arm processors" },
	{ "msr", PMU_OTHER, "x86 processors" },
	{ "power", PMU_UNCORE, "x86 processors with RAPL" },
	{ "power_core", PMU_UNCORE, "AMD processors with RAPL" },
	{ "cstate_core", PMU_UNCORE, "Intel processors" },
	{ "cstate_pkg", PMU_UNCORE, "Intel processors" },
	{ "uncore_arb", PMU_UNCORE, "Intel's client processors" },
	{ "uncore_cbox", PMU_UNCORE, "Intel processors" },
	{ "uncore_cha", PMU_UNCORE, "Intel servers" },
	{ "uncore_clock", PMU_UNCORE, "Intel's client processors" },
	{ "uncore_ha", PMU_UNCORE, "Intel servers" },
	{ "uncore_iio", PMU_UNCORE, "Intel servers" },
	{ "uncore_imc", PMU_UNCORE, "Intel processors" },
	{ "uncore_imc_free_running", PMU_UNCORE, "Intel processors" },
	{ "uncore_irp", PMU_UNCORE, "Intel servers" },
	{ "uncore_m2m", PMU_UNCORE, "Intel servers" },
	{ "uncore_m2pcie", PMU_UNCORE, "Intel servers" },
	{ "uncore_m3upi", PMU_UNCORE, "Intel servers" },
	{ "uncore_mdf", PMU_UNCORE, "Intel servers" },
	{ "uncore_pcu", PMU_UNCORE, "Intel servers" },
	{ "uncore_qpi", PMU_UNCORE, "Intel servers" },
	{ "uncore_ubox", PMU_UNCORE, "Intel servers" },
	{ "uncore_upi", PMU_UNCORE, "Intel servers" },
	{ "amd_df", PMU_UNCORE, "AMD processors" },
	{ "amd_l3", PMU_UNCORE, "AMD processors" },
	{ "amd_umc", PMU_UNCORE, "AMD processors" },
	{ "arm_cmn", PMU_UNCORE, "Arm servers with a CMN mesh" },
	{ "arm_dsu", PMU_UNCORE, "Arm processors with a DSU" },
};

static const struct known_alias aliases[] = {
	{ "slots", NULL, ROLE_NONE, "Issue slots, of which top-down events are shares" },
	{ "topdown-retiring", NULL, ROLE_NONE, "Slots that did useful work" },
	{ "topdown-bad-spec", NULL, ROLE_NONE, "Slots lost to wrong speculation" },
	{ "topdown-fe-bound", NULL, ROLE_NONE, "Slots that the front end left empty" },
	{ "topdown-be-bound", NULL, ROLE_NONE, "Slots that the back end could not take" },
	{ "topdown-heavy-ops", NULL, ROLE_NONE, "Useful slots of multi-step instructions" },
	{ "topdown-br-mispredict", NULL, ROLE_NONE, "Slots lost to mispredicted branches" },
	{ "topdown-fetch-lat", NULL, ROLE_NONE, "Slots lost waiting for instructions" },
	{ "topdown-mem-bound", NULL, ROLE_NONE, "Slots lost waiting for memory" },
	{ "mem-loads", NULL, ROLE_NONE, "Loads that took longer than ldlat cycles" },
	{ "mem-stores", NULL, ROLE_NONE, "Stores that can be sampled" },
	{ "cycles-t", NULL, ROLE_NONE, "Cycles inside memory transactions" },
	{ "cycles-ct", NULL, ROLE_NONE, "Cycles inside memory transactions that committed" },
	{ "tx-start", NULL, ROLE_NONE, "Memory transactions that began" },
	{ "el-start", NULL, ROLE_NONE, "Elisions of a lock that began" },

	{ "cpu_cycles", NULL, ROLE_CYCLES, "Core clock cycles" },
	{ "inst_retired", NULL, ROLE_INSTRUCTIONS, "Instructions that ran to completion" },
	{ "br_retired", NULL, ROLE_BRANCHES, "Branches that ran to completion" },
	{ "br_mis_pred_retired", NULL, ROLE_BRANCH_MISSES,
	  "Completed branches that were mispredicted" },
	{ "stall_frontend", NULL, ROLE_FRONTEND_STALLS,
	  "Cycles with no instruction ready to issue" },
	{ "stall_backend", NULL, ROLE_BACKEND_STALLS,
	  "Cycles spent waiting for data or a free unit" },

	{ "tsc", "msr", ROLE_NONE, "Ticks of the time-stamp counter" },
	{ "aperf", "msr", ROLE_NONE, "Unhalted cycles, at the actual frequency" },
	{ "mperf", "msr", ROLE_NONE, "Unhalted cycles, at the nominal frequency" },
	{ "pperf", "msr", ROLE_NONE, "Unhalted cycles that were not stalled" },
	{ "irperf", "msr", ROLE_NONE, "Instructions that ran to completion" },
	{ "smi", "msr", ROLE_NONE, "System management interrupts" },
	{ "cpu_thermal_margin", "msr", ROLE_NONE, "Degrees below the highest allowed temperature" },

	{ "energy-pkg", "power", ROLE_NONE, "Energy used by the whole package" },
	{ "energy-cores", "power", ROLE_NONE, "Energy used by the cores" },
	{ "energy-ram", "power", ROLE_NONE, "Energy used by the memory" },
	{ "energy-gpu", "power", ROLE_NONE, "Energy used by the built-in GPU" },
	{ "energy-psys", "power", ROLE_NONE, "Energy used by the whole platform" },
	{ "energy-core", "power_core", ROLE_NONE, "Energy used by each core" },

	{ "c1-residency", "cstate_core", ROLE_NONE, "Ticks that a core slept in C1" },
	{ "c3-residency", "cstate_core", ROLE_NONE, "Ticks that a core slept in C3" },
	{ "c6-residency", "cstate_core", ROLE_NONE, "Ticks that a core slept in C6" },
	{ "c7-residency", "cstate_core", ROLE_NONE, "Ticks that a core slept in C7" },
	{ "c2-residency", "cstate_pkg", ROLE_NONE, "Ticks that a package slept in C2" },
	{ "c3-residency", "cstate_pkg", ROLE_NONE, "Ticks that a package slept in C3" },
	{ "c6-residency", "cstate_pkg", ROLE_NONE, "Ticks that a package slept in C6" },
	{ "c7-residency", "cstate_pkg", ROLE_NONE, "Ticks that a package slept in C7" },
	{ "c8-residency", "cstate_pkg", ROLE_NONE, "Ticks that a package slept in C8" },
	{ "c9-residency", "cstate_pkg", ROLE_NONE, "Ticks that a package slept in C9" },
	{ "c10-residency", "cstate_pkg", ROLE_NONE, "Ticks that a package slept in C10" },

	{ "cas_count_read", "uncore_imc", ROLE_NONE, "Data read from memory" },
	{ "cas_count_write", "uncore_imc", ROLE_NONE, "Data written to memory" },
	{ "cas_count_read_sch0", "uncore_imc", ROLE_NONE, "Data read by the first scheduler" },
	{ "cas_count_read_sch1", "uncore_imc", ROLE_NONE, "Data read by the second scheduler" },
	{ "cas_count_write_sch0", "uncore_imc", ROLE_NONE, "Data written by the first scheduler" },
	{ "cas_count_write_sch1", "uncore_imc", ROLE_NONE, "Data written by the second scheduler" },
	{ "dtc_cycles", "arm_cmn", ROLE_NONE, "Clock cycles of the mesh" },
};

static bool is_family(const char *family, const char *name, size_t length)
{
	return strlen(family) == length && !strncmp(family, name, length);
}

const struct known_pmu *known_pmu(const char *name)
{
	size_t length = pmu_family_length(name);

	if (length && name[length - 1] == '*')
		length -= length > 1 && name[length - 2] == '_' ? 2 : 1;
	for (size_t i = 0; i < ARRAY_SIZE(pmus); i++) {
		const char *family = pmus[i].family;

		if (is_family(family, name, length) ||
		    is_family(pmu_short_name(family), name, length))
			return &pmus[i];
	}
	return NULL;
}

static bool belongs_to(const struct known_alias *alias, const struct pmu *pmu)
{
	if (!pmu)
		return true;
	if (!alias->family)
		return pmu->kind == PMU_CORE;
	return is_family(alias->family, pmu->name, pmu_family_length(pmu->name));
}

const struct known_alias *known_alias(const struct pmu *pmu, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++) {
		if (belongs_to(&aliases[i], pmu) && !match_compare_folded(aliases[i].name, name))
			return &aliases[i];
	}
	return NULL;
}

void known_offer_pmus(struct suggestions *suggestions)
{
	for (size_t i = 0; i < ARRAY_SIZE(pmus); i++)
		suggest_offer(suggestions, pmus[i].family);
}

void known_offer_aliases(const struct pmu *pmu, struct suggestions *suggestions)
{
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++) {
		if (belongs_to(&aliases[i], pmu))
			suggest_offer(suggestions, aliases[i].name);
	}
}
