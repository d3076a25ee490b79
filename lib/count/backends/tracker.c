/* SPDX-License-Identifier: MIT */
#include "count/backends/tracker.h"

#include <stdio.h>

#include "base/match.h"

#define BY_TASK                                                                   \
	(HWT_BY(HWT_LABEL_PID) | HWT_BY(HWT_LABEL_TID) | HWT_BY(HWT_LABEL_COMM) | \
	 HWT_BY(HWT_LABEL_STATE))

struct cgroup_filter {
	const struct tracker *tracker;
	size_t cgroup;
};

static bool is_in_cgroup(const void *context, size_t info)
{
	const struct cgroup_filter *filter = context;

	return filter->tracker->cgroup_of[info] == filter->cgroup;
}

static int find_cgroup(struct tracker *tracker, const char *name, size_t *position)
{
	for (*position = tracker->cgroups.count; (*position)--;) {
		if (match_equal(tracker->cgroups.items[*position], name))
			return 0;
	}
	*position = tracker->cgroups.count;
	return vec_push(&tracker->cgroups, name);
}

static int assign_cgroups(struct tracker *tracker)
{
	const struct plan *plan = tracker->opener->plan;
	size_t *sizes = calloc(plan->asked_count + 1, sizeof(*sizes));
	int err = sizes ? 0 : -ENOMEM;

	for (size_t i = 0; !err && i < plan->asked_count; i++) {
		const size_t group = plan->counters.items[i].group;
		size_t *cgroup = &tracker->cgroup_of[i];

		*cgroup = SIZE_MAX;
		if (group == PLAN_NO_GROUP || plan_group_is_uncore(&plan->groups.items[group]))
			continue;
		err = find_cgroup(tracker, plan->groups.items[group].cgroup, cgroup);
		if (!err)
			tracker->slot_of[i] = sizes[*cgroup]++;
	}
	free(sizes);
	return err || tracker->cgroups.count ? err : vec_push(&tracker->cgroups, NULL);
}

static struct place_totals *add_totals(struct tracker *tracker, size_t cgroup)
{
	const struct cgroup_filter filter = { tracker, cgroup };
	struct place_totals *totals = aggregator_add_place(
		&tracker->context->aggregator, &(struct labels){ 0 }, is_in_cgroup, &filter);

	if (totals)
		totals->is_hidden = true;
	else
		tracker->tasks.failure = -ENOMEM;
	return totals;
}

struct place_totals *tracker_totals(struct tracker *tracker, struct thread_entry *thread,
				    size_t cgroup)
{
	if (!thread->totals[cgroup])
		thread->totals[cgroup] = add_totals(tracker, cgroup);
	return thread->totals[cgroup];
}

struct place_totals *tracker_hidden_totals(struct tracker *tracker)
{
	return add_totals(tracker, 0);
}

int tracker_init(struct tracker *tracker, struct count_context *context,
		 new_thread_handler *on_new_thread, void *backend)
{
	const struct plan *plan = &context->plan;
	struct task_table *tasks = &tracker->tasks;

	*tracker = (struct tracker){
		.context = context,
		.opener = &context->opener,
		.target = &context->target,
		.tasks = { .target = &context->target,
			   .procfs = context->events->machine.procfs,
			   .on_new_thread = on_new_thread,
			   .context = backend },
		.cgroup_of = calloc(plan->asked_count + 1, sizeof(size_t)),
		.slot_of = calloc(plan->asked_count + 1, sizeof(size_t)),
	};
	task_table_init(tasks);
	proc_scan_init(&tracker->scan, tasks);
	if (!tracker->cgroup_of || !tracker->slot_of || assign_cgroups(tracker))
		return error_no_memory();
	tasks->totals_count = tracker->cgroups.count;
	tracker->absent = task_table_add_sum(tasks, &tasks->no_process, "");
	for (size_t i = 0; tracker->absent && i < tracker->cgroups.count; i++)
		tracker_totals(tracker, tracker->absent, i);
	for (size_t i = 0; !tasks->failure && i < plan->groups.count; i++) {
		if (i != plan->clock_group && !plan_group_is_uncore(&plan->groups.items[i]))
			tasks->failure = vec_push(&tracker->groups, i);
	}
	return tasks->failure;
}

/* A task that was named and did nothing reads 0. On CPUs, only what ran there is shown. */
bool tracker_add_thread(struct tracker *tracker, struct thread_entry *thread)
{
	return tracker->target->kind == TARGET_CPUS || tracker_totals(tracker, thread, 0);
}

size_t tracker_count_events(const struct tracker *tracker)
{
	size_t events = 0;

	vec_for_each(group, &tracker->groups)
		events += tracker->opener->plan->groups.items[*group].count;
	return events;
}

/* The caveat of the thread's process, or its own if that is worse. */
static struct caveat thread_caveat(const struct thread_entry *thread)
{
	const struct caveat of_process = thread->process->caveat;

	return of_process.reason && !status_is_worse(thread->caveat.status, of_process.status)
		       ? of_process
		       : thread->caveat;
}

static void label_totals(struct tracker *tracker, const struct thread_entry *thread,
			 struct place_totals *totals)
{
	const struct process_entry *process = thread->process;
	const bool is_own_row = tracker->context->aggregator.frame.split & HWT_BY(HWT_LABEL_TID) ||
				process->pid == NO_ID;
	const bool has_exited =
		is_own_row && thread->tid != NO_ID ? thread->has_exited : !process->living_threads;
	struct labels *labels = &totals->labels;
	const label_set before = labels->present;
	const int64_t tid_before = labels->values[HWT_LABEL_TID].number;

	labels->present &= ~BY_TASK;
	if (process->pid != NO_ID)
		labels_set_number(labels, HWT_LABEL_PID, process->pid);
	/* A denied process has one entry for all its threads. */
	if (thread->tid != NO_ID && !process->is_denied)
		labels_set_number(labels, HWT_LABEL_TID, thread->tid);
	labels->pid_generation = process->generation;
	labels->tid_generation = thread->generation;
	/* Entries without an id get separate rows through their generation. */
	if (process->pid == NO_ID)
		labels->pid_generation = thread == tracker->missed ? 2 : thread->is_exited_sum;
	if (thread->tid == NO_ID)
		labels->tid_generation = thread->is_exited_sum;
	if (thread != tracker->absent)
		place_totals_set_comm(totals, is_own_row ? thread->comm : process->program.comm);
	labels_set_text(labels, HWT_LABEL_STATE, has_exited ? "exited" : NULL);
	if (labels->present != before || labels->values[HWT_LABEL_TID].number != tid_before)
		tracker->context->aggregator.laid_out = false;
}

/* Returns whether any of its totals is shown. */
static bool select_entry(struct tracker *tracker, const struct thread_entry *thread, bool is_shown,
			 struct caveat caveat)
{
	bool has_totals = false;

	for (size_t i = 0; i < tracker->cgroups.count; i++) {
		struct place_totals *totals = thread->totals[i];

		if (!totals)
			continue;
		has_totals = true;
		if (totals->is_hidden == is_shown)
			tracker->context->aggregator.laid_out = false;
		totals->is_hidden = !is_shown;
		totals->caveat = caveat;
		if (is_shown)
			label_totals(tracker, thread, totals);
	}
	return has_totals && is_shown;
}

static const char *explain_absence(struct tracker *tracker, enum hwt_span span, const char *program)
{
	const string_vec *names = &tracker->target->programs;
	struct text *text = &tracker->absence;

	text_truncate(text, 0);
	text_add(text, program || names->count ? "no process named " : "no task");
	if (program)
		text_printf(text, "'%s'", program);
	for (size_t i = 0; !program && i < names->count; i++)
		text_printf(text, "%s'%s'", i ? " or " : "", names->items[i]);
	text_add(text, span == HWT_SPAN_TOTAL ? " was found while counting"
					      : " was found in this interval");
	return text_check(text) ? "no such process was found" : text_string(text);
}

static void select_rows(struct tracker *tracker, enum hwt_span span, const char *program)
{
	bool shows_any = false;

	vec_for_each(entry, &tracker->tasks.entries) {
		struct thread_entry *thread = *entry;
		const bool is_past = thread->is_exited_sum || thread->was_exit_reported;
		const struct program *own = &thread->process->program;
		const bool matches = !program || program_is(own, program);
		const bool is_shown = !thread->is_empty &&
				      !(is_past && span == HWT_SPAN_INTERVAL) &&
				      (matches || program_may_be_called(own, program));

		if (thread != tracker->absent && thread != tracker->missed)
			shows_any |= select_entry(tracker, thread, is_shown,
						  matches ? thread_caveat(thread)
							  : truncated_name_caveat);
		if (span == HWT_SPAN_INTERVAL) {
			thread->was_reported = true;
			thread->was_exit_reported =
				!thread->is_on_cpu &&
				(thread->has_exited || !thread->process->living_threads);
		}
	}
	if (!shows_any)
		tracker->absent->caveat =
			(struct caveat){ HWT_STATUS_NOT_COUNTED,
					 explain_absence(tracker, span, program) };
	select_entry(tracker, tracker->absent, !shows_any, tracker->absent->caveat);
	if (tracker->missed)
		select_entry(tracker, tracker->missed, shows_any, tracker->missed->caveat);
}

static void remove_entry(struct tracker *tracker, struct thread_entry *thread)
{
	for (size_t i = 0; i < tracker->cgroups.count; i++) {
		if (thread->totals[i])
			aggregator_remove_place(&tracker->context->aggregator, thread->totals[i]);
	}
	task_table_free_entry(&tracker->tasks, thread);
}

static void add_to_exited_sum(struct tracker *tracker, const struct thread_entry *thread)
{
	struct process_entry *owner =
		thread->process->living_threads ? thread->process : &tracker->tasks.no_process;

	for (size_t i = 0; i < tracker->cgroups.count; i++) {
		struct place_totals *sum;

		if (!thread->totals[i])
			continue;
		if (!owner->exited_sum)
			owner->exited_sum = task_table_add_sum(&tracker->tasks, owner, "(exited)");
		if (!owner->exited_sum || !(sum = tracker_totals(tracker, owner->exited_sum, i)))
			return;
		owner->exited_sum->is_exited_sum = true;
		for (size_t at = 0; at < sum->count; at++)
			counter_total_absorb(&sum->counters[at], &thread->totals[i]->counters[at],
					     thread_caveat(thread));
	}
}

void tracker_merge_exited(struct tracker *tracker)
{
	size_t kept = 0;

	/* The sums that this adds go to the end of the list, and stay. */
	for (size_t i = 0; i < tracker->tasks.entries.count; i++) {
		struct thread_entry *thread = tracker->tasks.entries.items[i];

		if (thread->was_exit_reported) {
			add_to_exited_sum(tracker, thread);
			remove_entry(tracker, thread);
		} else {
			tracker->tasks.entries.items[kept++] = thread;
		}
	}
	tracker->tasks.entries.count = kept;
}

static void note_shortage(struct tracker *tracker, unsigned int mark)
{
	if (shortage_since(mark))
		tracker->was_short = tracker->was_short_recently = tracker->needs_scan = true;
}

int tracker_finish_open(struct tracker *tracker, unsigned int mark)
{
	/* A scan of all processes is simply repeated later. */
	const int err = tracker->target->threads.count ? shortage_check(mark, 0) : 0;

	if (err || tracker->tasks.failure)
		return err ? err : error_no_memory();
	note_shortage(tracker, mark);
	vec_for_each(task, &tracker->target->named) {
		if (task->thread_alone ? !task_table_thread(&tracker->tasks, task->id.tid)
				       : !task_table_process(&tracker->tasks, task->id.pid))
			return target_missing(task);
	}
	select_rows(tracker, HWT_SPAN_TOTAL, NULL);
	return 0;
}

int tracker_explain_shortage(const struct count_context *context, int err, size_t descriptors)
{
	size_t uncore = 0;

	vec_for_each(group, &context->plan.groups)
		uncore += plan_group_is_uncore(group) ? schedule_descriptors(group, 0) : 0;
	return open_error_explain_shortage(err, descriptors + uncore, uncore);
}

void tracker_finish_service(struct tracker *tracker, unsigned int mark)
{
	if (tracker->needs_scan)
		proc_scan_all(&tracker->scan, true);
	tracker->needs_scan = false;
	note_shortage(tracker, mark);
}

void tracker_note_loss(struct tracker *tracker, uint64_t records)
{
	tracker->lost += records;
	tracker->has_lost = tracker->has_lost_recently = tracker->needs_scan = true;
}

static struct caveat describe_loss(struct tracker *tracker)
{
	char number[sizeof("at least 18446744073709551615")] = "some";
	/* PERF_RECORD_LOST needs a later record, and PERF_FORMAT_LOST covers only task records. */
	const uint64_t of_decoder = task_decoder_count_lost(&tracker->tasks.decoder);
	const uint64_t lost = of_decoder > tracker->lost ? of_decoder : tracker->lost;

	if (lost)
		snprintf(number, sizeof(number), "at least %llu", (unsigned long long)lost);
	snprintf(tracker->loss, sizeof(tracker->loss),
		 "%s %s lost, as they came faster than they were read; "
		 "leave a CPU free for reading them",
		 number, lost == 1 ? "record was" : "records were");
	return (struct caveat){ HWT_STATUS_PARTIAL, tracker->loss };
}

/* After lost records, a thread may only seem to be alive. */
static bool has_processes_left(const struct tracker *tracker)
{
	if (!context_workload_has_ended(tracker->context) || !tracker->target->inherit ||
	    tracker->has_lost)
		return false;
	vec_for_each(thread, &tracker->tasks.entries) {
		if ((*thread)->tid != NO_ID && !(*thread)->has_exited &&
		    (*thread)->process->pid != tracker->target->workload->pid)
			return true;
	}
	return false;
}

int tracker_finish_read(struct tracker *tracker, unsigned int mark, struct frame_request *request)
{
	const enum hwt_span span = request->span;

	note_shortage(tracker, mark);
	if (tracker->tasks.failure)
		return error_no_memory();
	select_rows(tracker, span, request->program);
	if (has_processes_left(tracker))
		remarks_add(&tracker->context->aggregator.frame.remarks, "processes_left",
			    PROCESSES_LEFT);

	request->caveat = tracker->permanent_caveat;
	if (span == HWT_SPAN_TOTAL ? tracker->was_short : tracker->was_short_recently)
		request->caveat = (struct caveat){ HWT_STATUS_PARTIAL,
						   "tasks may have been missed for lack of file "
						   "descriptors or memory; raise ulimit -n" };
	if (span == HWT_SPAN_TOTAL ? tracker->has_lost : tracker->has_lost_recently)
		request->caveat = describe_loss(tracker);
	if (span == HWT_SPAN_INTERVAL)
		tracker->has_lost_recently = tracker->was_short_recently = false;
	return 0;
}

void tracker_release(struct tracker *tracker)
{
	while (tracker->tasks.entries.count)
		remove_entry(tracker, tracker->tasks.entries.items[--tracker->tasks.entries.count]);
	task_table_release(&tracker->tasks);
	proc_scan_release(&tracker->scan);
	vec_free(&tracker->groups);
	vec_free(&tracker->cgroups);
	text_free(&tracker->absence);
	free(tracker->cgroup_of);
	free(tracker->slot_of);
}
