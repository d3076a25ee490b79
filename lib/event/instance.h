/* SPDX-License-Identifier: MIT */
/* What follows from an instance's encoding, however the event was spelt. */
#pragma once

#include "event/generic.h"

/*
 * Before Linux 6.6, a generic event cannot name its PMU on big.LITTLE. So this makes @event the
 * raw event that the driver of @core would choose for it, if sysfs has that event's alias.
 */
int arm_make_raw(const struct pmu *core, struct generic_event *event);

/* Sets `need`, `is_clock` and `absence`. */
int instance_classify(struct machine *machine, struct event_instance *instance);

/* Intel's pseudo-events: `slots`, and the top-down metrics, which are read with it. */
enum {
	SLOTS_CONFIG = 0x400,
	FIRST_METRIC_CONFIG = 0x8000,
	METRIC_STEP = 0x100,
	METRIC_COUNT = 8,
	SLOTS_BIT = 1 << METRIC_COUNT,
	METRIC_BITS = SLOTS_BIT - 1,
};

/* SLOTS_BIT for `slots`, one of METRIC_BITS for a top-down metric, and else 0. */
uint32_t instance_topdown_bit(const struct event_instance *instance);
