/* SPDX-License-Identifier: MIT */
/*
 * Opens inherited totals on threads that already run, so that each thread is in exactly one.
 *
 * A child that is cloned while its parent's counters are being opened may or may not inherit them,
 * and nothing tells which. Closing the parent's counters takes them from the child for certain. So
 * both are then opened anew, in rounds, until a round finds no such child.
 */
#include <time.h>

#include "count/track/shadow.h"

enum {
	/* The attach gives up once it has had this many rounds and this much time. */
	LEAST_ROUNDS = 8,
	PATIENCE_MS = 100,
	QUICK_TRIES = 16,
	PAUSE_NS = 100 * 1000,
	LONGEST_CLONE_MS = 1000,
};

#define UNSETTLED UINT64_MAX

static const struct caveat unsure = {
	HWT_STATUS_PARTIAL, "threads were born throughout the attach, and some may be missed or "
			    "counted twice; attach again"
};

static struct shadow *attaching_shadow(const struct thread_entry *thread)
{
	return thread && thread->shadow && thread->shadow->lineage->is_attaching ? thread->shadow
										 : NULL;
}

static bool is_waiting_root(const struct thread_entry *thread)
{
	return attaching_shadow(thread) && thread->shadow->lacks_totals && !thread->has_exited;
}

static bool is_unsettled(const struct thread_entry *thread)
{
	return attaching_shadow(thread) && thread->shadow->is_root &&
	       !thread->shadow->lacks_totals && thread->shadow->settled_ns == UNSETTLED;
}

static void let_others_run(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = PAUSE_NS }, NULL);
}

/* Whether a thread that is born from now on is meant to inherit counters. */
static bool has_totals(const struct tracker *tracker)
{
	const struct shadows *shadows = tracker->state;

	return shadows->has_totals && tracker->target->kind != TARGET_WORKLOAD;
}

static uint64_t cpu_time_of_root(struct tracker *tracker, const struct thread_entry *root)
{
	vec_for_each(set, &root->shadow->lineage->total_sets) {
		if (set->tid == root->tid)
			return group_set_read_paused_ns(set, tracker->buffer);
	}
	return UINT64_MAX;
}

/*
 * A clone copies the counters early, and shows its child late. So one that began before the open
 * may be going on still, until the thread is seen to sleep, end, or run for longer than a clone.
 */
static void check_root(struct tracker *tracker, struct thread_entry *root)
{
	const struct shadows *shadows = tracker->state;
	struct task_info info = { .has_ended = true, .cpu = -1 };

	if (has_totals(tracker) || shadows->needs_switches)
		thread_info(tracker->roster.procfs, root->tid, &info);
	/* Its first wake-up may be a migration. */
	root->shadow->cpu = info.cpu;
	if (!has_totals(tracker) || info.has_ended || info.is_sleeping ||
	    root->shadow->lineage->is_late ||
	    cpu_time_of_root(tracker, root) > LONGEST_CLONE_CPU_NS)
		root->shadow->settled_ns = perf_now_ns();
}

void attach_root(struct tracker *tracker, struct thread_entry *root)
{
	root->shadow->root_tid = root->tid;
	shadow_open_root(tracker, root);
	if (root->process->is_denied)
		return;
	root->shadow->settled_ns = UNSETTLED;
	check_root(tracker, root);
}

static void reopen(struct tracker *tracker, struct thread_entry *root)
{
	lineage_remove_root(root->shadow->lineage, root->tid);
	root->shadow->must_reopen = false;
	vec_for_each(thread, &tracker->roster.entries) {
		struct shadow *shadow = attaching_shadow(*thread);

		if (shadow && shadow->root_tid == root->tid)
			shadow->is_root = shadow->lacks_totals = true;
	}
}

/* Without records, any thread of the lineage may have made the new one. */
static void reopen_lineage(struct tracker *tracker, struct lineage *lineage)
{
	lineage_close(lineage);
	lineage->total_sets.count = 0;
	vec_for_each(thread, &tracker->roster.entries) {
		if ((*thread)->shadow && (*thread)->shadow->lineage == lineage)
			(*thread)->shadow->lacks_totals = true;
	}
}

/* It is busy making threads. Trying again at once leaves few of them to be opened anew. */
static void retry(struct tracker *tracker, struct thread_entry *root)
{
	for (int try = 0; try < QUICK_TRIES && root->shadow->must_reopen; try++) {
		reopen(tracker, root);
		if (root->has_exited)
			return;
		attach_root(tracker, root);
		if (is_unsettled(root)) {
			let_others_run();
			check_root(tracker, root);
		}
		shadow_drain(tracker);
	}
}

static void open_roots(struct tracker *tracker)
{
	const struct shadows *shadows = tracker->state;

	for (size_t i = 0, count = tracker->roster.entries.count; i < count; i++) {
		struct thread_entry *thread = tracker->roster.entries.items[i];
		const struct shadow *shadow = attaching_shadow(thread);

		if (shadow && shadow->must_reopen)
			retry(tracker, thread);
		else if (!shadows->has_reader && is_waiting_root(thread) &&
			 shadow->lineage->total_sets.count)
			reopen_lineage(tracker, shadow->lineage);
	}
	vec_for_each(thread, &tracker->roster.entries) {
		if (is_waiting_root(*thread) && !shadows->failure)
			attach_root(tracker, *thread);
	}
}

static void list_again(struct tracker *tracker)
{
	struct census *census = &tracker->census;

	census->round++;
	census->vanished.count = 0;
	for (size_t i = 0; i < tracker->roster.entries.count; i++) {
		const struct thread_entry *thread = tracker->roster.entries.items[i];
		struct process_entry *process = thread->process;

		if (!attaching_shadow(thread) || !process->is_whole || process->is_denied ||
		    process->has_left || process->round == census->round)
			continue;
		process->round = census->round;
		census_take_process(census, process);
	}
}

/* Such a thread may have left a child that the listing came too early for. */
static bool has_missed_a_thread(const struct tracker *tracker)
{
	vec_for_each(tid, &tracker->census.vanished) {
		const struct thread_entry *thread = roster_thread(&tracker->roster, *tid);

		if (!thread || (attaching_shadow(thread) && thread->shadow->lacks_totals))
			return true;
	}
	return false;
}

static bool needs_repair(const struct thread_entry *thread)
{
	return is_waiting_root(thread) || (attaching_shadow(thread) && thread->shadow->must_reopen);
}

/* Returns whether all threads that are known have their totals, and no listing found others. */
static bool take_round(struct tracker *tracker, bool *must_wait)
{
	bool is_clean;
	size_t known;

	open_roots(tracker);
	*must_wait = false;
	vec_for_each(thread, &tracker->roster.entries) {
		if (is_unsettled(*thread))
			check_root(tracker, *thread);
		*must_wait |= is_unsettled(*thread);
	}
	/* Listing is slow, and of no use while a root is known to need another try. */
	shadow_drain(tracker);
	vec_for_each(thread, &tracker->roster.entries) {
		if (needs_repair(*thread))
			return false;
	}
	known = tracker->roster.entries.count;
	list_again(tracker);
	shadow_drain(tracker);
	is_clean = !has_missed_a_thread(tracker);
	for (size_t i = 0; i < tracker->roster.entries.count; i++) {
		const struct thread_entry *thread = tracker->roster.entries.items[i];

		is_clean &= !needs_repair(thread) && (i < known || !attaching_shadow(thread) ||
						      !thread->shadow->lacks_totals);
	}
	return is_clean;
}

static void finish(struct tracker *tracker, bool is_clean)
{
	const struct shadows *shadows = tracker->state;
	uint64_t now_ns;

	/* This misses the least. Without records, a new thread has most likely inherited. */
	if (!is_clean && shadows->has_reader)
		open_roots(tracker);
	now_ns = perf_now_ns();
	vec_for_each(entry, &tracker->roster.entries) {
		struct thread_entry *thread = *entry;

		if (!attaching_shadow(thread))
			continue;
		if (!is_clean)
			thread->process->caveat = unsure;
		if (is_unsettled(thread))
			thread->shadow->lineage->unsure_until_ns =
				now_ns + LONGEST_CLONE_MS * NS_PER_MS;
		if (is_waiting_root(thread))
			shadow_open_descendant(tracker, thread);
	}
	vec_for_each(lineage, &shadows->lineages)
		(*lineage)->is_attaching = false;
}

void attach_lineages(struct tracker *tracker)
{
	const struct shadows *shadows = tracker->state;
	/* Once counting has begun, intervals are due. */
	const uint64_t end_ns = perf_now_ns() + (shadows->is_opening ? PATIENCE_MS * NS_PER_MS : 0);
	bool was_clean = false;
	bool is_clean = true;

	if (!shadows->lineages.count || !(*vec_last(&shadows->lineages))->is_attaching)
		return;
	if (!has_totals(tracker))
		open_roots(tracker);
	for (int round = 1; has_totals(tracker) && !shadows->failure; round++) {
		const size_t known = tracker->roster.entries.count;
		bool must_wait;

		is_clean = take_round(tracker, &must_wait);
		/* A listing can skip threads while others exit, so then it takes two. */
		if (is_clean && !must_wait && (was_clean || known == tracker->roster.entries.count))
			break;
		if (round >= LEAST_ROUNDS && perf_now_ns() > end_ns)
			break;
		was_clean = is_clean;
		if (is_clean && must_wait)
			let_others_run();
	}
	finish(tracker, is_clean);
}

void attach_check_birth(struct thread_entry *thread, uint64_t time_ns)
{
	if (time_ns < thread->shadow->lineage->unsure_until_ns)
		thread->process->caveat = unsure;
}

void attach_note_fork(struct tracker *tracker, const struct task_record *record)
{
	struct thread_entry *child = roster_thread(&tracker->roster, record->tid);
	struct thread_entry *creator = roster_thread(&tracker->roster, record->creator);
	struct thread_entry *root;
	bool is_unsure;

	if (!has_totals(tracker) || !child || !child->shadow || !creator || !creator->shadow)
		return;
	is_unsure = creator->shadow->is_root && record->time_ns < creator->shadow->settled_ns;
	if (!attaching_shadow(creator)) {
		if (child->shadow->is_root || creator->shadow->lacks_totals ||
		    (is_unsure && creator->shadow->settled_ns != UNSETTLED))
			creator->process->caveat = unsure;
		else if (is_unsure)
			attach_check_birth(creator, record->time_ns);
		return;
	}
	if (creator->shadow->lacks_totals)
		return;
	if (creator->shadow->is_root && record->time_ns < creator->shadow->opened_ns) {
		if (!child->shadow->is_root)
			child->shadow->is_root = child->shadow->lacks_totals = true;
		return;
	}

	root = roster_thread(&tracker->roster, creator->shadow->root_tid);
	/* procfs can show a child before its record, which then has totals of its own as well. */
	if (root && root->shadow &&
	    (is_unsure || (child->shadow->is_root && !child->shadow->lacks_totals)))
		root->shadow->must_reopen = true;
	if (child->shadow->lacks_totals)
		shadow_open_descendant(tracker, child);
	if (!child->shadow->is_root)
		child->shadow->root_tid = creator->shadow->root_tid;
}
