/* SPDX-License-Identifier: MIT */
/* Keeps a roster true: from procfs for the tasks that exist, and from records for what they do. */
#pragma once

#include <limits.h>

#include "count/track/roster.h"
#include "kernel/ring.h"

/* What a process that is no part of the roster was last seen as. */
struct stranger {
	pid_t pid;
	char comm[COMM_SIZE];
	uint64_t start_ticks;
	uint64_t first_seen_ns;
	uint64_t checked_ns;
	uint32_t round;
};

/* An exec whose records have not all been read yet. */
struct pending_exec {
	char comm[COMM_SIZE];
	char executable[NAME_MAX + 1]; /* empty until it is mapped */
};

/* Set the first three members, then call census_init(). */
struct census {
	struct roster *roster;
	/* Is told of each thread that is added, and of its creator if that is known. */
	void (*welcome)(void *context, struct thread_entry *thread, struct thread_entry *creator);
	void *context;

	bool gets_exec_paths; /* census_note_exec_path() will follow the records of each exec */
	bool blurs_execs; /* a process's counts from just before and after an exec come together */

	struct idmap execs; /* by pid */
	struct idmap strangers;
	uint32_t round;
	uint64_t taken_ns; /* when the last round ended */
	int_vec vanished; /* threads that the last round listed, and that ended before it looked */
	int_vec ids; /* scratch */
};

void census_init(struct census *census);

/* Adds the target's tasks that procfs shows and the roster lacks. With @ends, also notes exits. */
void census_take(struct census *census, bool ends);

/* Adds the threads of one process that procfs shows and the roster lacks. */
void census_take_process(struct census *census, struct process_entry *process);

/* Acts on a birth, exec, mapping, renaming or exit. */
void census_note(struct census *census, const struct task_record *record);

/* @path is what was given to execve(), or NULL if that is unknown. */
void census_note_exec_path(struct census *census, pid_t pid, const char *path);

/* The entry of a thread that has just run, which is added if it belongs to the target. */
struct thread_entry *census_find(struct census *census, pid_t pid, pid_t tid);

/* Whether the thread has been given a new program, and has mapped none of it yet. */
bool census_is_in_exec(const struct census *census, const struct thread_entry *thread);

void census_release(struct census *census);

/* For the files of the census alone */

bool census_wants(const struct census *census, const struct program *program);
struct thread_entry *census_add(struct census *census, struct process_entry *process,
				struct thread_id id, const char *comm,
				struct thread_entry *creator);
