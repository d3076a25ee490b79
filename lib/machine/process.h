/* SPDX-License-Identifier: MIT */
/*
 * Processes and threads, as the directory @procfs shows them. A task may end at any moment: that is
 * -ESRCH, and like the other failures here it sets no message.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/vec.h"

struct task_info {
	char comm[16];
	bool has_ended; /* it only waits for its parent */
	bool is_runnable;
	bool is_sleeping; /* interruptibly, or it is stopped */
	pid_t parent;
	int cpu; /* where it last ran */
	uint64_t start_ticks; /* with the id, this identifies a task even if the id is reused */
	uint64_t user_ns;
	uint64_t system_ns;
	uint64_t children_user_ns; /* of those that it has waited for */
	uint64_t children_system_ns;
};

/* The times are those of all the threads together. */
int process_info(const char *procfs, pid_t pid, struct task_info *info);

int thread_info(const char *procfs, pid_t tid, struct task_info *info);

struct task_switches {
	uint64_t switches;
	uint64_t migrations;
	bool knows_migrations; /* not every kernel shows them */
};

int thread_switches(const char *procfs, pid_t tid, struct task_switches *switches);

/* The process that a thread belongs to. */
int thread_process(const char *procfs, pid_t tid, pid_t *pid);

/* Appends the ids of the process's threads, in rising order. */
int process_threads(const char *procfs, pid_t pid, int_vec *tids);

/* Appends the processes that descend from those in @pids, and are not among them yet. */
int process_add_descendants(const char *procfs, int_vec *pids);

/* How many more descriptors we may open. It may be a guess if it is far above @wanted. */
size_t process_free_descriptors(size_t wanted);

/* From the clock ticks of procfs to nanoseconds. */
uint64_t process_ticks_ns(uint64_t ticks);

/*
 * A descriptor that becomes readable when the process, or with @thread_alone that thread, ends.
 * Fails where the kernel has none: before Linux 5.3, and 6.9 for threads.
 */
int process_open_pidfd(pid_t id, bool thread_alone);

/* The names that a process's program goes by. */

enum {
	COMM_SIZE = 16
};

/* A zeroed program has no name. The base names are NULL where they are unknown. */
struct program {
	char comm[COMM_SIZE]; /* the file that was run, cut to 15 bytes, or a name set later */
	char *executable; /* after symbolic links; of a script, the interpreter */
	char *invoked; /* argv[0]; of a script, the script */
};

void program_set_comm(struct program *program, const char *comm);

/* These keep what they had if memory runs out, or procfs no longer shows this program. */
void program_set_executable(struct program *program, const char *path);
void program_read_executable(struct program *program, const char *procfs, pid_t pid);
void program_read_invoked(struct program *program, const char *procfs, pid_t pid);
void program_copy(struct program *copy, const struct program *program);

/* Whether the program is called @name, or the base name of that path. */
bool program_is(const struct program *program, const char *name);

void program_free(struct program *program);
