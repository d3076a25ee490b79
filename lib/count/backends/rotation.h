/* SPDX-License-Identifier: MIT */
/*
 * Multiplexing in user space: a timer switches between the time slices of a schedule. Each round
 * after the first has a random order, so that no event keeps meeting one phase of a periodic
 * program.
 */
#pragma once

#include "count/backends/task_watch.h"
#include "count/group_set.h"
#include "count/schedule.h"
#include "count/stopwatch.h"

/* A time slice, on all the threads and CPUs where it is open. */
struct open_slice {
	const group_list *groups;
	group_set_vec sets;
	uint64_t active_ns; /* on the stopwatch, up to the last rotation_read() or switch */
};

struct slice_cycle {
	struct open_slice *slices;
	size_t count;
	size_t *order; /* of the slices in this round */
	size_t position; /* of the current one in that order */
};

struct rotation {
	/* Set by the caller, who zeroes the rest. */
	const struct schedule *schedule;
	struct opener *opener;
	struct task_watch *task_watch;
	const struct stopwatch *stopwatch;
	const group_set_vec *base_sets; /* with the always_on groups, for each thread and CPU */

	VEC(struct slice_cycle) cycles;
	const struct open_slice **slice_of_group;
	uint64_t slice_ns;
	uint64_t due_ns;
	uint64_t accounted_ns; /* the stopwatch's time up to which active_ns was added */
	uint64_t switching_ns; /* between slices, in all */
	uint64_t random;
	int timer_fd;
};

/* Opens the slices, disabled. A @turn_ms of 0 lets each event have a slice in @frame_ms. */
int rotation_open(struct rotation *rotation, uint32_t turn_ms, uint32_t frame_ms, int epoll_fd);

/* With @is_run_start, counters that have enable_on_exec are left to the exec. */
void rotation_enable(struct rotation *rotation, bool enabled, bool is_run_start);

/* Starts the next slice if it is due. Until the target @has_begun, the first one is extended. */
void rotation_service(struct rotation *rotation, bool has_begun);

/* Updates the totals and their coverage. The base sets have been read. */
void rotation_read(struct rotation *rotation, uint64_t now_ns);

/* Closes the counters of a CPU that went offline, or opens them for one that is back. */
void rotation_reopen_cpu(struct rotation *rotation, const struct group_set *base);

void rotation_release(struct rotation *rotation);
