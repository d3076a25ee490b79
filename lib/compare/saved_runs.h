/* SPDX-License-Identifier: MIT */
/* The runs that a file of results holds, whichever command or tool wrote it. */
#pragma once

#include "base/strmap.h"
#include "frame/frame.h"

struct saved_benchmark {
	const char *name; /* NULL for what stat counted, whose places and intervals are added up */
	const char *parameter; /* or NULL */
	VEC(struct hwt_reading) readings; /* run after run, each with its own `elapsed_ns` */
	VEC(struct hwt_reading) functions; /* the readings that have that label */
};

/* Of one row of stat -r. */
struct saved_deviation {
	size_t index;
	unsigned int runs;
	double stddev;
};

/* A zeroed one is empty. */
struct saved_runs {
	VEC(struct saved_benchmark) benchmarks;
	struct remarks remarks; /* the last of each code */
	struct hwt_meta meta;
	size_t damaged_lines;
	const char *first_damage;

	struct hwt_reader *reader; /* owns the texts of `meta` */
	struct strmap positions; /* in `benchmarks`, from 1 */
	VEC(struct saved_deviation) deviations; /* of the run that is being added up */
	struct arena arena;
};

/* With a @region that is not NULL, it keeps only the readings of that. */
int saved_runs_read(struct saved_runs *runs, const char *path, const char *region);

void saved_runs_free(struct saved_runs *runs);
