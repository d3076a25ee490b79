/* SPDX-License-Identifier: MIT */
/* The running mean and deviation. */
#include <math.h>

#include "base/statistics.h"
#include "unit.h"

TEST(one_value_has_no_spread)
{
	struct moments moments = { 0 };

	assert_near(moments_stddev(&moments), 0, 0);
	moments_add(&moments, 7);
	assert_near(moments.mean, 7, 0);
	assert_near(moments_stddev(&moments), 0, 0);
}

TEST(a_small_spread_around_a_large_count_survives)
{
	struct moments moments = { 0 };

	for (int i = -1; i <= 1; i++)
		moments_add(&moments, 1e15 + 2 * i);
	assert_near(moments.mean, 1e15, 0);
	assert_near(moments_stddev(&moments), 2, 1e-9);
}

TEST(it_agrees_with_two_passes)
{
	uint64_t seed = 1;

	for (size_t count = 2; count <= 100; count++) {
		struct moments moments = { 0 };
		double values[100];
		double mean = 0;
		double squares = 0;

		for (size_t i = 0; i < count; i++) {
			values[i] = (double)random_below(&seed, 1000000);
			mean += values[i] / (double)count;
			moments_add(&moments, values[i]);
		}
		for (size_t i = 0; i < count; i++)
			squares += (values[i] - mean) * (values[i] - mean);
		assert_near(moments.mean, mean, 1e-6);
		assert_near(moments_stddev(&moments), sqrt(squares / (double)(count - 1)), 1e-6);
	}
}

TEST(the_middle_of_sorted_values_ignores_outliers)
{
	double values[] = { 1000, 2, 6, -50, 1 };

	values_sort(values, ARRAY_SIZE(values));
	assert_near(sorted_median(values, 5), 2, 0);
	assert_near(sorted_median(values, 4), 1.5, 0);
	assert_near(sorted_trimmed_mean(values, 5, 0.2), 3, 0);
	assert_near(sorted_trimmed_mean(values, 1, 0.49), -50, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_value_has_no_spread),
		cmocka_unit_test(a_small_spread_around_a_large_count_survives),
		cmocka_unit_test(it_agrees_with_two_passes),
		cmocka_unit_test(the_middle_of_sorted_values_ignores_outliers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
