/* SPDX-License-Identifier: MIT */
/* The readings of frequency and load: the machine's, then each package's, then each CPU's. */
#pragma once

#include "freq/tally.h"

/* How a column is made, with the source that was chosen. */
struct rule {
	enum column column;
	const char *source;
	enum hwt_status status; /* at best */
	const char *remark;
	double least_under; /* a quotient with no more than this has no value, */
	const char *too_little; /* for this reason */
	bool is_in_ticks; /* the divisor is a number of /proc/stat's steps */
};

struct rows {
	const struct scene *scene;
	struct rule rules[CPU_COLUMNS];
	size_t rule_count;
	struct sum *sums; /* the machine's, then one for each package, ascending */
	size_t sum_count;
	size_t *sum_of_cpu;
	bool has_dies;

	/* Of the frame that is being filled. */
	struct hwt_reading *readings;
	uint64_t elapsed_ns;
	bool has_own_spans; /* some reading has. That is rare, and the field is out of the way */
};

int rows_init(struct rows *rows, struct scene *scene);

/* Chooses the columns, and returns the number of readings. */
size_t rows_choose(struct rows *rows, const struct tap *tap, bool with_steal);

/* Writes the names and labels, which the rest leave alone. */
void rows_lay_out(struct rows *rows, struct hwt_reading *readings);

/* To fill a frame: begin, add each of the scene's CPUs, and end. */
void rows_begin(struct rows *rows, uint64_t elapsed_ns);
void rows_add_cpu(struct rows *rows, size_t position, const struct tally *tally);
void rows_end(struct rows *rows);
