/* SPDX-License-Identifier: MIT */
#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>

/* Welford's method. A plain sum of squares would lose a small spread around a large count. */
void moments_add(struct moments *moments, double value)
{
	double distance = value - moments->mean;

	moments->count++;
	moments->mean += distance / (double)moments->count;
	moments->squares += distance * (value - moments->mean);
}

double moments_stddev(const struct moments *moments)
{
	return moments->count > 1 ? sqrt(moments->squares / (double)(moments->count - 1)) : 0;
}

static int compare_values(const void *left, const void *right)
{
	const double a = *(const double *)left;
	const double b = *(const double *)right;

	return (a > b) - (a < b);
}

void values_sort(double *values, size_t count)
{
	if (count > 1)
		qsort(values, count, sizeof(*values), compare_values);
}

double sorted_median(const double *values, size_t count)
{
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

double sorted_trimmed_mean(const double *values, size_t count, double share)
{
	const size_t dropped = (size_t)((double)count * share);
	double sum = 0;

	for (size_t i = dropped; i < count - dropped; i++)
		sum += values[i];
	return sum / (double)(count - 2 * dropped);
}
