/* SPDX-License-Identifier: MIT */
/* A run whose processes count a region for themselves, and append the totals to our file. */
#pragma once

#include "compare/saved_runs.h"

/* A zeroed one has no file. */
struct region_run {
	char *path;
	string_vec environment;
	struct saved_runs totals;
	struct hwt_frame frame;
	struct arena arena;
};

/* Replaces *@environment, in which NULL is ours, with one that asks for @events and the file. */
int region_run_open(struct region_run *run, const struct hwt_events *events,
		    const char *const **environment);

int region_run_begin(const struct region_run *run);

/* The sums of @region over the processes of @command. They are valid until the next call. */
int region_run_read(struct region_run *run, const char *region, const char *command,
		    const struct hwt_frame **frame);

void region_run_close(struct region_run *run);
