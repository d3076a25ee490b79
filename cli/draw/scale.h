/* SPDX-License-Identifier: MIT */
/* Maps values to positions on an axis, and chooses ticks. It avoids libm, which is slow to load. */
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
	bool binary; /* its ends are powers of two, as its ticks then are */
	bool has_fractions; /* otherwise ticks are whole numbers */
};

struct axis_tick {
	double value;
	double place; /* from 0 to 1 */
	char label[TICK_LABEL_SIZE];
};

struct axis_ticks {
	struct axis_tick at[TICKS_MOST];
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

/* How many of @count items to merge into one, so that at most @most remain. */
static inline size_t group_size(size_t count, size_t most)
{
	return count > most ? (count - 1) / most + 1 : 1;
}

struct scale scale_empty(bool log);

/* Ignores a missing value, and on a log scale one that is not above 0. */
void scale_include(struct scale *scale, double value);

/* Widens a scale that holds one value or none. */
void scale_ensure_extent(struct scale *scale);

/* Moves its ends out to round numbers, for up to about @count ticks. */
void scale_round(struct scale *scale, size_t count);

/* From 0 to 1. A value outside the scale is clamped. */
double scale_place(const struct scale *scale, double value);

/* Which of @count equal parts of the scale holds @value. */
size_t scale_part(const struct scale *scale, double value, size_t count);

/* At most @most ticks at round numbers. */
void scale_ticks(const struct scale *scale, size_t most, struct axis_ticks *ticks);

/* The same, but at least two, with labels that fit side by side in @room characters. */
void scale_ticks_across(const struct scale *scale, size_t room, struct axis_ticks *ticks);
