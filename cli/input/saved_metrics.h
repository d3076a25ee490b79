/* SPDX-License-Identifier: MIT */
/* Metrics over saved readings: a name stands for what was saved, whatever this machine counts. */
#pragma once

#include "frame/evaluation.h"

/* A zeroed one has no metrics. */
struct saved_metrics {
	struct hwt_events *catalogue; /* borrowed, and asked only for definitions */
	string_vec names;
	struct arena names_arena;

	uint64_t signature; /* of the frame that the formulas are bound to */
	formula_vec formulas;
	struct arena arena;
	struct evaluation evaluation;
};

/* @names has metrics and groups, each after a comma. */
int saved_metrics_choose(struct saved_metrics *metrics, struct hwt_events *catalogue,
			 const char *names);

/*
 * Appends their readings to @frame, in place of saved ones of the same names. The frame's names
 * must be a pool's. The new readings' texts last as long as @metrics.
 */
int saved_metrics_apply(struct saved_metrics *metrics, struct hwt_frame *frame);

bool saved_metrics_have(const struct saved_metrics *metrics, const struct hwt_reading *reading);

/* Whether its sum with another PMU's means nothing, as for the clocks of meshes. */
bool saved_stays_apart(const struct hwt_reading *reading);

void saved_metrics_free(struct saved_metrics *metrics);
