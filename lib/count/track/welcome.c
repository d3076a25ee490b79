/* SPDX-License-Identifier: MIT */
/* Opens the counters of a thread that has just become known. */
#include "count/track/shadow.h"

void shadow_doubt(struct thread_entry *thread, const char *reason)
{
	struct sheet *sheet = thread->sheets[0];

	for (size_t i = 0; i < sheet->count; i++)
		account_doubt(&sheet->accounts[i], HWT_STATUS_NOT_COUNTED, reason);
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
		shadow_doubt(thread, "there was too little memory for the thread's counters");
	else
		shadow_doubt(thread, "there were too few file descriptors for the thread's "
				     "counters; raise ulimit -n");
}

static int open_own(struct tracker *tracker, struct thread_entry *thread, const group_list *groups)
{
	struct shadow *shadow = thread->shadow;
	int err;

	shadow->site = (struct site){
		.tid = thread->tid,
		.cpu = -1,
		.enable_on_exec = shadow->is_root && tracker->starts_at_exec,
		.sheet = thread->sheets[0],
	};
	err = site_open(&shadow->site, tracker->opener, groups, tracker->buffer);
	if (err) {
		site_close(&shadow->site);
		return err;
	}
	if (tracker->is_counting)
		site_enable(&shadow->site, true);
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
		    status_has_value(opener->requests[i].series->doubt.status) &&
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
	const struct sheet *total = thread->shadow->lineage->total;
	struct sheet *sheet = thread->sheets[0];
	bool is_denied = sheet->count;

	for (size_t i = 0; i < sheet->count; i++) {
		struct account *account = &sheet->accounts[i];

		account_doubt(account, total->accounts[i].lasting.status,
			      total->accounts[i].lasting.reason);
		is_denied &= !account_can_count(account);
		if (thread->shadow->lineage->is_late)
			account_lapse(
				account, HWT_STATUS_PARTIAL,
				"the process was found by polling, some time after its start; "
				"root misses nothing");
	}
	thread->process->is_denied = is_denied;
	if (is_denied)
		thread->shadow->standing = STANDING_EXACT;
}

static int open_root(struct tracker *tracker, struct thread_entry *thread)
{
	struct shadows *shadows = tracker->state;
	int err = shadows->has_feed ? feed_follow(&tracker->feed, thread->tid) : 0;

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
	if (!err && shadows->has_totals)
		err = lineage_add_root(tracker, thread->shadow->lineage, thread->tid);
	return err;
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
			lineage->round = tracker->census.round;
	}
	if (!lineage)
		return NULL;
	thread->shadow->is_root =
		!creator && (shadows->is_opening || lineage->round == tracker->census.round);
	lineage->has_offspring |= !thread->shadow->is_root;
	/* Polling does not tell a named process's threads from its children, which inherit too. */
	if (lineage->process != process ||
	    (!shadows->has_feed && tracker->target->kind != TARGET_PROGRAMS)) {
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
	struct shadows *shadows = tracker->state;
	struct shadow *shadow = calloc(1, sizeof(*shadow));
	struct task_info info;
	int err = 0;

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
	if (shadow->is_root)
		err = open_root(tracker, thread);
	else if (shadows->has_own)
		err = open_own(tracker, thread, &tracker->groups);
	note_failure(tracker, thread, err);
	if (shadow->is_root)
		share_refusals(thread);
	if (err == -ESRCH && shadow->is_root) {
		shadow->standing = STANDING_EXACT;
		roster_end_thread(thread);
	}

	/* Its first wake-up may be a migration. */
	if (shadows->needs_switches && shadow->is_root && shadows->has_feed &&
	    !thread_info(tracker->roster.procfs, thread->tid, &info))
		shadow->cpu = info.cpu;
	if (shadows->needs_switches && !shadows->has_feed &&
	    (shadow->is_root || !tracker->is_counting))
		switches_poll(tracker, thread, false);
}
