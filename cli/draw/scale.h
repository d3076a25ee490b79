/* SPDX-License-Identifier: MIT */
/* From values to places on an axis, and its ticks. Nothing here needs libm, which is slow to load.
 */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

enum {
	TICKS_MOST = 16,
	TICK_LABEL_SIZE = 32
};

struct scale {
	double low;
	double high;
	bool log;
	bool has_fractions; /* otherwise ticks are whole numbers */
};

struct tick {
	double value;
	double place; /* from 0 to 1 */
	char label[TICK_LABEL_SIZE];
};

struct ticks {
	struct tick at[TICKS_MOST];
	size_t count;
	size_t widest; /* of the labels */
};

/* Infinities count as missing, and so does what would overflow in a difference. */
static inline bool is_known(double value)
{
	return fabs(value) <= 1e300;
}

static inline size_t at_most(size_t count, size_t most)
{
	return count < most ? count : most;
}

/* How many of @count things must become one, to leave at most @most. */
static inline size_t group_size(size_t count, size_t most)
{
	return count > most ? (count - 1) / most + 1 : 1;
}

/* A scale that holds nothing yet. */
struct scale scale_empty(bool log);

/* Passes over a value that has no place: a missing one, or on a log scale one that is not above 0.
 */
void scale_include(struct scale *scale, double value);

/* Gives an extent to a scale that holds one value or none. */
void scale_settle(struct scale *scale);

/* Settles it, and moves its ends out to round numbers, for up to about @count ticks. */
void scale_round(struct scale *scale, size_t count);

/* From 0 to 1. What lies outside is at the nearer end. */
double scale_place(const struct scale *scale, double value);

/* Which of @count equal parts of the scale holds @value. */
size_t scale_part(const struct scale *scale, double value, size_t count);

/* At most @most ticks at round numbers. */
void scale_ticks(const struct scale *scale, size_t most, struct ticks *ticks);

/* The same, with labels that fit side by side in @room characters. */
void scale_ticks_across(const struct scale *scale, size_t room, struct ticks *ticks);
