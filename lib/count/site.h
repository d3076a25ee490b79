/* SPDX-License-Identifier: MIT */
/* The open groups of one thread or one CPU. */
#pragma once

#include "count/opener.h"

enum {
	/* A clock that lags by less was merely read a little earlier than the last time. */
	SUSPICIOUS_LAG_NS = 200 * 1000,
	/* Far more CPU time than clone() needs for a thread once it has copied the counters. */
	LONGEST_CLONE_CPU_NS = 1000 * 1000,
};

struct site_member {
	int fd;
	struct account *account; /* NULL for a helper */
	struct count seen; /* what the account has been given */
};

/* Its first member leads it. */
struct site_group {
	size_t first;
	size_t count;
	uint64_t enabled_ns; /* as of its last read */
	uint64_t paused_ns; /* the part of that which was left out of the accounts */
	uint64_t resumed_ns; /* what enabled_ns was when the last pause ended */
	bool was_unread; /* its last read failed */
	bool is_pinned;
	bool reads_group; /* read() gives the layout of PERF_FORMAT_GROUP */
	kind_set timed_kind; /* if it is one of the clocks of kind_clock.h */
};

struct site {
	/* Set by the caller. Groups are opened for the CPU if `tid` is -1, else for the thread. */
	pid_t tid;
	int cpu;
	bool is_uncore; /* it has the CPU's uncore groups, which outlive the CPU, and no others */
	bool inherit;
	bool threads_alone;
	bool enable_on_exec;
	bool stays_enabled; /* from the open or the exec on; see site_set_counting() */
	uint32_t exit_watermark;
	struct sheet *sheet;

	VEC(struct site_group) groups;
	VEC(struct site_member) members;

	bool is_paused;

	/* What the last read has found. */
	bool has_clock;
	uint64_t clock_ns; /* for how long the first group was enabled, pauses aside */
	bool was_broken_up;

	/* For hotplug.c */
	bool is_offline;
	int64_t lag_ns;
};

typedef VEC(struct site) site_vec;

/* A site in the same place, with nothing open. */
struct site site_like(const struct site *site);

/* Whether the group is one to be opened there. */
bool site_takes(const struct site *site, const struct plan_group *group);

/* The words that site_read() needs as scratch. */
size_t site_buffer_words(const struct plan *plan);

/*
 * Opens those of @groups that belong here, not yet counting. A counter that is refused gets the
 * reason in its account. Fails with -ESRCH if the thread has gone. It sets no message.
 */
int site_open(struct site *site, struct opener *opener, const group_list *groups, uint64_t *buffer);

void site_enable(const struct site *site, bool enabled);

/*
 * As site_enable(), but safe for inherited counters. A task that is being created copies its
 * parent's state before the kernel lists it as a child, so it can miss PERF_EVENT_IOC_ENABLE or
 * _DISABLE, and hand the wrong state on to its descendants. Whatever is counted during a pause is
 * therefore subtracted, which makes a stop exact. A start is exact if the site `stays_enabled`, at
 * the price that it keeps its hardware counters during a pause.
 */
void site_set_counting(struct site *site, bool counting, uint64_t *buffer);

/*
 * Makes the counts partial if a task has missed the last start. @reference has a clock that stays
 * enabled. It was started after @site, and has been read before it.
 */
void site_check_start(const struct site *site, const struct site *reference);

/* Adds what is new to the accounts. A paused site has nothing new. */
void site_read(struct site *site, uint64_t *buffer);

/* For how long a paused site's tasks have run since the open. UINT64_MAX if nothing tells. */
uint64_t site_read_paused_ns(struct site *site, uint64_t *buffer);

/* The site can be opened again. */
void site_close(struct site *site);
