/* SPDX-License-Identifier: MIT */
/* The values of -M. */
#pragma once

#include <hwtally/hwtally.h>

#include "base/text.h"

/* The metrics that were asked for. A zeroed source is empty. */
struct metric_source {
	struct text names; /* each after a comma */
};

/* Takes in one value of -M: names, @FILE, FILE.json or NAME=EXPRESSION. */
int metric_source_add(struct metric_source *source, struct hwt_events *events, const char *value);

/* Appends the metrics, if there are any, and their inputs to @events. */
int metric_source_resolve(const struct metric_source *source, struct hwt_events *events);

void metric_source_free(struct metric_source *source);
