/* SPDX-License-Identifier: MIT */
/* Arm's common events. A core that lacks one lets it be opened, and counts nothing. */
#pragma once

#include "event/generic.h"

/*
 * Before Linux 6.6, a generic event cannot name its PMU on big.LITTLE. So this makes @event the
 * raw event that the driver of @core would choose for it, if sysfs has that event's alias.
 */
int arm_make_raw(const struct pmu *core, struct generic_event *event);

/* Sets the instance's `absence`, if sysfs shows that its core or kernel cannot count the event. */
int arm_check_common_event(struct machine *machine, struct event_instance *instance);
