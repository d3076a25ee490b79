/* SPDX-License-Identifier: MIT */
/*
 * The processes and threads of a target, living or exited. The kernel's records update it through
 * task_table_update(), and procfs through proc_scan.h.
 */
#pragma once

#include "base/error.h"
#include "machine/process.h"
#include "task/decoder.h"
#include "task/target.h"

/* The id of an entry that is no single process or thread, such as "(exited)". */
enum {
	NO_ID = -1
};

/* An exec ends the entry, and starts another, if the target is chosen by program. */
struct process_entry {
	pid_t pid;
	uint32_t generation; /* how many entries had this pid before */
	uint64_t start_ticks; /* 0 if it is unknown */
	struct program program;
	size_t living_threads;
	size_t entries; /* the thread entries that point here */
	bool is_fresh_fork; /* it was forked during the count, and has not called exec */
	bool is_whole; /* all its threads belong to the target */
	bool is_replaced; /* its pid now belongs to another process or program */
	bool is_denied; /* nothing of it can be counted, so only one thread is listed */
	uint32_t last_scan; /* the number of the last scan of procfs that saw it */
	struct caveat caveat; /* about all its threads, from now on */

	/* For the table's owner, in count/backends. */
	struct thread_entry *exited_sum; /* the counts of its threads that were removed */
	struct inherited_total *inherited;
};

struct thread_entry {
	pid_t tid;
	uint32_t generation;
	struct process_entry *process;
	char comm[COMM_SIZE];
	uint64_t start_ticks; /* 0 unless it was found in procfs */
	uint32_t last_scan;
	bool has_exited;
	bool is_replaced; /* its tid now belongs to another thread or program */

	/* For the table's owner. */
	bool is_on_cpu; /* a sample is still to come, even if it has exited */
	bool was_reported; /* in an interval */
	bool was_exit_reported; /* likewise, so the entry can be removed */
	bool is_empty; /* it gets no rows */
	bool is_exited_sum; /* it is in totals, but not in intervals */
	struct thread_counters *own;
	struct caveat caveat; /* about all its counts in the next frame */
	struct place_totals *totals[]; /* one for each cgroup, or NULL until it is needed */
};

/* @creator is NULL if it is unknown. */
typedef void new_thread_handler(void *context, struct thread_entry *thread,
				struct thread_entry *creator);

struct task_table {
	/* Set by the caller, who zeroes the rest and calls task_table_init(). */
	const struct target *target;
	const char *procfs;
	size_t totals_count; /* in each thread entry */
	new_thread_handler *on_new_thread;
	void *context;

	bool gets_exec_paths; /* the owner calls task_table_finish_exec() after each exec */
	bool mixes_counts_at_exec; /* counts from just before an exec go to the new program */

	struct task_decoder decoder; /* it knows every living thread of the table */
	struct idmap threads; /* pointers to the newest entry of each id */
	struct idmap processes;
	struct idmap execs; /* by pid: those whose records have not all been read */
	VEC(struct thread_entry *) entries;
	struct process_entry no_process; /* of the entries that belong to none */
	uint64_t scanned_ns; /* when the last scan of procfs ended */
	int failure; /* -ENOMEM once an entry could not be added */
};

void task_table_init(struct task_table *table);

/* The newest entry with that id, which may have exited, or NULL. */
struct thread_entry *task_table_thread(const struct task_table *table, pid_t tid);
struct process_entry *task_table_process(const struct task_table *table, pid_t pid);

/*
 * Adds a thread of @process, or if that is NULL of a new process, and calls on_new_thread().
 * Returns NULL, and sets `failure`, if memory runs out.
 */
struct thread_entry *task_table_add_thread(struct task_table *table, struct process_entry *process,
					   struct thread_id id, const char *comm,
					   struct thread_entry *creator);

/* Adds an entry with NO_ID, for counts that belong to no single thread. NULL as above. */
struct thread_entry *task_table_add_sum(struct task_table *table, struct process_entry *process,
					const char *name);

/* The entry of a thread that has just run, which is added if it belongs to the target. */
struct thread_entry *task_table_find_or_add(struct task_table *table, pid_t pid, pid_t tid);

void thread_entry_rename(struct thread_entry *thread, const char *comm);
void thread_entry_move(struct thread_entry *thread, struct process_entry *process);
void task_table_end_thread(struct task_table *table, struct thread_entry *thread);
void task_table_end_process(struct task_table *table, struct process_entry *process);

/* Frees @thread, which the caller takes out of `entries`. */
void task_table_free_entry(struct task_table *table, struct thread_entry *thread);

/* Applies a fork, exec, mmap, change of comm or exit. */
void task_table_update(struct task_table *table, const struct task_event *event);

/* @path is what was given to execve(), or NULL if that is unknown. */
void task_table_finish_exec(struct task_table *table, pid_t pid, const char *path);

/* Whether the target names @program, or names none. */
bool task_table_wants(const struct task_table *table, const struct program *program);

/*
 * Whether the program may have been run through a symbolic link or a script called @name: its comm
 * holds the first 15 bytes of that, and the rest is unknown. Its rows then get the caveat.
 */
bool program_may_be_called(const struct program *program, const char *name);
extern const struct caveat truncated_name_caveat;

/* The owner has freed the entries. */
void task_table_release(struct task_table *table);
