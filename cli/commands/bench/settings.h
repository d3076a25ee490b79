/* SPDX-License-Identifier: MIT */
/* What the command line of `bench` says. A row of a batch changes a copy of the request. */
#pragma once

#include "format/output.h"
#include "options.h"

enum {
	BENCH_PIECES = HWT_BENCH_ONE_TIME_INIT + 1,
	BENCH_NUMBERS = HWT_BENCH_ALLOW_MSR_WRITES + 1,
	BENCH_NOT_GIVEN = -1, /* of the unroll count */
	/* The first of bench_option_groups are nanoBench's. */
	BENCH_ONE_DASH_GROUPS = 4,
};

struct bench_piece {
	const char *source; /* NULL if it was not given */
	bool is_file;
};

/* One snippet, and how to measure it. */
struct bench_request {
	const char *name;
	struct bench_piece pieces[BENCH_PIECES]; /* by enum hwt_bench_piece */
	int64_t numbers[BENCH_NUMBERS]; /* by enum hwt_bench_number */
	const char *config;
	const char *msr_config;
	const char *assembler;
	int64_t verbose;
	string_vec events;
	string_vec metrics;
};

struct bench_settings {
	struct bench_request request;
	/* The rest holds for the whole command, and no row can change it. */
	const char *batch;
	const char *dev;
	string_vec metric_files;
	bool allow_msr_writes;
	bool strict;
	bool dry_run;
	struct output_options output;
	struct hwt_events_options machine;
};

extern const struct option_group bench_option_groups[];
