/* SPDX-License-Identifier: MIT */
#include "count/calibrator.h"
#include "unit.h"

/* What a counter that moves by @step reads for delays of up to @longest ticks, a few disturbed. */
static double step_found(double step, double longest, uint64_t *seed)
{
	double durations[256];

	for (size_t i = 0; i < ARRAY_SIZE(durations); i++) {
		const double start = (double)random_below(seed, 1000000) / 7;
		double end = start + 40 + longest * (double)i / 256;

		if (random_below(seed, 40) == 0)
			end += (double)random_below(seed, 100000);
		durations[i] = (double)((uint64_t)((double)(uint64_t)(end / step) * step) -
					(uint64_t)((double)(uint64_t)(start / step) * step));
	}
	return calibrator_find_step(durations, ARRAY_SIZE(durations));
}

TEST(the_step_is_found_whether_or_not_it_is_whole)
{
	static const double steps[] = { 1, 2, 24.5, 26, 32, 41.67 };
	uint64_t seed = 1;

	for (int trial = 0; trial < 100; trial++) {
		for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
			assert_near(step_found(steps[i], 200, &seed), steps[i], 2);
	}
}

TEST(delays_within_one_step_tell_nothing)
{
	uint64_t seed = 2;

	assert_near(step_found(1000, 200, &seed), 0, 0);
}

TEST(this_machine_has_a_plausible_counter)
{
	struct calibrator calibrator;

	calibrator_init(&calibrator);
	assert_true(calibrator.tick_hz > 0.9e6 && calibrator.tick_hz < 1e10);
	assert_true(calibrator.step >= 1);
	assert_true(calibrator.multiply_cycles >= 1);
	assert_true(calibrator_core_hz(&calibrator) > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_step_is_found_whether_or_not_it_is_whole),
		cmocka_unit_test(delays_within_one_step_tell_nothing),
		cmocka_unit_test(this_machine_has_a_plausible_counter),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
