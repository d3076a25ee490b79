/* SPDX-License-Identifier: MIT */
/* The events that metrics need: resolving them, and giving them a place in the list. */
#pragma once

#include "event/event.h"
#include "frame/evaluation.h"

/* A formula whose inputs are resolved, but have no index yet. It lives as long as the machine. */
struct bound_metric {
	struct formula *formula;
	struct formula_input *inputs; /* the formula's */
	const struct event *events; /* one for each of them */
	bool is_ungrouped;
};

/*
 * Resolves @text, on @pmu alone if that is one of several that count it, and leaves the list as it
 * was. A text that does not resolve gives an EVENT_UNAVAILABLE.
 */
int metric_resolve_input(struct hwt_events *events, const char *text, const struct pmu *pmu,
			 struct event *event);

bool metric_is_same_input(const struct event *a, const struct event *b);

/* Sets the index of each input, and appends those that the list cannot lend. */
int metric_place_inputs(struct hwt_events *events, const struct bound_metric *metrics,
			size_t count);

/* The last error as one line, without its caret. NULL if memory runs out. */
const char *metric_keep_complaint(struct hwt_events *events);
