/* SPDX-License-Identifier: MIT */
/* Opens a plan on the threads and CPUs of a target. */
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "count/counters.h"
#include "count/workload.h"
#include "machine/process.h"
#include "machine/topology.h"

#define BY_TOPOLOGY                                                                   \
	(HWT_BY(HWT_LABEL_CORE) | HWT_BY(HWT_LABEL_DIE) | HWT_BY(HWT_LABEL_PACKAGE) | \
	 HWT_BY(HWT_LABEL_NODE))

enum {
	ATTACH_TRIES = 16,
	CLONE_POLL_NS = 100 * 1000,
	RUNNABLE_WAIT_MS = 500,
	/* A clone() can block on a lock, but a thread that blocks for longer is waiting for I/O. */
	BLOCKED_WAIT_MS = 50,
	SPARE_DESCRIPTORS = 4,
};

struct place {
	const struct plan *plan;
	const struct group_set *set;
};

static bool is_counted_at(const void *context, size_t info)
{
	const struct place *place = context;
	const size_t group = place->plan->counters.items[info].group;

	return group != PLAN_NO_GROUP &&
	       group_set_takes(place->set, &place->plan->groups.items[group]);
}

static size_t descriptors_needed(const struct hwt_counters *counters)
{
	const struct plan *plan = &counters->plan;
	size_t total = counters->tracker.descriptors;

	for (size_t i = 0; i < plan->groups.count; i++) {
		const bool is_tracked = counters->tracker.descriptors &&
					!plan_group_is_uncore(&plan->groups.items[i]);

		if (i != plan->clock_group && !is_tracked)
			total += schedule_descriptors(&plan->groups.items[i],
						      counters->target.threads.count);
	}
	return total;
}

/* Those that are open for anything but counters, and a few for the output, timers and procfs. */
static size_t other_descriptors(const struct hwt_counters *counters, size_t limit)
{
	size_t used = limit - process_free_descriptors(SIZE_MAX);

	vec_for_each(set, &counters->sets)
		used -= set->members.count < used ? set->members.count : used;
	return used + SPARE_DESCRIPTORS;
}

int counters_explain_shortage(const struct hwt_counters *counters, int err)
{
	struct rlimit limit = { 0 };
	size_t needed;

	if (err == -ENOMEM)
		return error_no_memory();
	if (err == -ENFILE)
		return error_set(ENFILE, "the machine has run out of file descriptors; "
					 "raise fs.file-max, or count fewer events");
	if (err != -EMFILE)
		return err;
	getrlimit(RLIMIT_NOFILE, &limit);
	needed = descriptors_needed(counters);
	return error_set(EMFILE,
			 "too few file descriptors: the counters need %zu, the process %zu in all, "
			 "and the limit is %llu; raise ulimit -n, or count fewer events",
			 needed, needed + other_descriptors(counters, limit.rlim_cur),
			 (unsigned long long)limit.rlim_cur);
}

/* Fails with -ESRCH, and leaves nothing behind, if the thread has gone. */
static int add_set(struct hwt_counters *counters, struct group_set set, const struct labels *labels)
{
	const struct place place = { &counters->plan, &set };
	int err;

	set.totals = aggregator_add_place(&counters->aggregator, labels, is_counted_at, &place);
	if (!set.totals)
		return -ENOMEM;
	err = group_set_open(&set, &counters->opener, &counters->standing, counters->buffer);
	if (!err)
		err = vec_push(&counters->sets, set);
	if (!err)
		return 0;
	group_set_close(&set);
	aggregator_remove_place(&counters->aggregator, set.totals);
	return counters_explain_shortage(counters, err);
}

static int place_on_thread(struct hwt_counters *counters, struct thread_id id)
{
	const struct group_set set = {
		.tid = id.tid,
		.cpu = -1,
		.inherit = counters->target.inherit,
		.enable_on_exec = counters->starts_at_exec,
		.stays_enabled = counters->target.inherit && counters->target.kind != TARGET_SELF,
	};
	struct labels labels = { 0 };

	labels_set_number(&labels, HWT_LABEL_PID, id.pid);
	labels_set_number(&labels, HWT_LABEL_TID, id.tid);
	return add_set(counters, set, &labels);
}

static bool has_set(const struct hwt_counters *counters, const struct named_task *task)
{
	vec_for_each(set, &counters->sets) {
		if (task->thread_alone
			    ? set->tid == task->id.tid
			    : set->totals->labels.values[HWT_LABEL_PID].number == task->id.pid)
			return true;
	}
	return false;
}

static int killed_early(const struct target *target)
{
	return error_set(ESRCH, "'%s' was killed before it could start", target->workload->program);
}

static const struct plan_group *asked_group(const struct plan *plan, size_t at)
{
	return at == plan->clock_group ? NULL : &plan->groups.items[at];
}

static int place_on_threads(struct hwt_counters *counters)
{
	const struct target *target = &counters->target;
	bool has_thread_groups = false;

	for (size_t i = 0; i < counters->plan.groups.count; i++) {
		const struct plan_group *group = asked_group(&counters->plan, i);

		has_thread_groups |= group && !group->cpus;
	}
	if (!has_thread_groups)
		return 0;

	vec_for_each(thread, &target->threads) {
		int err = place_on_thread(counters, *thread);

		if (err == -ESRCH && target->kind == TARGET_WORKLOAD)
			return killed_early(target);
		if (err && err != -ESRCH)
			return err;
	}
	vec_for_each(task, &target->named) {
		if (!has_set(counters, task))
			return target_missing(task);
	}
	return 0;
}

static bool may_be_in_clone(struct hwt_counters *counters, struct group_set *set,
			    uint64_t waited_ms)
{
	struct task_info info;

	if (set->tid == gettid() ||
	    thread_info(counters->events->machine.procfs, set->tid, &info) || info.is_sleeping ||
	    info.has_ended)
		return false;
	return (info.is_runnable || waited_ms < BLOCKED_WAIT_MS) &&
	       group_set_read_paused_ns(set, counters->buffer) < LONGEST_CLONE_CPU_NS;
}

/*
 * A clone() that was under way at the open gives its new thread no counters, and procfs shows that
 * thread only later. Waits until each thread has slept or has run on. Returns false if one has not.
 */
static bool await_clones(struct hwt_counters *counters)
{
	const uint64_t start_ns = perf_now_ns();
	uint64_t waited_ms = 0;

	vec_for_each(set, &counters->sets) {
		while (may_be_in_clone(counters, set, waited_ms)) {
			if (waited_ms > RUNNABLE_WAIT_MS)
				return false;
			nanosleep(&(struct timespec){ .tv_nsec = CLONE_POLL_NS }, NULL);
			waited_ms = (perf_now_ns() - start_ns) / NS_PER_MS;
		}
	}
	return true;
}

/*
 * A thread that is born during the attach has inherited the counters, or has not, and nothing
 * tells which. Opening them on it could count it twice, so the attach starts over.
 */
static int place_on_settled_threads(struct hwt_counters *counters)
{
	const struct machine *machine = &counters->events->machine;
	struct target *target = &counters->target;

	for (int try = 1;; try++) {
		int result = place_on_threads(counters);

		if (result || !target_has_processes(target) || !target->inherit ||
		    !counters->sets.count)
			return result;
		result = target_relist(target, machine);
		if (!result) {
			result = await_clones(counters) ? target_relist(target, machine) : 1;
			/* Threads that are this late have most likely inherited the counters. */
			if (result > 0 && try >= ATTACH_TRIES / 2)
				break;
		}
		if (result <= 0)
			return result;
		if (try == ATTACH_TRIES)
			break;
		vec_for_each(set, &counters->sets) {
			group_set_close(set);
			aggregator_remove_place(&counters->aggregator, set->totals);
		}
		counters->sets.count = 0;
	}
	for (size_t i = 0; i < counters->sets.items[0].totals->count; i++)
		counter_total_add_caveat(
			&counters->sets.items[0].totals->counters[i], HWT_STATUS_PARTIAL,
			"threads were being created during the attach, and some may be missed; "
			"as root, --per-process misses none");
	return 0;
}

static bool needs_topology(const struct hwt_counters *counters)
{
	bool per_core = false;

	vec_for_each(event, &counters->events->list)
		per_core |= event->per_core;
	return per_core || counters->aggregator.frame.split & BY_TOPOLOGY;
}

static int place_on_cpu(struct hwt_counters *counters, int cpu, bool is_uncore, bool with_topology)
{
	struct labels labels = { 0 };

	labels_set_number(&labels, HWT_LABEL_CPU, cpu);
	if (with_topology) {
		struct cpu_place place;
		int err = topology_place(&counters->events->machine, cpu, &place);

		if (err)
			return err;
		labels_set_number(&labels, HWT_LABEL_CORE, place.core);
		labels_set_number(&labels, HWT_LABEL_DIE, place.die);
		labels_set_number(&labels, HWT_LABEL_PACKAGE, place.package);
		labels_set_number(&labels, HWT_LABEL_NODE, place.node);
	}
	return add_set(counters,
		       (struct group_set){ .tid = -1, .cpu = cpu, .is_uncore = is_uncore },
		       &labels);
}

static int place_on_cpus(struct hwt_counters *counters, bool is_uncore)
{
	const bool with_topology = needs_topology(counters);
	const struct cpuset *previous = NULL;
	struct cpuset cpus = { 0 };
	int err = 0;

	for (size_t at = 0; at < counters->plan.groups.count; at++) {
		const struct plan_group *group = asked_group(&counters->plan, at);

		if (!group || !group->cpus || group->cpus == previous ||
		    plan_group_is_uncore(group) != is_uncore)
			continue;
		previous = group->cpus;
		for (size_t i = 0; !err && i < previous->cpus.count; i++)
			err = cpuset_add(&cpus, previous->cpus.items[i]);
	}
	for (size_t i = 0; !err && i < cpus.cpus.count; i++)
		err = place_on_cpu(counters, cpus.cpus.items[i], is_uncore, with_topology);
	counters->has_cpu_sets |= cpus.cpus.count > 0;
	cpuset_free(&cpus);
	return err;
}

static bool is_counted_somewhere(const struct plan *plan, const struct plan_counter *counter)
{
	const struct plan_group *group;

	if (counter->group == PLAN_NO_GROUP)
		return false;
	group = &plan->groups.items[counter->group];
	return !group->cpus || group->cpus->cpus.count;
}

/* Whether this is the first series of an event that no site counts. */
static bool is_unplaced(const void *context, size_t info)
{
	const struct plan *plan = context;
	const struct plan_counter *counters = plan->counters.items;
	const size_t event = counters[info].event;

	if (info && counters[info - 1].event == event)
		return false;
	for (size_t i = info; i < plan->asked_count && counters[i].event == event; i++) {
		if (is_counted_somewhere(plan, &counters[i]))
			return false;
	}
	return true;
}

static int place_the_rest(struct hwt_counters *counters)
{
	struct place_totals *totals = aggregator_add_place(
		&counters->aggregator, &(struct labels){ 0 }, is_unplaced, &counters->plan);

	if (!totals)
		return -ENOMEM;
	counters->unplaced = totals;
	for (size_t i = 0; i < totals->count; i++) {
		struct counter_total *total = &totals->counters[i];
		const enum event_kind kind = counters->events->list.items[total->info->index].kind;

		if ((kind == EVENT_USER_TIME || kind == EVENT_SYSTEM_TIME) &&
		    counters->target.kind == TARGET_PROGRAMS)
			counter_total_add_caveat(
				total, HWT_STATUS_NOT_COUNTED,
				"the times of a program's processes go with them when they "
				"exit; count task-clock instead");
		if (kind == EVENT_COUNTER)
			counter_total_add_caveat(
				total, HWT_STATUS_NOT_COUNTED,
				"none of the chosen CPUs has this event's PMU; choose others");
	}
	return 0;
}

int counters_place(struct hwt_counters *counters)
{
	const bool is_tracked = counters->tracker.mechanism;
	int err = is_tracked ? 0 : place_on_settled_threads(counters);

	if (!err && !is_tracked)
		err = place_on_cpus(counters, false);
	if (!err)
		err = place_on_cpus(counters, true);
	return err ? err : place_the_rest(counters);
}

int counters_place_again(struct hwt_counters *counters)
{
	const struct target *target = &counters->target;

	vec_for_each(set, &counters->sets) {
		const bool is_workload = set->cpu < 0 && target->kind == TARGET_WORKLOAD;
		int err;

		if (is_workload) {
			set->tid = target->workload->pid;
			labels_set_number(&set->totals->labels, HWT_LABEL_PID, set->tid);
			labels_set_number(&set->totals->labels, HWT_LABEL_TID, set->tid);
		}
		set->lag_ns = 0;
		if (set->is_offline)
			continue;
		err = group_set_open(set, &counters->opener, &counters->standing, counters->buffer);
		if (err == -ESRCH && is_workload)
			return killed_early(target);
		if (err && err != -ESRCH)
			return counters_explain_shortage(counters, err);
	}
	return 0;
}
