/* SPDX-License-Identifier: MIT */
/* What follows from an instance's encoding, however the event was spelt. */
#pragma once

#include "event/event.h"

/* Sets `need` and `stays_apart`. */
int traits_fill(struct machine *machine, struct event_instance *instance);
