/* SPDX-License-Identifier: MIT */
/* The open groups of one thread or one CPU. */
#pragma once

#include "count/opener.h"

enum {
	/* Far more CPU time than clone() needs for a thread once it has copied the counters. */
	LONGEST_CLONE_CPU_NS = 1000 * 1000,
	NOT_OPENED = -1,
};

#define NO_COUNTER_TO_PIN "the pinned event found no free counter; drop its D modifier"

struct open_counter {
	int fd; /* NOT_OPENED for a member whose count comes from switch records */
	struct counter_total *total; /* NULL for a core clock, or a helper of the plan */
	struct count seen; /* what has been added to the total */
};

/* A perf group: @count of its set's members from @first on. The first is the leader. */
struct open_group {
	size_t first;
	size_t count;
	uint64_t enabled_ns; /* as of its last read */
	uint64_t paused_ns; /* the part of that which was left out of the totals */
	uint64_t resumed_ns; /* what enabled_ns was when the last pause ended */
	bool was_unread; /* its last read failed */
	bool is_pinned;
	bool reads_group; /* read() gives the layout of PERF_FORMAT_GROUP */
	kind_set timed_core_kind; /* if it is a core clock: the kind of core that it times */
};

struct group_set {
	/* Set by the caller. Groups are opened for the CPU if `tid` is -1, else for the thread. */
	pid_t tid;
	int cpu;
	bool is_uncore; /* it has the CPU's uncore groups, which outlive the CPU, and no others */
	bool inherit;
	bool inherit_thread;
	bool enable_on_exec;
	bool stays_enabled; /* from the open or the exec on; see group_set_set_counting() */
	uint32_t exit_watermark; /* see struct placement */
	struct place_totals *totals;

	uint64_t *buffer; /* the opener's */
	VEC(struct open_group) groups;
	VEC(struct open_counter) members;

	bool is_paused;

	/* What the last read has found. */
	bool has_clock;
	uint64_t clock_ns; /* for how long the first group was enabled, pauses aside */
	bool was_broken_up; /* the kernel has split a group, as it does when a CPU goes offline */

	/* For the detection of CPU hotplug. */
	bool is_offline;
	int64_t lag_ns; /* of clock_ns behind the stopwatch; it grows while the CPU is offline */
};

typedef VEC(struct group_set) group_set_vec;

/* A set for the same thread or CPU, with nothing open. */
struct group_set group_set_like(const struct group_set *set);

/* Whether the group belongs on the set's thread or CPU. */
bool group_set_takes(const struct group_set *set, const struct plan_group *group);

/* The most descriptors that the core clocks of one set take. */
size_t core_clocks_count_descriptors(const struct plan *plan);

/*
 * Opens those of @groups that belong here, not yet counting. A counter that is refused gets the
 * reason in its total. Fails with -ESRCH if the thread or CPU has gone. It sets no message.
 */
int group_set_open(struct group_set *set, struct opener *opener, const group_list *groups);

void group_set_enable(const struct group_set *set, bool enabled);

/*
 * As group_set_enable(), but safe for inherited counters. A task that is being created copies its
 * parent's state before the kernel lists it as a child, so it can miss PERF_EVENT_IOC_ENABLE or
 * _DISABLE, and pass the wrong state on to its descendants. Whatever is counted during a pause is
 * therefore subtracted, which makes a stop exact. A start is exact if the set `stays_enabled`, at
 * the price that it keeps its hardware counters during a pause.
 */
void group_set_set_counting(struct group_set *set, bool counting);

/*
 * Makes the counts partial if a task has missed the last start. @reference has a clock that stays
 * enabled. It was started after @set, and has been read before it.
 */
void group_set_check_start(const struct group_set *set, const struct group_set *reference);

/* Adds what is new to the totals. A paused set has nothing new. */
void group_set_read(struct group_set *set);

/* For how long a paused set's tasks have run since the open. UINT64_MAX if that is unknown. */
uint64_t group_set_read_paused_ns(struct group_set *set);

/* Closes the set of @sets that has @tid and @totals, if any, and removes it. */
void group_set_remove(group_set_vec *sets, pid_t tid, const struct place_totals *totals);

/* The set can be opened again. */
void group_set_close(struct group_set *set);
