/* SPDX-License-Identifier: MIT */
/* The backend that opens each group once on each thread or CPU of the target, and reads it. */
#include <time.h>
#include <unistd.h>

#include "count/backends/backend.h"
#include "count/backends/rotation.h"
#include "kernel/files.h"
#include "machine/process.h"
#include "machine/topology.h"

enum {
	ATTACH_TRIES = 16,
	CLONE_POLL_NS = 100 * 1000,
	RUNNABLE_WAIT_MS = 500,
	/* A clone() can block on a lock, but a thread that blocks for longer is waiting for I/O. */
	BLOCKED_WAIT_MS = 50,
	CPUMASK_SIZE = 4096,
	MIN_UNCORE_MOVE_MS = 1,
};

struct plain {
	struct count_context *context;
	group_set_vec sets; /* with the context's run_groups */
	bool is_between_runs;
	struct rotation rotation;
	struct task_watch task_watch;
	struct group_set reference; /* see open_reference(); paused unless it is needed */
	int anchor_fds[2]; /* see anchor_spawner(); -1 if unused */
	struct cpuset cpumask; /* scratch */
};

struct set_filter {
	const struct plan *plan;
	const struct group_set *set;
};

static bool is_counted_at(const void *context, size_t info)
{
	const struct set_filter *filter = context;
	const size_t group = filter->plan->counters.items[info].group;

	return group != PLAN_NO_GROUP &&
	       group_set_takes(filter->set, &filter->plan->groups.items[group]);
}

static int explain_shortage(const struct plain *plain, int err)
{
	const struct plan *plan = &plain->context->plan;
	size_t needed = 0;
	size_t held = 0;

	for (size_t i = 0; err && i < plan->groups.count; i++) {
		if (i != plan->clock_group)
			needed += schedule_descriptors(&plan->groups.items[i],
						       plain->context->target.threads.count);
	}
	vec_for_each(set, &plain->sets)
		held += set->members.count;
	return open_error_explain_shortage(err, needed, held);
}

/* Fails with -ESRCH, and leaves nothing behind, if the thread has gone. */
static int add_set(struct plain *plain, struct group_set set, const struct labels *labels)
{
	const struct set_filter filter = { &plain->context->plan, &set };
	int err;

	set.totals =
		aggregator_add_place(&plain->context->aggregator, labels, is_counted_at, &filter);
	if (!set.totals)
		return -ENOMEM;
	err = group_set_open(&set, &plain->context->opener, &plain->context->run_groups);
	if (!err)
		err = vec_push(&plain->sets, set);
	if (!err)
		return 0;
	group_set_close(&set);
	aggregator_remove_place(&plain->context->aggregator, set.totals);
	return explain_shortage(plain, err);
}

static int open_on_thread(struct plain *plain, struct thread_id id)
{
	const struct group_set set = {
		.tid = id.tid,
		.cpu = -1,
		.inherit = plain->context->target.inherit,
		.enable_on_exec = plain->context->starts_at_exec,
		.stays_enabled = plain->context->target.inherit &&
				 plain->context->target.kind != TARGET_SELF,
	};
	struct labels labels = { 0 };

	labels_set_number(&labels, HWT_LABEL_PID, id.pid);
	labels_set_number(&labels, HWT_LABEL_TID, id.tid);
	return add_set(plain, set, &labels);
}

static bool has_set(const struct plain *plain, const struct named_task *task)
{
	vec_for_each(set, &plain->sets) {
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

static int open_on_threads(struct plain *plain)
{
	const struct target *target = &plain->context->target;
	bool has_thread_groups = false;

	for (size_t i = 0; i < plain->context->plan.groups.count; i++) {
		const struct plan_group *group = asked_group(&plain->context->plan, i);

		has_thread_groups |= group && !group->cpus;
	}
	if (!has_thread_groups)
		return 0;

	vec_for_each(thread, &target->threads) {
		int err = open_on_thread(plain, *thread);

		if (err == -ESRCH && target->kind == TARGET_WORKLOAD)
			return killed_early(target);
		if (err && err != -ESRCH)
			return err;
	}
	vec_for_each(task, &target->named) {
		if (!has_set(plain, task))
			return target_missing(task);
	}
	return 0;
}

static bool may_be_in_clone(struct plain *plain, struct group_set *set, uint64_t waited_ms)
{
	struct task_info info;

	if (set->tid == gettid() ||
	    thread_info(plain->context->events->machine.procfs, set->tid, &info) ||
	    info.is_sleeping || info.has_ended)
		return false;
	return (info.is_runnable || waited_ms < BLOCKED_WAIT_MS) &&
	       group_set_read_paused_ns(set) < LONGEST_CLONE_CPU_NS;
}

/*
 * A clone() that was in progress at the open gives its new thread no counters, and procfs shows
 * that thread only later. Waits until each thread has slept, or run for longer than a clone.
 * Returns false on a timeout.
 */
static bool wait_for_clones(struct plain *plain)
{
	const uint64_t start_ns = perf_now_ns();
	uint64_t waited_ms = 0;

	vec_for_each(set, &plain->sets) {
		while (may_be_in_clone(plain, set, waited_ms)) {
			if (waited_ms > RUNNABLE_WAIT_MS)
				return false;
			nanosleep(&(struct timespec){ .tv_nsec = CLONE_POLL_NS }, NULL);
			waited_ms = (perf_now_ns() - start_ns) / NS_PER_MS;
		}
	}
	return true;
}

/*
 * A thread that is created during the attach may or may not have inherited the counters. Opening
 * them on it could count it twice, so the attach starts over.
 */
static int open_on_all_threads(struct plain *plain)
{
	const struct machine *machine = &plain->context->events->machine;
	struct target *target = &plain->context->target;

	for (int try = 1;; try++) {
		int result = open_on_threads(plain);

		if (result || !target_has_processes(target) || !target->inherit ||
		    !plain->sets.count)
			return result;
		result = target_relist(target, machine);
		if (!result) {
			result = wait_for_clones(plain) ? target_relist(target, machine) : 1;
			/* Threads that are this late have most likely inherited the counters. */
			if (result > 0 && try >= ATTACH_TRIES / 2)
				break;
		}
		if (result <= 0)
			return result;
		if (try == ATTACH_TRIES)
			break;
		vec_for_each(set, &plain->sets) {
			group_set_close(set);
			aggregator_remove_place(&plain->context->aggregator, set->totals);
		}
		plain->sets.count = 0;
	}
	place_totals_add_caveat(
		plain->sets.items[0].totals, HWT_STATUS_PARTIAL,
		"threads were being created during the attach, and some may be missed; "
		"as root, --per-process misses none");
	return 0;
}

static bool needs_topology(const struct plain *plain)
{
	bool per_core = false;

	vec_for_each(event, &plain->context->events->list)
		per_core |= event->per_core;
	return per_core || plain->context->aggregator.frame.split & TOPOLOGY_LABELS & ~BY(CPU);
}

static int open_on_cpu(struct plain *plain, int cpu, bool is_uncore, bool with_topology)
{
	const label_set split = plain->context->aggregator.frame.split;
	struct machine *machine = &plain->context->events->machine;
	struct labels labels = { 0 };

	labels_set_number(&labels, HWT_LABEL_CPU, cpu);
	if (with_topology) {
		const char *cache = NULL;
		struct cpu_place place;
		int cluster = 0;
		int err = topology_place(machine, cpu, &place);

		if (!err && split & BY(CACHE))
			err = topology_cache(machine, cpu, plain->context->cache_level, &cache);
		if (!err && split & BY(CLUSTER))
			err = topology_cluster(machine, cpu, &cluster);
		if (err)
			return err;
		labels_set_text(&labels, HWT_LABEL_CACHE, cache);
		if (split & BY(CLUSTER))
			labels_set_number(&labels, HWT_LABEL_CLUSTER, cluster);
		labels_set_number(&labels, HWT_LABEL_CORE, place.core);
		labels_set_number(&labels, HWT_LABEL_DIE, place.die);
		labels_set_number(&labels, HWT_LABEL_PACKAGE, place.package);
		labels_set_number(&labels, HWT_LABEL_NODE, place.node);
	}
	return add_set(plain, (struct group_set){ .tid = -1, .cpu = cpu, .is_uncore = is_uncore },
		       &labels);
}

static int open_on_cpus(struct plain *plain, bool is_uncore)
{
	const bool with_topology = needs_topology(plain);
	const struct cpuset *previous = NULL;
	struct cpuset cpus = { 0 };
	int err = 0;

	for (size_t at = 0; at < plain->context->plan.groups.count; at++) {
		const struct plan_group *group = asked_group(&plain->context->plan, at);

		if (!group || !group->cpus || group->cpus == previous ||
		    plan_group_is_uncore(group) != is_uncore)
			continue;
		previous = group->cpus;
		for (size_t i = 0; !err && i < previous->cpus.count; i++)
			err = cpuset_add(&cpus, previous->cpus.items[i]);
	}
	for (size_t i = 0; !err && i < cpus.cpus.count; i++)
		err = open_on_cpu(plain, cpus.cpus.items[i], is_uncore, with_topology);
	plain->context->has_cpu_sets |= cpus.cpus.count > 0;
	cpuset_free(&cpus);
	return err;
}

static int reopen_sets(struct plain *plain)
{
	const struct target *target = &plain->context->target;

	vec_for_each(set, &plain->sets) {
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
		err = group_set_open(set, &plain->context->opener, &plain->context->run_groups);
		if (err == -ESRCH && is_workload)
			return killed_early(target);
		if (err && err != -ESRCH)
			return explain_shortage(plain, err);
	}
	return 0;
}

/*
 * When a CPU goes offline, the kernel detaches its events for good, without an error: their counts
 * and times merely stop. An uncore event moves to another CPU of its package, if there is one, but
 * counts nothing for the RCU grace period of the move.
 */
static void note_gap(const struct group_set *set, const char *reason)
{
	for (size_t i = 0; i < set->totals->count; i++)
		counter_total_note_gap(&set->totals->counters[i], reason);
}

/* Whether an uncore set's CPU has left the cpumask of its PMU. */
static bool has_moved(struct plain *plain, const struct group_set *set)
{
	const struct opener *opener = &plain->context->opener;
	const struct counter_total *first = set->members.count ? set->members.items->total : NULL;
	const struct pmu *pmu =
		first ? opener_request_of(opener, first->info)->instance->pmu : NULL;
	char list[CPUMASK_SIZE];

	plain->cpumask.cpus.count = 0;
	return pmu && cpuset_has(&pmu->cpus, set->cpu) &&
	       !file_read(list, sizeof(list), "%s/cpumask", pmu->directory) &&
	       !cpuset_parse(&plain->cpumask, list) && !cpuset_has(&plain->cpumask, set->cpu);
}

static bool has_stalled(struct plain *plain, struct group_set *set, uint64_t elapsed_ns)
{
	const uint64_t clock_ns = set->clock_ns;
	const int64_t lag_ns = (int64_t)(elapsed_ns - clock_ns);
	const int64_t lost_ns = lag_ns - set->lag_ns;

	if (set->was_broken_up)
		return true;
	if (!set->has_clock || !plain->context->stopwatch.is_running)
		return false;
	if (lost_ns < SUSPICIOUS_LAG_NS) {
		if (lag_ns < set->lag_ns)
			set->lag_ns = lag_ns;
		return false;
	}
	set->lag_ns = lag_ns;
	group_set_read(set);
	if (set->has_clock && set->clock_ns == clock_ns)
		return true;
	if (set->is_uncore && lost_ns > MIN_UNCORE_MOVE_MS * (int64_t)NS_PER_MS &&
	    has_moved(plain, set))
		note_gap(set, "the CPU that read this counter went offline, and nothing was "
			      "counted while the kernel moved it to another");
	return false;
}

/* The sets start one after another, so the clock of each lags behind the stopwatch. */
static void note_start_lag(const struct plain *plain, struct group_set *set)
{
	if (set->cpu >= 0)
		set->lag_ns =
			(int64_t)(stopwatch_elapsed(&plain->context->stopwatch, perf_now_ns()) -
				  (set->has_clock ? set->clock_ns : 0));
}

static void reopen_cpu(struct plain *plain, struct group_set *set)
{
	if (group_set_open(set, &plain->context->opener, &plain->context->run_groups)) {
		group_set_close(set);
		return;
	}
	log_line(plain->context->opener.log, "CPU %d is back", set->cpu);
	set->is_offline = false;
	group_set_enable(set, plain->context->stopwatch.is_running);
	note_start_lag(plain, set);
	rotation_reopen_cpu(&plain->rotation, set);
}

/* Closes the sets of CPUs that went offline, and reopens those that are back. */
static void check_hotplug(struct plain *plain, uint64_t now_ns)
{
	const uint64_t elapsed_ns = stopwatch_elapsed(&plain->context->stopwatch, now_ns);

	vec_for_each(set, &plain->sets) {
		if (set->cpu < 0)
			continue;
		if (!set->is_offline && has_stalled(plain, set, elapsed_ns)) {
			log_line(plain->context->opener.log, "CPU %d has been offline", set->cpu);
			set->is_offline = true;
			group_set_close(set);
			rotation_reopen_cpu(&plain->rotation, set);
		}
		if (!set->is_offline)
			continue;
		note_gap(set, "a CPU was offline in this span, and is counted again from the "
			      "first reading after its return");
		if (opener_can_open_clock(
			    &plain->context->opener,
			    &(struct placement){ .tid = -1, .cpu = set->cpu, .leader_fd = -1 }))
			reopen_cpu(plain, set);
	}
}

static int open_rotation(struct plain *plain)
{
	if (plain->context->runs > 1 || !plain->context->schedule.contention_sets.count)
		return 0;
	plain->rotation = (struct rotation){
		.schedule = &plain->context->schedule,
		.opener = &plain->context->opener,
		.task_watch = &plain->task_watch,
		.stopwatch = &plain->context->stopwatch,
		.base_sets = &plain->sets,
	};
	return explain_shortage(plain,
				rotation_open(&plain->rotation, plain->context->turn_ms,
					      plain->context->frame_ms, plain->context->epoll_fd));
}

/* Returns the descriptor of an event that never counts, and that no child inherits. */
static int open_anchor(const struct plain *plain, uint32_t type, uint64_t config)
{
	const union perf_attr attr = { .attr = { .size = sizeof(attr.attr),
						 .type = type,
						 .config = config,
						 .disabled = 1,
						 .exclude_kernel = 1,
						 .exclude_guest = 1 } };

	return perf_open(&attr, plain->context->target.workload->pid, -1, -1, 0);
}

static bool uses_core_pmu(const struct plan *plan)
{
	vec_for_each(counter, &plan->counters) {
		if (counter->instance && plan_may_multiplex(counter->instance))
			return true;
	}
	return false;
}

/*
 * At a switch, the kernel may swap the perf contexts of a parent and a child that has inherited all
 * its events. The child would then enable the spawner's own counters at its exec, and destroy them
 * at its exit. An anchor, which is one event that is not inherited, prevents that. Before Linux 6.2
 * a task has separate contexts for software and hardware events, so each needs one.
 */
static int anchor_spawner(struct plain *plain, bool has_task_rows)
{
	int fd = -EXDEV;

	if (!context_has_spawner(plain->context))
		return 0;
	if (plain->context->starts_at_exec && plain->context->target.inherit &&
	    !plain->context->has_cpu_sets && !has_task_rows &&
	    !plain->context->schedule.contention_sets.count)
		fd = plain->anchor_fds[0] =
			open_anchor(plain, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	if (fd >= 0 && uses_core_pmu(&plain->context->plan))
		fd = plain->anchor_fds[1] =
			open_anchor(plain, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	/* ENOENT means that there is no PMU, and so no hardware context. */
	if (plain->anchor_fds[0] < 0 || (fd < 0 && fd != -ENOENT))
		return error_set(EXDEV, "these counters cannot serve a spawner; make a workload "
					"for each run");
	return 0;
}

static int open_task_watch(struct plain *plain)
{
	struct task_watch *task_watch = &plain->task_watch;
	int err = 0;

	task_watch->opener = &plain->context->opener;
	task_watch->must_know_tasks =
		context_has_spawner(plain->context) ||
		(plain->rotation.cycles.count && plain->context->schedule.reopens);
	vec_for_each(set, &plain->sets) {
		const struct thread_id id = {
			(pid_t)set->totals->labels.values[HWT_LABEL_PID].number, set->tid
		};

		if (!err && set->cpu < 0 && set->members.count)
			err = task_watch_add(task_watch, id, set->totals);
	}
	return err ? err
		   : task_watch_open(task_watch, &plain->context->target, plain->context->epoll_fd);
}

/*
 * A program that counts itself may have other counters that need the hardware while these are
 * stopped. So these are really disabled for as long as that is likely to be safe, and each start is
 * checked against a reference clock that stays enabled.
 */
static int open_reference(struct plain *plain)
{
	const group_list clock = { .items = &plain->context->plan.clock_group, .count = 1 };

	plain->reference = (struct group_set){ .cpu = -1, .inherit = true, .stays_enabled = true };
	if (plain->context->target.kind != TARGET_SELF || !plain->context->target.inherit)
		return 0;
	plain->reference.tid = plain->context->target.threads.items[0].tid;
	return explain_shortage(plain,
				group_set_open(&plain->reference, &plain->context->opener, &clock));
}

/* Only a task that a descendant creates can miss a start: see group_set_set_counting(). */
static void keep_enabled_if_needed(struct plain *plain, struct group_set *set)
{
	if (plain->context->target.kind != TARGET_SELF || !set->inherit ||
	    !plain->task_watch.has_nested_forks)
		return;
	set->stays_enabled = true;
	/* This is repeated, for the tasks that missed it the last time. */
	group_set_enable(set, true);
}

static void read_sets(struct plain *plain, uint64_t now_ns)
{
	group_set_read(&plain->reference);
	vec_for_each(set, &plain->sets) {
		group_set_read(set);
		if (set->inherit && !plain->reference.is_paused)
			group_set_check_start(set, &plain->reference);
	}
	rotation_read(&plain->rotation, now_ns);
	if (plain->context->has_cpu_sets)
		check_hotplug(plain, now_ns);
}

static void prepare_enable(void *state, bool enabled)
{
	struct plain *plain = state;

	/* Once its counters are stopped, nothing shows that a CPU has been offline. */
	if (!enabled && plain->context->has_cpu_sets)
		read_sets(plain, perf_now_ns());
	task_watch_update(&plain->task_watch);
	plain->task_watch.is_counting = enabled;
}

static void enable(void *state, bool enabled, bool is_run_start)
{
	struct plain *plain = state;
	const bool was_checked = !plain->reference.is_paused;

	group_set_set_counting(&plain->reference, false);
	vec_for_each(set, &plain->sets) {
		keep_enabled_if_needed(plain, set);
		if (!(is_run_start && set->enable_on_exec))
			group_set_set_counting(set, enabled);
		if (enabled)
			note_start_lag(plain, set);
		else if (was_checked && set->inherit)
			group_set_check_start(set, &plain->reference);
	}
	if (enabled && !is_run_start && task_watch_may_have_descendants(&plain->task_watch))
		group_set_set_counting(&plain->reference, true);
	rotation_enable(&plain->rotation, enabled, is_run_start);
}

static void service(void *state)
{
	struct plain *plain = state;
	const struct count_context *context = plain->context;

	task_decoder_skip_ended(&plain->task_watch.decoder);
	task_watch_update(&plain->task_watch);
	rotation_service(&plain->rotation,
			 !context->waits_for_start && (!context->starts_at_exec ||
						       context->target.workload->started_ns));
}

static int read_totals(void *state, struct frame_request *request)
{
	struct plain *plain = state;
	struct count_context *context = plain->context;

	read_sets(plain, request->now_ns);
	task_watch_update(&plain->task_watch);
	if (context_workload_has_ended(context) && context->target.inherit &&
	    task_watch_check_workload(&plain->task_watch, context->target.workload,
				      !context->was_stopped))
		remarks_add(&context->aggregator.frame.remarks, "processes_left", PROCESSES_LEFT);
	return 0;
}

static int begin_run(void *state)
{
	struct plain *plain = state;
	int err = plain->is_between_runs ? reopen_sets(plain) : 0;

	plain->is_between_runs = false;
	if (!err)
		err = open_task_watch(plain);
	return err ? err : open_reference(plain);
}

static void end_run(void *state)
{
	struct plain *plain = state;

	vec_for_each(set, &plain->sets)
		group_set_close(set);
	group_set_close(&plain->reference);
	task_watch_release(&plain->task_watch);
	plain->is_between_runs = true;
}

static void release(void *state)
{
	struct plain *plain = state;

	rotation_release(&plain->rotation);
	end_run(plain);
	vec_free(&plain->sets);
	cpuset_free(&plain->cpumask);
	for (size_t i = 0; i < ARRAY_SIZE(plain->anchor_fds); i++) {
		if (plain->anchor_fds[i] >= 0)
			perf_close(plain->anchor_fds[i]);
	}
}

static int open_sets(struct plain *plain, struct count_context *context, bool only_uncore)
{
	int err;

	*plain = (struct plain){ .context = context, .anchor_fds = { -1, -1 } };
	err = only_uncore ? 0 : open_on_all_threads(plain);
	if (!err && !only_uncore)
		err = open_on_cpus(plain, false);
	if (!err)
		err = open_on_cpus(plain, true);
	if (!err)
		err = anchor_spawner(plain, only_uncore);
	if (!err)
		err = open_rotation(plain);
	if (err)
		release(plain);
	return err;
}

static int open_plain(void *state, struct count_context *context)
{
	return open_sets(state, context, false);
}

static int open_uncore(void *state, struct count_context *context)
{
	return open_sets(state, context, true);
}

const struct backend_ops plain_backend = {
	.state_size = sizeof(struct plain),
	.open = open_plain,
	.service = service,
	.enable = enable,
	.read = read_totals,
	.release = release,
	.prepare_enable = prepare_enable,
	.begin_run = begin_run,
	.end_run = end_run,
};

const struct backend_ops uncore_backend = {
	.state_size = sizeof(struct plain),
	.open = open_uncore,
	.service = service,
	.enable = enable,
	.read = read_totals,
	.release = release,
	.prepare_enable = prepare_enable,
};
