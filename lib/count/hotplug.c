/* SPDX-License-Identifier: MIT */
/*
 * CPUs that go offline and come back. The kernel then detaches their events for good, without an
 * error: the counts and times merely stand still. An uncore event moves to another CPU by itself,
 * for as long as its package has one, but counts nothing for the RCU grace period of the move.
 */
#include "count/counters.h"
#include "kernel/files.h"
#include "machine/topology.h"

enum {
	ONLINE_LIST_SIZE = 4096,
	LEAST_MOVE_MS = 1,
};

static void note_gap(const struct group_set *set, const char *reason)
{
	for (size_t i = 0; i < set->totals->count; i++)
		counter_total_note_gap(&set->totals->counters[i], reason);
}

/* Whether an uncore site's CPU has left the cpumask of its PMU. */
static bool has_moved(struct hwt_counters *counters, const struct group_set *set)
{
	const struct opener *opener = &counters->opener;
	const struct counter_total *first = set->members.count ? set->members.items->total : NULL;
	const struct pmu *pmu =
		first ? opener->requests[opener_counter_of(opener, first->info)].instance->pmu
		      : NULL;
	char list[ONLINE_LIST_SIZE];

	counters->online.cpus.count = 0;
	return pmu && cpuset_has(&pmu->cpus, set->cpu) &&
	       !file_read(list, sizeof(list), "%s/cpumask", pmu->folder) &&
	       !cpuset_parse(&counters->online, list) && !cpuset_has(&counters->online, set->cpu);
}

static bool has_stalled(struct hwt_counters *counters, struct group_set *set, uint64_t elapsed_ns)
{
	const uint64_t clock_ns = set->clock_ns;
	const int64_t lag_ns = (int64_t)(elapsed_ns - clock_ns);
	const int64_t lost_ns = lag_ns - set->lag_ns;

	if (set->was_broken_up)
		return true;
	if (!set->has_clock || !counters->watch.is_running)
		return false;
	if (lost_ns < SUSPICIOUS_LAG_NS) {
		if (lag_ns < set->lag_ns)
			set->lag_ns = lag_ns;
		return false;
	}
	set->lag_ns = lag_ns;
	group_set_read(set, counters->buffer);
	if (set->has_clock && set->clock_ns == clock_ns)
		return true;
	if (set->is_uncore && lost_ns > LEAST_MOVE_MS * (int64_t)NS_PER_MS &&
	    has_moved(counters, set))
		note_gap(set, "the CPU that read this counter went offline, and nothing was "
			      "counted while the kernel moved it to another");
	return false;
}

void hotplug_note_start(const struct hwt_counters *counters, struct group_set *set)
{
	if (set->cpu >= 0)
		set->lag_ns = (int64_t)(stopwatch_elapsed(&counters->watch, perf_now_ns()) -
					(set->has_clock ? set->clock_ns : 0));
}

static bool is_back(struct hwt_counters *counters, const struct group_set *set)
{
	const struct plan *plan = &counters->plan;
	const struct placement placement = { .tid = -1, .cpu = set->cpu, .leader_fd = -1 };
	int fd = opener_open(&counters->opener,
			     plan_member(plan, &plan->groups.items[plan->clock_group], 0),
			     &placement);

	if (fd >= 0)
		perf_close(fd);
	return fd >= 0;
}

static void reopen(struct hwt_counters *counters, struct group_set *set)
{
	if (group_set_open(set, &counters->opener, &counters->standing, counters->buffer)) {
		group_set_close(set);
		return;
	}
	log_line(&counters->log, "CPU %d is back", set->cpu);
	set->is_offline = false;
	group_set_enable(set, counters->watch.is_running);
	hotplug_note_start(counters, set);
	rotation_reopen_cpu(&counters->rotation, set);
}

void hotplug_check(struct hwt_counters *counters, uint64_t now_ns)
{
	const uint64_t elapsed_ns = stopwatch_elapsed(&counters->watch, now_ns);

	vec_for_each(set, &counters->sets) {
		if (set->cpu < 0)
			continue;
		if (!set->is_offline && has_stalled(counters, set, elapsed_ns)) {
			log_line(&counters->log, "CPU %d has been offline", set->cpu);
			set->is_offline = true;
			group_set_close(set);
			rotation_reopen_cpu(&counters->rotation, set);
		}
		if (!set->is_offline)
			continue;
		note_gap(set, "a CPU was offline in this span, and is counted again from the "
			      "first reading after its return");
		if (is_back(counters, set))
			reopen(counters, set);
	}
}

bool hotplug_may_add_cpus(struct hwt_counters *counters)
{
	const struct cpuset *possible;

	return counters->target.wants_all_cpus &&
	       !topology_possible(&counters->events->machine, &possible) &&
	       possible->cpus.count > counters->target.cpus.cpus.count;
}

bool hotplug_has_added_cpus(struct hwt_counters *counters)
{
	char list[ONLINE_LIST_SIZE];
	bool has_added = false;

	counters->online.cpus.count = 0;
	if (file_read(list, sizeof(list), "%s/devices/system/cpu/online",
		      counters->events->machine.sysfs) ||
	    cpuset_parse(&counters->online, list))
		return false;
	vec_for_each(cpu, &counters->online.cpus)
		has_added |= !cpuset_has(&counters->target.cpus, *cpu);
	return has_added;
}
