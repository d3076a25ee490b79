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
