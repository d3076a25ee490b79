/* SPDX-License-Identifier: MIT */
/* The events that `stat` counts: those of -e or the defaults, those of -d, and their cgroups. */
#pragma once

#include "commands/stat/settings.h"

/* The caller frees @events, after a failure too. */
int event_list_build(const struct stat_settings *settings, struct hwt_events **events);
