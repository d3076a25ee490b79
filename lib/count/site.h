/* SPDX-License-Identifier: MIT */
/* The open groups of one thread or one CPU. */
#pragma once

#include "count/opener.h"

struct site_member {
	int fd;
	struct account *account;
};

/* Its first member leads it. */
struct site_group {
	size_t first;
	size_t count;
	bool reads_group; /* read() gives the layout of PERF_FORMAT_GROUP */
};

struct site {
	/* Set by the caller. Groups are opened for a thread if `cpu` is -1, else for the CPU. */
	pid_t tid;
	int cpu;
	bool inherit;
	bool enable_on_exec;
	struct sheet *sheet;

	VEC(struct site_group) groups;
	VEC(struct site_member) members;
};

/* The words that site_read() needs as scratch. */
size_t site_buffer_words(const struct plan *plan);

/*
 * Opens, disabled, the groups of the plan that belong here. A counter that is refused gets the
 * reason in its account. Fails with -ESRCH and no message if the thread has gone.
 */
int site_open(struct site *site, struct opener *opener, uint64_t *buffer);

void site_enable(const struct site *site, bool enabled);

/* Brings the accounts up to date. */
void site_read(const struct site *site, uint64_t *buffer);

void site_close(struct site *site);
