/* SPDX-License-Identifier: MIT */
/* Hands requests to the library, one after the other. */
#pragma once

#include "commands/bench/settings.h"

/* A zeroed one can be closed. */
struct runner {
	const struct bench_settings *settings;
	struct hwt_bench *bench;
	struct hwt_events *events; /* of the command line */
	struct hwt_events *row_events; /* of the last request that had its own */

	/* Whether the handle has the command line's file, which may be a pipe that reads only once.
	 */
	bool has_piece[BENCH_PIECES];
	bool has_config;
	bool has_msr_config;
};

/* Makes the handle, and gives @settings its defaults. */
int runner_open(struct runner *runner, struct bench_settings *settings);

/* Reads and checks all that the command line names. */
int runner_prepare(struct runner *runner);

/* The frame is valid until the next run. */
int runner_run(struct runner *runner, const struct bench_request *request,
	       const struct hwt_frame **frame);

void runner_close(struct runner *runner);
