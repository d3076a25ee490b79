/* SPDX-License-Identifier: MIT */
/* Events that are being counted on a target: the sources, and the ledger that they write to. */
#pragma once

#include "count/cputime.h"
#include "count/exit_watch.h"
#include "count/rotation.h"
#include "count/track/tracker.h"
#include "frame/aggregator.h"
#include "kernel/service_thread.h"

struct hwt_counters {
	struct hwt_events *events;
	struct log log;
	struct target target;
	struct plan plan;
	struct opener opener;
	struct schedule schedule;
	struct aggregator aggregator;
	struct stopwatch watch;
	struct service_thread service_thread;
	label_set split;
	unsigned int generation;
	int epoll_fd;
	int anchor_fd; /* on a spawner, or -1 */
	int hardware_anchor_fd; /* likewise */

	group_list standing; /* what is open at each site for the whole of this run */
	group_set_vec sets;
	struct group_set reference; /* for group_set_check_start(); paused unless the last start
				       needs that */
	struct rotation rotation;
	uint64_t *buffer; /* for group_set_read() */
	struct place_totals *unplaced; /* the accounts that belong to no CPU or thread */
	struct follower follower;
	struct tracker tracker; /* in place of the sites of threads and cores, if it is used */
	struct exit_watch exit_watch;
	struct cputime cputime; /* unused while it has no target */

	size_t runs; /* how many the events need */
	size_t run; /* the present one, from 0 */
	const char *runs_remark;

	bool may_gain_cpus;
	bool has_gained_cpus;
	struct cpuset online; /* scratch */

	bool opens_stopped;
	bool starts_at_exec;
	bool waits_for_start; /* the stopwatch is yet to be set to the workload's start */
	bool is_over; /* the tasks that were named have all ended */
	bool was_stopped;
	bool has_cpu_sets;
};

/* counters.c */

/* Fails with -ECHILD in a forked child. It must come before the lock, which may be held for good.
 */
int counters_check_fork(const struct hwt_counters *counters);

/* Opens the sources beside the sites, which are open, and starts a run. */
int counters_begin_run(struct hwt_counters *counters);

/* Takes the last counts of a run, and closes all its sources. Returns its length in ns. */
uint64_t counters_end_run(struct hwt_counters *counters);

/* readout.c */

/* Sets the stopwatch to the workload's start, once there is one. */
void counters_note_start(struct hwt_counters *counters);

/* The time, as the span has it: one that counts a workload alone lasts as long as the workload. */
uint64_t counters_now(struct hwt_counters *counters);

void counters_read_sets(struct hwt_counters *counters, uint64_t now_ns);

/* Makes the counts of each cgroup that has been removed partial, unless counting is stopped. */
void counters_check_cgroups(struct hwt_counters *counters);

/* Sets what a frame says about a workload that has ended. */
void counters_describe_workload(struct hwt_counters *counters, struct hwt_frame *frame);

/* placing.c */

/* Opens a site for each thread and CPU, and gives every event at least one account. */
int counters_place(struct hwt_counters *counters);

/* Opens the sites again, for another run. */
int counters_place_again(struct hwt_counters *counters);

/* Sets the message for an open that ran out of memory or descriptors. */
int counters_explain_shortage(const struct hwt_counters *counters, int err);

/* runs.c */

/* Chooses the groups that stand in the present run. */
int runs_choose_groups(struct hwt_counters *counters);

/* Notes in the accounts of the present run, and in those of later ones, how it stands. */
int runs_describe(struct hwt_counters *counters);

/* hotplug.c */

/* Closes the sites of CPUs that went offline, and opens those that are back. All have been read. */
void hotplug_check(struct hwt_counters *counters, uint64_t now_ns);

/* Sites start one after another, so the clock of each lags from the first. */
void hotplug_note_start(const struct hwt_counters *counters, struct group_set *set);

/* Whether the target is all CPUs, and more of them could come online. And whether any has. */
bool hotplug_may_add_cpus(struct hwt_counters *counters);
bool hotplug_has_added_cpus(struct hwt_counters *counters);
