/* SPDX-License-Identifier: MIT */
/* Writes what was measured, tells what the format cannot, and keeps the exit status. */
#pragma once

#include "commands/bench/settings.h"
#include "run/meta.h"

/* A zeroed one can be closed. */
struct results {
	const struct bench_settings *settings;
	struct output *output;
	struct output_meta meta;
	struct meta_texts meta_texts;
	struct hwt_frame shown;
	struct text told; /* the notes that need no repeating, each between line ends */
	struct text first_missing;
	bool has_lost_row;
	bool is_contended;
};

int results_open(struct results *results, const struct bench_settings *settings);

int results_write(struct results *results, const struct bench_request *request,
		  const struct hwt_frame *frame);

/* Says the last error, and answers the row called @name with it. */
int results_write_failure(struct results *results, const char *name);

/* Says the last error if @err is one, and returns the exit status. */
int results_close(struct results *results, int err);
