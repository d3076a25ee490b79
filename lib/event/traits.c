/* SPDX-License-Identifier: MIT */
#include "event/traits.h"

#include "base/match.h"
#include "event/arm_common.h"

enum {
	INTEL_EVENT_MASK = 0xff,
	INTEL_CYCLES = 0x3c,
	INTEL_INSTRUCTIONS = 0xc0,
	INTEL_UNCORE_FIXED = 0xff,
	ARM_CYCLES = 0x11,
	CMN_NODE_DTC = 3,
};

static bool generic_is_fixed(enum core_design design, uint32_t id)
{
	if (id == PERF_COUNT_HW_CPU_CYCLES)
		return design != CORE_OTHER;
	return design == CORE_INTEL &&
	       (id == PERF_COUNT_HW_INSTRUCTIONS || id == PERF_COUNT_HW_REF_CPU_CYCLES);
}

/* Intel has no event 0. Linux uses it for what only a fixed counter counts, such as slots. */
static bool is_intel_pseudo_event(uint64_t config)
{
	return config && !(config & INTEL_EVENT_MASK);
}

static bool raw_is_fixed(enum core_design design, uint64_t config)
{
	if (design == CORE_ARM)
		return config == ARM_CYCLES;
	return design == CORE_INTEL && (config == INTEL_CYCLES || config == INTEL_INSTRUCTIONS ||
					is_intel_pseudo_event(config));
}

static enum counter_need fixed_if(bool is_fixed)
{
	return is_fixed ? NEED_FIXED : NEED_GENERAL;
}

static enum counter_need uncore_need(const struct event_instance *instance)
{
	const char *name = instance->pmu->name;

	/* These read registers that always count. */
	if (match_has_prefix(name, "power") || match_has_prefix(name, "cstate_"))
		return NEED_NONE;
	return fixed_if(match_has_prefix(name, "uncore_") &&
			(instance->config[0] & INTEL_EVENT_MASK) == INTEL_UNCORE_FIXED);
}

static enum counter_need find_need(struct machine *machine, const struct event_instance *instance)
{
	const struct pmu *pmu = instance->pmu;

	switch (instance->type) {
	case PERF_TYPE_SOFTWARE:
	case PERF_TYPE_TRACEPOINT:
	case PERF_TYPE_BREAKPOINT:
		return NEED_NONE;
	case PERF_TYPE_HARDWARE:
		return fixed_if(
			generic_is_fixed(pmu_core_design(machine), (uint32_t)instance->config[0]));
	case PERF_TYPE_HW_CACHE:
		return NEED_GENERAL;
	default:
		break;
	}
	if (pmu ? pmu->kind == PMU_CORE : instance->type == PERF_TYPE_RAW)
		return fixed_if(raw_is_fixed(pmu_core_design(machine), instance->config[0]));
	return pmu && pmu->kind == PMU_UNCORE ? uncore_need(instance) : NEED_NONE;
}

/* The only event of a mesh's debug and trace controller is the mesh's clock. */
static int mark_mesh_clock(struct event_instance *instance)
{
	const struct pmu_field *node;
	int err = pmu_find_field(instance->pmu, "type", &node);

	if (node && (instance->config[node->word] & node->mask) >> __builtin_ctzll(node->mask) ==
			    CMN_NODE_DTC) {
		instance->stays_apart = true;
		if (instance->need == NEED_GENERAL)
			instance->need = NEED_FIXED;
	}
	return err;
}

/* The planner asks the PMU whether a raw code is slots or one of its shares. */
static int find_pmu_of_pseudo_event(struct machine *machine, struct event_instance *instance)
{
	pmu_vec found = { 0 };
	int err = 0;

	if (!instance->pmu && instance->type == PERF_TYPE_RAW &&
	    is_intel_pseudo_event(instance->config[0]) && pmu_core_design(machine) == CORE_INTEL)
		err = pmu_match(machine, "cpu", &found);
	if (found.count)
		instance->pmu = found.items[0];
	vec_free(&found);
	return err;
}

int traits_fill(struct machine *machine, struct event_instance *instance)
{
	const int err = find_pmu_of_pseudo_event(machine, instance);

	if (err)
		return err;
	instance->need = find_need(machine, instance);
	if (instance->pmu && match_has_prefix(instance->pmu->name, "arm_cmn"))
		return mark_mesh_clock(instance);
	return arm_check_common_event(machine, instance);
}
