/* SPDX-License-Identifier: MIT */
/* Whether this user can count an event here, found by opening it as `stat` would. */
#pragma once

#include "event/event.h"

struct trial {
	enum hwt_status status;
	const char *reason; /* NULL if the status is OK; lives as long as the machine */
	bool user_mode_only;
};

/* Set `machine`, and zero the rest. */
struct trials {
	struct machine *machine;
	/* x86 sets up every CPU for the first hardware event, so one stays open until the end. */
	bool holds_counter;
	int held_fd;
};

struct trial trial_of_instance(struct trials *trials, const struct event *event,
			       const struct event_instance *instance);

/*
 * An event can be counted if any of its instances can. If that is just one kind of core of a hybrid
 * chip, *@only_on gets the name of its PMU, and otherwise NULL.
 */
struct trial trial_of_event(struct trials *trials, const struct event *event, const char **only_on);

void trials_release(struct trials *trials);
