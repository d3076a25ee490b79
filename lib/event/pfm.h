/* SPDX-License-Identifier: MIT */
/* libpfm4, the last resort for the name of a core event. It is loaded when it is first needed. */
#pragma once

#include "event/event.h"

/*
 * *@model is libpfm4's name for it, or "" if it is the CPU that we run on, which libpfm4 detects.
 * It is NULL if no model is known to fit: a near one would give wrong encodings.
 */
int pfm_choose_model(struct machine *machine, const char **model);

struct pfm_event {
	uint32_t type;
	uint64_t config[2];
	unsigned int levels; /* of enum event_level, if the name itself chose; else 0 */
};

/*
 * Returns 1 if libpfm4 knows @name on the machine's CPU. Returns 0 if it does not, if it is not
 * installed, or if the program is fully static.
 */
int pfm_find(struct hwt_events *events, const char *name, struct pfm_event *event);

/* Returns why libpfm4 cannot be loaded, or NULL. */
const char *pfm_find_obstacle(void);
