/* SPDX-License-Identifier: MIT */
/* The plan and the aggregator that threads share when each counts the same events for itself. */
#pragma once

#include "count/opener.h"
#include "frame/aggregator.h"

/* A zeroed one can be released. It must not move. */
struct thread_plan {
	struct hwt_events *events; /* borrowed */
	struct log log;
	struct plan plan;
	struct opener opener;
	group_list groups; /* those that a thread can count */
	bool wants_user_reads;
	uint64_t simulated_events; /* see thread_plan_ask_simulator() */

	/* Its rows are the sums over all its places. */
	struct aggregator aggregator;
};

/* A bit for each event that the simulator counts, if this process runs under it; else 0. */
uint64_t thread_plan_ask_simulator(void);

int thread_plan_init(struct thread_plan *thread_plan, struct hwt_events *events,
		     bool wants_user_reads);

/* Whether rdpmc or mrs gives the right count of this counter. */
bool thread_plan_allows_user_read(const struct thread_plan *thread_plan,
				  const struct counter_info *info);

/* Call it after opening a thread's counters, which may change their labels and caveats. */
void thread_plan_note_open(struct thread_plan *thread_plan);

/* Gives the aggregator @count places with every counter. It allocates only for more places. */
int thread_plan_set_places(struct thread_plan *thread_plan, size_t count);

void thread_plan_release(struct thread_plan *thread_plan);
