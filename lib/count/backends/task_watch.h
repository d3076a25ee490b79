/* SPDX-License-Identifier: MIT */
/*
 * What plain counters on threads cannot report, from task records: an ordinary user's switches and
 * migrations, counters that were dropped at an exec, and which descendants are alive.
 */
#pragma once

#include "count/opener.h"
#include "task/decoder.h"
#include "task/target.h"

/* A thread that has counters of its own, together with the tasks that inherited them. */
struct watched_root {
	struct thread_id id;
	struct place_totals *totals;
	struct task_switches counted;
};

struct task_watch {
	const struct opener *opener; /* set by the caller, who zeroes the rest */
	struct machine host; /* rings belong to the real CPUs, whatever --sysfs shows */
	struct task_decoder decoder;
	VEC(struct watched_root) roots;
	bool must_know_tasks; /* set before the open, to follow descendants even on many CPUs */
	bool is_self; /* the target is a thread of this process */
	long child_faults; /* of this process's children that were reaped before the open */
	bool follows_all; /* the descendants of all the roots are being followed */
	bool counts_switches;
	bool is_counting;
	bool has_nested_forks; /* a task that inherited the counters has created another */
	bool sees_every_exec; /* in descendants too, and nothing was lost */
};

/* Adds a thread whose counters are open. */
int task_watch_add(struct task_watch *watch, struct thread_id id, struct place_totals *totals);

/* Starts to follow the threads. One that cannot be followed gets the reason in its totals. */
int task_watch_open(struct task_watch *watch, const struct target *target, int epoll_fd);

/* Handles the records so far, and updates the totals. */
void task_watch_update(struct task_watch *watch);

/* Whether any task that has inherited the counters may be alive. */
bool task_watch_may_have_descendants(const struct task_watch *watch);

/* Gets the next living task, and the totals that it counts for. *@cursor starts at 0. */
bool task_watch_next_task(const struct task_watch *watch, size_t *cursor, pid_t *tid,
			  struct place_totals **totals);

/*
 * Returns whether a workload that has exited left processes running. If execs may have been missed,
 * it withholds counts that saw much less CPU time than the workload's rusage.
 */
bool task_watch_check_workload(struct task_watch *watch, const struct hwt_workload *workload,
			       bool saw_whole_run);

void task_watch_release(struct task_watch *watch);
