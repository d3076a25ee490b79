/* SPDX-License-Identifier: MIT */
/* Whether this user can count an event here, found by opening it. */
#pragma once

#include "event/event.h"

struct trial {
	enum hwt_status status;
	const char *reason; /* NULL if the status is OK; lives as long as the machine */
	bool user_mode_only;
};

struct trial trial_open(struct machine *machine, const struct event *event);
