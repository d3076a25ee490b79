/* SPDX-License-Identifier: MIT */
/* The values of -M. */
#pragma once

#include <hwtally/hwtally.h>

#include "base/text.h"
#include "base/vec.h"

/* The metrics that were asked for. A zeroed source is empty. */
struct metric_source {
	struct text names; /* each after a comma */
};

/* Takes in one value of -M: names, @FILE, FILE.json or NAME=EXPRESSION. */
int metric_source_add(struct metric_source *source, struct hwt_events *events, const char *value);

/* Takes in the @files of --metric-file, and then all the @values of -M. */
int metric_source_add_options(struct metric_source *source, struct hwt_events *events,
			      const string_vec *files, const string_vec *values);

/* Appends the metrics, if there are any, and their inputs to @events. */
int metric_source_resolve(const struct metric_source *source, struct hwt_events *events);

void metric_source_free(struct metric_source *source);
