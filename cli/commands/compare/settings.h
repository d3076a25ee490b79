/* SPDX-License-Identifier: MIT */
/* What compare's command line asks for. */
#pragma once

#include "command.h"
#include "event_request.h"
#include "sweep.h"

/* What there is one of for each contender. */
enum contender_text {
	CONTENDER_COMMAND,
	CONTENDER_NAME,
	CONTENDER_PREPARATION,
	CONTENDER_SETUP,
	CONTENDER_CLEANUP,
	CONTENDER_INPUT,
	CONTENDER_TEXT_COUNT,
};

struct compare_settings {
	struct hwt_comparison_options options;
	string_vec texts[CONTENDER_TEXT_COUNT]; /* as they were given */
	struct sweep sweep;
	struct event_options request;
	bool has_files; /* the operands are saved results */
	bool dry_run;
	bool verbose;
	const char *save;
	struct hwt_writer_options output;
	struct hwt_events_options machine;
	struct arena arena;
};

extern const struct option_group compare_option_groups[];
extern const struct lacking_option compare_lacking_options[];

/*
 * Fills in @settings, with a contender for each command at each point of the sweep. Returns what
 * command_parse() does. Free them after a failure too.
 */
int compare_settings_parse(const struct command *command, char **argv,
			   struct compare_settings *settings);

void compare_settings_free(struct compare_settings *settings);
