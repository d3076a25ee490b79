/* SPDX-License-Identifier: MIT */
/* What the ledger needs to know about a counter of the plan. */
#pragma once

#include "count/plan.h"
#include "frame/counter_total.h"

int describe_counter(struct hwt_events *events, const struct plan *plan,
		     const struct plan_counter *counter, struct counter_info *info);
