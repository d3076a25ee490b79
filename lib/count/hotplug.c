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

static void note_gap(const struct site *site, const char *reason)
{
	for (size_t i = 0; i < site->sheet->count; i++)
		account_gap(&site->sheet->accounts[i], reason);
}

/* Whether an uncore site's CPU has left the cpumask of its PMU. */
static bool has_moved(struct hwt_counters *counters, const struct site *site)
{
	const struct opener *opener = &counters->opener;
	const struct account *first = site->members.count ? site->members.items->account : NULL;
	const struct pmu *pmu =
		first ? opener->requests[opener_counter_of(opener, first->series)].instance->pmu
		      : NULL;
	char list[ONLINE_LIST_SIZE];

	counters->online.cpus.count = 0;
	return pmu && cpuset_has(&pmu->cpus, site->cpu) &&
	       !file_read(list, sizeof(list), "%s/cpumask", pmu->folder) &&
	       !cpuset_parse(&counters->online, list) && !cpuset_has(&counters->online, site->cpu);
}

static bool has_stalled(struct hwt_counters *counters, struct site *site, uint64_t elapsed_ns)
{
	const uint64_t clock_ns = site->clock_ns;
	const int64_t lag_ns = (int64_t)(elapsed_ns - clock_ns);
	const int64_t lost_ns = lag_ns - site->lag_ns;

	if (site->was_broken_up)
		return true;
	if (!site->has_clock || !counters->watch.is_running)
		return false;
	if (lost_ns < SUSPICIOUS_LAG_NS) {
		if (lag_ns < site->lag_ns)
			site->lag_ns = lag_ns;
		return false;
	}
	site->lag_ns = lag_ns;
	site_read(site, counters->buffer);
	if (site->has_clock && site->clock_ns == clock_ns)
		return true;
	if (site->is_uncore && lost_ns > LEAST_MOVE_MS * (int64_t)NS_PER_MS &&
	    has_moved(counters, site))
		note_gap(site, "the CPU that read this counter went offline, and nothing was "
			       "counted while the kernel moved it to another");
	return false;
}

void hotplug_note_start(const struct hwt_counters *counters, struct site *site)
{
	if (site->cpu >= 0)
		site->lag_ns = (int64_t)(stopwatch_elapsed(&counters->watch, perf_now_ns()) -
					 (site->has_clock ? site->clock_ns : 0));
}

static bool is_back(struct hwt_counters *counters, const struct site *site)
{
	const struct plan *plan = &counters->plan;
	const struct placement placement = { .tid = -1, .cpu = site->cpu, .leader_fd = -1 };
	int fd = opener_open(&counters->opener,
			     plan_member(plan, &plan->groups.items[plan->clock_group], 0),
			     &placement);

	if (fd >= 0)
		perf_close(fd);
	return fd >= 0;
}

static void reopen(struct hwt_counters *counters, struct site *site)
{
	if (site_open(site, &counters->opener, &counters->standing, counters->buffer)) {
		site_close(site);
		return;
	}
	log_line(&counters->log, "CPU %d is back", site->cpu);
	site->is_offline = false;
	site_enable(site, counters->watch.is_running);
	hotplug_note_start(counters, site);
	rotation_mend(&counters->rotation, site);
}

void hotplug_check(struct hwt_counters *counters, uint64_t now_ns)
{
	const uint64_t elapsed_ns = stopwatch_elapsed(&counters->watch, now_ns);

	vec_for_each(site, &counters->sites) {
		if (site->cpu < 0)
			continue;
		if (!site->is_offline && has_stalled(counters, site, elapsed_ns)) {
			log_line(&counters->log, "CPU %d has been offline", site->cpu);
			site->is_offline = true;
			site_close(site);
			rotation_mend(&counters->rotation, site);
		}
		if (!site->is_offline)
			continue;
		note_gap(site, "a CPU was offline in this span, and is counted again from the "
			       "first reading after its return");
		if (is_back(counters, site))
			reopen(counters, site);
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
