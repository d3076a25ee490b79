/* SPDX-License-Identifier: MIT */
#include "base/statistics.h"

#include <math.h>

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
