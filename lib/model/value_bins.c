/* SPDX-License-Identifier: MIT */
#include "model/value_bins.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"

static int allocate(struct value_bins *bins, size_t count, int64_t last)
{
	*bins = (struct value_bins){
		.bin_count = count,
		.edges = calloc(count + 1, sizeof(*bins->edges)),
		.firsts = calloc(count, sizeof(*bins->firsts)),
		.last = last,
		.counts = calloc(count, sizeof(*bins->counts)),
	};
	return bins->edges && bins->firsts && bins->counts ? 0 : error_no_memory();
}

/* These stand in for libm, which every run of the command would have to load. */
static int64_t ceiling(long double value)
{
	int64_t whole;

	if (value >= (long double)INT64_MAX)
		return INT64_MAX;
	whole = (int64_t)value;
	return whole + ((long double)whole < value);
}

static long double power(long double base, size_t exponent)
{
	long double result = 1;

	for (; exponent; exponent /= 2) {
		if (exponent % 2)
			result *= base;
		base *= base;
	}
	return result;
}

/* @value is at least 1. */
static long double root(long double value, size_t degree)
{
	long double low = 1;
	long double high = value;

	for (int step = 0; step < 3 * LDBL_MANT_DIG; step++) {
		const long double middle = (low + high) / 2;

		if (power(middle, degree) > value)
			high = middle;
		else
			low = middle;
	}
	return low;
}

int value_bins_init_linear(struct value_bins *bins, int64_t low, int64_t high, size_t count)
{
	const uint64_t range = (uint64_t)high - (uint64_t)low;

	if (allocate(bins, count, high))
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		const uint64_t rest = range % count * i;
		const uint64_t whole = (uint64_t)low + range / count * i + rest / count;

		bins->firsts[i] = (int64_t)(whole + (rest % count != 0));
		bins->edges[i] = ((double)(int64_t)whole * (double)count + (double)(rest % count)) /
				 (double)count;
	}
	bins->edges[count] = (double)high;
	return 0;
}

int value_bins_init_log(struct value_bins *bins, int64_t low, int64_t high, size_t count)
{
	const long double ratio = root((long double)high / (long double)low, count);

	if (allocate(bins, count, high))
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		const long double edge = (long double)low * power(ratio, i);
		/* Rounding must not push 100 out of the bin that starts at 100. */
		const int64_t first = ceiling(edge - edge * 1e-16L);

		bins->edges[i] = (double)edge;
		bins->firsts[i] = first < low ? low : first;
	}
	bins->edges[count] = (double)high;
	return 0;
}

int value_bins_init_whole(struct value_bins *bins, int64_t low, int64_t high, size_t most)
{
	const int64_t width = (high - low) / (int64_t)most + 1;
	const size_t count = (size_t)((high - low) / width) + 1;

	if (allocate(bins, count, high))
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		bins->firsts[i] = low + (int64_t)i * width;
		bins->edges[i] = (double)bins->firsts[i];
	}
	bins->edges[count] = bins->edges[count - 1] + (double)width;
	return 0;
}

int value_bins_init_edges(struct value_bins *bins, const double *edges, size_t count)
{
	if (allocate(bins, count - 1, -ceiling(-edges[count - 1])))
		return -ENOMEM;
	for (size_t i = 0; i < count; i++)
		bins->edges[i] = edges[i];
	for (size_t i = 0; i + 1 < count; i++)
		bins->firsts[i] = ceiling(edges[i]);
	return 0;
}

void value_bins_add(struct value_bins *bins, int64_t value)
{
	size_t bin = 0;

	if (value < bins->firsts[0]) {
		bins->below++;
		return;
	}
	if (value > bins->last) {
		bins->above++;
		return;
	}
	for (size_t left = bins->bin_count; left > 1; left -= left / 2)
		bin += bins->firsts[bin + left / 2] <= value ? left / 2 : 0;
	bins->counts[bin]++;
	bins->inside++;
}

double value_bins_density(const struct value_bins *bins, size_t bin)
{
	const double width = bins->edges[bin + 1] - bins->edges[bin];

	if (!bins->inside || width <= 0)
		return NAN;
	return (double)bins->counts[bin] / (double)bins->inside / width;
}

void value_bins_free(struct value_bins *bins)
{
	free(bins->edges);
	free(bins->firsts);
	free(bins->counts);
	*bins = (struct value_bins){ 0 };
}
