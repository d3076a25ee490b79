/* SPDX-License-Identifier: MIT */
/* Which entries a search selects, and whether this user can count them. */
#pragma once

#include "catalogue/catalogue.h"

/* Whether @entry is searched for. A glob may match @short_name, without the PMU or subsystem. */
bool catalogue_selects(struct hwt_catalogue *catalogue, const struct hwt_entry *entry,
		       const char *short_name);

/* Opens @instance and closes it again. The reason lives as long as the machine. */
struct caveat catalogue_try_instance(struct hwt_catalogue *catalogue, const struct event *event,
				     const struct event_instance *instance, bool *user_mode_only);

/*
 * An event can be counted if any of its instances can. If that is just one kind of core of a hybrid
 * chip, *@only_on gets the name of its PMU, and otherwise NULL.
 */
struct caveat catalogue_try_event(struct hwt_catalogue *catalogue, const struct event *event,
				  const char **only_on, bool *user_mode_only);
