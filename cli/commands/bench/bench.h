/* SPDX-License-Identifier: MIT */
/* The parts of `bench`: its settings, the runner of one snippet, and --batch. */
#pragma once

#include "command.h"
#include "event_request.h"
#include "input/table.h"
#include "options.h"
#include "sweep.h"

enum {
	BENCH_PIECES = HWT_BENCH_ONE_TIME_INIT + 1,
	BENCH_NUMBERS = HWT_BENCH_RING_0 + 1,
	BENCH_NOT_GIVEN = -1, /* of the unroll count */
	/* The first of bench_option_groups are nanoBench's. */
	BENCH_ONE_DASH_GROUPS = 4,
};

struct bench_piece {
	const char *source; /* NULL if it was not given */
	bool is_file;
};

struct bench_number {
	int64_t value;
	/* If the flag's text has a {NAME}: that text, and the setter for each point's own. */
	const char *pattern;
	int (*set)(void *field, const char *value);
};

/* One snippet, and how to measure it. A row of a batch or a point of a sweep changes a copy. */
struct bench_request {
	const char *name;
	const char *parameter; /* the point's label; NULL without a sweep */
	struct bench_piece pieces[BENCH_PIECES]; /* by enum hwt_bench_piece */
	struct bench_number numbers[BENCH_NUMBERS]; /* by enum hwt_bench_number */
	const char *config;
	const char *msr_config;
	const char *assembler;
	struct bench_number verbose;
	struct event_options events; /* last, since no row can change its `metric_files` */
};

struct bench_settings {
	struct bench_request request;
	/* The rest holds for the whole command, and no row can change it. */
	const char *batch;
	struct sweep sweep;
	const char *dev;
	bool allow_msr_writes;
	bool strict;
	bool dry_run;
	struct hwt_writer_options output;
	struct hwt_events_options machine;
};

extern const struct option_group bench_option_groups[];

/* Measures requests one after another, and writes their results. A zeroed one can be closed. */
struct bench_runner {
	struct bench_settings *settings;
	struct hwt_bench *bench;
	struct hwt_writer *writer;
	struct hwt_events *events; /* of the command line */
	struct hwt_events *row_events; /* of the last request that had its own */

	/* Whether the handle has the command line's file, which may be a pipe. */
	bool has_piece[BENCH_PIECES];
	bool has_text[HWT_BENCH_MSR_CONFIG + 1];

	struct text warnings; /* those that are not repeated, each between line ends */
	struct text first_missing; /* for --strict */
	struct progress progress;
	size_t runs_done;
	bool has_failed_row;
	bool is_contended;
};

/* Makes the handle, and gives @settings its defaults. */
int runner_open(struct bench_runner *runner, struct bench_settings *settings);

/* Opens the output, and reads and checks all that @request names. */
int runner_prepare(struct bench_runner *runner, const struct bench_request *request);

/* The frame is valid until the next run. */
int runner_run(struct bench_runner *runner, const struct bench_request *request,
	       const struct hwt_frame **frame);

/* Writes @frame, and warns of what nanoBench's lines cannot show. */
int runner_write(struct bench_runner *runner, const struct bench_request *request,
		 const struct hwt_frame *frame);

/* Prints the last error, and writes it as the result of the row called @name. */
int runner_write_failure(struct bench_runner *runner, const char *name, const char *parameter);

/* Prints the last error if @err is one, and returns the exit status, or dies of a caught signal. */
int runner_close(struct bench_runner *runner, int err);

/* Sets @expanded to @request at @point of the sweep. */
int sweep_points_expand(struct sweep *sweep, size_t point, const struct bench_request *request,
			struct bench_request *expanded);

/*
 * Measures and writes @request at each point of the sweep, or once if it has no {NAME}. A point
 * that fails is written as such; the message then names the line of @table, which may be NULL.
 */
int sweep_points_run(struct bench_runner *runner, const struct bench_request *request,
		     const struct table *table);

/* Writes the last error, which is @err, as the result of @point. */
int sweep_points_write_failure(struct bench_runner *runner, const struct bench_request *point,
			       const struct table *table, int err);

/* Measures and writes each row in turn. A bad row is not a failure of the call. */
int batch_run(struct bench_runner *runner);
