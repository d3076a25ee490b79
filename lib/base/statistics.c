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

struct moments moments_of(const double *values, size_t count)
{
	struct moments moments = { 0 };

	for (size_t i = 0; i < count; i++)
		moments_add(&moments, values[i]);
	return moments;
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

double student_tail(double t, size_t degrees)
{
	/* Beyond this, the distribution hardly changes. */
	const size_t terms = degrees < 1000 ? degrees / 2 : 500;
	const double cosine_squared = (double)(2 * terms) / ((double)(2 * terms) + t * t);
	double term = 1;
	double sum = 0;

	/* One degree is Cauchy's distribution, whose tails are below this bound. */
	if (!terms)
		return degrees && t > M_2_PI ? M_2_PI / t : 1;
	for (size_t i = 1; i <= terms; i++) {
		sum += term;
		term *= cosine_squared * (double)(2 * i - 1) / (double)(2 * i);
	}
	return 1 - sqrt(1 - cosine_squared) * sum;
}

double student_quantile(double risk, size_t degrees)
{
	double low = 0;
	double high = 1e12;

	while (high - low > 1e-9 * high) {
		const double middle = (low + high) / 2;

		*(student_tail(middle, degrees) > risk ? &low : &high) = middle;
	}
	return high;
}
