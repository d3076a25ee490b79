/* SPDX-License-Identifier: MIT */
/* A study in words and rounded figures, which the table, Markdown and HTML share. */
#pragma once

#include "commands/compare/study.h"
#include "format/listing.h"

/* A zeroed one is empty. Every field of its listings is a text, or absent. */
struct digest {
	struct listing commands;
	struct listing results;
	const char *method; /* how many runs, and what the intervals mean */
	const char *gate; /* NULL without one */
	struct arena arena;
};

int digest_make(struct digest *digest, const struct study *study);

/* A unit in which @value is easy to read, and what to divide by. */
const char *digest_unit(const char *unit, double value, double *divisor);

void digest_release(struct digest *digest);
