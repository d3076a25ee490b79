/* SPDX-License-Identifier: MIT */
/* The readings of frequency and load: the machine's, then each package's, then each CPU's. */
#pragma once

#include "freq/cpu_history.h"

/* How a column is made, with the source that was chosen. */
struct column_rule {
	enum sensor_id column;
	const char *source;
	enum hwt_status status; /* at best */
	const char *reason; /* for that status */
	double least_divisor; /* a quotient with no more than this has no value, */
	const char *too_little; /* for this reason */
	bool is_in_ticks; /* the divisor is a number of /proc/stat's steps */
};

struct freq_rows {
	const struct freq_context *context;
	struct column_rule rules[CPU_COLUMNS];
	size_t rule_count;
	struct package_sums *sums; /* the machine's, then one for each package, ascending */
	size_t sum_count;
	size_t *sum_of_cpu;

	/* Of the frame that is being filled. */
	struct hwt_reading *readings;
	uint64_t elapsed_ns;
	bool has_own_spans; /* a reading's elapsed_ns is set, and must be cleared */
};

int rows_init(struct freq_rows *rows, struct freq_context *context);

/* Chooses the columns, and returns the number of readings. */
size_t rows_choose(struct freq_rows *rows, const struct source_handle *handle, bool with_steal);

/* Writes the names and labels, once for all frames. */
void rows_lay_out(struct freq_rows *rows, struct hwt_reading *readings);

/* To fill a frame: begin, add each chosen CPU, and end. */
void rows_begin(struct freq_rows *rows, uint64_t elapsed_ns);
void rows_add_cpu(struct freq_rows *rows, size_t position, const struct cpu_sums *sums);
void rows_end(struct freq_rows *rows);
