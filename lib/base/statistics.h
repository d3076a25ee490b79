/* SPDX-License-Identifier: MIT */
/* Statistics of a series of values. */
#pragma once

#include <stddef.h>

/* A running mean and deviation, in constant memory. A zeroed one has seen no value. */
struct moments {
	size_t count;
	double mean;
	double squares; /* the sum of the squared distances from the mean */
};

void moments_add(struct moments *moments, double value);
struct moments moments_of(const double *values, size_t count);

/* The sample's standard deviation, with n - 1. It is 0 for fewer than two values. */
double moments_stddev(const struct moments *moments);

/* Ascending. None may be NaN. */
void values_sort(double *values, size_t count);

/* These take at least one value, in ascending order. */
double sorted_median(const double *values, size_t count);

/* The mean without the lowest and the highest @share of the values, which is below a half. */
double sorted_trimmed_mean(const double *values, size_t count, double share);

/*
 * The chance that Student's t is beyond +-@t, and the t for which that chance is @risk. Odd
 * @degrees of freedom would need libm, so they count as one fewer, which errs on the safe side.
 */
double student_tail(double t, size_t degrees);
double student_quantile(double risk, size_t degrees);
