/* SPDX-License-Identifier: MIT */
/* --dry-run: the plan of groups, for which nothing is opened. */
#pragma once

#include "format/output.h"

#define dry_run_write former_dry_run_write
#define dry_run_command former_dry_run_command

struct dry_run {
	struct hwt_events *events;
	const char *cpus; /* to count on, as -C gives them; NULL for tasks */
	const char *pinned_to; /* the CPU of the tasks, if they keep to one */
	enum output_format format;
	const struct output_meta *meta;
};

int dry_run_write(const struct dry_run *request, struct output *output);

/* The same for the tasks of a @command that has no output open yet. */
int dry_run_command(const char *command, struct hwt_events *events,
		    const struct hwt_events_options *roots, const struct output_options *options);
