/* SPDX-License-Identifier: MIT */
/*
 * The backend that gives threads their rows without the permission to count CPUs. Inherited
 * counters miss nothing, but give only a sum. So each thread also gets counters of its own as soon
 * as it is known. Their sum is subtracted from the inherited total, and the difference is a row of
 * its own.
 */
#pragma once

#include "count/backends/tracker.h"

/* How well a thread's own counts are known. */
enum thread_accuracy {
	ACCURACY_EXACT,
	ACCURACY_LATE, /* it ran before its counters were open */
	ACCURACY_NONE, /* it has no counts */
};

/* The inherited counters on some root threads, which count them and all their descendants. */
struct inherited_total {
	group_set_vec sets;
	group_set_vec exec_clocks; /* of a process that was found by name; an exec starts them */
	struct place_totals *totals;
	struct place_totals *per_cpu_sum; /* `totals` before the times of its CPUs were joined */
	struct place_totals *thread_sum; /* scratch: the sum of its threads */
	struct place_totals *removed_sum; /* of its threads that were removed from the task table */
	struct process_entry *process; /* NULL once it has several */
	struct thread_entry *uncredited;
	size_t thread_count; /* the thread_counters that point here */
	bool has_descendants; /* or it may have, if there are no records */
	bool was_polled; /* it was found by polling, after counting began */
	bool is_attaching;
	uint64_t racy_until_ns; /* a thread created before this may not have inherited */

	/* For the current frame. */
	size_t inexact_threads;
	struct thread_entry *last_uncounted; /* the last of its threads that has no count */
};

struct thread_counters {
	struct inherited_total *inherited;
	struct group_set set;
	enum thread_accuracy accuracy;
	bool is_root; /* it has inherited no counters of ours */
	bool lacks_totals; /* it is a root, and the attach has yet to open them */
	bool must_reopen; /* its totals, since a child may or may not have inherited them */
	pid_t root_tid; /* whose totals it has; kept only during the attach */
	uint64_t opened_ns; /* a root's children lack its totals if created before this, */
	uint64_t settled_ns; /* and have inherited them if created after this */
	uint64_t forked_ns; /* 0 unless it is known from a record */
	uint64_t exited_ns; /* likewise */
	bool is_followed; /* task_decoder_follow() was called for it */
	bool is_closed;
	bool is_asleep; /* it did not run before the last read, and has not switched since */
	bool was_dropped; /* the kernel dropped its counters at an exec */
	struct task_switches switches; /* as procfs last showed them */
	struct task_switches counted;
	struct count *exit_counts; /* for each counter, the sum of its exit records so far */
	bool *has_exit_part; /* for each exit ring; it shares the memory of exit_counts */
	size_t exit_parts;
};

/* A ring for one counter on one CPU. A shared one could be written by two CPUs at once. */
struct exit_ring {
	struct ring ring;
	size_t slot;
	bool reads_group;
};

struct per_thread {
	struct tracker tracker;
	VEC(struct inherited_total *) inherited;
	VEC(struct exit_ring) exit_rings;
	group_list clock; /* the plan's */
	void *spare;

	bool is_opening;
	bool has_records; /* else tasks are found by polling */
	bool has_totals;
	bool has_own_counters; /* new threads get counters of their own */
	bool has_exit_records;
	bool needs_switches; /* from records or procfs, as this user's counters read 0 */
	bool has_lost_exit_records;
	uint64_t resumed_ns; /* the totals have counted without a pause from then until paused_ns */
	uint64_t paused_ns;
	size_t new_threads; /* since the counters of threads that exited were last closed */
	int failure; /* of an open that must not fail */

	int timer_fd;
	uint64_t poll_at_ns;
};

/* attach.c */

/* The task table's new_thread_handler, which gives the thread its counters. */
void attach_new_thread(void *context, struct thread_entry *thread, struct thread_entry *creator);

/* Opens the inherited totals of the roots that a scan of procfs has just found. */
void attach_new_roots(struct per_thread *backend);

/* Handles the task records so far. */
void attach_drain_records(struct per_thread *backend);

/* Reads a thread's switches from procfs. With @count, those since the last call are counted. */
void thread_counters_poll_switches(struct per_thread *backend, struct thread_entry *thread,
				   bool count);

/* inherited_total.c */

/* A new total, which starts with a thread of @process. NULL if memory runs out. */
struct inherited_total *inherited_total_new(struct per_thread *backend,
					    struct process_entry *process);

/* Opens inherited counters on @tid. */
int inherited_total_add_root(struct per_thread *backend, struct inherited_total *inherited,
			     pid_t tid);

/* Closes them, and with them the copies that the thread's descendants have inherited. */
void inherited_total_remove_root(struct inherited_total *inherited, pid_t tid);

void inherited_total_enable(struct per_thread *backend, struct inherited_total *inherited,
			    bool enabled);

void inherited_total_read(struct per_thread *backend, struct inherited_total *inherited);

/* Subtracts the threads' counts from each total, and sets each thread's caveat. */
void inherited_total_subtract_all(struct per_thread *backend, enum hwt_span span);

/* Keeps the counts of a thread that is about to be removed from the task table. */
void inherited_total_keep_removed(struct inherited_total *inherited,
				  const struct thread_entry *thread);

void inherited_total_close(struct inherited_total *inherited);
void inherited_total_free(struct per_thread *backend, struct inherited_total *inherited);

/* Opens a workload's total on each CPU, with rings for the counts of each thread that exits. */
int exit_rings_open(struct per_thread *backend, struct inherited_total *inherited, pid_t tid);

/* Notes how far the rings are written. Drain them once the forks up to there are known. */
void exit_rings_begin(struct per_thread *backend);
void exit_rings_drain(struct per_thread *backend);

/* Reads the records of the thread that had @tid, before a fork or an exec reuses that id. */
void exit_rings_drain_until(struct per_thread *backend, pid_t tid);

void exit_rings_release(struct per_thread *backend);
