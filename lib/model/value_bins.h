/* SPDX-License-Identifier: MIT */
/*
 * A histogram of whole values. A bin holds its lower edge, and the last one its upper edge too.
 * Values are compared as whole numbers, so they are placed exactly even beyond 2^53.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct value_bins {
	size_t bin_count;
	double *edges; /* one more than the bins */
	int64_t *firsts; /* the least whole number that is not below each bin */
	int64_t last; /* the greatest that is not above the last bin */
	uint64_t *counts;
	uint64_t inside;
	uint64_t below;
	uint64_t above;
};

/* Each of these makes empty bins, which must be freed even after a failure. */

/* Bins of one width. @low is below @high. */
int value_bins_init_linear(struct value_bins *bins, int64_t low, int64_t high, size_t count);

/* Bins of one ratio. @low is positive, and below @high. */
int value_bins_init_log(struct value_bins *bins, int64_t low, int64_t high, size_t count);

/* At most @most bins of one whole width, for a short range. Any value over @high is above them. */
int value_bins_init_whole(struct value_bins *bins, int64_t low, int64_t high, size_t most);

/* At least two ascending edges, within the range of int64_t. */
int value_bins_init_edges(struct value_bins *bins, const double *edges, size_t count);

void value_bins_add(struct value_bins *bins, int64_t value);

/* A bin's share of the values inside, for each unit of its width. NaN if there are none. */
double value_bins_density(const struct value_bins *bins, size_t bin);

void value_bins_free(struct value_bins *bins);
