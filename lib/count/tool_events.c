/* SPDX-License-Identifier: MIT */
#include "count/tool_events.h"

#include <limits.h>
#include <string.h>

#include "base/number.h"
#include "kernel/files.h"
#include "machine/process.h"

static struct cpu_time from_usage(const struct rusage *usage)
{
	return (struct cpu_time){ workload_time_ns(usage->ru_utime),
				  workload_time_ns(usage->ru_stime) };
}

static int sample_task(const struct tool_events *tools, const struct named_task *task,
		       struct cpu_time *now)
{
	struct task_info info;
	int err =
		task->thread_alone
			? thread_info(tools->context->events->machine.procfs, task->id.tid, &info)
			: process_info(tools->context->events->machine.procfs, task->id.pid, &info);

	if (err)
		return err;
	*now = (struct cpu_time){ info.user_ns, info.system_ns };
	if (!task->thread_alone) {
		now->user_ns += info.children_user_ns;
		now->system_ns += info.children_system_ns;
	}
	return 0;
}

/* A CPU's line in /proc/stat starts with its number, then user, nice and system ticks. */
static void add_cpu_line(const struct cpuset *cpus, const char *line, struct cpu_time *now)
{
	uint64_t fields[4];

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (number_scan_u64(&line, 10, &fields[i]))
			return;
		line += strspn(line, " ");
	}
	if (fields[0] <= INT_MAX && cpuset_has(cpus, (int)fields[0])) {
		now->user_ns += process_ticks_ns(fields[1] + fields[2]);
		now->system_ns += process_ticks_ns(fields[3]);
	}
}

static int sample_cpus(struct tool_events *tools, struct cpu_time *now)
{
	static const char key[] = "\ncpu";
	int err = file_read_all(&tools->scratch, "%s/stat", tools->context->events->machine.procfs);

	*now = (struct cpu_time){ 0 };
	for (const char *at = text_string(&tools->scratch); !err && (at = strstr(at, key));) {
		at += strlen(key);
		add_cpu_line(&tools->context->target.cpus, at, now);
	}
	return err;
}

static int sample_part(struct tool_events *tools, size_t part, struct cpu_time *now, bool *is_exact)
{
	const struct target *target = &tools->context->target;
	const struct hwt_workload *workload = target->workload;
	struct rusage usage;

	*is_exact = target->kind == TARGET_SELF ||
		    (target->kind == TARGET_WORKLOAD && workload->has_ended);
	switch (target->kind) {
	case TARGET_SELF:
		if (getrusage(RUSAGE_THREAD, &usage))
			return -errno;
		*now = from_usage(&usage);
		return 0;
	case TARGET_WORKLOAD:
		if (!workload->has_ended)
			return sample_task(tools,
					   &(struct named_task){ target->threads.items[0], false },
					   now);
		*now = from_usage(&workload->usage);
		return workload->status < 0 ? -ESRCH : 0;
	case TARGET_ATTACHED:
		return sample_task(tools, &target->named.items[part], now);
	default:
		return sample_cpus(tools, now);
	}
}

static void advance(uint64_t *total, uint64_t *latest, uint64_t now, bool count)
{
	if (now <= *latest)
		return;
	if (count)
		*total += now - *latest;
	*latest = now;
}

void tool_events_sample(struct tool_events *tools, bool count)
{
	size_t failures = 0;
	bool is_exact = false;

	for (size_t i = 0; i < tools->latest.count; i++) {
		struct cpu_time *latest = &tools->latest.items[i];
		struct cpu_time now = { 0 };

		if (sample_part(tools, i, &now, &is_exact)) {
			failures++;
			continue;
		}
		advance(&tools->total.user_ns, &latest->user_ns, now.user_ns, count);
		advance(&tools->total.system_ns, &latest->system_ns, now.system_ns, count);
	}

	tools->caveat = (struct caveat){ HWT_STATUS_OK, NULL };
	if (failures)
		tools->caveat = (struct caveat){
			failures < tools->latest.count ? HWT_STATUS_PARTIAL : HWT_STATUS_GONE,
			"a task ended, and its times went with it; count task-clock instead"
		};
	else if (!is_exact)
		tools->caveat = (struct caveat){ HWT_STATUS_ESTIMATED,
						 "procfs gives this time in whole clock ticks" };
}

static struct caveat read_cpu_time(const struct tool_events *tools,
				   const struct counter_total *total, enum event_kind kind,
				   uint64_t *ns)
{
	/* procfs has the times of the CPUs, whichever cgroup ran on them. */
	if (total->info->cgroup)
		return (struct caveat){ HWT_STATUS_NOT_COUNTED,
					"a cgroup's time is not split into user and system time; "
					"count cpu-clock instead" };
	*ns = kind == EVENT_USER_TIME ? tools->total.user_ns : tools->total.system_ns;
	return tools->caveat;
}

static struct caveat read_peak_memory(const struct target *target, uint64_t *bytes)
{
	if (target->workload && target->kind != TARGET_WORKLOAD)
		return (struct caveat){ HWT_STATUS_NOT_COUNTED,
					"the peak is known only of a command, and this one is not "
					"the target; count the command alone" };
	return workload_peak_memory(target->workload, bytes);
}

void tool_events_read(struct tool_events *tools, uint64_t now_ns)
{
	const struct count_context *context = tools->context;
	const uint64_t elapsed = stopwatch_elapsed(&context->stopwatch, now_ns);

	if (context->stopwatch.is_running)
		tool_events_sample(tools, true);
	for (size_t i = 0; i < tools->totals->count; i++) {
		struct counter_total *total = &tools->totals->counters[i];
		const enum event_kind kind = context->events->list.items[total->info->index].kind;
		struct count latest = { elapsed, elapsed, elapsed };

		if ((kind == EVENT_USER_TIME || kind == EVENT_SYSTEM_TIME) && tools->latest.count)
			total->permanent_caveat = read_cpu_time(tools, total, kind, &latest.raw);
		else if (kind == EVENT_PEAK_MEMORY)
			total->permanent_caveat = read_peak_memory(&context->target, &latest.raw);
		else if (kind != EVENT_DURATION_TIME)
			continue;
		counter_total_update(total, &latest);
	}
}

static bool is_counted_somewhere(const struct plan *plan, const struct plan_counter *counter)
{
	const struct plan_group *group;

	if (counter->group == PLAN_NO_GROUP)
		return false;
	group = &plan->groups.items[counter->group];
	return !group->cpus || group->cpus->cpus.count;
}

/* Whether this is the first counter of an event that no backend counts. */
static bool has_no_backend(const void *context, size_t info)
{
	const struct plan *plan = context;
	const struct plan_counter *counters = plan->counters.items;
	const size_t event = counters[info].event;

	if ((info && counters[info - 1].event == event) ||
	    counters[info].spec->kind == EVENT_SIMULATED)
		return false;
	for (size_t i = info; i < plan->asked_count && counters[i].event == event; i++) {
		if (is_counted_somewhere(plan, &counters[i]))
			return false;
	}
	return true;
}

int tool_events_open(struct tool_events *tools, struct count_context *context)
{
	const struct target *target = &context->target;
	size_t parts = 0;

	tools->context = context;
	tools->totals = aggregator_add_place(&context->aggregator, &(struct labels){ 0 },
					     has_no_backend, &context->plan);
	if (!tools->totals)
		return -ENOMEM;
	for (size_t i = 0; i < tools->totals->count; i++) {
		struct counter_total *total = &tools->totals->counters[i];
		const enum event_kind kind = context->events->list.items[total->info->index].kind;
		const bool is_cpu_time = kind == EVENT_USER_TIME || kind == EVENT_SYSTEM_TIME;

		if (is_cpu_time && target->kind == TARGET_PROGRAMS)
			counter_total_add_caveat(
				total, HWT_STATUS_NOT_COUNTED,
				"the times of a program's processes go with them when they "
				"exit; count task-clock instead");
		else if (is_cpu_time)
			parts = target->kind == TARGET_ATTACHED ? target->named.count : 1;
		else if (kind == EVENT_COUNTER)
			counter_total_add_caveat(
				total, HWT_STATUS_NOT_COUNTED,
				"none of the chosen CPUs has this event's PMU; choose others");
	}
	while (tools->latest.count < parts) {
		if (vec_push(&tools->latest, (struct cpu_time){ 0 }))
			return -ENOMEM;
	}
	return 0;
}

void tool_events_reset(struct tool_events *tools)
{
	tools->total = (struct cpu_time){ 0 };
	vec_for_each(latest, &tools->latest)
		*latest = (struct cpu_time){ 0 };
	for (size_t i = 0; i < tools->totals->count; i++)
		tools->totals->counters[i].count = (struct count){ 0 };
}

void tool_events_release(struct tool_events *tools)
{
	vec_free(&tools->latest);
	text_free(&tools->scratch);
}
