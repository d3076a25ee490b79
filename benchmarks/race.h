/* SPDX-License-Identifier: MIT */
/* The figures of a race, between race.c, which takes them, and race_report.c. */
#pragma once

#include <stdbool.h>

#include "base/vec.h"

enum measure {
	MEASURE_CPU,
	MEASURE_MEMORY,
	MEASURE_PRINTED,
	MEASURE_COUNT,
};

struct target {
	bool exists;
	bool is_upper;
	bool is_ratio;
	double bound;
};

struct question {
	const char *title;
	enum measure measure;
	const char *unit;
	struct target target;
};

struct contender {
	const char *name;
	char **argv;
	VEC(double) figures[MEASURE_COUNT];
};

struct race {
	VEC(struct question) questions;
	VEC(struct contender) contenders;
	int rounds;
};

/* Prints each contender's figures, and then a row of Markdown for the summary. */
void race_report(struct race *race, const struct question *question);
