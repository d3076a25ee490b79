/* SPDX-License-Identifier: MIT */
/* From the settings to events and counters. */
#pragma once

#include "commands/top/settings.h"

/* Those of -e and -M, or else what suits the machine. Free *@events even after a failure. */
int request_events(const struct top_settings *settings, struct hwt_events **events);

int request_counters(const struct top_settings *settings, struct hwt_events *events,
		     void (*log)(void *data, const char *line), void *log_data,
		     struct hwt_counters **counters);
