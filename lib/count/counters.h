/* SPDX-License-Identifier: MIT */
/* Events that are being counted on a target: the sources, and the ledger that they write to. */
#pragma once

#include "count/cputime.h"
#include "count/follower.h"
#include "count/site.h"
#include "count/vigil.h"
#include "model/ledger.h"
#include "model/stopwatch.h"

struct hwt_counters {
	struct hwt_events *events;
	struct log log;
	struct target target;
	struct plan plan;
	struct opener opener;
	struct ledger ledger;
	struct stopwatch watch;
	int epoll_fd;

	VEC(struct site) sites;
	uint64_t *buffer; /* for site_read() */
	struct sheet *unplaced; /* the accounts that belong to no CPU or thread */
	struct follower follower;
	struct vigil vigil;
	struct cputime cputime; /* unused while it has no target */

	bool starts_at_exec;
	bool waits_for_start; /* the stopwatch is yet to be set to the workload's start */
	bool was_stopped;
	bool has_cpu_sites;
};

/* Opens a site for each thread and CPU, and gives every event at least one account. */
int counters_place(struct hwt_counters *counters);
