/* SPDX-License-Identifier: MIT */
#include "draw/scale.h"

#include <stdio.h>
#include <string.h>

#include "base/swar.h"
#include "draw/label.h"

#define SMALLEST 1e-290
#define ROUNDING 1e-9 /* the rounding error to allow, as a fraction of a step */

static double round_down(double value)
{
	double whole = fabs(value) < 0x1p52 ? (double)(int64_t)value : value;

	return whole > value ? whole - 1 : whole;
}

static double round_up(double value)
{
	return -round_down(-value);
}

/* log10() of a positive value, from ln(m) = 2 artanh((m - 1) / (m + 1)) for its mantissa. */
static double decades(double value)
{
	const uint64_t bits = word_load(&value);
	const double mantissa = 1 + (double)(bits & ((UINT64_C(1) << 52) - 1)) * 0x1p-52;
	const double ratio = (mantissa - 1) / (mantissa + 1);
	double power = ratio;
	double sum = 0;

	for (int odd = 1; odd < 32; odd += 2) {
		sum += power / odd;
		power *= ratio * ratio;
	}
	return (2 * sum + ((int)(bits >> 52) - 1023) * M_LN2) / M_LN10;
}

static double ten_to(int exponent)
{
	double power = 1;

	for (int i = 0; i < exponent || i < -exponent; i++)
		power *= 10;
	return exponent < 0 ? 1 / power : power;
}

static int decade_below(double value)
{
	return (int)round_down(decades(value) + ROUNDING);
}

struct scale scale_empty(bool log)
{
	return (struct scale){ .low = INFINITY, .high = -INFINITY, .log = log };
}

void scale_include(struct scale *scale, double value)
{
	if (!is_known(value) || (scale->log && value < SMALLEST))
		return;
	if (value < scale->low)
		scale->low = value;
	if (value > scale->high)
		scale->high = value;
	scale->has_fractions |= value != round_down(value);
}

void scale_ensure_extent(struct scale *scale)
{
	double size;

	if (scale->low > scale->high)
		scale->low = scale->high = scale->log;
	size = fabs(scale->high);
	if (scale->high - scale->low > size * 1e-13 + SMALLEST)
		return;
	if (scale->log) {
		scale->high *= 10;
	} else if (size < SMALLEST * 1e3) {
		scale->high = 1;
	} else {
		scale->low -= size / 10;
		scale->high += size / 10;
	}
}

/* The least of 1, 2 and 5 times a power of ten that covers the scale in @steps. */
static double round_step(const struct scale *scale, size_t steps)
{
	double least = (scale->high - scale->low) / (double)steps;
	double power = ten_to(decade_below(least));
	double ratio = least / power - ROUNDING;

	if (least < 1 && !scale->has_fractions)
		return 1;
	if (ratio <= 2)
		return ratio <= 1 ? power : 2 * power;
	return ratio <= 5 ? 5 * power : 10 * power;
}

void scale_round(struct scale *scale, size_t count)
{
	double step;

	scale_ensure_extent(scale);
	if (scale->log) {
		scale->low = ten_to(decade_below(scale->low));
		scale->high = ten_to((int)round_up(decades(scale->high) - ROUNDING));
		scale_ensure_extent(scale);
		return;
	}
	step = round_step(scale, count - 1);
	scale->low = round_down(scale->low / step + ROUNDING) * step;
	scale->high = round_up(scale->high / step - ROUNDING) * step;
}

double scale_place(const struct scale *scale, double value)
{
	if (isnan(value) || value <= scale->low)
		return 0;
	if (value >= scale->high)
		return 1;
	if (!scale->log)
		return (value - scale->low) / (scale->high - scale->low);
	return (decades(value) - decades(scale->low)) /
	       (decades(scale->high) - decades(scale->low));
}

size_t scale_part(const struct scale *scale, double value, size_t count)
{
	return at_most((size_t)(scale_place(scale, value) * (double)count), count - 1);
}

/* @size chooses the label's prefix, so that the ticks of an axis can share one. */
static void add_tick(const struct scale *scale, double value, double size, unsigned int digits,
		     struct axis_ticks *ticks)
{
	struct text label = { 0 };
	struct axis_tick *tick;

	if (ticks->count == TICKS_MOST)
		return;
	tick = &ticks->at[ticks->count++];
	tick->value = value;
	tick->place = scale_place(scale, value);
	if (scale->binary)
		cell_add_binary(&label, (uint64_t)value);
	else
		cell_add_prefixed(&label, value, size, digits);
	snprintf(tick->label, sizeof(tick->label), "%s", text_string(&label));
	if (strlen(tick->label) > ticks->widest)
		ticks->widest = strlen(tick->label);
	text_free(&label);
}

static void add_linear_ticks(const struct scale *scale, size_t most, struct axis_ticks *ticks)
{
	double step = round_step(scale, most - 1);
	double size = scale->high > -scale->low ? scale->high : -scale->low;
	double first = round_up(scale->low / step - ROUNDING);
	double last = round_down(scale->high / step + ROUNDING);

	for (size_t i = 0; i < most && first + (double)i <= last; i++)
		add_tick(scale, (first + (double)i) * step, size, LABEL_ALL_DIGITS, ticks);
}

static void add_log_ticks(const struct scale *scale, size_t most, struct axis_ticks *ticks)
{
	static const double multiples[] = { 1, 2, 5 };
	int first = decade_below(scale->low);
	int last = decade_below(scale->high);
	size_t count = (size_t)(last - first) + 1;
	size_t kinds = count * ARRAY_SIZE(multiples) <= most ? ARRAY_SIZE(multiples) : 1;

	for (int decade = first; decade <= last; decade += (int)group_size(count, most)) {
		for (size_t i = 0; i < kinds; i++) {
			double value = multiples[i] * ten_to(decade);

			if (value >= scale->low * (1 - ROUNDING) &&
			    value <= scale->high * (1 + ROUNDING))
				add_tick(scale, value, value, LABEL_ALL_DIGITS, ticks);
		}
	}
}

static void add_binary_ticks(const struct scale *scale, size_t most, struct axis_ticks *ticks)
{
	const int first = __builtin_ctzll((uint64_t)scale->low);
	const int last = __builtin_ctzll((uint64_t)scale->high);

	for (int power = first; power <= last;
	     power += (int)group_size((size_t)(last - first) + 1, most))
		add_tick(scale, (double)(UINT64_C(1) << power), 0, 0, ticks);
}

void scale_ticks(const struct scale *scale, size_t most, struct axis_ticks *ticks)
{
	ticks->count = ticks->widest = 0;
	if (scale->binary)
		add_binary_ticks(scale, most, ticks);
	else if (scale->log)
		add_log_ticks(scale, most, ticks);
	if (ticks->count < 2) {
		ticks->count = ticks->widest = 0;
		add_linear_ticks(scale, most, ticks);
	}
}

/* The two ends, with the fewest digits that tell them apart. */
static void add_end_ticks(const struct scale *scale, struct axis_ticks *ticks)
{
	for (unsigned int digits = 3; digits <= LABEL_ALL_DIGITS; digits++) {
		ticks->count = ticks->widest = 0;
		add_tick(scale, scale->low, fabs(scale->low), digits, ticks);
		add_tick(scale, scale->high, fabs(scale->high), digits, ticks);
		if (strcmp(ticks->at[0].label, ticks->at[1].label) != 0)
			break;
	}
}

void scale_ticks_across(const struct scale *scale, size_t room, struct axis_ticks *ticks)
{
	size_t most = 11;

	do
		scale_ticks(scale, most, ticks);
	while (ticks->count * (ticks->widest + 3) > room && --most > 2);
	/* One tick shows no scale. */
	if (ticks->count < 2)
		add_end_ticks(scale, ticks);
}
