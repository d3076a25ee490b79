/* SPDX-License-Identifier: MIT */
/* From the sources of open counters to a frame. */
#include <unistd.h>

#include "count/counters.h"
#include "count/workload.h"
#include "kernel/timer.h"

static enum event_kind kind_of(const struct hwt_counters *counters,
			       const struct counter_total *total)
{
	return counters->events->list.items[total->info->index].kind;
}

void counters_note_start(struct hwt_counters *counters)
{
	if (counters->waits_for_start && counters->target.workload->started_ns) {
		stopwatch_begin(&counters->watch, counters->target.workload->started_ns, true);
		counters->waits_for_start = false;
	}
}

uint64_t counters_now(struct hwt_counters *counters)
{
	const struct hwt_workload *workload = counters->target.workload;

	counters_note_start(counters);
	if (counters->waits_for_start)
		return counters->watch.origin_ns;
	if (counters->target.kind == TARGET_WORKLOAD && !counters->has_cpu_sets &&
	    (workload->has_ended || workload->spawner))
		return workload->ended_ns;
	return perf_now_ns();
}

void counters_read_sets(struct hwt_counters *counters, uint64_t now_ns)
{
	group_set_read(&counters->reference, counters->buffer);
	vec_for_each(set, &counters->sets) {
		group_set_read(set, counters->buffer);
		if (set->inherit && !counters->reference.is_paused)
			group_set_check_start(set, &counters->reference);
	}
	rotation_read(&counters->rotation, now_ns);
	if (counters->has_cpu_sets)
		hotplug_check(counters, now_ns);
}

/* A counter belongs to one cgroup and not to its name, and reads on as if that cgroup were idle. */
void counters_check_cgroups(struct hwt_counters *counters)
{
	bool is_removed = false;
	int checked_fd = -1;

	if (!counters->opener.cgroup_fds.count || !counters->watch.is_running)
		return;
	for (size_t i = 0; i < counters->plan.asked_count; i++) {
		const struct counter_request *request = &counters->opener.requests[i];

		if (request->cgroup_fd < 0)
			continue;
		if (request->cgroup_fd != checked_fd)
			is_removed = faccessat(request->cgroup_fd, "cgroup.procs", F_OK, 0) &&
				     errno == ENOENT;
		checked_fd = request->cgroup_fd;
		if (is_removed && status_has_value(request->info->caveat.status))
			request->info->caveat = (struct caveat){
				HWT_STATUS_PARTIAL,
				"the cgroup was removed, and a new one of the same name is not "
				"counted; count its parent, or start again"
			};
	}
}

static struct caveat read_cpu_time(const struct cputime *times, const struct counter_total *total,
				   enum event_kind kind, uint64_t *ns)
{
	/* procfs has the times of the CPUs, whichever cgroup ran on them. */
	if (total->info->cgroup)
		return (struct caveat){ HWT_STATUS_NOT_COUNTED,
					"a cgroup's time is not split into user and system time; "
					"count cpu-clock instead" };
	*ns = kind == EVENT_USER_TIME ? times->total.user_ns : times->total.system_ns;
	return times->caveat;
}

static struct caveat read_peak_memory(const struct target *target, uint64_t *bytes)
{
	if (target->workload && target->kind != TARGET_WORKLOAD)
		return (struct caveat){ HWT_STATUS_NOT_COUNTED,
					"the peak is known only of a command, and this one is not "
					"the target; count the command alone" };
	return workload_peak_memory(target->workload, bytes);
}

static void read_tool_events(struct hwt_counters *counters, uint64_t now_ns)
{
	const uint64_t elapsed = stopwatch_elapsed(&counters->watch, now_ns);
	struct cputime *times = &counters->cputime;

	if (times->target && counters->watch.is_running)
		cputime_sample(times, true);

	for (size_t i = 0; i < counters->unplaced->count; i++) {
		struct counter_total *total = &counters->unplaced->counters[i];
		const enum event_kind kind = kind_of(counters, total);
		struct count latest = { elapsed, elapsed, elapsed };

		if ((kind == EVENT_USER_TIME || kind == EVENT_SYSTEM_TIME) && times->target)
			total->permanent_caveat = read_cpu_time(times, total, kind, &latest.raw);
		else if (kind == EVENT_PEAK_MEMORY)
			total->permanent_caveat = read_peak_memory(&counters->target, &latest.raw);
		else if (kind != EVENT_DURATION_TIME)
			continue;
		counter_total_update(total, &latest);
	}
}

void counters_describe_workload(struct hwt_counters *counters, struct hwt_frame *frame)
{
	const struct hwt_workload *workload = counters->target.workload;

	frame->has_cpu_times = false;
	/* Beside another target, the workload only sets the span. */
	if (counters->target.kind != TARGET_WORKLOAD || !workload->has_ended ||
	    workload->status < 0)
		return;
	frame->has_cpu_times = frame->span == HWT_SPAN_TOTAL;
	frame->user.ns = workload_time_ns(workload->usage.ru_utime);
	frame->system.ns = workload_time_ns(workload->usage.ru_stime);
	if (counters->target.inherit && !counters->tracker.mechanism)
		remarks_add(&frame->remarks, "processes_left",
			    follower_audit(&counters->follower, workload, !counters->was_stopped));
}

static struct caveat qualify_span(struct hwt_counters *counters, struct hwt_frame *frame,
				  struct caveat tracked)
{
	static const char gained[] = "a CPU came online after counting began, and is left out; "
				     "start again";

	if (!frame->elapsed.ns && (counters->was_stopped || counters->waits_for_start))
		return (struct caveat){ HWT_STATUS_NOT_COUNTED,
					"counting was disabled for the whole of this span" };
	if (tracked.reason)
		return tracked;
	if (counters->may_gain_cpus && !counters->has_gained_cpus)
		counters->has_gained_cpus = hotplug_has_added_cpus(counters);
	if (counters->has_gained_cpus && frame->split & HWT_BY(HWT_LABEL_CPU))
		remarks_add(&frame->remarks, "cpu_added", gained);
	else if (counters->has_gained_cpus)
		return (struct caveat){ HWT_STATUS_PARTIAL, gained };
	return (struct caveat){ HWT_STATUS_OK, NULL };
}

static int read_frame(struct hwt_counters *counters, enum hwt_span span, const char *program,
		      label_set split)
{
	struct hwt_frame *frame = &counters->aggregator.frame;
	const uint64_t now_ns = counters_now(counters);
	struct caveat tracked = { HWT_STATUS_OK, NULL };
	int err = 0;

	if (frame->split != split)
		counters->aggregator.laid_out = false;
	frame->split = split;
	frame->unix_ns = timer_unix_ns();
	frame->remarks.count = 0;
	remarks_add(&frame->remarks, "processes_polled", counters->tracker.remark);
	counters_read_sets(counters, now_ns);
	if (counters->tracker.mechanism)
		err = tracker_read(&counters->tracker, span, program, &tracked);
	if (err)
		return err;
	follower_catch_up(&counters->follower);
	counters_check_cgroups(counters);
	read_tool_events(counters, now_ns);

	stopwatch_stamp(&counters->watch, now_ns, span, frame);
	counters_describe_workload(counters, frame);
	remarks_add(&frame->remarks, "several_runs", counters->runs_remark);
	if (counters->opener.labels_changed)
		counters->aggregator.laid_out = counters->opener.labels_changed = false;
	return aggregator_read(&counters->aggregator, qualify_span(counters, frame, tracked));
}

int hwt_counters_read(struct hwt_counters *counters, enum hwt_span span,
		      const struct hwt_frame **frame)
{
	int err;

	if (counters_check_fork(counters))
		return -ECHILD;
	if (span != HWT_SPAN_TOTAL && span != HWT_SPAN_INTERVAL)
		return error_set(EINVAL, "%d is no hwt_span", (int)span);
	service_thread_lock(&counters->service_thread);
	err = read_frame(counters, span, NULL, counters->split);
	service_thread_unlock(&counters->service_thread);
	if (!err)
		*frame = &counters->aggregator.frame;
	return err;
}

static int check_query(const struct hwt_counters *counters, const char *program, label_set split)
{
	const label_set known =
		counters->split |
		(counters->split & HWT_BY(HWT_LABEL_TID) || counters->target.kind == TARGET_PROGRAMS
			 ? HWT_BY(HWT_LABEL_PID)
			 : 0);

	if (!counters->watch.is_running)
		return error_set(ESHUTDOWN,
				 "the counters are stopped, so there is nothing to query; "
				 "start them again");
	if (program && !counters->tracker.mechanism)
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

	if (counters_check_fork(counters))
		return -ECHILD;
	service_thread_lock(&counters->service_thread);
	err = check_query(counters, program, split);
	if (!err)
		err = read_frame(counters, HWT_SPAN_TOTAL, program,
				 split & HWT_BY(HWT_LABEL_TID) ? split | HWT_BY(HWT_LABEL_PID)
							       : split);
	service_thread_unlock(&counters->service_thread);
	if (!err)
		*frame = &counters->aggregator.frame;
	return err;
}
