/* SPDX-License-Identifier: MIT */
/* The options that choose a writer, and what the commands add to them. */
#pragma once

#include <hwtally/hwtally.h>

#include "options.h"

/*
 * --format, -o and --append, each with the formats that hold what it is named after. Their group's
 * struct is a struct hwt_writer_options, whose `format` stays NULL unless --format is given.
 */
extern const struct option count_output_options[];
extern const struct option sensor_output_options[];
extern const struct option report_output_options[];
extern const struct option bench_output_options[];
extern const struct option listing_output_options[];
extern const struct option comparison_output_options[];
extern const struct option trace_point_output_options[];
extern const struct option trace_report_output_options[];

/* --all-nodes, for the same struct. */
extern const struct option tree_output_options[];

bool output_is_format(const struct hwt_writer_options *options, const char *name);

/* Opens a writer whose meta record names @command and the CPU of @machine. */
int output_open_writer(const struct hwt_writer_options *options, const char *command,
		       const struct hwt_events_options *machine, struct hwt_writer **writer);

/* Appends the target of @counters or, if they have none, the workload: "CPUs 0-3", "'make -j8'". */
void output_describe_target(const struct hwt_counters_options *counters, const char *const *argv,
			    struct text *subject);

/* Whether mpirun or srun started us. */
bool output_is_rank(void);

/* Whether no other rank of this host measures what its ranks share. */
bool output_is_first_rank(void);

/*
 * Under mpirun or srun, makes the writer label readings with the rank, and appends ", rank 3 of 4"
 * to @subject. @is_idle says that the host's first rank has all the readings.
 */
void output_add_rank(struct hwt_writer_options *options, bool is_idle, struct text *subject);

/* The meta record, as the writer has filled it in. */
const struct hwt_meta *output_get_meta(const struct hwt_writer *writer);

/* For a file that holds no frames, as a recording does. */
int output_write_bytes(void *writer, const void *bytes, size_t size);
const char *output_name(struct hwt_writer *writer);
bool output_is_terminal(struct hwt_writer *writer);

/* Fails if @sort_key names no reading of @counters. Call it before a write replaces a file. */
int output_check_sort_key(const char *sort_key, struct hwt_counters *counters);

/*
 * Writes the benchmark @name at the point @parameter of a sweep. The second or both may be NULL.
 * Each row of a batch chooses HWT_WRITER_BOUNDS.
 */
int output_write_benchmark(struct hwt_writer *writer, const char *name, const char *parameter,
			   bool shows_bounds, const struct hwt_frame *frame);

/* Writes the last error as the one reading of the benchmark @name, which could not be run. */
int output_write_failed_benchmark(struct hwt_writer *writer, const char *name,
				  const char *parameter);

/* As hwt_writer_open(), but all snippets make one table, which is written at the close. */
int output_open(const struct hwt_writer_options *options, struct hwt_writer **writer);
