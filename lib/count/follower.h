/* SPDX-License-Identifier: MIT */
/*
 * Learns from the kernel's records what the counters of threads cannot tell: an ordinary user's
 * switches and migrations, and that an exec has taken the counters away.
 */
#pragma once

#include "base/idmap.h"
#include "count/opener.h"
#include "count/target.h"
#include "task/record_reader.h"

/* A thread that has counters of its own, together with the tasks that inherited them. */
struct lineage {
	struct thread_id root;
	struct place_totals *totals;
	uint64_t switches;
	uint64_t migrations;
};

struct follower {
	const struct opener *opener;
	struct machine host; /* rings belong to the real CPUs, whatever --sysfs shows */
	struct record_reader reader;
	VEC(struct lineage) lineages;
	struct idmap tasks; /* of those that are alive */
	bool must_know_tasks; /* set before the open, by one who will ask for them */
	bool is_self; /* the target is a thread of this process */
	long child_faults; /* of this process's children that had ended before the open */
	bool follows_all;
	bool counts_switches;
	bool is_counting;
	bool has_nested_forks; /* a task that inherited the counters has created another */
	bool sees_every_exec; /* in descendants too, and nothing was lost */
};

void follower_init(struct follower *follower, const struct opener *opener);

/* Tells of a thread whose counters are open. */
int follower_add(struct follower *follower, struct thread_id root, struct place_totals *totals);

/* Starts to follow the threads. What cannot be followed gets the reason in its accounts. */
int follower_open(struct follower *follower, const struct target *target, int epoll_fd);

/* Handles the records so far, and brings the accounts up to date. */
void follower_catch_up(struct follower *follower);

/* Whether the descendants of all the threads are being followed. */
bool follower_knows_tasks(const struct follower *follower);

/* Whether any task that has inherited the counters may be alive. */
bool follower_may_have_descendants(const struct follower *follower);

/* Gets the next living task, and the sheet that it counts for. *@cursor starts at 0. */
bool follower_next_task(const struct follower *follower, size_t *cursor, pid_t *tid,
			struct place_totals **totals);

/* For a workload that has ended. Returns a remark about the whole span, or NULL. */
const char *follower_audit(struct follower *follower, const struct hwt_workload *workload,
			   bool saw_whole_run);

void follower_release(struct follower *follower);
