/* SPDX-License-Identifier: MIT */
/* Steps in a series: known answers, and seeded noise of several kinds. */
#include "unit.h"

#include "base/change_points.h"
#include "base/statistics.h"

enum {
	LONGEST = 120,
	TRIES = 300
};

enum noise {
	NOISE_NORMAL,
	NOISE_SKEWED,
	NOISE_SPIKES,
	NOISE_COARSE,
	NOISE_DRIFT,
	NOISE_COUNT
};

static double normal(uint64_t *seed)
{
	double sum = -6;

	for (int i = 0; i < 12; i++)
		sum += (double)random_below(seed, 1000000) / 1e6;
	return sum;
}

/* About 100, with a deviation of about 2. */
static double noisy(enum noise noise, size_t position, uint64_t *seed)
{
	const double error = normal(seed);

	if (noise == NOISE_SKEWED)
		return 100 + 1.4 * error * error;
	if (noise == NOISE_COARSE)
		return error > 0 ? 102 : 98;
	if (noise == NOISE_SPIKES && !random_below(seed, 20))
		return 130 + (double)random_below(seed, 200);
	return 100 + 2 * error + (noise == NOISE_DRIFT ? 0.3 * (double)position : 0);
}

static change_point_vec find(const double *values, size_t count, double deviation,
			     bool has_outliers)
{
	const struct series series = { values, count, deviation, 0.0001, has_outliers };
	change_point_vec steps = { 0 };

	assert_ok(change_points_find(&series, 0.01, &steps));
	return steps;
}

TEST(students_t_has_the_values_of_the_tables)
{
	assert_near(student_quantile(0.05, 2), 4.303, 0.001);
	assert_near(student_quantile(0.05, 10), 2.228, 0.001);
	assert_near(student_quantile(0.01, 30), 2.750, 0.001);
	assert_near(student_quantile(0.05, 1), 12.72, 0.02);
	assert_near(student_quantile(0.05, 100000), 1.962, 0.001);
}

TEST(noise_of_any_kind_has_no_step)
{
	static const size_t counts[] = { 4, 10, 30, LONGEST };
	double values[LONGEST];
	uint64_t seed = 1;

	for (enum noise noise = 0; noise < NOISE_COUNT; noise++) {
		int alarms = 0;

		for (size_t try = 0; try < TRIES * ARRAY_SIZE(counts); try++) {
			const size_t count = counts[try % ARRAY_SIZE(counts)];
			change_point_vec steps;

			for (size_t i = 0; i < count; i++)
				values[i] = noisy(noise, i, &seed);
			/* Two coarse values are exact steps, unless their resolution is known. */
			steps = find(values, count, noise == NOISE_COARSE ? 2 : 0, true);
			alarms += steps.count > 0;
			vec_free(&steps);
		}
		assert_in_range(alarms, 0, TRIES * ARRAY_SIZE(counts) / 100);
	}
}

TEST(a_step_is_found_at_its_place)
{
	/* An outlier beside the step leaves its place in doubt. */
	static const double least_shares[NOISE_COUNT] = {
		[NOISE_NORMAL] = 0.97, [NOISE_SKEWED] = 0.9, [NOISE_SPIKES] = 0.7,
		[NOISE_COARSE] = 0.97, [NOISE_DRIFT] = 0.97,
	};
	double values[20];
	uint64_t seed = 2;

	for (enum noise noise = 0; noise < NOISE_COUNT; noise++) {
		int hits = 0;

		for (int try = 0; try < TRIES; try++) {
			const size_t at = 3 + random_below(&seed, ARRAY_SIZE(values) - 6);
			change_point_vec steps;

			for (size_t i = 0; i < ARRAY_SIZE(values); i++)
				values[i] = noisy(noise, i, &seed) + (i < at ? 0 : 20);
			steps = find(values, ARRAY_SIZE(values), 0, true);
			hits += steps.count == 1 && steps.items->position == at;
			vec_free(&steps);
		}
		assert_in_range(hits, TRIES * least_shares[noise], TRIES);
	}
}

TEST(exact_counts_show_each_step_but_no_single_value_that_returns)
{
	const double values[] = { 1000, 1000, 1500, 1000, 1000, 1002, 1002, 1002, 1002, 900, 900,
				  900,	900,  900,  900,  900,	900,  900,  900,  900,	901 };
	change_point_vec steps = find(values, ARRAY_SIZE(values), 0, false);

	assert_int_equal(steps.count, 3);
	assert_int_equal(steps.items[0].position, 5);
	assert_true(steps.items[0].before == 1000 && steps.items[0].after == 1002);
	assert_int_equal(steps.items[1].position, 9);
	assert_int_equal(steps.items[2].position, 20);
	vec_free(&steps);
}

TEST(a_last_time_alone_is_no_step)
{
	const double values[] = { 100, 101, 99, 100, 101, 100, 99, 300 };

	assert_int_equal(find(values, ARRAY_SIZE(values), 0, true).count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(students_t_has_the_values_of_the_tables),
		cmocka_unit_test(noise_of_any_kind_has_no_step),
		cmocka_unit_test(a_step_is_found_at_its_place),
		cmocka_unit_test(exact_counts_show_each_step_but_no_single_value_that_returns),
		cmocka_unit_test(a_last_time_alone_is_no_step),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
