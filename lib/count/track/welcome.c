/* SPDX-License-Identifier: MIT */
/* Opens the counters of a thread that has just become known. */
#include "count/track/shadow.h"

void shadow_caveat(struct thread_entry *thread, const char *reason)
{
	struct place_totals *totals = thread->places[0];

	for (size_t i = 0; i < totals->count; i++)
		counter_total_add_caveat(&totals->counters[i], HWT_STATUS_NOT_COUNTED, reason);
}

/* A shortage fails an attach. Later, it costs only the rows of that thread. */
static void note_failure(struct tracker *tracker, struct thread_entry *thread, int err)
{
	struct shadows *shadows = tracker->state;

	if (!err || err == -ESRCH)
		return;
	if (shadows->is_opening && tracker->target->kind != TARGET_PROGRAMS)
		shadows->failure = err;
	if (err == -ENOMEM)
		shadow_caveat(thread, "there was too little memory for the thread's counters");
	else
		shadow_caveat(thread, "there were too few file descriptors for the thread's "
				      "counters; raise ulimit -n");
}

static int open_own(struct tracker *tracker, struct thread_entry *thread, const group_list *groups)
{
	struct shadow *shadow = thread->shadow;
	int err;

	if (shadow->set.members.count)
		return 0;
	shadow->set = (struct group_set){
		.tid = thread->tid,
		.cpu = -1,
		.enable_on_exec = shadow->is_root && tracker->starts_at_exec,
		.totals = thread->places[0],
	};
	err = group_set_open(&shadow->set, tracker->opener, groups, tracker->buffer);
	if (err) {
		group_set_close(&shadow->set);
		return err;
	}
	if (tracker->is_counting)
		group_set_enable(&shadow->set, true);
	if (groups == &tracker->groups)
		shadow->standing =
			shadow->is_root || !tracker->is_counting ? STANDING_EXACT : STANDING_LATE;
	return 0;
}

static bool takes_counters(const struct tracker *tracker)
{
	const struct opener *opener = tracker->opener;

	for (size_t i = 0; i < opener->plan->asked_count; i++) {
		if (tracker->roster.cgroup_of[i] != SIZE_MAX &&
		    status_has_value(opener->requests[i].info->caveat.status) &&
		    plan_takes_counter(opener->requests[i].instance))
			return true;
	}
	return false;
}

/*
 * The kernel may swap the counters of a parent and its child, unless the parent has one that is not
 * inherited. The child's exit record would be lost. So it gets the clock, if no shadow.
 */
static int open_workload(struct tracker *tracker, struct thread_entry *thread)
{
	struct shadows *shadows = tracker->state;
	const bool is_shadowed = shadows->has_own || !takes_counters(tracker);
	int err = epitaph_open(tracker, thread->shadow->lineage, thread->tid);

	return err ? err
		   : open_own(tracker, thread, is_shadowed ? &tracker->groups : &shadows->clock);
}

/* Whatever is refused to the totals is missing from the thread's rows too. */
static void share_refusals(struct thread_entry *thread)
{
	const struct place_totals *inherited = thread->shadow->lineage->total;
	struct place_totals *totals = thread->places[0];
	bool is_denied = totals->count;

	for (size_t i = 0; i < totals->count; i++) {
		struct counter_total *total = &totals->counters[i];

		counter_total_add_caveat(total, inherited->counters[i].permanent_caveat.status,
					 inherited->counters[i].permanent_caveat.reason);
		is_denied &= !counter_total_can_count(total);
		if (thread->shadow->lineage->is_late)
			counter_total_add_past_caveat(total, HWT_STATUS_PARTIAL,
						      "the process was found by polling, some "
						      "time after its start; root misses nothing");
	}
	thread->process->is_denied = is_denied;
	if (is_denied)
		thread->shadow->standing = STANDING_EXACT;
}

static int open_root(struct tracker *tracker, struct thread_entry *thread)
{
	struct shadows *shadows = tracker->state;
	/* Records come first, so that every child that inherits the totals is announced. */
	int err = shadows->has_reader && !thread->shadow->is_followed
			  ? record_reader_follow(&tracker->reader, thread->tid)
			  : 0;

	thread->shadow->is_followed = true;
	/* If the task is not ours to follow, its counters will say so. */
	if (err == -EPERM)
		return error_set(EPERM,
				 "too little locked memory to follow threads; raise ulimit -l");
	if (err == -EACCES || err == -ENOSYS)
		err = 0;
	if (err)
		return error_set(-err, "cannot follow thread %d: %s", thread->tid,
				 error_text(-err));
	if (shadows->has_epitaphs)
		return open_workload(tracker, thread);
	if (shadows->has_own)
		err = open_own(tracker, thread, &tracker->groups);
	thread->shadow->opened_ns = perf_now_ns();
	if (!err && shadows->has_totals)
		err = lineage_add_root(tracker, thread->shadow->lineage, thread->tid);
	return err;
}

void shadow_open_root(struct tracker *tracker, struct thread_entry *thread)
{
	const struct shadows *shadows = tracker->state;
	const int err = open_root(tracker, thread);

	note_failure(tracker, thread, err);
	share_refusals(thread);
	thread->shadow->lacks_totals = err == -ESRCH;
	if (err == -ESRCH) {
		thread->shadow->standing = STANDING_EXACT;
		thread->is_void = !tracker->is_counting && thread->tid != thread->process->pid;
		roster_end_thread(thread);
	} else if (shadows->needs_switches && !shadows->has_reader) {
		switches_poll(tracker, thread, false);
	}
}

void shadow_open_descendant(struct tracker *tracker, struct thread_entry *thread)
{
	const struct shadows *shadows = tracker->state;
	struct shadow *shadow = thread->shadow;
	int err = 0;

	shadow->is_root = shadow->lacks_totals = false;
	shadow->lineage->has_offspring = true;
	/* The record of its exit will be of no use if it was born during a pause. */
	if (shadows->has_own || (shadows->has_epitaphs && !tracker->is_counting))
		err = open_own(tracker, thread, &tracker->groups);
	note_failure(tracker, thread, err);
	if (err == -ESRCH && !tracker->is_counting)
		shadow->standing = STANDING_EXACT;
	if (shadows->needs_switches && !shadows->has_reader && !tracker->is_counting)
		switches_poll(tracker, thread, false);
}

static struct lineage *find_lineage(struct tracker *tracker, struct thread_entry *thread,
				    const struct thread_entry *creator)
{
	const struct shadows *shadows = tracker->state;
	struct process_entry *process = thread->process;
	struct lineage *lineage =
		creator && creator->shadow ? creator->shadow->lineage : process->lineage;

	if (!lineage) {
		lineage = lineage_new(tracker, process);
		if (lineage)
			lineage->is_attaching = true;
	}
	if (!lineage)
		return NULL;
	/* Polling does not tell a named process's threads from its children, which inherit too. */
	if (lineage->process != process ||
	    (!shadows->has_reader && tracker->target->kind != TARGET_PROGRAMS)) {
		lineage->process = NULL;
		if (lineage->rest)
			roster_move(lineage->rest, &tracker->roster.nobody);
	}
	process->lineage = lineage;
	return lineage;
}

void shadow_welcome(void *context, struct thread_entry *thread, struct thread_entry *creator)
{
	struct tracker *tracker = context;
	const struct shadows *shadows = tracker->state;
	struct shadow *shadow = calloc(1, sizeof(*shadow));

	thread->shadow = shadow;
	if (!shadow || !(shadow->lineage = find_lineage(tracker, thread, creator))) {
		free(shadow);
		thread->shadow = NULL;
		tracker->roster.failure = error_no_memory();
		return;
	}
	shadow->lineage->members++;
	shadow->standing = STANDING_UNSEEN;
	shadow->cpu = -1;
	/* attach_lineages() opens a root. */
	if (shadow->lineage->is_attaching &&
	    (!creator || !creator->shadow || creator->shadow->lacks_totals))
		shadow->is_root = shadow->lacks_totals = true;
	else
		shadow_open_descendant(tracker, thread);
	/* If the first thread is denied, the census need not list the others. */
	if (tracker->target->kind == TARGET_PROGRAMS && shadow->is_root &&
	    shadow->lineage->members == 1)
		attach_root(tracker, thread);
	if (!creator && !shadows->has_reader)
		attach_check_birth(thread, perf_now_ns());
}
