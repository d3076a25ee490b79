/* SPDX-License-Identifier: MIT */
/*
 * In Intel's metrics, EVENT:R is the mean number of cycles that the event's instructions took to
 * retire. Only sampling can measure that, so the means that Intel publishes stand in for it.
 */
#pragma once

#include "event/event.h"
#include "frame/expr.h"

/*
 * If @leaf names a latency, as "EVENT:R" or "PMU/EVENT/R", changes it to an estimated number or to
 * a missing value, and returns 1. @pmu is the metric's kind of core, or NULL.
 */
int retire_latency_resolve(struct machine *machine, const struct pmu *pmu, struct expr_node *leaf);

/*
 * Formulas cap a latency by a fixed cost, as in min(EVENT:R, 7). Where no mean is known, this makes
 * @node yield that cost, as an estimate. Its operands are among @nodes.
 */
void retire_latency_use_cap(struct expr_node *nodes, struct expr_node *node);
