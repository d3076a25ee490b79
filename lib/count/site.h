/* SPDX-License-Identifier: MIT */
/* The open groups of one thread or one CPU. */
#pragma once

#include "count/opener.h"

enum {
	/* A clock that lags by less was merely read a little earlier than the last time. */
	SUSPICIOUS_LAG_NS = 200 * 1000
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
	bool was_unread; /* its last read failed */
	bool is_pinned;
	bool reads_group; /* read() gives the layout of PERF_FORMAT_GROUP */
};

struct site {
	/* Set by the caller. Groups are opened for the CPU if `tid` is -1, else for the thread. */
	pid_t tid;
	int cpu;
	bool is_uncore; /* it has the CPU's uncore groups, which outlive the CPU, and no others */
	bool inherit;
	bool threads_alone;
	bool enable_on_exec;
	uint32_t exit_watermark;
	struct sheet *sheet;

	VEC(struct site_group) groups;
	VEC(struct site_member) members;

	/* What the last read has found. */
	bool has_clock;
	uint64_t clock_ns; /* for how long the first group was enabled */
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
 * Opens, disabled, those of @groups that belong here. A counter that is refused gets the reason
 * in its account. Fails with -ESRCH if the thread has gone. It sets no message.
 */
int site_open(struct site *site, struct opener *opener, const group_list *groups, uint64_t *buffer);

void site_enable(const struct site *site, bool enabled);

/* Adds what is new to the accounts. */
void site_read(struct site *site, uint64_t *buffer);

/* The site can be opened again. */
void site_close(struct site *site);
