/* SPDX-License-Identifier: MIT */
/* Means over repeated runs. */
#include <string.h>

#include "frame/frame.h"
#include "unit.h"

static struct hwt_accumulator *summary;
static const struct hwt_frame *result;

static struct hwt_reading counted(size_t index, uint64_t value)
{
	struct hwt_reading reading = { .name = "event", .unit = "", .index = index };

	reading_set_whole(&reading, value);
	reading.has_count = true;
	reading.count = (struct count){ value, 100, 100 };
	return reading;
}

static struct hwt_reading missing(enum hwt_status status, const char *reason)
{
	return (struct hwt_reading){
		.name = "event", .unit = "", .status = status, .reason = reason
	};
}

static void add_run(struct hwt_reading *readings, size_t count, uint64_t elapsed_ns)
{
	const struct hwt_accumulator_options options = { .size = sizeof(options),
							 .mode = HWT_ACCUMULATE_MEAN };
	struct hwt_frame run = { .elapsed.ns = elapsed_ns, .readings = { readings, count, count } };

	if (!summary)
		assert_ok(hwt_accumulator_new(&options, &summary));
	assert_ok(hwt_accumulator_add(summary, &run, NULL));
}

static void add_one(struct hwt_reading reading)
{
	add_run(&reading, 1, 1);
}

static const struct hwt_frame *means(void)
{
	if (!result)
		assert_int_equal(hwt_accumulator_next(summary, &result), 1);
	return result;
}

static const struct hwt_reading *mean(size_t row)
{
	assert_true(row < means()->readings.count);
	return &means()->readings.items[row];
}

static int free_summary(void **state UNUSED)
{
	hwt_accumulator_free(summary);
	result = NULL;
	summary = NULL;
	return 0;
}

TEST(values_counts_and_times_are_means)
{
	for (uint64_t run = 1; run <= 3; run++) {
		struct hwt_reading clock = counted(0, 10 * run);

		clock.role = ROLE_CPU_TIME;
		add_run(&clock, 1, 40 * run);
	}
	assert_int_equal(means()->runs, 3);
	assert_int_equal(means()->elapsed.ns, 80);
	assert_near(means()->elapsed.stddev_ns, 40, 1e-9);
	assert_int_equal(mean(0)->status, HWT_STATUS_OK);
	assert_int_equal(mean(0)->runs, 3);
	assert_near(mean(0)->value, 20, 0);
	assert_near(mean(0)->stddev, 10, 1e-9);
	assert_int_equal(mean(0)->count.raw, 20);
	assert_int_equal(mean(0)->count.enabled_ns, 100);
	assert_near(mean(0)->derived.value, 0.25, 1e-9);
}

TEST(a_whole_mean_is_exact_and_any_other_keeps_its_fraction)
{
	add_one(counted(0, UINT64_MAX));
	add_one(counted(0, UINT64_MAX - 2));
	assert_true(mean(0)->is_whole);
	assert_int_equal(mean(0)->whole, UINT64_MAX - 1);

	free_summary(NULL);
	add_one(counted(0, 1));
	add_one(counted(0, 2));
	assert_false(mean(0)->is_whole);
	assert_near(mean(0)->value, 1.5, 0);
}

TEST(a_run_without_a_value_is_not_a_zero)
{
	add_one(missing(HWT_STATUS_NOT_COUNTED, "the PMU was busy"));
	add_one(counted(0, 10));
	add_one(counted(0, 30));
	assert_int_equal(mean(0)->status, HWT_STATUS_PARTIAL);
	assert_string_equal(mean(0)->reason, "only 2 of 3 runs gave a value: the PMU was busy");
	assert_int_equal(mean(0)->runs, 2);
	assert_near(mean(0)->value, 20, 0);
}

TEST(no_value_in_any_run_keeps_the_status_and_a_copy_of_the_reason)
{
	char reason[] = "no PMU";

	add_one(missing(HWT_STATUS_UNSUPPORTED, reason));
	add_one(missing(HWT_STATUS_UNSUPPORTED, reason));
	memset(reason, 'x', sizeof(reason) - 1);
	assert_int_equal(mean(0)->status, HWT_STATUS_UNSUPPORTED);
	assert_string_equal(mean(0)->reason, "no PMU");
}

TEST(one_scaled_run_makes_the_mean_scaled)
{
	struct hwt_reading scaled = counted(0, 10);

	scaled.status = HWT_STATUS_SCALED;
	add_one(counted(0, 10));
	add_one(scaled);
	add_one(counted(0, 10));
	assert_int_equal(mean(0)->status, HWT_STATUS_SCALED);
}

TEST(readings_are_matched_by_index_and_labels_in_any_order)
{
	uint64_t seed = 3;

	for (int run = 0; run < 5; run++) {
		size_t shift = run ? random_below(&seed, 64) : 0;
		struct hwt_reading readings[64];

		for (size_t row = 0; row < 64; row++) {
			struct hwt_reading *reading = &readings[(row + shift) % 64];

			*reading = counted(row % 4, row);
			labels_set_number(&reading->labels, HWT_LABEL_CPU, (int64_t)row / 4);
		}
		add_run(readings, 64, 1);
	}
	assert_int_equal(means()->readings.count, 64);
	for (size_t row = 0; row < 64; row++) {
		assert_int_equal(mean(row)->whole, row);
		assert_int_equal(mean(row)->runs, 5);
	}
}

TEST(a_row_that_some_runs_lack_is_partial)
{
	add_one(counted(1, 8));
	add_run((struct hwt_reading[]){ counted(0, 4), counted(1, 8) }, 2, 1);
	assert_int_equal(mean(0)->status, HWT_STATUS_OK);
	assert_int_equal(mean(1)->status, HWT_STATUS_PARTIAL);
	assert_int_equal(mean(1)->whole, 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(values_counts_and_times_are_means, free_summary),
		cmocka_unit_test_teardown(a_whole_mean_is_exact_and_any_other_keeps_its_fraction,
					  free_summary),
		cmocka_unit_test_teardown(a_run_without_a_value_is_not_a_zero, free_summary),
		cmocka_unit_test_teardown(
			no_value_in_any_run_keeps_the_status_and_a_copy_of_the_reason,
			free_summary),
		cmocka_unit_test_teardown(one_scaled_run_makes_the_mean_scaled, free_summary),
		cmocka_unit_test_teardown(readings_are_matched_by_index_and_labels_in_any_order,
					  free_summary),
		cmocka_unit_test_teardown(a_row_that_some_runs_lack_is_partial, free_summary),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
