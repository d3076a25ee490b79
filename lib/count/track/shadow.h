/* SPDX-License-Identifier: MIT */
/*
 * Counting for each thread without the permission for CPUs. Counters that are inherited miss
 * nothing, but cannot be read apart. So a thread gets a shadow, which is counters of its own, as
 * soon as it is known, and whatever the inherited total has beyond the shadows is a row of its own.
 */
#pragma once

#include "count/track/tracker.h"
#include "machine/process.h"

/* How well a thread's own counts are known. */
enum standing {
	STANDING_EXACT,
	STANDING_LATE, /* it ran before its counters were open */
	STANDING_UNSEEN, /* it has none */
};

/* Some threads that were there when we came, and all that inherit their counters. */
struct lineage {
	group_set_vec total_sets;
	group_set_vec exec_clocks; /* of a process that was found by name; an exec starts them */
	struct place_totals *total;
	struct place_totals *as_read; /* the total before the times of its CPUs were joined */
	struct place_totals *credited; /* scratch: the sum of its threads */
	struct place_totals *folded; /* of those that the roster has forgotten */
	struct process_entry *process; /* NULL once it has several */
	struct thread_entry *rest;
	size_t members; /* shadows that point here */
	bool has_offspring; /* or may have, unseen */
	bool is_late; /* it was found by polling */
	bool is_attaching;
	uint64_t unsure_until_ns; /* a thread born before this may not have inherited the totals */

	/* Of the frame in hand */
	size_t inexact;
	struct thread_entry *unseen; /* the last of its threads that has no count */
};

struct shadow {
	struct lineage *lineage;
	struct group_set set;
	enum standing standing;
	bool is_root; /* it has inherited no counters of ours */
	bool lacks_totals; /* it is a root, and the attach has yet to open them */
	bool must_reopen; /* its totals, since a child may or may not have inherited them */
	pid_t root_tid; /* whose totals it has; kept only during the attach */
	uint64_t opened_ns; /* a root's children lack its totals if born before this, */
	uint64_t settled_ns; /* and have inherited them if born after this */
	uint64_t born_ns; /* 0 unless a record told of it */
	uint64_t exited_ns; /* likewise */
	bool is_followed; /* the feed was opened on it */
	bool is_switched_out;
	bool is_closed;
	bool is_asleep; /* it did not run before the last read, and has not switched since */
	bool was_dropped; /* the kernel took its counters away */
	int cpu; /* where it last ran, or -1 */
	struct task_switches switches; /* so far; from procfs, at the last look */
	struct task_switches counted;
	struct count *epitaph; /* for each account, what the kernel told at its exit */
	bool *has_part; /* for each grave; it shares the epitaph's memory */
	size_t epitaph_parts;
};

/* A ring for one counter on one CPU. A shared one could be written by two CPUs at once. */
struct grave {
	struct ring ring;
	size_t slot;
	bool reads_group;
};

struct shadows {
	VEC(struct lineage *) lineages;
	VEC(struct grave) graves;
	group_list clock; /* the plan's */
	void *spare;

	bool is_opening;
	bool has_reader; /* else tasks are found by polling */
	bool has_totals;
	bool has_own; /* new threads get counters of their own */
	bool has_epitaphs;
	bool needs_switches; /* which this user cannot count */
	bool has_lost_epitaphs;
	uint64_t resumed_ns; /* the totals have counted without a pause from then until paused_ns */
	uint64_t paused_ns;
	size_t births; /* since the counters of threads that exited were last closed */
	int failure; /* of an open that must not fail */

	int timer_fd;
	uint64_t poll_at_ns;
};

/* shadow.c */

/* Handles the feed's records so far. */
void shadow_drain(struct tracker *tracker);

/* welcome.c */

/* Gives a thread that the census has found its shadow. @context is the tracker. */
void shadow_welcome(void *context, struct thread_entry *thread, struct thread_entry *creator);

void shadow_caveat(struct thread_entry *thread, const char *reason);

/* Treats a thread as one that has inherited the totals. */
void shadow_open_descendant(struct tracker *tracker, struct thread_entry *thread);

/* Opens the thread's records and own counters, if it lacks them, and then its totals. */
void shadow_open_root(struct tracker *tracker, struct thread_entry *thread);

/* attach.c */

/* Gives totals to the lineages that the census has just found. */
void attach_lineages(struct tracker *tracker);

/* One try for one thread of such a lineage. */
void attach_root(struct tracker *tracker, struct thread_entry *root);

/* Call it once the census has noted the record. */
void attach_note_fork(struct tracker *tracker, const struct task_record *record);

/* Doubts the thread's process if a birth in it at @time_ns may have begun during the attach. */
void attach_check_birth(struct thread_entry *thread, uint64_t time_ns);

/* lineage.c */

/* A new lineage, which starts with a thread of @process. NULL if memory runs out. */
struct lineage *lineage_new(struct tracker *tracker, struct process_entry *process);

/* Opens inherited counters on @tid. */
int lineage_add_root(struct tracker *tracker, struct lineage *lineage, pid_t tid);

/* Closes them, and with them the copies that the thread's descendants have inherited. */
void lineage_remove_root(struct lineage *lineage, pid_t tid);

void lineage_enable(struct tracker *tracker, struct lineage *lineage, bool enabled);

/* Whether its inherited totals may hold more than its shadows do. */
bool lineage_needs_totals(const struct tracker *tracker, const struct lineage *lineage);
void lineage_read(struct tracker *tracker, struct lineage *lineage);

/* @count is the sum of the parts of @total from all CPUs. */
struct count lineage_join_cpus(const struct tracker *tracker, const struct counter_total *total,
			       struct count count);

/* Credits what the totals have beyond the shadows, and sets each thread's doubt. */
void lineage_settle_all(struct tracker *tracker, enum hwt_span span);

/* Keeps the counts of a thread that the roster will forget. */
void lineage_fold(struct lineage *lineage, const struct thread_entry *thread);

void lineage_close(struct lineage *lineage);
void lineage_free(struct tracker *tracker, struct lineage *lineage);

/* epitaph.c */

/* Opens a workload's totals on each CPU, so that they tell each thread's counts at its exit. */
int epitaph_open(struct tracker *tracker, struct lineage *lineage, pid_t tid);

/* Notes how far the rings are written. Then, once the births up to there are known, reads them. */
void epitaph_look(struct tracker *tracker);
void epitaph_take(struct tracker *tracker);

/* Takes the counts of the thread that had @tid, before another thread gets that id. */
void epitaph_take_until(struct tracker *tracker, pid_t tid);

void epitaph_release(struct shadows *shadows);

/* switches.c */

/* Returns whether any event needs another source than its counter, and names that source. */
bool switches_claim(struct tracker *tracker, const char *source);

void switches_note(struct tracker *tracker, const struct task_record *record);

/* Looks a thread up in procfs. With @count, what is new since the last look is counted. */
void switches_poll(struct tracker *tracker, struct thread_entry *thread, bool count);

void switches_credit(struct tracker *tracker, struct thread_entry *thread);
