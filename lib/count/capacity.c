/* SPDX-License-Identifier: MIT */
#include "count/capacity.h"

#include <string.h>

#include "base/match.h"
#include "event/table.h"
#include "kernel/affinity.h"
#include "kernel/cpuid.h"
#include "kernel/perf.h"

enum {
	/* No driver has more. A PMU that runs this many events is not giving each a counter. */
	MOST_COUNTERS = 64,
	MOST_FIXED_EVENTS = 7,
};

/* The events that fill a PMU's counters, in that PMU's own encoding. */
struct test_events {
	const char *pmus; /* a glob */
	uint64_t general; /* it fits every general counter, and no fixed one */
	/* With the general counters full, each of these that still runs has a fixed one. */
	uint64_t fixed[MOST_FIXED_EVENTS];
};

static const struct test_events known_test_events[] = {
	/*
	 * 0xc5 is mispredicted branches on Intel, and mispredicted taken ones on AMD. Then
	 * instructions, cycles, reference cycles, slots, and three top-down events of E-cores.
	 */
	{ "cpu*", 0xc5, { 0xc0, 0x3c, 0x300, 0x400, 0x73, 0x19c, 0x2c2 } },
	/* Mispredicted branches; then cycles and instructions. */
	{ "armv[89]_*", 0x10, { 0x11, 0x08 } },
	/* The driver takes 0xff for a box's fixed counter. */
	{ "uncore_*", 0, { 0xff } },
	{ "amd_df", 0, { 0 } },
	{ "amd_l3", 0, { 0 } },
	{ "amd_umc_*", 0, { 0 } },
};

/* A group to which events are added until it can no longer be scheduled. */
struct test_group {
	const struct pmu *pmu;
	int fds[MOST_COUNTERS + MOST_FIXED_EVENTS];
	int count;
	uint64_t enabled_ns;
	uint64_t running_ns;
	bool has_failed; /* something other than a lack of counters stopped it */
};

static const struct {
	const char *name;
	const char *phrase;
} sources[] = {
	[CAPACITY_TRIAL] = { "trial", "found free by trial" },
	[CAPACITY_CPU] = { "cpu", "as the CPU reports" },
	[CAPACITY_TABLE] = { "table", "as in the vendor's tables" },
	[CAPACITY_DRIVER] = { "driver", "as in the driver" },
};

const char *capacity_source_name(enum capacity_source source)
{
	return sources[source].name;
}

const char *capacity_source_phrase(enum capacity_source source)
{
	return sources[source].phrase;
}

static int open_test_event(const struct test_group *group, uint64_t config)
{
	const bool is_core = group->pmu->kind == PMU_CORE;
	const bool leads = !group->count;
	union perf_attr attr = { .attr = { .size = sizeof(attr) } };

	attr.attr.type = group->pmu->type;
	attr.attr.config = config;
	attr.attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.attr.disabled = attr.attr.pinned = leads;
	attr.attr.exclude_kernel = attr.attr.exclude_hv = is_core;
	return perf_open(&attr, is_core ? 0 : -1, is_core ? -1 : group->pmu->cpus.cpus.items[0],
			 leads ? -1 : group->fds[0], 0);
}

/* A pinned group is scheduled at once. If it does not fit, read() gives 0 bytes. */
static bool can_be_scheduled(struct test_group *group)
{
	struct {
		uint64_t count, enabled_ns, running_ns;
	} now = { 0 };
	const int leader = group->fds[0];
	ssize_t length = perf_ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	bool has_run;

	if (!length)
		length = perf_read(leader, &now, sizeof(now));
	perf_ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
	group->has_failed |= length < 0;
	if (length != sizeof(now))
		return false;
	/* A coarse clock may not have moved at all. */
	has_run = now.running_ns > group->running_ns || now.enabled_ns == group->enabled_ns;
	group->enabled_ns = now.enabled_ns;
	group->running_ns = now.running_ns;
	return has_run;
}

/* A successful open proves nothing: the driver validates a group against an empty PMU. */
static bool grow(struct test_group *group, uint64_t config)
{
	int fd = open_test_event(group, config);

	if (fd < 0) {
		group->has_failed |= fd != -EINVAL && fd != -ENOSPC && fd != -ENOENT;
		return false;
	}
	group->fds[group->count++] = fd;
	if (can_be_scheduled(group))
		return true;
	perf_close(group->fds[--group->count]);
	return false;
}

static const struct test_events *test_events_for(const struct pmu *pmu)
{
	if (pmu->kind == PMU_OTHER || pmu->is_offline || strstr(pmu->name, "free_running"))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(known_test_events); i++) {
		if (match_glob(known_test_events[i].pmus, pmu->name))
			return &known_test_events[i];
	}
	return NULL;
}

static struct capacity fill(const struct pmu *pmu)
{
	const struct test_events *events = test_events_for(pmu);
	struct capacity capacity = { .source = CAPACITY_TRIAL };
	struct test_group group = { .pmu = pmu };

	while (events && group.count < MOST_COUNTERS && grow(&group, events->general))
		capacity.general++;
	for (size_t i = 0; group.count && i < MOST_FIXED_EVENTS && events->fixed[i]; i++)
		capacity.fixed += grow(&group, events->fixed[i]);
	while (group.count)
		perf_close(group.fds[--group.count]);
	if (group.has_failed || !capacity.general || capacity.general == MOST_COUNTERS)
		return (struct capacity){ 0 };
	return capacity;
}

static struct capacity ask_cpu(const struct pmu *pmu)
{
	struct capacity capacity = { .source = CAPACITY_CPU };

	if (pmu->kind == PMU_CORE &&
	    cpu_counters(pmu->is_hybrid, &capacity.general, &capacity.fixed))
		return capacity;
	return (struct capacity){ 0 };
}

/* On a hybrid chip, both CPUID and a thread's events depend on the core that runs it. */
static struct capacity on_cores_of(const struct pmu *pmu,
				   struct capacity (*ask)(const struct pmu *pmu))
{
	struct capacity capacity = { 0 };
	struct cpuset former = { 0 };

	if (!pmu->is_hybrid)
		return ask(pmu);
	if (!affinity_get(&former) && !affinity_set(&pmu->cpus)) {
		capacity = ask(pmu);
		affinity_set(&former);
	}
	cpuset_free(&former);
	return capacity;
}

struct capacity capacity_by_trial(const struct pmu *pmu)
{
	return on_cores_of(pmu, fill);
}

static struct capacity ask_tables(struct machine *machine, const struct pmu *pmu)
{
	struct table_counters counters;

	if (table_count_counters(machine, pmu, &counters) || counters.general < 0)
		return (struct capacity){ 0 };
	return (struct capacity){ .source = CAPACITY_TABLE,
				  .general = counters.general,
				  .fixed = counters.fixed };
}

static struct capacity ask_driver(const struct pmu *pmu)
{
	/* An event takes a counter in its node's crosspoint and one in the DTC above that. */
	static const struct capacity mesh = {
		.source = CAPACITY_DRIVER,
		.general = 8,
		.fixed = 1,
		.note = "for each DTC; at most 4 events on each crosspoint",
	};

	return match_has_prefix(pmu->name, "arm_cmn") ? mesh : (struct capacity){ 0 };
}

struct capacity capacity_of(struct machine *machine, const struct pmu *pmu)
{
	const bool is_this_machine = !strcmp(machine->sysfs, "/sys");
	struct capacity capacity = { 0 };

	if (is_this_machine)
		capacity = capacity_by_trial(pmu);
	if (!capacity.source && is_this_machine && !machine->cpuid)
		capacity = on_cores_of(pmu, ask_cpu);
	if (!capacity.source)
		capacity = ask_tables(machine, pmu);
	return capacity.source ? capacity : ask_driver(pmu);
}
