/* SPDX-License-Identifier: MIT */
/* What threads that count the same events for themselves have in common: the plan and the ledger.
 */
#pragma once

#include "count/opener.h"
#include "frame/aggregator.h"

/* A zeroed kit can be released. It must not move. */
struct kit {
	struct hwt_events *events; /* borrowed */
	struct log log;
	struct plan plan;
	struct opener opener;
	group_list groups; /* those that a thread can count */
	bool wants_user_reads;

	/* It has one place, which is the sum of its sheets. */
	struct aggregator aggregator;
};

int kit_init(struct kit *kit, struct hwt_events *events, bool wants_user_reads);

/* Whether the instruction that reads a counter gives the count of this series. */
bool kit_allows_user_read(const struct kit *kit, const struct counter_info *info);

/* Takes in what opening a thread's counters has shown. */
void kit_learn(struct kit *kit);

/* Gives the ledger @count sheets, each with every series. It allocates only if they grow. */
int kit_set_places(struct kit *kit, size_t count);

void kit_release(struct kit *kit);
