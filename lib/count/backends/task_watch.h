/* SPDX-License-Identifier: MIT */
/*
 * Learns from the kernel's records what the counters of threads cannot tell: an ordinary user's
 * switches and migrations, and that an exec has taken the counters away.
 */
#pragma once

#include "count/opener.h"
#include "task/decoder.h"
#include "task/target.h"

/* A thread that has counters of its own, together with the tasks that inherited them. */
struct watched_root {
	struct thread_id id;
	struct place_totals *totals;
	uint64_t switches;
	uint64_t migrations;
};

struct task_watch {
	const struct opener *opener; /* set by the caller, who zeroes the rest */
	struct machine host; /* rings belong to the real CPUs, whatever --sysfs shows */
	struct task_decoder decoder;
	VEC(struct watched_root) roots;
	bool must_know_tasks; /* set before the open, by one who will ask for them */
	bool is_self; /* the target is a thread of this process */
	long child_faults; /* of this process's children that had ended before the open */
	bool follows_all; /* the descendants of all the roots are being followed */
	bool counts_switches;
	bool is_counting;
	bool has_nested_forks; /* a task that inherited the counters has created another */
	bool sees_every_exec; /* in descendants too, and nothing was lost */
};

/* Tells of a thread whose counters are open. */
int task_watch_add(struct task_watch *watch, struct thread_id id, struct place_totals *totals);

/* Starts to follow the threads. What cannot be followed gets the reason in its accounts. */
int task_watch_open(struct task_watch *watch, const struct target *target, int epoll_fd);

/* Handles the records so far, and brings the accounts up to date. */
void task_watch_update(struct task_watch *watch);

/* Whether any task that has inherited the counters may be alive. */
bool task_watch_may_have_descendants(const struct task_watch *watch);

/* Gets the next living task, and the sheet that it counts for. *@cursor starts at 0. */
bool task_watch_next_task(const struct task_watch *watch, size_t *cursor, pid_t *tid,
			  struct place_totals **totals);

/* For a workload that has ended. Returns a remark about the whole span, or NULL. */
bool task_watch_check_workload(struct task_watch *watch, const struct hwt_workload *workload,
			       bool saw_whole_run);

void task_watch_release(struct task_watch *watch);
