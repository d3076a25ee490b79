/* SPDX-License-Identifier: MIT */
/* What each PMU's driver accepts, and which counters it gives an event. */
#include <linux/hw_breakpoint.h>
#include <string.h>

#include "state.h"

#define FIXED(n) (UINT64_C(1) << (FIRST_FIXED_COUNTER + (n)))

enum {
	AMD_CYCLES = 0x76,
	ARM_CYCLES = 0x11,
	CMN_CYCLES = 0x3,
	FIRST_METRIC = 0x8000, /* topdown-retiring; each next one has the next umask */
	METRICS = 8,
	MSR_THERMAL_MARGIN = 7,
	CACHE_EVENT = 1 << 30, /* marks the invented config of a generic cache event */
	BREAKPOINT_SLOTS = 4,
	LAST_SOFTWARE_EVENT = 11,
};

/* By PERF_COUNT_HW_*. Zero is not supported. */
static const uint64_t intel_generic[PERF_COUNT_HW_MAX] = {
	SIM_CYCLES, SIM_INSTRUCTIONS, 0x4f2e, 0x412e, SIM_BRANCHES, SIM_BRANCH_MISSES, 0x13c, 0,
	0,	    SIM_REF_CYCLES,
};
static const uint64_t amd_generic[PERF_COUNT_HW_MAX] = {
	AMD_CYCLES, 0xc0, 0xff60, 0x964, 0xc2, 0xc3, 0, 0xa9, 0, 0x100000120,
};
static const uint64_t arm_generic[PERF_COUNT_HW_MAX] = {
	ARM_CYCLES, 0x8, 0x4, 0x3, 0x21, 0x10, 0, 0x23, 0x24, 0,
};

void driver_probe(struct sim_pmu *pmu, const char *machine)
{
	/* The first whose text is in the PMU's name. */
	static const struct {
		const char *text;
		enum driver driver;
		unsigned int general;
	} drivers[] = {
		{ "software", DRIVER_SOFTWARE, 0 },
		{ "tracepoint", DRIVER_TRACEPOINT, 0 },
		{ "breakpoint", DRIVER_BREAKPOINT, 0 },
		{ "msr", DRIVER_MSR, 0 },
		{ "cpu_atom", DRIVER_ATOM, 6 },
		{ "cpu", DRIVER_INTEL, 8 },
		{ "armv8", DRIVER_ARM, 6 },
		{ "apple", DRIVER_ARM, 8 },
		{ "arm_cmn", DRIVER_CMN, 4 },
		{ "power", DRIVER_FREE_RUNNING, 0 },
		{ "free_running", DRIVER_FREE_RUNNING, 0 },
		{ "", DRIVER_UNCORE, 4 },
	};
	size_t at = 0;

	while (!strstr(pmu->name, drivers[at].text))
		at++;
	pmu->driver = drivers[at].driver;
	pmu->general = drivers[at].general;
	if (pmu->driver == DRIVER_INTEL && strstr(machine, "amd")) {
		pmu->driver = DRIVER_AMD;
		pmu->general = 6;
	}
}

bool driver_is_software(const struct sim_pmu *pmu)
{
	return pmu->driver <= DRIVER_MSR;
}

bool driver_is_uncore(const struct sim_pmu *pmu)
{
	return pmu->driver >= DRIVER_UNCORE;
}

bool driver_is_core(const struct sim_pmu *pmu)
{
	return !driver_is_software(pmu) && !driver_is_uncore(pmu);
}

bool driver_counts_a_level(const struct sim_event *event)
{
	return event->pmu->driver == DRIVER_MSR && event->config == MSR_THERMAL_MARGIN;
}

static const uint64_t *generic_events(const struct sim_pmu *pmu)
{
	if (pmu->driver == DRIVER_ARM)
		return arm_generic;
	return pmu->driver == DRIVER_AMD ? amd_generic : intel_generic;
}

uint64_t driver_cycles_config(const struct sim_pmu *pmu)
{
	return generic_events(pmu)[PERF_COUNT_HW_CPU_CYCLES];
}

/* Which of the top-down metrics this is, or -1. */
static int metric_of(const struct sim_pmu *pmu, uint64_t config)
{
	const uint64_t metric = ((config & 0xffff) - FIRST_METRIC) >> 8;

	return pmu->driver == DRIVER_INTEL && !(config & 0xff) && metric < METRICS ? (int)metric
										   : -1;
}

static uint64_t intel_counters(const struct sim_pmu *pmu, uint64_t config, uint64_t general)
{
	/* A metric takes no counter, but the same one cannot be read twice at a time. */
	if (metric_of(pmu, config) >= 0)
		return UINT64_C(1) << (FIRST_METRIC_COUNTER + metric_of(pmu, config));
	switch (config) {
	case SIM_INSTRUCTIONS:
		return general | FIXED(0);
	case SIM_CYCLES:
		return general | FIXED(1);
	case SIM_REF_CYCLES:
		return FIXED(2);
	case SIM_SLOTS:
		return pmu->driver == DRIVER_INTEL ? FIXED(3) : general;
	default:
		break;
	}
	/* Golden Cove counts the events of retired loads and stores on its first four alone. */
	if (pmu->driver == DRIVER_INTEL && !(config & CACHE_EVENT) && (config & 0xf0) == 0xd0)
		return general & 0xf;
	return general;
}

uint64_t driver_counters(const struct sim_pmu *pmu, uint64_t config)
{
	const uint64_t general = (UINT64_C(1) << pmu->general) - 1;

	for (size_t i = pmu->constraints.count; i--;) {
		if (pmu->constraints.items[i].config == config)
			return pmu->constraints.items[i].counters;
	}
	switch (pmu->driver) {
	case DRIVER_INTEL:
	case DRIVER_ATOM:
		return intel_counters(pmu, config, general);
	case DRIVER_ARM:
		return config == ARM_CYCLES ? general | FIXED(0) : general;
	case DRIVER_CMN:
		return (config & 0xffff) == CMN_CYCLES ? FIXED(0) : general;
	default:
		return general;
	}
}

static bool is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

/* Arm's drivers are those before Linux 6.6, which take no extended type. */
static bool arm_takes(const struct sim_pmu *pmu, const struct sim_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->type == pmu->type)
		return true;
	if (is_generic(attr) ? attr->config >> 32 : attr->type != PERF_TYPE_RAW)
		return false;
	return event->cpu < 0 || cpuset_has(&pmu->cpus, event->cpu);
}

static struct sim_pmu *find_pmu(const struct sim_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	uint64_t type = attr->type;

	if (is_generic(attr))
		type = attr->config >> 32 ? attr->config >> 32 : PERF_TYPE_RAW;
	vec_for_each(pmu, &kernel.pmus) {
		if (pmu->driver == DRIVER_ARM ? arm_takes(pmu, event) : pmu->type == type)
			return !is_generic(attr) || driver_is_core(pmu) ? pmu : NULL;
	}
	return NULL;
}

/* Some of the generic cache events that each x86 driver lacks, with its errno. */
static int check_cache_event(const struct sim_pmu *pmu, uint32_t id)
{
	enum {
		MISS = PERF_COUNT_HW_CACHE_RESULT_MISS << 16
	};
	static const struct {
		enum driver driver;
		uint32_t id;
		int err;
	} lacking[] = {
		{ DRIVER_INTEL, PERF_COUNT_HW_CACHE_L1I, -ENOENT },
		{ DRIVER_INTEL, PERF_COUNT_HW_CACHE_ITLB, -EINVAL },
		{ DRIVER_ATOM, PERF_COUNT_HW_CACHE_L1D | MISS, -ENOENT },
		{ DRIVER_ATOM, PERF_COUNT_HW_CACHE_ITLB, -EINVAL },
		{ DRIVER_AMD, PERF_COUNT_HW_CACHE_LL, -ENOENT },
		{ DRIVER_AMD, PERF_COUNT_HW_CACHE_LL | MISS, -ENOENT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(lacking); i++) {
		if (lacking[i].driver == pmu->driver && lacking[i].id == id)
			return lacking[i].err;
	}
	return 0;
}

static int init_core_event(struct sim_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	const struct sim_pmu *pmu = event->pmu;
	const struct sim_event *leader = event->leader;
	const uint32_t id = (uint32_t)attr->config;

	if (event->cpu >= 0 && pmu->names_cpus && !cpuset_has(&pmu->cpus, event->cpu))
		return -ENOENT;
	if (strstr(pmu->name, "apple") && !attr->exclude_guest)
		return -EOPNOTSUPP;
	if (attr->type == PERF_TYPE_HW_CACHE) {
		event->config = CACHE_EVENT | id;
		return check_cache_event(pmu, id);
	}
	if (attr->type == PERF_TYPE_HARDWARE) {
		if (id >= PERF_COUNT_HW_MAX)
			return -EINVAL;
		event->config = generic_events(pmu)[id];
		if (!event->config)
			return -ENOENT;
	}
	if (metric_of(pmu, event->config) < 0)
		return 0;
	if (event->config >> 16 || attr->config1 || attr->config2 || attr->sample_period)
		return -EINVAL;
	return leader && leader->pmu == pmu && leader->config == SIM_SLOTS ? 0 : -EINVAL;
}

static bool filters_or_samples(const struct perf_event_attr *attr)
{
	return attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
	       attr->exclude_idle || attr->exclude_host || attr->exclude_guest ||
	       attr->sample_period;
}

static int init_uncore_event(struct sim_event *event)
{
	if (event->task || filters_or_samples(&event->attr))
		return -EINVAL;
	if (cpuset_has(&event->pmu->cpus, event->cpu))
		return 0;
	/* The event silently moves to the CPU that reads this PMU. */
	vec_for_each(reader, &event->pmu->cpus.cpus) {
		if (event->pmu->driver == DRIVER_CMN ||
		    cpu_numbered(*reader)->package == cpu_numbered(event->cpu)->package) {
			event->cpu = *reader;
			return 0;
		}
	}
	return -ENODEV;
}

static int init_breakpoint(struct sim_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	size_t taken = 0;

	if (attr->bp_type == HW_BREAKPOINT_R || !attr->bp_len ||
	    (attr->bp_type != HW_BREAKPOINT_X && attr->bp_addr % attr->bp_len))
		return -EINVAL;
	event->config = attr->bp_addr;
	vec_for_each(slot, &kernel.by_fd) {
		const struct sim_event *other = *slot;

		if (other && other->pmu == event->pmu)
			taken += (!other->task || !event->task || other->task == event->task) &&
				 (other->cpu < 0 || event->cpu < 0 || other->cpu == event->cpu);
	}
	return taken < BREAKPOINT_SLOTS ? 0 : -ENOSPC;
}

int driver_init_event(struct sim_event *event)
{
	event->pmu = find_pmu(event);
	event->config = event->attr.config;
	if (!event->pmu)
		return -ENOENT;
	switch (event->pmu->driver) {
	case DRIVER_SOFTWARE:
		return event->config <= LAST_SOFTWARE_EVENT ? 0 : -ENOENT;
	case DRIVER_TRACEPOINT:
		return 0;
	case DRIVER_BREAKPOINT:
		return init_breakpoint(event);
	case DRIVER_MSR:
		return filters_or_samples(&event->attr) || event->config > MSR_THERMAL_MARGIN
			       ? -EINVAL
			       : 0;
	default:
		return driver_is_core(event->pmu) ? init_core_event(event)
						  : init_uncore_event(event);
	}
}
