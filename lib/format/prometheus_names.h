/* SPDX-License-Identifier: MIT */
/* A reading in Prometheus's terms: its metric's name, its labels and its base unit. */
#pragma once

#include "base/text.h"
#include "frame/frame.h"

#define PROMETHEUS_STATUS_METRIC "hwtally_reading_status"

/* Whether its intervals add up. Any other reading is a gauge. */
bool prometheus_is_counter(const struct hwt_reading *reading);

/* "hwtally_task_clock_seconds_total" */
void prometheus_add_name(struct text *text, const struct hwt_reading *reading);

/*
 * 'event="task-clock",cpu="0"'. @split is that of the reading's frame. It leaves out the name of a
 * task that has a pid, since that may change.
 */
void prometheus_add_labels(struct text *text, const struct hwt_reading *reading, label_set split);

/* ',name="value"', or nothing for a @value that is NULL or empty. */
void prometheus_add_label(struct text *text, const char *name, const char *value);

/* Takes a value in @unit to the base unit. */
struct base_unit {
	double times;
	double over;
};

struct base_unit prometheus_base_unit(const char *unit);
