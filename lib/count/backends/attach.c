/* SPDX-License-Identifier: MIT */
/*
 * Opens the counters of each thread that per_thread.c finds, in records or in procfs.
 *
 * Threads that already run are roots: each gets inherited counters, so that every thread is in
 * exactly one total. A child that is cloned while those are being opened may or may not inherit
 * them, and the kernel does not say which. Closing the parent's counters removes the child's for
 * certain. So both are then reopened, in rounds, until a round finds no such child.
 */
#include <time.h>

#include "count/backends/per_thread.h"

enum {
	/* The attach gives up once it has had this many rounds and this much time. */
	LEAST_ROUNDS = 8,
	ATTACH_TIMEOUT_MS = 100,
	QUICK_TRIES = 16,
	PAUSE_NS = 100 * 1000,
	LONGEST_CLONE_MS = 1000,
	/* The duplicates of a record are written one after the other. */
	DUPLICATE_DELAY_MS = 10,
};

#define UNSETTLED UINT64_MAX

static const struct caveat racy_attach = {
	HWT_STATUS_PARTIAL, "threads were created throughout the attach, and some may be missed or "
			    "counted twice; attach again"
};

void thread_counters_poll_switches(struct per_thread *backend, struct thread_entry *thread,
				   bool count)
{
	struct thread_counters *own = thread->own;
	struct place_totals *totals = thread->totals[0];
	struct task_switches now;
	const bool is_gone = thread_switches(backend->tracker.tasks.procfs, thread->tid, &now) ||
			     (count && now.switches < own->switches.switches);

	if (!is_gone && count) {
		own->counted.switches += now.switches - own->switches.switches;
		own->counted.migrations += now.migrations - own->switches.migrations;
	}
	if (!is_gone)
		own->switches = now;

	for (size_t i = 0; count && i < totals->count; i++) {
		struct counter_total *total = &totals->counters[i];

		if (total->info->from_switch_records && is_gone)
			counter_total_add_past_caveat(
				total, HWT_STATUS_PARTIAL,
				"a thread exited, and took its last switches with it; "
				"attach with -p, or run as root");
		else if (total->info->from_switch_records && !now.knows_migrations &&
			 opener_counts_migrations(backend->tracker.opener, total->info))
			counter_total_add_caveat(
				total, HWT_STATUS_DENIED,
				"this kernel shows no migrations in procfs; attach with -p, "
				"or run as root");
	}
}

/* A shortage fails an attach. Later, it costs only the rows of that thread. */
static void note_failure(struct per_thread *backend, struct thread_entry *thread, int err)
{
	if (!err || err == -ESRCH)
		return;
	if (backend->is_opening && backend->tracker.target->kind != TARGET_PROGRAMS)
		backend->failure = err;
	if (err == -ENOMEM)
		place_totals_add_caveat(thread->totals[0], HWT_STATUS_NOT_COUNTED,
					"there was too little memory for the thread's counters");
	else
		place_totals_add_caveat(thread->totals[0], HWT_STATUS_NOT_COUNTED,
					"there were too few file descriptors for the thread's "
					"counters; raise ulimit -n");
}

static int open_own(struct per_thread *backend, struct thread_entry *thread,
		    const group_list *groups)
{
	struct thread_counters *own = thread->own;
	int err;

	if (own->set.members.count)
		return 0;
	own->set = (struct group_set){
		.tid = thread->tid,
		.cpu = -1,
		.enable_on_exec = own->is_root && backend->tracker.context->starts_at_exec,
		.totals = thread->totals[0],
	};
	err = group_set_open(&own->set, backend->tracker.opener, groups);
	if (err) {
		group_set_close(&own->set);
		return err;
	}
	if (backend->tracker.is_counting)
		group_set_enable(&own->set, true);
	if (groups == &backend->tracker.groups)
		own->accuracy = own->is_root || !backend->tracker.is_counting ? ACCURACY_EXACT
									      : ACCURACY_LATE;
	return 0;
}

static bool takes_counters(const struct per_thread *backend)
{
	const struct opener *opener = backend->tracker.opener;

	for (size_t i = 0; i < opener->plan->asked_count; i++) {
		if (backend->tracker.cgroup_of[i] != SIZE_MAX &&
		    status_has_value(opener->requests[i].info->caveat.status) &&
		    plan_takes_counter(opener->requests[i].instance))
			return true;
	}
	return false;
}

/*
 * At a switch, the kernel may swap the perf contexts of a parent and its child, unless the parent
 * has an event that is not inherited. The child's exit record would then be lost. So the first
 * thread gets at least the clock.
 */
static int open_workload(struct per_thread *backend, struct thread_entry *thread)
{
	const bool counts_events = backend->has_own_counters || !takes_counters(backend);
	int err = exit_rings_open(backend, thread->own->inherited, thread->tid);

	return err ? err
		   : open_own(backend, thread,
			      counts_events ? &backend->tracker.groups : &backend->clock);
}

/* An event that the kernel refuses for the total is missing from the thread's rows too. */
static void copy_refusals(struct thread_entry *thread)
{
	const struct place_totals *whole = thread->own->inherited->totals;
	struct place_totals *totals = thread->totals[0];
	bool is_denied = totals->count;

	for (size_t i = 0; i < totals->count; i++) {
		struct counter_total *total = &totals->counters[i];

		counter_total_add_caveat(total, whole->counters[i].permanent_caveat.status,
					 whole->counters[i].permanent_caveat.reason);
		is_denied &= !counter_total_can_count(total);
		if (thread->own->inherited->was_polled)
			counter_total_add_past_caveat(total, HWT_STATUS_PARTIAL,
						      "the process was found by polling, some "
						      "time after its start; root misses nothing");
	}
	thread->process->is_denied = is_denied;
	if (is_denied)
		thread->own->accuracy = ACCURACY_EXACT;
}

static int open_root_events(struct per_thread *backend, struct thread_entry *thread)
{
	/* Records come first, so that each child that inherits has a PERF_RECORD_FORK. */
	int err = backend->has_records && !thread->own->is_followed
			  ? task_decoder_follow(&backend->tracker.tasks.decoder, thread->tid)
			  : 0;

	thread->own->is_followed = true;
	/* If we may not follow the task, opening its counters will give the reason. */
	if (err == -EPERM)
		return error_set(EPERM,
				 "too little locked memory to follow threads; raise ulimit -l");
	if (err == -EACCES || err == -ENOSYS)
		err = 0;
	if (err)
		return error_set(-err, "cannot follow thread %d: %s", thread->tid,
				 error_text(-err));
	if (backend->has_exit_records)
		return open_workload(backend, thread);
	if (backend->has_own_counters)
		err = open_own(backend, thread, &backend->tracker.groups);
	thread->own->opened_ns = perf_now_ns();
	if (!err && backend->has_totals)
		err = inherited_total_add_root(backend, thread->own->inherited, thread->tid);
	return err;
}

/* Opens the thread's records and own counters, if it lacks them, and then its totals. */
static void open_root(struct per_thread *backend, struct thread_entry *thread)
{
	const int err = open_root_events(backend, thread);

	note_failure(backend, thread, err);
	copy_refusals(thread);
	thread->own->lacks_totals = err == -ESRCH;
	if (err == -ESRCH) {
		thread->own->accuracy = ACCURACY_EXACT;
		thread->is_empty =
			!backend->tracker.is_counting && thread->tid != thread->process->pid;
		task_table_end_thread(&backend->tracker.tasks, thread);
	} else if (backend->needs_switches && !backend->has_records) {
		thread_counters_poll_switches(backend, thread, false);
	}
}

/* For a thread that has inherited the totals. */
static void open_descendant(struct per_thread *backend, struct thread_entry *thread)
{
	struct thread_counters *own = thread->own;
	int err = 0;

	own->is_root = own->lacks_totals = false;
	own->inherited->has_descendants = true;
	/* Its exit record would include what it did during this pause. */
	if (backend->has_own_counters ||
	    (backend->has_exit_records && !backend->tracker.is_counting))
		err = open_own(backend, thread, &backend->tracker.groups);
	note_failure(backend, thread, err);
	if (err == -ESRCH && !backend->tracker.is_counting)
		own->accuracy = ACCURACY_EXACT;
	if (backend->needs_switches && !backend->has_records && !backend->tracker.is_counting)
		thread_counters_poll_switches(backend, thread, false);
}

static struct thread_counters *attaching(const struct thread_entry *thread)
{
	return thread && thread->own && thread->own->inherited->is_attaching ? thread->own : NULL;
}

static bool is_waiting_root(const struct thread_entry *thread)
{
	return attaching(thread) && thread->own->lacks_totals && !thread->has_exited;
}

static bool is_unsettled(const struct thread_entry *thread)
{
	return attaching(thread) && thread->own->is_root && !thread->own->lacks_totals &&
	       thread->own->settled_ns == UNSETTLED;
}

static void let_others_run(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = PAUSE_NS }, NULL);
}

/* Whether threads that are created from now on must inherit counters that we attach. */
static bool has_totals(const struct per_thread *backend)
{
	return backend->has_totals && backend->tracker.target->kind != TARGET_WORKLOAD;
}

static uint64_t cpu_time_of_root(const struct thread_entry *root)
{
	vec_for_each(set, &root->own->inherited->sets) {
		if (set->tid == root->tid)
			return group_set_read_paused_ns(set);
	}
	return UINT64_MAX;
}

/*
 * clone() copies the counters early, and makes the child visible late. So one that began before the
 * open may be in progress until the thread sleeps, exits, or has run for longer than a clone.
 */
static void check_root(struct per_thread *backend, struct thread_entry *root)
{
	struct task_state *state = idmap_find(&backend->tracker.tasks.decoder.tasks, root->tid);
	struct task_info info = { .has_ended = true, .cpu = -1 };

	if (has_totals(backend) || backend->needs_switches)
		thread_info(backend->tracker.tasks.procfs, root->tid, &info);
	/* Its first wake-up may be a migration. */
	if (state)
		state->cpu = info.cpu;
	if (!has_totals(backend) || info.has_ended || info.is_sleeping ||
	    root->own->inherited->was_polled || cpu_time_of_root(root) > LONGEST_CLONE_CPU_NS)
		root->own->settled_ns = perf_now_ns();
}

static void attach_root(struct per_thread *backend, struct thread_entry *root)
{
	root->own->root_tid = root->tid;
	open_root(backend, root);
	if (root->process->is_denied)
		return;
	root->own->settled_ns = UNSETTLED;
	check_root(backend, root);
}

static void reopen(struct per_thread *backend, struct thread_entry *root)
{
	inherited_total_remove_root(root->own->inherited, root->tid);
	root->own->must_reopen = false;
	vec_for_each(thread, &backend->tracker.tasks.entries) {
		struct thread_counters *own = attaching(*thread);

		if (own && own->root_tid == root->tid)
			own->is_root = own->lacks_totals = true;
	}
}

/* Without records, any thread of the total may have created the new one. */
static void reopen_all_roots(struct per_thread *backend, struct inherited_total *inherited)
{
	inherited_total_close(inherited);
	inherited->sets.count = 0;
	vec_for_each(thread, &backend->tracker.tasks.entries) {
		if ((*thread)->own && (*thread)->own->inherited == inherited)
			(*thread)->own->lacks_totals = true;
	}
}

/* The root is creating threads. An immediate retry leaves fewest of them to be reopened. */
static void retry(struct per_thread *backend, struct thread_entry *root)
{
	for (int try = 0; try < QUICK_TRIES && root->own->must_reopen; try++) {
		reopen(backend, root);
		if (root->has_exited)
			return;
		attach_root(backend, root);
		if (is_unsettled(root)) {
			let_others_run();
			check_root(backend, root);
		}
		attach_drain_records(backend);
	}
}

static void open_roots(struct per_thread *backend)
{
	for (size_t i = 0, count = backend->tracker.tasks.entries.count; i < count; i++) {
		struct thread_entry *thread = backend->tracker.tasks.entries.items[i];
		const struct thread_counters *own = attaching(thread);

		if (own && own->must_reopen)
			retry(backend, thread);
		else if (!backend->has_records && is_waiting_root(thread) &&
			 own->inherited->sets.count)
			reopen_all_roots(backend, own->inherited);
	}
	vec_for_each(thread, &backend->tracker.tasks.entries) {
		if (is_waiting_root(*thread) && !backend->failure)
			attach_root(backend, *thread);
	}
}

static void list_again(struct per_thread *backend)
{
	struct proc_scan *scan = &backend->tracker.scan;

	scan->number++;
	scan->vanished.count = 0;
	for (size_t i = 0; i < backend->tracker.tasks.entries.count; i++) {
		const struct thread_entry *thread = backend->tracker.tasks.entries.items[i];
		struct process_entry *process = thread->process;

		if (!attaching(thread) || !process->is_whole || process->is_denied ||
		    process->is_replaced || process->last_scan == scan->number)
			continue;
		process->last_scan = scan->number;
		proc_scan_process(scan, process);
	}
}

/* A thread that exited during the scan may have created one that the scan missed. */
static bool has_missed_a_thread(const struct per_thread *backend)
{
	vec_for_each(tid, &backend->tracker.scan.vanished) {
		const struct thread_entry *thread =
			task_table_thread(&backend->tracker.tasks, *tid);

		if (!thread || (attaching(thread) && thread->own->lacks_totals))
			return true;
	}
	return false;
}

static bool needs_repair(const struct thread_entry *thread)
{
	return is_waiting_root(thread) || (attaching(thread) && thread->own->must_reopen);
}

/* Returns whether all threads that are known have their totals, and no listing found others. */
static bool attach_round(struct per_thread *backend, bool *must_wait)
{
	bool is_clean;
	size_t known;

	open_roots(backend);
	*must_wait = false;
	vec_for_each(thread, &backend->tracker.tasks.entries) {
		if (is_unsettled(*thread))
			check_root(backend, *thread);
		*must_wait |= is_unsettled(*thread);
	}
	/* Listing is slow, and of no use while a root is known to need another try. */
	attach_drain_records(backend);
	vec_for_each(thread, &backend->tracker.tasks.entries) {
		if (needs_repair(*thread))
			return false;
	}
	known = backend->tracker.tasks.entries.count;
	list_again(backend);
	attach_drain_records(backend);
	is_clean = !has_missed_a_thread(backend);
	for (size_t i = 0; i < backend->tracker.tasks.entries.count; i++) {
		const struct thread_entry *thread = backend->tracker.tasks.entries.items[i];

		is_clean &= !needs_repair(thread) &&
			    (i < known || !attaching(thread) || !thread->own->lacks_totals);
	}
	return is_clean;
}

static void finish(struct per_thread *backend, bool is_clean)
{
	uint64_t now_ns;

	/* A last try misses the fewest. Without records, a new thread has likely inherited. */
	if (!is_clean && backend->has_records)
		open_roots(backend);
	now_ns = perf_now_ns();
	vec_for_each(entry, &backend->tracker.tasks.entries) {
		struct thread_entry *thread = *entry;

		if (!attaching(thread))
			continue;
		if (!is_clean)
			thread->process->caveat = racy_attach;
		if (is_unsettled(thread))
			thread->own->inherited->racy_until_ns =
				now_ns + LONGEST_CLONE_MS * NS_PER_MS;
		if (is_waiting_root(thread))
			open_descendant(backend, thread);
	}
	vec_for_each(inherited, &backend->inherited)
		(*inherited)->is_attaching = false;
}

void attach_new_roots(struct per_thread *backend)
{
	/* Once counting has begun, waiting would delay an interval. */
	const uint64_t end_ns =
		perf_now_ns() + (backend->is_opening ? ATTACH_TIMEOUT_MS * NS_PER_MS : 0);
	bool was_clean = false;
	bool is_clean = true;

	if (!backend->inherited.count || !(*vec_last(&backend->inherited))->is_attaching)
		return;
	if (!has_totals(backend))
		open_roots(backend);
	for (int round = 1; has_totals(backend) && !backend->failure; round++) {
		const size_t known = backend->tracker.tasks.entries.count;
		bool must_wait;

		is_clean = attach_round(backend, &must_wait);
		/* A listing can skip threads while others exit, so then two must be clean. */
		if (is_clean && !must_wait &&
		    (was_clean || known == backend->tracker.tasks.entries.count))
			break;
		if (round >= LEAST_ROUNDS && perf_now_ns() > end_ns)
			break;
		was_clean = is_clean;
		if (is_clean && must_wait)
			let_others_run();
	}
	finish(backend, is_clean);
}

static void check_late_clone(struct thread_entry *thread, uint64_t time_ns)
{
	if (time_ns < thread->own->inherited->racy_until_ns)
		thread->process->caveat = racy_attach;
}

static void check_fork(struct per_thread *backend, const struct task_record *record)
{
	struct thread_entry *child = task_table_thread(&backend->tracker.tasks, record->tid);
	struct thread_entry *creator = task_table_thread(&backend->tracker.tasks, record->creator);
	struct thread_entry *root;
	bool is_racy;

	if (!has_totals(backend) || !child || !child->own || !creator || !creator->own)
		return;
	is_racy = creator->own->is_root && record->time_ns < creator->own->settled_ns;
	if (!attaching(creator)) {
		if (child->own->is_root || creator->own->lacks_totals ||
		    (is_racy && creator->own->settled_ns != UNSETTLED))
			creator->process->caveat = racy_attach;
		else if (is_racy)
			check_late_clone(creator, record->time_ns);
		return;
	}
	if (creator->own->lacks_totals)
		return;
	if (creator->own->is_root && record->time_ns < creator->own->opened_ns) {
		if (!child->own->is_root)
			child->own->is_root = child->own->lacks_totals = true;
		return;
	}

	root = task_table_thread(&backend->tracker.tasks, creator->own->root_tid);
	/* If procfs showed the child before its record, it may be in two totals. */
	if (root && root->own && (is_racy || (child->own->is_root && !child->own->lacks_totals)))
		root->own->must_reopen = true;
	if (child->own->lacks_totals)
		open_descendant(backend, child);
	if (!child->own->is_root)
		child->own->root_tid = creator->own->root_tid;
}

/*
 * While a total has one process, that process's row includes the uncredited counts. But the total
 * is read before the threads, so an interval may have shown too few of them. At the first fork they
 * move to a row without a pid, and take the remainder with them.
 */
static void note_first_fork(const struct per_thread *backend, const struct thread_entry *creator)
{
	const struct inherited_total *inherited = creator->own->inherited;
	struct place_totals *totals = creator->totals[0];

	if (!inherited->process || !inherited->uncredited || !inherited->uncredited->was_reported ||
	    (backend->tracker.context->aggregator.frame.split &
	     (HWT_BY(HWT_LABEL_PID) | HWT_BY(HWT_LABEL_TID))) != HWT_BY(HWT_LABEL_PID))
		return;
	for (size_t i = 0; i < totals->count; i++)
		counter_total_add_past_caveat(
			&totals->counters[i], HWT_STATUS_PARTIAL,
			"the first moments of the process's threads may be in the uncredited row, "
			"as they ran before their counters were open; root misses nothing");
}

static struct inherited_total *find_inherited_total(struct per_thread *backend,
						    struct thread_entry *thread,
						    const struct thread_entry *creator)
{
	struct process_entry *process = thread->process;
	struct inherited_total *inherited =
		creator && creator->own ? creator->own->inherited : process->inherited;

	if (!inherited) {
		inherited = inherited_total_new(backend, process);
		if (inherited)
			inherited->is_attaching = true;
	}
	if (!inherited)
		return NULL;
	/* Polling cannot distinguish a process's threads from its children, which inherit too. */
	if (inherited->process != process ||
	    (!backend->has_records && backend->tracker.target->kind != TARGET_PROGRAMS)) {
		if (creator && creator->own)
			note_first_fork(backend, creator);
		inherited->process = NULL;
		if (inherited->uncredited)
			thread_entry_move(inherited->uncredited,
					  &backend->tracker.tasks.no_process);
	}
	process->inherited = inherited;
	return inherited;
}

void attach_new_thread(void *context, struct thread_entry *thread, struct thread_entry *creator)
{
	struct per_thread *backend = context;
	struct thread_counters *own = calloc(1, sizeof(*own));

	thread->own = own;
	if (!own || !tracker_add_thread(&backend->tracker, thread) ||
	    !(own->inherited = find_inherited_total(backend, thread, creator))) {
		free(own);
		thread->own = NULL;
		backend->tracker.tasks.failure = error_no_memory();
		return;
	}
	own->inherited->thread_count++;
	own->accuracy = ACCURACY_NONE;
	/* attach_new_roots() opens a root. */
	if (own->inherited->is_attaching &&
	    (!creator || !creator->own || creator->own->lacks_totals))
		own->is_root = own->lacks_totals = true;
	else
		open_descendant(backend, thread);
	/* If the first thread is denied, the scan need not list the others. */
	if (backend->tracker.target->kind == TARGET_PROGRAMS && own->is_root &&
	    own->inherited->thread_count == 1)
		attach_root(backend, thread);
	if (!creator && !backend->has_records)
		check_late_clone(thread, perf_now_ns());
}

static void note_exit(struct per_thread *backend, const struct task_event *event)
{
	const struct task_record *record = event->record;
	struct thread_entry *thread = task_table_thread(&backend->tracker.tasks, record->tid);

	if (!thread || !thread->own)
		return;
	thread->own->exited_ns = record->time_ns;
	if (backend->tracker.has_lost || !event->dropped_events)
		return;
	thread->own->was_dropped = true;
	place_totals_add_caveat(thread->totals[0], HWT_STATUS_NOT_COUNTED, DROPPED_AT_EXEC);
}

/* A thread that was created during the attach may be followed twice, and duplicate its records. */
static void note_fork(struct per_thread *backend, const struct task_event *event)
{
	const struct task_record *record = event->record;
	const struct thread_entry *thread = task_table_thread(&backend->tracker.tasks, record->tid);

	if (thread && thread->own && !thread->has_exited &&
	    record->time_ns < thread->own->forked_ns + DUPLICATE_DELAY_MS * NS_PER_MS)
		return;
	exit_rings_drain_until(backend, record->tid);
	task_table_update(&backend->tracker.tasks, event);
	thread = task_table_thread(&backend->tracker.tasks, record->tid);
	if (thread && thread->own)
		thread->own->forked_ns = record->time_ns;
	check_fork(backend, record);
}

/* The counters of switches and migrations read 0 for a user who may not count kernel mode. */
static void note_switch(struct per_thread *backend, const struct task_event *event)
{
	const struct thread_entry *thread =
		task_table_thread(&backend->tracker.tasks, event->record->tid);

	if (!thread || !thread->own)
		return;
	thread->own->is_asleep = false;
	if (backend->tracker.is_counting && !event->is_duplicate) {
		thread->own->counted.switches += event->record->kind == RECORD_SWITCH_OUT;
		thread->own->counted.migrations += event->migrated_from >= 0;
	}
}

static void visit(void *context, const struct task_event *event)
{
	struct per_thread *backend = context;
	const enum record_kind kind = event->record->kind;

	if (kind == RECORD_LOST)
		tracker_note_loss(&backend->tracker, event->record->lost);
	else if (kind == RECORD_SWITCH_IN || kind == RECORD_SWITCH_OUT)
		note_switch(backend, event);
	else if (kind == RECORD_EXIT)
		note_exit(backend, event);
	else if (event->former_tid)
		exit_rings_drain_until(backend, event->record->tid);

	if (kind == RECORD_FORK)
		note_fork(backend, event);
	else
		task_table_update(&backend->tracker.tasks, event);
}

void attach_drain_records(struct per_thread *backend)
{
	task_decoder_drain(&backend->tracker.tasks.decoder, visit, backend);
}
