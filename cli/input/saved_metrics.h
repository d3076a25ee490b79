/* SPDX-License-Identifier: MIT */
/* The former names of event/metric_frame.h. */
#pragma once

#include <string.h>

#include "base/match.h"
#include "event/metric_frame.h"

#define saved_metrics frame_metrics
#define saved_metrics_choose(metrics, list, names) \
	((metrics)->events = (list), frame_metrics_select(metrics, names))
#define saved_metrics_apply(metrics, frame) frame_metrics_apply(metrics, frame, false)
#define saved_metrics_have frame_metrics_is_selected
#define saved_metrics_free frame_metrics_free

static inline bool saved_stays_apart(const struct hwt_reading *reading)
{
	const char *pmu = labels_text(&reading->labels, HWT_LABEL_PMU);

	return pmu && match_has_prefix(pmu, "arm_cmn") &&
	       (strstr(reading->name, "dtc_cycles") || strstr(reading->name, "type=3") ||
		strstr(reading->name, "type=0x3"));
}
