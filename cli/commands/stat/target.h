/* SPDX-License-Identifier: MIT */
/* What `stat` counts on, for the library and for the table's title. */
#pragma once

#include "commands/stat/settings.h"

/* The labels that get rows of their own. */
uint64_t target_split(const struct stat_settings *settings);

/* @workload is NULL without a command. */
struct hwt_counters_options target_options(const struct stat_settings *settings,
					   struct hwt_workload *workload);

/* Appends a phrase such as "'make -j8'" or "CPUs 0-3". */
void target_describe(const struct stat_settings *settings, struct text *out);
