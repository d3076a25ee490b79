/* SPDX-License-Identifier: MIT */
#include "count/counters.h"

#include <sys/epoll.h>
#include <unistd.h>

#include "base/fork.h"
#include "base/options.h"
#include "count/workload.h"
#include "machine/topology.h"

#define KNOWN_FLAGS ((uint64_t)HWT_COUNTERS_BACKGROUND * 2 - 1)
#define KNOWN_LABELS (HWT_BY(LABEL_COUNT) - 1)

static int check_something_counts(const struct hwt_counters *counters)
{
	struct hwt_reading first = { 0 };

	/* Processes that can be counted may yet come. */
	for (size_t i = 0;
	     counters->target.kind == TARGET_PROGRAMS && i < counters->plan.asked_count; i++) {
		if (status_has_value(counters->aggregator.infos[i].caveat.status))
			return 0;
	}
	vec_for_each(entry, &counters->aggregator.entries) {
		/* What was left out on purpose is no failure. */
		if (counter_total_can_count(entry->total) ||
		    counters->events->list.items[entry->total->info->index].is_omitted)
			return 0;
		if (!first.name) {
			first.name = entry->total->info->name;
			counter_total_read(entry->totals, entry->total, HWT_SPAN_TOTAL, &first);
			/* A refusal of the event says more than that no task has a row. */
			if (!status_has_value(entry->total->info->caveat.status))
				first.reason = entry->total->info->caveat.reason;
		}
	}
	if (!first.name)
		return 0;
	return error_set(first.status == HWT_STATUS_DENIED ? EACCES : EOPNOTSUPP,
			 "cannot count %s%s: %s", first.name,
			 counters->events->list.count > 1 ? ", nor any other event" : "",
			 first.reason);
}

static int open_cputime(struct hwt_counters *counters)
{
	if (counters->target.kind == TARGET_PROGRAMS)
		return 0;
	vec_for_each(event, &counters->events->list) {
		if (event->kind == EVENT_USER_TIME || event->kind == EVENT_SYSTEM_TIME)
			return cputime_open(&counters->cputime, &counters->target,
					    counters->events->machine.procfs);
	}
	return 0;
}

static int schedule(struct hwt_counters *counters, const struct hwt_counters_options *options)
{
	const struct schedule_options wishes = {
		.sharing = options->sharing,
		.turn_events = options->turn_events,
		.threads = counters->target.threads.count,
		.has_no_slices = counters->tracker.mechanism,
	};
	struct fit_test fit_test = { .opener = &counters->opener };
	int err = fit_test_split_groups(&fit_test, &counters->plan);

	if (!err)
		err = schedule_make(&counters->schedule, &counters->plan, &fit_test, &wishes);
	fit_test_release(&fit_test);
	counters->runs = options->sharing == HWT_SHARING_RUNS && counters->schedule.max_slices
				 ? counters->schedule.max_slices
				 : 1;
	return err ? err : runs_choose_groups(counters);
}

static int plan(struct hwt_counters *counters, const struct hwt_counters_options *options)
{
	struct tracker *tracker = &counters->tracker;
	const struct target *target = &counters->target;
	int err = tracker_choose(tracker, target, options);

	vec_for_each(event, &counters->events->list) {
		if (!err && event->cgroup && target->kind != TARGET_CPUS)
			err = error_set(EINVAL,
					"%s is bound to a cgroup, so its target must be CPUs",
					event->name);
	}
	return err ? err
		   : plan_make(&counters->plan, counters->events, tracker_cpus(tracker, target));
}

static bool omits_cpus(const struct hwt_counters *counters)
{
	const size_t chosen = counters->target.cpus.cpus.count;
	const struct cpuset *online;

	return chosen && !topology_online(&counters->events->machine, &online) &&
	       chosen < online->cpus.count;
}

static int prepare(struct hwt_counters *counters, const struct hwt_counters_options *options)
{
	struct hwt_events *events = counters->events;
	struct target *target = &counters->target;
	int err = target_resolve(target, &events->machine, options);

	if (!err)
		err = plan(counters, options);
	if (!err)
		err = aggregator_init(&counters->aggregator, counters->plan.asked_count,
				      counters->split);
	if (!err)
		err = opener_init(&counters->opener, events, &counters->plan,
				  counters->aggregator.infos, &counters->log);
	if (!err)
		err = schedule(counters, options);
	if (err)
		return err;
	counters->aggregator.evaluation.omits_cpus = omits_cpus(counters);

	counters->opens_stopped = options->flags & HWT_COUNTERS_STOPPED;
	counters->starts_at_exec = target->kind == TARGET_WORKLOAD && !counters->opens_stopped;
	counters->may_gain_cpus = hotplug_may_add_cpus(counters);
	counters->buffer =
		calloc(group_set_buffer_words(&counters->plan), sizeof(*counters->buffer));
	return counters->buffer ? 0 : error_no_memory();
}

static int open_tracker(struct hwt_counters *counters, const struct hwt_counters_options *options)
{
	struct tracker *tracker = &counters->tracker;

	if (!tracker->mechanism)
		return 0;
	tracker->opener = &counters->opener;
	tracker->target = &counters->target;
	tracker->flags = options->flags;
	tracker->buffer = counters->buffer;
	tracker->epoll_fd = counters->epoll_fd;
	tracker->starts_at_exec = counters->starts_at_exec;
	return counters_explain_shortage(counters, tracker_open(tracker, &counters->aggregator));
}

static int open_rotation(struct hwt_counters *counters, const struct hwt_counters_options *options)
{
	if (counters->runs > 1 || !counters->schedule.contention_sets.count)
		return 0;
	counters->rotation = (struct rotation){
		.schedule = &counters->schedule,
		.opener = &counters->opener,
		.follower = &counters->follower,
		.watch = &counters->watch,
		.base_sets = &counters->sets,
		.buffer = counters->buffer,
	};
	return counters_explain_shortage(counters,
					 rotation_open(&counters->rotation, options->turn_ms,
						       options->frame_ms, counters->epoll_fd));
}

static bool has_spawner(const struct hwt_counters *counters)
{
	return counters->target.workload && counters->target.workload->spawner;
}

/* Returns the descriptor of an event that never counts, and that no child inherits. */
static int open_anchor(const struct hwt_counters *counters, uint32_t type, uint64_t config)
{
	const union perf_attr attr = { .attr = { .size = sizeof(attr.attr),
						 .type = type,
						 .config = config,
						 .disabled = 1,
						 .exclude_kernel = 1,
						 .exclude_guest = 1 } };

	return perf_open(&attr, counters->target.workload->pid, -1, -1, 0);
}

static bool uses_core_pmu(const struct plan *plan)
{
	vec_for_each(counter, &plan->counters) {
		if (counter->instance && plan_takes_counter(counter->instance) &&
		    counter->instance->type != PERF_TYPE_BREAKPOINT)
			return true;
	}
	return false;
}

/*
 * The kernel may swap the counters of a parent and a child that has inherited them all. The child
 * would then start the spawner's own at its exec, and take them to its grave. One counter that is
 * not inherited prevents that. Before Linux 6.2 a task has one context for software events and
 * another for hardware events, which are swapped apart, so each needs such a counter.
 */
static int anchor_spawner(struct hwt_counters *counters)
{
	int fd = -EXDEV;

	if (!has_spawner(counters))
		return 0;
	if (counters->starts_at_exec && counters->target.inherit && !counters->has_cpu_sets &&
	    !counters->tracker.mechanism && !counters->schedule.contention_sets.count)
		fd = counters->anchor_fd =
			open_anchor(counters, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	if (fd >= 0 && uses_core_pmu(&counters->plan))
		fd = counters->hardware_anchor_fd =
			open_anchor(counters, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	/* ENOENT means that there is no PMU, and so no hardware context. */
	if (counters->anchor_fd < 0 || (fd < 0 && fd != -ENOENT))
		return error_set(EXDEV, "these counters cannot serve a spawner; make a workload "
					"for each run");
	return 0;
}

static int open_follower(struct hwt_counters *counters)
{
	struct follower *follower = &counters->follower;
	int err = 0;

	follower_init(follower, &counters->opener);
	follower->must_know_tasks = has_spawner(counters) ||
				    (counters->rotation.cycles.count && counters->schedule.reopens);
	vec_for_each(set, &counters->sets) {
		const struct thread_id id = {
			(pid_t)set->totals->labels.values[HWT_LABEL_PID].number, set->tid
		};

		if (!err && set->cpu < 0 && set->members.count)
			err = follower_add(follower, id, set->totals);
	}
	return err ? err : follower_open(follower, &counters->target, counters->epoll_fd);
}

/*
 * A program that counts itself may have other counters that need the hardware while these are
 * stopped. So these are really disabled for as long as that is likely to be safe, and a clock that
 * stays enabled checks each start.
 */
static int open_reference(struct hwt_counters *counters)
{
	const group_list clock = { .items = &counters->plan.clock_group, .count = 1 };

	counters->reference =
		(struct group_set){ .cpu = -1, .inherit = true, .stays_enabled = true };
	if (counters->target.kind != TARGET_SELF || !counters->target.inherit ||
	    counters->tracker.mechanism)
		return 0;
	counters->reference.tid = counters->target.threads.items[0].tid;
	return counters_explain_shortage(
		counters,
		group_set_open(&counters->reference, &counters->opener, &clock, counters->buffer));
}

/* Only a task that a descendant creates can miss a start: see group_set_set_counting(). */
static void keep_enabled_if_needed(struct hwt_counters *counters, struct group_set *set)
{
	if (counters->target.kind != TARGET_SELF || !set->inherit ||
	    !counters->follower.has_nested_forks)
		return;
	set->stays_enabled = true;
	/* This is repeated, for the tasks that missed it the last time. */
	group_set_enable(set, true);
}

/* Times are taken before the sites are walked, so that each site's span has the same length. */
static void set_running(struct hwt_counters *counters, bool running, bool is_run_start)
{
	const bool was_checked = !counters->reference.is_paused;

	/* Once its counters are stopped, nothing shows that a CPU has been offline. */
	if (!running && counters->has_cpu_sets)
		counters_read_sets(counters, perf_now_ns());
	counters_check_cgroups(counters);
	if (counters->cputime.target && !(is_run_start && counters->starts_at_exec))
		cputime_sample(&counters->cputime, !running);
	follower_catch_up(&counters->follower);
	counters->follower.is_counting = running;
	stopwatch_set_running(&counters->watch, running ? perf_now_ns() : counters_now(counters),
			      running);
	group_set_set_counting(&counters->reference, false, counters->buffer);
	vec_for_each(set, &counters->sets) {
		keep_enabled_if_needed(counters, set);
		if (!(is_run_start && set->enable_on_exec))
			group_set_set_counting(set, running, counters->buffer);
		if (running)
			hotplug_note_start(counters, set);
		else if (was_checked && set->inherit)
			group_set_check_start(set, &counters->reference);
	}
	if (running && !is_run_start && follower_may_have_descendants(&counters->follower))
		group_set_set_counting(&counters->reference, true, counters->buffer);
	rotation_enable(&counters->rotation, running, is_run_start);
	tracker_enable(&counters->tracker, running, is_run_start);
}

int counters_begin_run(struct hwt_counters *counters)
{
	int err = open_follower(counters);

	if (!err)
		err = open_reference(counters);
	if (!err)
		err = open_cputime(counters);
	if (!err)
		err = runs_describe(counters);
	if (!err)
		err = aggregator_lay_out(&counters->aggregator);
	if (err)
		return err;
	counters->opener.labels_changed = false;
	counters->was_stopped = counters->opens_stopped;
	stopwatch_begin(&counters->watch, perf_now_ns(), false);
	if (!counters->opens_stopped)
		set_running(counters, true, true);
	counters->waits_for_start = counters->starts_at_exec && !counters->has_cpu_sets;
	return 0;
}

static void service(void *context)
{
	struct hwt_counters *counters = context;

	record_reader_skip_ended(&counters->follower.reader);
	follower_catch_up(&counters->follower);
	tracker_service(&counters->tracker);
	counters_note_start(counters);
	rotation_service(&counters->rotation,
			 !counters->starts_at_exec || counters->target.workload->started_ns);
	if (counters->target.kind == TARGET_ATTACHED)
		counters->is_over = exit_watch_all_ended(&counters->exit_watch);
}

static int open_all(struct hwt_counters *counters, const struct hwt_counters_options *options)
{
	const struct target *target = &counters->target;
	int err;

	counters->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	err = counters->epoll_fd < 0 ? error_from_errno("cannot open the counters") : 0;
	/* It starts before the counters, so that it inherits none of them. */
	if (!err && options->flags & HWT_COUNTERS_BACKGROUND)
		err = service_thread_start(&counters->service_thread, counters->epoll_fd, service,
					   counters);
	if (!err)
		err = prepare(counters, options);
	if (!err)
		err = counters_place(counters);
	if (!err)
		err = anchor_spawner(counters);
	if (!err)
		err = open_tracker(counters, options);
	if (!err)
		err = open_rotation(counters, options);
	if (!err && target->kind == TARGET_ATTACHED)
		err = exit_watch_open(&counters->exit_watch, target,
				      counters->events->machine.procfs, counters->epoll_fd);
	if (!err)
		err = counters_begin_run(counters);
	return err ? err : check_something_counts(counters);
}

static int check_options(const struct hwt_counters_options *options)
{
	if (options->flags & ~KNOWN_FLAGS || options->split & ~KNOWN_LABELS ||
	    options->sharing > HWT_SHARING_RUNS)
		return error_set(EINVAL,
				 "the options hold a flag, label or way of sharing that libhwtally "
				 "%s lacks",
				 HWTALLY_VERSION);
	if (options->turn_events && options->sharing == HWT_SHARING_AUTO)
		return error_set(EINVAL, "turn_events needs HWT_SHARING_TURNS or HWT_SHARING_RUNS");
	return 0;
}

int hwt_counters_open(struct hwt_events *events, const struct hwt_counters_options *options,
		      struct hwt_counters **counters)
{
	struct hwt_counters_options ours;
	struct hwt_counters *made;
	int err = options_copy(&ours, sizeof(ours), options);

	if (!err)
		err = check_options(&ours) ?: workload_check_fork(ours.workload);
	if (err)
		return err;
	made = calloc(1, sizeof(*made));
	if (!made)
		return error_no_memory();
	made->generation = fork_generation();
	made->events = events;
	made->anchor_fd = made->hardware_anchor_fd = -1;
	made->log = (struct log){ ours.log, ours.log_data };
	made->split = ours.split & HWT_BY(HWT_LABEL_TID) ? ours.split | HWT_BY(HWT_LABEL_PID)
							 : ours.split;

	err = open_all(made, &ours);
	if (err) {
		service_thread_stop(&made->service_thread);
		hwt_counters_close(made);
		return err;
	}
	service_thread_unlock(&made->service_thread);
	*counters = made;
	return 0;
}

int counters_check_fork(const struct hwt_counters *counters)
{
	return fork_check(counters->generation, "set of counters");
}

int hwt_counters_start(struct hwt_counters *counters)
{
	if (counters_check_fork(counters))
		return -ECHILD;
	service_thread_lock(&counters->service_thread);
	if (!counters->watch.is_running)
		set_running(counters, true, false);
	service_thread_unlock(&counters->service_thread);
	return 0;
}

int hwt_counters_stop(struct hwt_counters *counters)
{
	const struct hwt_workload *workload = counters->target.workload;

	if (counters_check_fork(counters))
		return -ECHILD;
	if (has_spawner(counters))
		return error_set(EBUSY, "a spawner's counters run only while its commands do");
	if (workload && counters->starts_at_exec && !workload->started_ns)
		return error_set(EBUSY, "the exec would start these counters again; open them with "
					"HWT_COUNTERS_STOPPED instead");
	service_thread_lock(&counters->service_thread);
	counters_note_start(counters);
	counters->was_stopped |= !workload || !workload->has_ended;
	if (counters->watch.is_running)
		set_running(counters, false, false);
	service_thread_unlock(&counters->service_thread);
	return 0;
}

int hwt_counters_fd(const struct hwt_counters *counters)
{
	return counters_check_fork(counters) ?: counters->epoll_fd;
}

int hwt_counters_service(struct hwt_counters *counters)
{
	bool is_over;

	if (counters_check_fork(counters))
		return -ECHILD;
	service_thread_lock(&counters->service_thread);
	service(counters);
	is_over = counters->is_over;
	service_thread_unlock(&counters->service_thread);
	return is_over;
}

static void close_run(struct hwt_counters *counters)
{
	vec_for_each(set, &counters->sets)
		group_set_close(set);
	group_set_close(&counters->reference);
	follower_release(&counters->follower);
	cputime_release(&counters->cputime);
	counters->follower = (struct follower){ 0 };
	counters->cputime = (struct cputime){ 0 };
}

uint64_t counters_end_run(struct hwt_counters *counters)
{
	const uint64_t now_ns = counters_now(counters);

	counters_read_sets(counters, now_ns);
	follower_catch_up(&counters->follower);
	counters_describe_workload(counters, &counters->aggregator.frame);
	close_run(counters);
	for (size_t i = 0; i < counters->unplaced->count; i++)
		counters->unplaced->counters[i].count = (struct count){ 0 };
	return stopwatch_elapsed(&counters->watch, now_ns);
}

void hwt_counters_close(struct hwt_counters *counters)
{
	if (!counters || fork_is_child_of(counters->generation))
		return;
	service_thread_lock(&counters->service_thread);
	service_thread_stop(&counters->service_thread);
	tracker_release(&counters->tracker);
	rotation_release(&counters->rotation);
	close_run(counters);
	vec_free(&counters->sets);
	vec_free(&counters->standing);
	cpuset_free(&counters->online);
	schedule_release(&counters->schedule);
	exit_watch_release(&counters->exit_watch);
	if (counters->epoll_fd >= 0)
		close(counters->epoll_fd);
	if (counters->anchor_fd >= 0)
		perf_close(counters->anchor_fd);
	if (counters->hardware_anchor_fd >= 0)
		perf_close(counters->hardware_anchor_fd);
	free(counters->buffer);
	opener_release(&counters->opener);
	aggregator_release(&counters->aggregator);
	plan_release(&counters->plan);
	target_release(&counters->target);
	free(counters);
}
