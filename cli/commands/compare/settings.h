/* SPDX-License-Identifier: MIT */
/* What the command line of `compare` asks for. */
#pragma once

#include <math.h>

#include "format/output.h"
#include "options.h"

enum document {
	DOCUMENT_NONE, /* one of the formats of every command */
	DOCUMENT_MARKDOWN,
	DOCUMENT_HTML,
};

struct compare_settings {
	string_vec commands;
	string_vec names;
	string_vec preparations;
	bool shell;
	bool show_output;

	string_vec events;
	string_vec metrics;
	string_vec metric_files;
	bool strict;
	bool dry_run;

	int runs; /* 0: until the answer is clear */
	int warmup;
	uint64_t max_time_ns; /* 0 if none was given */
	uint64_t seed;

	/* As shares of 1 */
	double risk;
	double tolerance;
	double fail_above; /* NAN without a gate */

	const char *save;
	const char *baseline;

	int verbose;
	enum document document;
	struct output_options output;
	struct hwt_events_options machine;
};

extern const struct option_group compare_option_groups[];

/* Whether the options suit the commands, and each other. */
int settings_check_commands(const struct compare_settings *settings);

static inline bool settings_have_gate(const struct compare_settings *settings)
{
	return !isnan(settings->fail_above);
}
