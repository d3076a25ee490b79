/* SPDX-License-Identifier: MIT */
/*
 * hwt_counters: plans the events for a target, opens the backends, starts and stops them, and has
 * the aggregator turn their totals into frames.
 */
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/fork.h"
#include "base/options.h"
#include "count/backends/backend.h"
#include "count/group_set.h"
#include "count/tool_events.h"
#include "kernel/exit_records.h"
#include "kernel/files.h"
#include "kernel/service_thread.h"
#include "kernel/timer.h"
#include "machine/topology.h"
#include "task/exit_watch.h"

#define KNOWN_FLAGS ((uint64_t)HWT_COUNTERS_PER_CORE_KIND * 2 - 1)
#define KNOWN_LABELS (HWT_BY(LABEL_COUNT) - 1)
#define BY_TASK (HWT_BY(HWT_LABEL_PID) | HWT_BY(HWT_LABEL_TID))

enum {
	ONLINE_LIST_SIZE = 4096
};

struct backend {
	const struct backend_ops *ops;
	void *state;
};

struct hwt_counters {
	struct count_context context;
	struct log log;
	label_set split;
	unsigned int generation;
	struct service_thread service_thread;

	const struct backend_ops *task_backend; /* the one that gives threads rows, or NULL */
	struct {
		size_t count;
		struct backend items[2];
	} backends; /* those that are open */
	struct tool_events tools;
	struct exit_watch exit_watch;
	bool is_over; /* the tasks that were named have all exited */

	size_t run; /* the current one, from 0 */
	const char *runs_remark;
	struct remarks earlier_remarks; /* of the runs before it */

	bool may_gain_cpus; /* the target is all CPUs, and more of them could come online */
	bool has_gained_cpus;
	struct cpuset online; /* scratch */
};

/* It must come before the lock, which a forked child may have copied while it was held. */
static int check_fork(const struct hwt_counters *counters)
{
	return fork_check(counters->generation, "set of counters");
}

static label_set with_implied_labels(label_set split)
{
	return split & HWT_BY(HWT_LABEL_TID) ? split | HWT_BY(HWT_LABEL_PID) : split;
}

/* Chooses the cheapest backend that can give threads their rows, among those that are permitted. */
static int choose_task_backend(struct hwt_counters *counters,
			       const struct hwt_counters_options *options)
{
	struct count_context *context = &counters->context;
	const struct target *target = &context->target;
	bool prefers_sampling;
	int err;

	if (context->events->simulates)
		return simulated_check_options(target, options);
	if (options->split & HWT_BY(HWT_LABEL_FUNCTION))
		return error_set(EINVAL, "only a simulated count can be split by function");
	if (!(options->split & BY_TASK) && target->kind != TARGET_PROGRAMS)
		return 0;
	if (options->sharing != HWT_SHARING_AUTO)
		return error_set(EINVAL,
				 "the events of single threads and processes cannot be "
				 "counted in turns or reruns; let the kernel multiplex them");
	err = machine_init(&context->host, NULL, NULL);
	if (!err)
		err = topology_online(&context->host, &context->online);
	if (err)
		return err;
	context->has_exit_records = target->kind == TARGET_WORKLOAD && target->inherit &&
				    !exit_records_are_missing(context->online->cpus.items[0]);
	/* Per-thread counters are exact if no thread is new, or if exit records come in time. */
	prefers_sampling = target->inherit &&
			   (!context->has_exit_records || options->flags & HWT_COUNTERS_LIVE);
	counters->task_backend =
		target->kind == TARGET_CPUS ||
				(prefers_sampling && switch_sampling_is_permitted(context->online))
			? &switch_sampling_backend
			: &per_thread_backend;
	return 0;
}

static int apply_row_flags(struct count_context *context)
{
	const uint64_t flags = context->flags;
	struct aggregator *aggregator = &context->aggregator;
	bool parts_kinds = flags & HWT_COUNTERS_PER_CORE_KIND;

	/* A metric looks for one row of each input. */
	vec_for_each(event, &context->events->list)
		parts_kinds &= !event->formula;
	for (size_t i = 0; i < aggregator->info_count; i++) {
		struct counter_info *info = &aggregator->infos[i];

		info->is_unscaled = flags & HWT_COUNTERS_NO_SCALE;
		info->adds_clocks = flags & HWT_COUNTERS_ADD_CLOCKS;
		if (!parts_kinds || !info->core_kind || info->names_core_kind)
			continue;
		info->parts_core_kinds = true;
		if (!strchr(info->name, '/'))
			info->name = event_name_on(
				&context->events->machine.arena, info->name,
				opener_request_of(&context->opener, info)->instance->pmu);
		if (!info->name)
			return -ENOMEM;
	}
	return 0;
}

static int make_plan(struct hwt_counters *counters)
{
	struct count_context *context = &counters->context;
	const struct cpuset *cpus =
		counters->task_backend == &switch_sampling_backend ? context->online : NULL;
	int err;

	vec_for_each(event, &context->events->list) {
		if (event->cgroup && context->target.kind != TARGET_CPUS)
			return error_set(EINVAL,
					 "%s is bound to a cgroup, so its target must be CPUs",
					 event->name);
	}
	err = plan_make(&context->plan, context->events,
			context->target.kind == TARGET_CPUS ? &context->target.cpus : cpus);
	if (!err)
		err = aggregator_init(&context->aggregator, context->plan.asked_count,
				      counters->split);
	if (!err)
		err = opener_init(&context->opener, context->events, &context->plan,
				  context->aggregator.infos, &counters->log);
	return err ?: apply_row_flags(context);
}

static int make_schedule(struct hwt_counters *counters, const struct hwt_counters_options *options)
{
	struct count_context *context = &counters->context;
	const struct schedule_options schedule_options = {
		.sharing = options->sharing,
		.turn_events = options->turn_events,
		.threads = context->target.threads.count,
		.has_no_slices = counters->task_backend,
	};
	struct fit_test fit_test = { .opener = &context->opener };
	struct schedule *schedule = &context->schedule;
	int err = fit_test_split_groups(&fit_test, &context->plan);

	if (!err)
		err = schedule_make(schedule, &context->plan, &fit_test, &schedule_options);
	fit_test_release(&fit_test);
	context->runs = options->sharing == HWT_SHARING_RUNS && schedule->max_slices
				? schedule->max_slices
				: 1;
	return err ? err
		   : schedule_list_run(schedule, &context->plan, 0, context->runs,
				       &context->run_groups);
}

static bool omits_cpus(const struct count_context *context)
{
	const size_t chosen = context->target.cpus.cpus.count;
	const struct cpuset *online;

	return chosen && !topology_online(&context->events->machine, &online) &&
	       chosen < online->cpus.count;
}

static bool may_gain_cpus(struct count_context *context)
{
	const struct cpuset *possible;

	return context->target.wants_all_cpus &&
	       !topology_possible(&context->events->machine, &possible) &&
	       possible->cpus.count > context->target.cpus.cpus.count;
}

static bool has_gained_cpus(struct hwt_counters *counters)
{
	char list[ONLINE_LIST_SIZE];
	bool has_added = false;

	counters->online.cpus.count = 0;
	if (file_read(list, sizeof(list), "%s/devices/system/cpu/online",
		      counters->context.events->machine.sysfs) ||
	    cpuset_parse(&counters->online, list))
		return false;
	vec_for_each(cpu, &counters->online.cpus)
		has_added |= !cpuset_has(&counters->context.target.cpus, *cpu);
	return has_added;
}

static int prepare(struct hwt_counters *counters, const struct hwt_counters_options *options)
{
	struct count_context *context = &counters->context;
	int err = workload_check_unstarted(options->workload);

	if (!err)
		err = target_resolve(&context->target, &context->events->machine, options,
				     options->workload ? options->workload->pid : 0);
	if (!err)
		err = choose_task_backend(counters, options);
	if (!err)
		err = make_plan(counters);
	if (!err)
		err = make_schedule(counters, options);
	if (err)
		return err;
	context->aggregator.evaluation.omits_cpus = omits_cpus(context);
	context->starts_at_exec =
		context->target.kind == TARGET_WORKLOAD && !(context->flags & HWT_COUNTERS_STOPPED);
	counters->may_gain_cpus = may_gain_cpus(context);
	return 0;
}

static int open_backend(struct hwt_counters *counters, const struct backend_ops *ops)
{
	void *state = calloc(1, ops->state_size);
	const int err = state ? ops->open(state, &counters->context) : error_no_memory();

	if (err)
		free(state);
	else
		counters->backends.items[counters->backends.count++] =
			(struct backend){ ops, state };
	return err;
}

/* Sets the stopwatch to the workload's start, once that is known. */
static void note_start(struct count_context *context)
{
	if (context->waits_for_start && context->target.workload->started_ns) {
		stopwatch_begin(&context->stopwatch, context->target.workload->started_ns, true);
		context->waits_for_start = false;
	}
}

/* The current time, except that a span that counts only a workload ends with the workload. */
static uint64_t span_now(struct count_context *context)
{
	const struct hwt_workload *workload = context->target.workload;

	note_start(context);
	if (context->waits_for_start)
		return context->stopwatch.origin_ns;
	if (context->target.kind == TARGET_WORKLOAD && !context->has_cpu_sets &&
	    (workload->has_ended || workload->spawner))
		return workload->ended_ns;
	return perf_now_ns();
}

/* The time is taken before the backends walk their sets, so that all spans have the same length. */
static void set_running(struct hwt_counters *counters, bool running, bool is_run_start)
{
	struct count_context *context = &counters->context;

	if (context->stopwatch.is_running)
		opener_check_cgroups(&context->opener);
	if (!(is_run_start && context->starts_at_exec))
		tool_events_sample(&counters->tools, !running);
	vec_for_each(backend, &counters->backends) {
		if (backend->ops->prepare_enable)
			backend->ops->prepare_enable(backend->state, running);
	}
	stopwatch_set_running(&context->stopwatch, running ? perf_now_ns() : span_now(context),
			      running);
	vec_for_each(backend, &counters->backends)
		backend->ops->enable(backend->state, running, is_run_start);
}

static void describe_groups(struct count_context *context, const group_list *groups,
			    const char *source, const char *not_opened_reason)
{
	const struct plan *plan = &context->plan;

	for (size_t i = 0; i < groups->count; i++) {
		const struct plan_group *group = &plan->groups.items[groups->items[i]];

		for (size_t at = 0; at < group->count; at++) {
			struct counter_info *info = opener_info_at(&context->opener, group, at);

			info->source = source ? source : info->source;
			info->not_opened_reason = not_opened_reason;
		}
	}
}

static int describe_run(struct hwt_counters *counters)
{
	static const char later[] = "the runs ended before the one that counts this event";

	if (counters->context.runs == 1)
		return 0;
	if (!counters->run) {
		describe_groups(&counters->context, &counters->context.schedule.always_on, NULL,
				later);
		vec_for_each(contention, &counters->context.schedule.contention_sets) {
			vec_for_each(slice, &contention->slices)
				describe_groups(&counters->context, slice, "rerun", later);
		}
	}
	describe_groups(&counters->context, &counters->context.run_groups, NULL, NULL);
	log_line(&counters->log, "run %zu of %zu", counters->run + 1, counters->context.runs);
	counters->runs_remark = arena_printf(
		&counters->context.events->machine.arena,
		"the events take %zu separate runs, and the times are those of run %zu",
		counters->context.runs, counters->run + 1);
	return counters->runs_remark ? 0 : -ENOMEM;
}

static int begin_run(struct hwt_counters *counters)
{
	struct count_context *context = &counters->context;
	int err = 0;

	vec_for_each(backend, &counters->backends) {
		if (!err && backend->ops->begin_run)
			err = backend->ops->begin_run(backend->state);
	}
	if (!err)
		err = describe_run(counters);
	if (!err)
		err = aggregator_lay_out(&context->aggregator);
	if (err)
		return err;
	context->opener.labels_changed = false;
	context->was_stopped = context->flags & HWT_COUNTERS_STOPPED;
	stopwatch_begin(&context->stopwatch, perf_now_ns(), false);
	if (!context->was_stopped)
		set_running(counters, true, true);
	context->waits_for_start = context->starts_at_exec && !context->has_cpu_sets;
	return 0;
}

static void service(void *data)
{
	struct hwt_counters *counters = data;

	note_start(&counters->context);
	vec_for_each(backend, &counters->backends)
		backend->ops->service(backend->state);
	if (counters->context.target.kind == TARGET_ATTACHED)
		counters->is_over = exit_watch_all_ended(&counters->exit_watch);
}

static int check_something_counts(const struct count_context *context)
{
	struct hwt_reading first = { 0 };
	bool lacked_cpus = false;

	/* A matching process may still start. */
	for (size_t i = 0; context->target.kind == TARGET_PROGRAMS && i < context->plan.asked_count;
	     i++) {
		if (status_has_value(context->aggregator.infos[i].caveat.status))
			return 0;
	}
	vec_for_each(entry, &context->aggregator.entries) {
		if (context->events->needs_inputs && entry->total->info->formula)
			continue;
		/* An event that was omitted on purpose is not a failure. */
		if (counter_total_can_count(entry->total) ||
		    context->events->list.items[entry->total->info->index].is_omitted)
			return 0;
		/* That a kind of core has none of the CPUs says little about the other kinds. */
		if (!first.name || lacked_cpus) {
			lacked_cpus = entry->total->info->has_no_cpus;
			first.name = entry->total->info->name;
			counter_total_read(entry->totals, entry->total, HWT_SPAN_TOTAL, &first);
			/* The kernel's refusal is a more useful reason than "no task was found". */
			if (!status_has_value(entry->total->info->caveat.status))
				first.reason = entry->total->info->caveat.reason;
		}
	}
	if (!first.name)
		return 0;
	return error_set(first.status == HWT_STATUS_DENIED ? EACCES : EOPNOTSUPP,
			 "cannot count %s%s: %s", first.name,
			 context->events->list.count > 1 ? ", nor any other event" : "",
			 first.reason);
}

static int open_all(struct hwt_counters *counters, const struct hwt_counters_options *options)
{
	struct count_context *context = &counters->context;
	int err;

	context->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	err = context->epoll_fd < 0 ? error_from_errno("cannot open the counters") : 0;
	/* It starts before the counters, so that it inherits none of them. */
	if (!err && options->flags & HWT_COUNTERS_BACKGROUND)
		err = service_thread_start(&counters->service_thread, context->epoll_fd, service,
					   counters);
	context->target.service_tid = counters->service_thread.tid;
	if (!err)
		err = prepare(counters, options);
	if (!err && context->events->simulates)
		err = open_backend(counters, &simulated_backend);
	else if (!err)
		err = open_backend(counters,
				   counters->task_backend ? &uncore_backend : &plain_backend);
	if (!err)
		err = tool_events_open(&counters->tools, context);
	if (!err && counters->task_backend)
		err = open_backend(counters, counters->task_backend);
	if (!err && context->target.kind == TARGET_ATTACHED)
		err = exit_watch_open(&counters->exit_watch, &context->target,
				      context->events->machine.procfs, context->epoll_fd);
	if (!err)
		err = begin_run(counters);
	return err || options->flags & HWT_COUNTERS_KEEP_GOING ? err
							       : check_something_counts(context);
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
	struct hwt_counters_options copy;
	struct hwt_counters *opened;
	int err = options_copy(&copy, sizeof(copy), options);

	if (!err)
		err = check_options(&copy) ?: workload_check_fork(copy.workload);
	if (err)
		return err;
	opened = calloc(1, sizeof(*opened));
	if (!opened)
		return error_no_memory();
	opened->generation = fork_generation();
	opened->context.events = events;
	opened->context.flags = copy.flags;
	opened->context.cache_level = copy.cache_level;
	opened->context.turn_ms = copy.turn_ms;
	opened->context.frame_ms = copy.frame_ms;
	opened->log = (struct log){ copy.log, copy.log_data };
	opened->split = with_implied_labels(copy.split);

	err = open_all(opened, &copy);
	if (err) {
		service_thread_stop(&opened->service_thread);
		hwt_counters_close(opened);
		return err;
	}
	service_thread_unlock(&opened->service_thread);
	*counters = opened;
	return 0;
}

int hwt_counters_start(struct hwt_counters *counters)
{
	if (check_fork(counters))
		return -ECHILD;
	service_thread_lock(&counters->service_thread);
	if (!counters->context.stopwatch.is_running)
		set_running(counters, true, false);
	service_thread_unlock(&counters->service_thread);
	return 0;
}

int hwt_counters_stop(struct hwt_counters *counters)
{
	const struct hwt_workload *workload = counters->context.target.workload;

	if (check_fork(counters))
		return -ECHILD;
	if (context_has_spawner(&counters->context))
		return error_set(EBUSY, "a spawner's counters run only while its commands do");
	if (counters->context.events->simulates && !workload->has_ended)
		return error_set(EBUSY, "a simulation cannot pause; mark a region instead");
	if (workload && counters->context.starts_at_exec && !workload->started_ns)
		return error_set(EBUSY, "the exec would start these counters again; open them with "
					"HWT_COUNTERS_STOPPED instead");
	service_thread_lock(&counters->service_thread);
	note_start(&counters->context);
	counters->context.was_stopped |= !workload || !workload->has_ended;
	if (counters->context.stopwatch.is_running)
		set_running(counters, false, false);
	service_thread_unlock(&counters->service_thread);
	return 0;
}

int hwt_counters_fd(const struct hwt_counters *counters)
{
	return check_fork(counters) ?: counters->context.epoll_fd;
}

int hwt_counters_service(struct hwt_counters *counters)
{
	bool is_over;

	if (check_fork(counters))
		return -ECHILD;
	service_thread_lock(&counters->service_thread);
	service(counters);
	is_over = counters->is_over;
	service_thread_unlock(&counters->service_thread);
	return is_over;
}

/* Updates the totals, and starts the frame's list of remarks. */
static int read_backends(struct hwt_counters *counters, struct frame_request *request)
{
	int err = 0;

	counters->context.aggregator.frame.remarks.count = 0;
	request->now_ns = span_now(&counters->context);
	vec_for_each(backend, &counters->backends) {
		if (!err)
			err = backend->ops->read(backend->state, request);
	}
	return err;
}

static struct caveat span_caveat(struct hwt_counters *counters, struct hwt_frame *frame,
				 struct caveat of_backends)
{
	static const char gained[] = "a CPU came online after counting began, and is left out; "
				     "start again";
	const bool by_cpu = frame->split & HWT_BY(HWT_LABEL_CPU);

	if (counters->may_gain_cpus && !counters->has_gained_cpus)
		counters->has_gained_cpus = has_gained_cpus(counters);
	if (counters->has_gained_cpus && by_cpu)
		remarks_add(&frame->remarks, "cpu_added", gained);
	if (!frame->elapsed.ns && !counters->context.events->simulates &&
	    (counters->context.was_stopped || counters->context.waits_for_start))
		return (struct caveat){ HWT_STATUS_NOT_COUNTED,
					"counting was disabled for the whole of this span" };
	if (of_backends.reason)
		return of_backends;
	if (counters->has_gained_cpus && !by_cpu)
		return (struct caveat){ HWT_STATUS_PARTIAL, gained };
	return (struct caveat){ HWT_STATUS_OK, NULL };
}

/* Slurm's clients only ask slurmd for tasks, which are then no descendants of theirs. */
static bool counts_slurm_client(const struct target *target)
{
	const char *name =
		target->kind == TARGET_WORKLOAD ? basename(target->workload->program) : "";

	return !strcmp(name, "srun") || !strcmp(name, "sbatch");
}

static int read_frame(struct hwt_counters *counters, enum hwt_span span, const char *program,
		      label_set split)
{
	struct count_context *context = &counters->context;
	struct hwt_frame *frame = &context->aggregator.frame;
	struct frame_request request = { .span = span, .program = program };
	int err;

	if (frame->split != split)
		context->aggregator.laid_out = false;
	frame->split = split;
	frame->unix_ns = timer_unix_ns();
	err = read_backends(counters, &request);
	if (err)
		return err;
	if (context->stopwatch.is_running)
		opener_check_cgroups(&context->opener);
	tool_events_read(&counters->tools, request.now_ns);

	stopwatch_stamp(&context->stopwatch, request.now_ns, span, frame);
	frame->has_cpu_times = span == HWT_SPAN_TOTAL && context_workload_has_ended(context);
	if (context_workload_has_ended(context)) {
		frame->user.ns = workload_time_ns(context->target.workload->usage.ru_utime);
		frame->system.ns = workload_time_ns(context->target.workload->usage.ru_stime);
	}
	/* The times would be the simulator's. */
	if (context->events->simulates) {
		frame->elapsed.ns = frame->user.ns = frame->system.ns = 0;
		frame->has_cpu_times = false;
	}
	remarks_add_all(&frame->remarks, &counters->earlier_remarks);
	remarks_add(&frame->remarks, "several_runs", counters->runs_remark);
	if (counts_slurm_client(&context->target))
		remarks_add(&frame->remarks, "only_launcher",
			    "the job's tasks are children of slurmd, and are not counted; put "
			    "hwtally between srun and the program");
	if (context->opener.labels_changed)
		context->aggregator.laid_out = context->opener.labels_changed = false;
	return aggregator_read(&context->aggregator, span_caveat(counters, frame, request.caveat));
}

int hwt_counters_read(struct hwt_counters *counters, enum hwt_span span,
		      const struct hwt_frame **frame)
{
	int err;

	if (check_fork(counters))
		return -ECHILD;
	if (span != HWT_SPAN_TOTAL && span != HWT_SPAN_INTERVAL)
		return error_set(EINVAL, "%d is no hwt_span", (int)span);
	service_thread_lock(&counters->service_thread);
	err = read_frame(counters, span, NULL, counters->split);
	service_thread_unlock(&counters->service_thread);
	if (!err)
		*frame = &counters->context.aggregator.frame;
	return err;
}

static int check_query(const struct hwt_counters *counters, const char *program, label_set split)
{
	const bool by_program = counters->context.target.kind == TARGET_PROGRAMS;
	const label_set known = counters->split | (by_program ? HWT_BY(HWT_LABEL_PID) : 0);

	if (!counters->context.stopwatch.is_running)
		return error_set(ESHUTDOWN,
				 "the counters are stopped, so there is nothing to query; "
				 "start them again");
	if (program && !counters->task_backend)
		return error_set(EINVAL, "these counters do not tell programs apart; count by "
					 "program, by process or by thread");
	if (split & ~known)
		return error_set(EINVAL, "a query can split only by the labels that the counters "
					 "were opened with");
	return 0;
}

int hwt_counters_query(struct hwt_counters *counters, const char *program, uint64_t split,
		       const struct hwt_frame **frame)
{
	int err;

	if (check_fork(counters))
		return -ECHILD;
	service_thread_lock(&counters->service_thread);
	err = check_query(counters, program, split);
	if (!err)
		err = read_frame(counters, HWT_SPAN_TOTAL, program, with_implied_labels(split));
	service_thread_unlock(&counters->service_thread);
	if (!err)
		*frame = &counters->context.aggregator.frame;
	return err;
}

size_t hwt_counters_runs_left(const struct hwt_counters *counters)
{
	return counters->context.runs - counters->run - 1;
}

/* Takes the last counts of a run, and closes its counters. */
static int end_run(struct hwt_counters *counters)
{
	struct count_context *context = &counters->context;
	struct frame_request request = { .span = HWT_SPAN_TOTAL };
	const int err = read_backends(counters, &request);

	remarks_add_all(&counters->earlier_remarks, &context->aggregator.frame.remarks);
	vec_for_each(backend, &counters->backends) {
		if (backend->ops->end_run)
			backend->ops->end_run(backend->state);
	}
	tool_events_reset(&counters->tools);
	vec_for_each(at, &context->run_groups) {
		const struct plan_group *group = &context->plan.groups.items[*at];

		for (size_t i = 0; i < group->count; i++)
			opener_info_at(&context->opener, group, i)->elapsed_ns =
				stopwatch_elapsed(&context->stopwatch, request.now_ns);
	}
	return err;
}

int hwt_counters_next_run(struct hwt_counters *counters, struct hwt_workload *workload)
{
	struct count_context *context = &counters->context;
	struct target *target = &context->target;
	int err;

	if (check_fork(counters))
		return -ECHILD;
	if (!hwt_counters_runs_left(counters))
		return error_set(EINVAL, "every event has had its run; read the counters");
	if (!target->workload != !workload)
		return error_set(EINVAL, "each run must have a workload if the first had one, and "
					 "none if it had none");
	if (workload_check_unstarted(workload))
		return -EINVAL;

	service_thread_lock(&counters->service_thread);
	err = end_run(counters);
	target->workload = workload;
	if (workload && target->kind == TARGET_WORKLOAD)
		target->threads.items[0] = (struct thread_id){ workload->pid, workload->pid };
	counters->run++;
	if (!err)
		err = schedule_list_run(&context->schedule, &context->plan, counters->run,
					context->runs, &context->run_groups);
	if (!err)
		err = begin_run(counters);
	service_thread_unlock(&counters->service_thread);
	return err;
}

static void release_context(struct count_context *context)
{
	if (context->epoll_fd >= 0)
		close(context->epoll_fd);
	if (context->host.sysfs)
		machine_release(&context->host);
	vec_free(&context->run_groups);
	schedule_release(&context->schedule);
	opener_release(&context->opener);
	aggregator_release(&context->aggregator);
	plan_release(&context->plan);
	target_release(&context->target);
}

void hwt_counters_close(struct hwt_counters *counters)
{
	if (!counters || fork_is_child_of(counters->generation))
		return;
	service_thread_lock(&counters->service_thread);
	service_thread_stop(&counters->service_thread);
	while (counters->backends.count) {
		const struct backend backend = counters->backends.items[--counters->backends.count];

		backend.ops->release(backend.state);
		free(backend.state);
	}
	tool_events_release(&counters->tools);
	exit_watch_release(&counters->exit_watch);
	cpuset_free(&counters->online);
	release_context(&counters->context);
	free(counters);
}
