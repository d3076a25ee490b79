/* SPDX-License-Identifier: MIT */
/*
 * The 95 % confidence interval of a count that was scaled up from time slices. The slices are a
 * sample of the event's rate. Its variance is estimated from the differences between successive
 * slices, so that the long phases of a program, which every event sees, do not count as noise.
 */
#pragma once

#include <stdint.h>

/* Sums over pairs of successive slices. Each term estimates the variance of a nanosecond's count.
 */
struct slice_pairs {
	uint64_t count;
	double terms;
	double squared_terms;
};

/* A zeroed one has seen no slice. */
struct slice_variance {
	uint64_t raw; /* the counter's total at the end of the last slice */
	uint64_t seen_ns; /* likewise */
	double last_rate;
	uint64_t last_ns; /* the length of that slice */
	struct slice_pairs pairs;
	struct slice_pairs pairs_at_interval_start;
};

/* A slice has ended, and the counter has now counted @raw in slices of @seen_ns in all. */
void slice_variance_add(struct slice_variance *variance, uint64_t raw, uint64_t seen_ns);

/* Those of the current interval; or all, if it has too few to go by. */
struct slice_pairs slice_variance_of_interval(const struct slice_variance *variance);

/* Gets the interval of what was missed in @unseen_ns, after @seen events in @seen_ns. */
void slice_pairs_bound(const struct slice_pairs *pairs, double seen, double seen_ns,
		       double unseen_ns, double *low, double *high);
