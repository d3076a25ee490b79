/* SPDX-License-Identifier: MIT */
/* What the ledger needs to know about a counter of the plan. */
#pragma once

#include "count/plan.h"
#include "model/account.h"

int describe_series(struct hwt_events *events, const struct plan *plan,
		    const struct plan_counter *counter, struct series *series);
