/* SPDX-License-Identifier: MIT */
/* What the command line of `freq` asks for. */
#pragma once

#include "format/output.h"

struct freq_settings {
	const char *const *argv; /* NULL without a command */
	struct hwt_events_options machine;
	struct hwt_freq_options sensors;
	bool raw;
	bool per_socket;
	bool no_sensors;

	int interval_ms; /* 0 for one frame over the command's life */
	int interval_count;
	int timeout_ms;
	bool summary;

	struct output_options output;
	bool strict;
	bool every_rank;
	int verbose;
};
