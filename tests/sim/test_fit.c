/* SPDX-License-Identifier: MIT */
/* Groups that are too large, some of which the kernel opens and then never runs. */
#include <stdio.h>

#include "kernel/affinity.h"
#include "tally.h"

static const char *raw_group(const char *pmu, size_t count)
{
	static char group[1024];

	snprintf(group, sizeof(group), "{%s}", raw_events(pmu, count));
	return group;
}

static void check_is_split(const char *pmu, size_t count, const char *cpus, double places)
{
	tally_open(raw_group(pmu, count), .cpus = cpus);
	assert_int_equal(tally_measure(60), count);
	for (size_t i = 0; i < count; i++) {
		assert_reading(i, SCALED, places * true_count(pmu, nth_config(i), 60));
		assert_contains(tally_reason(i), "counted in parts");
	}
}

TEST(a_group_that_one_kind_of_core_cuts_says_so_on_the_other)
{
	sim_boot(SIM_HYBRID);
	tally_open("{r1e0,r2e0,r3e0,r4e0,r5e0,r6e0,r7e0},cs", .split = HWT_BY(HWT_LABEL_PMU));
	assert_int_equal(tally_measure_on_both(30, 30), 15);
	for (size_t i = 0; i < 14; i++)
		assert_contains(tally_reason(i), "counted in parts");
	assert_null(tally_reason(14));
}

TEST(a_group_that_fits_stays_whole)
{
	sim_boot(SIM_ARM);
	tally_open(raw_group("armv8_pmuv3_0", 6));
	tally_measure(10);
	for (size_t i = 0; i < 6; i++) {
		assert_reading(i, OK, true_count("armv8_pmuv3_0", nth_config(i), 10));
		assert_null(tally_reason(i));
	}
}

TEST(a_group_that_the_kernel_refuses_is_split)
{
	sim_boot(SIM_SPR);
	check_is_split("cpu", 9, NULL, 1);
	check_is_split("cpu", 20, "all", 8);
	check_is_split("uncore_cha_1", 5, NULL, 2);
}

TEST(arms_one_event_too_many_is_found)
{
	sim_boot(SIM_ARM);
	check_is_split("armv8_pmuv3_0", 7, NULL, 1);
	check_is_split("armv8_pmuv3_0", 14, NULL, 1);
	check_is_split("armv8_pmuv3_0", 7, "2-5", 4);
}

TEST(the_watchdogs_counter_is_found)
{
	sim_boot(SIM_ZEN);
	sim_set_watchdog(true);
	check_is_split("cpu", 6, NULL, 1);
	check_is_split("cpu", 6, "1,3", 2);
}

TEST(counters_that_others_hold_are_found)
{
	sim_boot(SIM_SPR);
	sim_hold_counters("cpu", 6);
	sim_hold_counters("uncore_cha_0", 1);
	check_is_split("cpu", 3, NULL, 1);
	check_is_split("uncore_cha_0", 4, NULL, 2);
}

TEST(an_ordinary_user_can_run_the_fit_test)
{
	sim_boot(SIM_ZEN);
	sim_set_watchdog(true);
	sim_set_paranoid(2);
	check_is_split("cpu", 6, NULL, 0.75);
}

TEST(each_kind_of_core_is_tried_and_the_affinity_restored)
{
	struct cpuset allowed = { 0 };

	sim_boot(SIM_HYBRID);
	sim_hold_counters("cpu_atom", 5);
	tally_open("{branches,branch-misses}");
	assert_ok(affinity_get(&allowed));
	assert_int_equal(allowed.cpus.count, 8);
	cpuset_free(&allowed);

	tally_measure(20);
	assert_reading(1, OK, true_count("cpu_core", SIM_BRANCH_MISSES, 20));
	sim_task_run(SIM_SELF, 4);
	tally_measure(20);
	assert_reading(1, SCALED, true_count("cpu_atom", SIM_BRANCH_MISSES, 20));
}

TEST(a_fit_test_is_not_counted)
{
	sim_boot(SIM_ZEN);
	tally_open(raw_group("cpu", 6), .flags = HWT_COUNTERS_STOPPED);
	assert_ok(hwt_counters_start(tally.counters));
	tally_run(1);
	tally_read(HWT_SPAN_TOTAL);
	assert_reading(0, OK, true_count("cpu", nth_config(0), 1));
}

TEST(without_any_free_counter_there_is_no_value)
{
	sim_boot(SIM_ZEN);
	sim_hold_counters("cpu", 6);
	tally_open("{branches,branch-misses},task-clock");
	tally_measure(10);
	assert_missing(0, NOT_COUNTED, "counter");
	assert_missing(1, NOT_COUNTED, "counter");
	assert_reading(2, OK, 10e6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(a_group_that_fits_stays_whole),
		SIM_TEST(a_group_that_one_kind_of_core_cuts_says_so_on_the_other),
		SIM_TEST(a_group_that_the_kernel_refuses_is_split),
		SIM_TEST(arms_one_event_too_many_is_found),
		SIM_TEST(the_watchdogs_counter_is_found),
		SIM_TEST(counters_that_others_hold_are_found),
		SIM_TEST(an_ordinary_user_can_run_the_fit_test),
		SIM_TEST(each_kind_of_core_is_tried_and_the_affinity_restored),
		SIM_TEST(a_fit_test_is_not_counted),
		SIM_TEST(without_any_free_counter_there_is_no_value),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
