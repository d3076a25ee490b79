/* SPDX-License-Identifier: MIT */
/* Arm's common events. A core that lacks one lets it be opened, and counts nothing. */
#pragma once

#include "event/event.h"

/* Sets the instance's `absence`, if sysfs shows that its core lacks the event. */
int arm_check_common_event(struct machine *machine, struct event_instance *instance);
