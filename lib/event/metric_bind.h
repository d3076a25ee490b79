/* SPDX-License-Identifier: MIT */
/* From a metric's definition to a formula over the events that it needs on this machine. */
#pragma once

#include "event/metric_catalogue.h"
#include "event/metric_input.h"

enum {
	METRIC_DEEPEST = 32 /* metrics that name each other in a row */
};

/* An input that is missing is no failure. A cycle is -ELOOP. The formula has no index yet. */
int metric_bind(struct hwt_events *events, const struct metric_definition *definition,
		struct bound_metric *bound);
