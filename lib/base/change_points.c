/* SPDX-License-Identifier: MIT */
/*
 * Binary segmentation with Student's t test. Each place is tested in windows of several widths, so
 * that one step does not hide the next, and the risk is shared among all those tests.
 */
#include "base/change_points.h"

#include <math.h>
#include <sys/param.h>

#include "base/statistics.h"

enum {
	/* These are in deviations of the noise. A smaller step could not be placed. */
	LEAST_STEP = 3,
	LEAST_SPIKE = 4,
	LEAST_GAIN = 4, /* of the fit of a step over that of a line */
};

static const size_t radii[] = { 2, 3, 5, 8, 16, 32 };

struct change_search {
	const struct series *series;
	double *values; /* without the spikes */
	size_t *positions; /* that those have in the series */
	size_t count;
	double least_deviation;
	double risk; /* of one test */
};

/* The noise as neighbours show it, without the largest differences, which steps and spikes make. */
static double neighbour_deviation(const struct series *series, double *scratch)
{
	const size_t count = series->count - 1;
	const size_t kept = count - MAX(count / 4, 1);
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		scratch[i] = fabs(series->values[i + 1] - series->values[i]);
	values_sort(scratch, count);
	for (size_t i = 0; i < kept; i++)
		sum += scratch[i] * scratch[i];
	return sqrt(sum / (double)kept);
}

static bool is_spike(const struct change_search *search, size_t at)
{
	const double *values = search->series->values;
	const double least = LEAST_SPIKE * search->least_deviation;

	if (!at || at + 1 == search->series->count)
		return false;
	return values[at] - MAX(values[at - 1], values[at + 1]) > least ||
	       MIN(values[at - 1], values[at + 1]) - values[at] > least;
}

/* The residual sum of squares of a least-squares line through the values. */
static double line_residual(const double *values, size_t count)
{
	const double n = (double)count;
	const struct moments moments = moments_of(values, count);
	double product = 0;

	for (size_t i = 0; i < count; i++)
		product += ((double)i - (n - 1) / 2) * (values[i] - moments.mean);
	return moments.squares - product * product / (n * (n * n - 1) / 12);
}

/* Returns t for a step at @at within @first to @end, or 0 if that is none. */
static double test_window(const struct change_search *search, size_t first, size_t at, size_t end,
			  struct change_point *step)
{
	const size_t count = end - first;
	const struct moments before = moments_of(search->values + first, at - first);
	const struct moments after = moments_of(search->values + at, end - at);
	double deviation;
	double change;
	double t;

	if (count < 3 || (search->series->has_outliers && (at - first < 2 || end - at < 2)))
		return 0;
	*step = (struct change_point){ at, before.mean, after.mean };
	change = fabs(after.mean - before.mean);
	/* A pooled deviation would be too small for a short, noisy side beside a long, quiet one.
	 */
	deviation = MAX(moments_stddev(&before), moments_stddev(&after));
	/* An exact series has no noise, but t must stay finite for the windows to be ranked. */
	deviation = MAX(MAX(deviation, search->least_deviation), change * 1e-6);
	/* In a steady drift, some window always fits a step a little better than a line. */
	if (change <= search->series->least_change * fabs(before.mean) ||
	    change < LEAST_STEP * deviation ||
	    line_residual(search->values + first, count) - before.squares - after.squares <
		    LEAST_GAIN * LEAST_GAIN * deviation * deviation)
		return 0;
	t = change / deviation / sqrt(1 / (double)before.count + 1 / (double)after.count);
	return student_tail(t, count - 2) <= search->risk ? t : 0;
}

/* Gets the clearest step between @first and @end, if there is one. */
static bool find_clearest(const struct change_search *search, size_t first, size_t end,
			  struct change_point *clearest)
{
	double greatest = 0;

	for (size_t at = first + 1; at < end; at++) {
		for (size_t i = 0; i < ARRAY_SIZE(radii); i++) {
			struct change_point step = { 0 };
			const double t = test_window(search, at - MIN(radii[i], at - first), at,
						     MIN(at + radii[i], end), &step);

			if (t > greatest) {
				greatest = t;
				*clearest = step;
			}
		}
	}
	return greatest > 0;
}

/* Each step is put in its place, and the part before it is searched again. */
static int add_steps(const struct change_search *search, change_point_vec *steps)
{
	size_t next = steps->count;
	struct change_point step = { 0 };

	for (size_t first = 0; first < search->count;) {
		const size_t end =
			next < steps->count ? steps->items[next].position : search->count;

		if (find_clearest(search, first, end, &step)) {
			if (vec_push(steps, step))
				return -ENOMEM;
			for (size_t i = steps->count - 1; i > next; i--)
				steps->items[i] = steps->items[i - 1];
			steps->items[next] = step;
			continue;
		}
		if (next < steps->count)
			steps->items[next++].position = search->positions[end];
		first = end;
	}
	return 0;
}

int change_points_find(const struct series *series, double risk, change_point_vec *steps)
{
	struct change_search search = { .series = series };
	size_t widths = 1;
	int err;

	if (series->count < 3)
		return 0;
	search.values = calloc(series->count, sizeof(*search.values));
	search.positions = calloc(series->count, sizeof(*search.positions));
	err = search.values && search.positions ? 0 : error_no_memory();
	if (!err)
		search.least_deviation =
			MAX(series->least_deviation, neighbour_deviation(series, search.values));
	for (size_t i = 0; !err && i < series->count; i++) {
		if (is_spike(&search, i))
			continue;
		search.values[search.count] = series->values[i];
		search.positions[search.count++] = i;
	}
	while (widths < ARRAY_SIZE(radii) && radii[widths - 1] < series->count - 1)
		widths++;
	search.risk = risk / (double)((series->count - 1) * widths);
	err = err ?: add_steps(&search, steps);
	free(search.values);
	free(search.positions);
	return err;
}
