/* SPDX-License-Identifier: MIT */
/* What the user asked of `top`. */
#pragma once

#include "base/arena.h"
#include "format/output.h"
#include "options.h"

struct top_settings {
	string_vec events;
	string_vec metrics;
	string_vec metric_files;
	int_vec pids;
	string_vec name_lists;
	int interval_ms;
	int interval_count;
	int timeout_ms;
	const char *sort;
	bool opens_threads;
	bool shows_totals;
	bool verbose;
	bool strict;
	bool dry_run;
	struct output_options output;
	struct hwt_events_options machine;

	/* These follow from the above. */
	string_vec programs;
	bool wants_stream;
	struct arena arena;
};

extern const struct option_group top_option_groups[];

void top_settings_init(struct top_settings *settings);
int top_settings_resolve(struct top_settings *settings);

/* Appends what is counted, for a title: "all processes". */
void top_settings_describe(const struct top_settings *settings, struct text *out);

void top_settings_free(struct top_settings *settings);
