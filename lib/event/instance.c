/* SPDX-License-Identifier: MIT */
#include "event/instance.h"

#include <string.h>

#include "base/match.h"
#include "base/number.h"

enum {
	EVENT_MASK = 0xffff,
	LAST_OF_OLD_DRIVERS = 0x28, /* later codes may have no alias before Linux 5.18 */
};

/* The driver shows each of these aliases if, and only if, the core's PMCEID registers have it. */
static const struct {
	uint16_t code;
	const char *alias;
} common_events[] = {
	{ 0x01, "l1i_cache_refill" },
	{ 0x02, "l1i_tlb_refill" },
	{ 0x03, "l1d_cache_refill" },
	{ 0x04, "l1d_cache" },
	{ 0x05, "l1d_tlb_refill" },
	{ 0x06, "ld_retired" },
	{ 0x07, "st_retired" },
	{ 0x08, "inst_retired" },
	{ 0x09, "exc_taken" },
	{ 0x0a, "exc_return" },
	{ 0x0b, "cid_write_retired" },
	{ 0x0c, "pc_write_retired" },
	{ 0x0d, "br_immed_retired" },
	{ 0x0e, "br_return_retired" },
	{ 0x0f, "unaligned_ldst_retired" },
	{ 0x10, "br_mis_pred" },
	{ 0x11, "cpu_cycles" },
	{ 0x12, "br_pred" },
	{ 0x13, "mem_access" },
	{ 0x14, "l1i_cache" },
	{ 0x15, "l1d_cache_wb" },
	{ 0x16, "l2d_cache" },
	{ 0x17, "l2d_cache_refill" },
	{ 0x18, "l2d_cache_wb" },
	{ 0x19, "bus_access" },
	{ 0x1a, "memory_error" },
	{ 0x1b, "inst_spec" },
	{ 0x1c, "ttbr_write_retired" },
	{ 0x1d, "bus_cycles" },
	{ 0x1f, "l1d_cache_allocate" },
	{ 0x20, "l2d_cache_allocate" },
	{ 0x21, "br_retired" },
	{ 0x22, "br_mis_pred_retired" },
	{ 0x23, "stall_frontend" },
	{ 0x24, "stall_backend" },
	{ 0x25, "l1d_tlb" },
	{ 0x26, "l1i_tlb" },
	{ 0x27, "l2i_cache" },
	{ 0x28, "l2i_cache_refill" },
	{ 0x29, "l3d_cache_allocate" },
	{ 0x2a, "l3d_cache_refill" },
	{ 0x2b, "l3d_cache" },
	{ 0x2c, "l3d_cache_wb" },
	{ 0x2d, "l2d_tlb_refill" },
	{ 0x2e, "l2i_tlb_refill" },
	{ 0x2f, "l2d_tlb" },
	{ 0x30, "l2i_tlb" },
	{ 0x31, "remote_access" },
	{ 0x32, "ll_cache" },
	{ 0x33, "ll_cache_miss" },
	{ 0x34, "dtlb_walk" },
	{ 0x35, "itlb_walk" },
	{ 0x36, "ll_cache_rd" },
	{ 0x37, "ll_cache_miss_rd" },
	{ 0x38, "remote_access_rd" },
	{ 0x39, "l1d_cache_lmiss_rd" },
	{ 0x3a, "op_retired" },
	{ 0x3b, "op_spec" },
	{ 0x3c, "stall" },
	{ 0x3d, "stall_slot_backend" },
	{ 0x3e, "stall_slot_frontend" },
	{ 0x3f, "stall_slot" },
	{ 0x4000, "sample_pop" },
	{ 0x4001, "sample_feed" },
	{ 0x4002, "sample_filtrate" },
	{ 0x4003, "sample_collision" },
	{ 0x4004, "cnt_cycles" },
	{ 0x4005, "stall_backend_mem" },
	{ 0x4006, "l1i_cache_lmiss" },
	{ 0x4009, "l2d_cache_lmiss_rd" },
	{ 0x400a, "l2i_cache_lmiss" },
	{ 0x400b, "l3d_cache_lmiss_rd" },
	{ 0x400c, "trb_wrap" },
	{ 0x400e, "trb_trig" },
	{ 0x4010, "trcextout0" },
	{ 0x4011, "trcextout1" },
	{ 0x4012, "trcextout2" },
	{ 0x4013, "trcextout3" },
	{ 0x4018, "cti_trigout4" },
	{ 0x4019, "cti_trigout5" },
	{ 0x401a, "cti_trigout6" },
	{ 0x401b, "cti_trigout7" },
	{ 0x4020, "ldst_align_lat" },
	{ 0x4021, "ld_align_lat" },
	{ 0x4022, "st_align_lat" },
	{ 0x4024, "mem_access_checked" },
	{ 0x4025, "mem_access_checked_rd" },
	{ 0x4026, "mem_access_checked_wr" },
};

/* What the drivers count for generic events. The first alias that a core has is taken. */
static const struct {
	const char *name;
	const char *alias;
} generic_events[] = {
	{ "cycles", "cpu_cycles" },
	{ "cycles", "cycles" }, /* Apple */
	{ "instructions", "inst_retired" },
	{ "instructions", "instructions" }, /* Apple */
	{ "cache-references", "l1d_cache" },
	{ "cache-misses", "l1d_cache_refill" },
	{ "branches", "br_retired" },
	{ "branches", "pc_write_retired" },
	{ "branch-misses", "br_mis_pred" },
	{ "bus-cycles", "bus_cycles" },
	{ "stalled-cycles-frontend", "stall_frontend" },
	{ "stalled-cycles-backend", "stall_backend" },
	{ "L1-dcache-loads", "l1d_cache" },
	{ "L1-dcache-load-misses", "l1d_cache_refill" },
	{ "L1-icache-loads", "l1i_cache" },
	{ "L1-icache-load-misses", "l1i_cache_refill" },
	{ "dTLB-loads", "l1d_tlb" },
	{ "dTLB-load-misses", "l1d_tlb_refill" },
	{ "iTLB-loads", "l1i_tlb" },
	{ "iTLB-load-misses", "l1i_tlb_refill" },
	{ "LLC-loads", "ll_cache_rd" },
	{ "LLC-load-misses", "ll_cache_miss_rd" },
	{ "branch-loads", "br_pred" },
	{ "branch-load-misses", "br_mis_pred" },
};

int arm_make_raw(const struct pmu *core, struct generic_event *event)
{
	static const char term[] = "event=";
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(generic_events); i++) {
		const struct pmu_alias *alias = NULL;
		struct generic_event known;
		uint64_t code;

		if (generic_find(generic_events[i].name, &known) && generic_equal(&known, event))
			err = pmu_find_alias(core, generic_events[i].alias, &alias);
		if (alias && match_has_prefix(alias->terms, term) &&
		    !number_parse_u64(alias->terms + strlen(term), NUMBER_DECIMAL_OR_HEX, &code)) {
			*event = (struct generic_event){ EVENT_COUNTER, core->type, code };
			break;
		}
	}
	return err;
}

static const char *alias_of(uint64_t code)
{
	for (size_t i = 0; i < ARRAY_SIZE(common_events); i++) {
		if (common_events[i].code == code)
			return common_events[i].alias;
	}
	return NULL;
}

/* Sets *@core if the instance gives a code, not a generic event, to a core of Armv8 or later. */
static int find_core(struct machine *machine, const struct event_instance *instance,
		     const struct pmu **core)
{
	const struct pmu *pmu = instance->pmu;
	int err = 0;

	if (instance->type != PERF_TYPE_RAW && (!pmu || instance->type < PERF_TYPE_MAX))
		return 0;
	if (!pmu && pmu_core_design(machine) == CORE_ARM)
		err = pmu_first_core(machine, &pmu);
	if (pmu && pmu->kind == PMU_CORE && (instance->pmu || !pmu->is_hybrid) &&
	    match_glob("armv[89]_*", pmu->name))
		*core = pmu;
	return err;
}

static bool driver_knows(struct machine *machine, uint64_t code)
{
	return code <= LAST_OF_OLD_DRIVERS || machine_has_linux(machine, "5.18");
}

/* Before Linux 5.13, such a cache event would even open, and count on the wrong kind of core. */
static bool lacks_extended_type(struct machine *machine, const struct event_instance *instance)
{
	return (instance->type == PERF_TYPE_HARDWARE || instance->type == PERF_TYPE_HW_CACHE) &&
	       instance->pmu && pmu_is_big_little(machine, instance->pmu) &&
	       !machine_has_linux(machine, "6.6");
}

/*
 * An Arm core that lacks a common event lets it be opened, and counts nothing. So this sets the
 * instance's `absence` if sysfs shows that its core or kernel cannot count the event.
 */
static int arm_check_common_event(struct machine *machine, struct event_instance *instance)
{
	const uint64_t code = instance->config[0] & EVENT_MASK;
	const struct pmu_alias *cycles = NULL;
	const struct pmu_alias *shown = NULL;
	const struct pmu *core = NULL;
	int err = find_core(machine, instance, &core);
	const char *alias = core ? alias_of(code) : NULL;

	instance->absence = NULL;
	if (lacks_extended_type(machine, instance))
		instance->absence = "on big.LITTLE, this generic event needs Linux 6.6; "
				    "name one of the core's own events from 'hwtally list'";
	if (!err && alias)
		err = pmu_find_alias(core, alias, &shown);
	/* Every core counts cycles, so a driver without that alias shows none at all. */
	if (!err && alias && !shown)
		err = pmu_find_alias(core, "cpu_cycles", &cycles);
	if (err || !cycles || !driver_knows(machine, code))
		return err;
	instance->absence = arena_printf(&machine->arena,
					 "%s does not implement Arm's common event %#x, %s; "
					 "'hwtally list %s' shows those that it has",
					 core->name, (unsigned int)code, alias, core->name);
	return instance->absence ? 0 : -ENOMEM;
}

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
		instance->is_clock = true;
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

int instance_classify(struct machine *machine, struct event_instance *instance)
{
	const int err = find_pmu_of_pseudo_event(machine, instance);

	if (err)
		return err;
	instance->need = find_need(machine, instance);
	if (instance->pmu && match_has_prefix(instance->pmu->name, "arm_cmn"))
		return mark_mesh_clock(instance);
	return arm_check_common_event(machine, instance);
}

uint32_t instance_topdown_bit(const struct event_instance *instance)
{
	const uint64_t config = instance->config[0];
	const uint64_t metric = (config - FIRST_METRIC_CONFIG) / METRIC_STEP;
	const struct pmu_alias *slots = NULL;

	if (config != SLOTS_CONFIG && (config % METRIC_STEP || metric >= METRIC_COUNT))
		return 0;
	if (!instance->pmu || instance->pmu->kind != PMU_CORE ||
	    pmu_find_alias(instance->pmu, "slots", &slots) || !slots)
		return 0;
	return config == SLOTS_CONFIG ? SLOTS_BIT : 1U << metric;
}
