/* SPDX-License-Identifier: MIT */
/* --dry-run: the plan of groups, for which nothing is opened. The public API does not show it. */
#pragma once

#include <hwtally/hwtally.h>

#include "base/text.h"

/* Writes the plan for counting on @cpus, as -C gives them, or on tasks if that is NULL. */
int dry_run_write(struct hwt_events *events, const char *cpus, struct hwt_writer *writer);

/* For --strict: describes in @first the first event or metric that cannot have a value, if any. */
void dry_run_find_missing(const struct hwt_events *events, struct text *first);

/* The same for what hwt_bench_run() would count. */
int dry_run_write_bench(const struct hwt_bench *bench, struct hwt_writer *writer);

/* The same for tasks, with a writer of its own whose meta record names @command. */
int dry_run_command(const char *command, struct hwt_events *events,
		    const struct hwt_events_options *machine,
		    const struct hwt_writer_options *options);
