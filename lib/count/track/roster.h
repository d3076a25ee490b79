/* SPDX-License-Identifier: MIT */
/* The processes and threads of a target, living or not, and the sheets that they are counted in. */
#pragma once

#include "base/idmap.h"
#include "count/group_set.h"
#include "count/target.h"
#include "frame/aggregator.h"
#include "machine/process.h"

/* The id of an entry that stands for no single process or thread. */
enum {
	NO_ID = -1
};

struct process_entry {
	pid_t pid;
	uint32_t generation; /* how many in the roster had this id before */
	uint64_t start_ticks; /* 0 if it is unknown */
	struct program program;
	size_t living; /* threads */
	size_t entries; /* that point here */
	bool is_fresh_fork; /* it was born while we counted, and has its parent's program still */
	bool is_whole; /* all its threads belong to the target */
	bool has_left; /* what has its id now is another process or program */
	bool is_denied; /* nothing of it can be counted, so one thread stands for them all */
	uint32_t round; /* of the census that last saw it */
	struct caveat caveat; /* about all its threads, from now on */
	struct thread_entry *former; /* the sum of its threads that were folded away */
	struct lineage *lineage; /* for the shadows */
};

struct thread_entry {
	pid_t tid;
	uint32_t generation;
	struct process_entry *process;
	char comm[COMM_SIZE];
	uint64_t start_ticks; /* 0 unless it was found in procfs */
	uint32_t round; /* of the census that last saw it */
	bool has_exited;
	bool has_left; /* what has its id now is another program or thread */
	bool is_on_cpu; /* so the sampler has more to credit it with, even if it has exited */
	bool was_reported; /* in an interval */
	bool was_last_reported; /* an interval has shown that it is over */
	bool is_void; /* it holds nothing, and gets no rows */
	bool is_former; /* it holds the totals of others, and has no part in intervals */
	struct shadow *shadow; /* for the shadows */
	struct caveat caveat; /* about all its accounts in the next frame */
	struct place_totals *places[]; /* one for each cgroup, or NULL until it is needed */
};

struct roster {
	struct aggregator *aggregator;
	const struct plan *plan;
	const struct target *target;
	const char *procfs;

	string_vec cgroups; /* of the events; NULL among them stands for none */
	size_t *cgroup_of; /* for each counter, its position there; SIZE_MAX if no thread has it */
	size_t *slot_of; /* for each counter, the position of its account in a sheet */

	struct idmap threads; /* pointers to the newest entry of each id */
	struct idmap processes;
	VEC(struct thread_entry *) entries;
	struct process_entry nobody;
	struct thread_entry *absent; /* is shown if no other entry is */
	struct thread_entry *missed; /* stands for tasks that may never have been found, or NULL */
	struct text absence;
	int failure; /* memory ran out at some time, and the rows cannot be trusted */
};

int roster_init(struct roster *roster, struct aggregator *aggregator, const struct plan *plan,
		const struct target *target, const char *procfs);

/* The newest entry with that id, which may have exited, or NULL. */
struct thread_entry *roster_thread(const struct roster *roster, pid_t tid);
struct process_entry *roster_process(const struct roster *roster, pid_t pid);

/*
 * Adds a thread of @process, or if that is NULL of a new process @pid, which has no name yet.
 * A @tid of NO_ID makes an entry that holds what no thread is credited with. Returns NULL, and
 * sets `failure`, if memory runs out.
 */
struct thread_entry *roster_add(struct roster *roster, struct process_entry *process, pid_t pid,
				pid_t tid, const char *comm);

/* The sheet of @thread for a cgroup, which is made at the first call. NULL as above. */
struct place_totals *roster_totals(struct roster *roster, struct thread_entry *thread,
				   size_t cgroup);

/* A sheet like a thread's that gets no rows. */
struct place_totals *roster_hidden_totals(struct roster *roster);

void roster_rename(struct thread_entry *thread, const char *comm);
void roster_renumber(struct roster *roster, struct thread_entry *thread, pid_t tid);
void roster_move(struct thread_entry *thread, struct process_entry *process);
void roster_end_thread(struct thread_entry *thread);
void roster_end_process(struct roster *roster, struct process_entry *process);

/* The doubt about the thread's process, or its own if that is worse. */
struct caveat roster_caveat(const struct thread_entry *thread);

/*
 * Whether the program may have been run through a symbolic link or a script called @name: its comm
 * holds the first 15 bytes of that, and the rest is unknown. The doubt is for its rows.
 */
bool roster_may_be_called(const struct program *program, const char *name);
extern const struct caveat roster_name_caveat;

/* Labels the sheets for the next frame, and hides those that are not in it. */
void roster_present(struct roster *roster, enum hwt_span span, const char *program);

/* Adds each entry that was last reported to a sum of former threads, and frees it. */
void roster_fold(struct roster *roster);

void roster_release(struct roster *roster);
