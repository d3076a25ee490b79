/* SPDX-License-Identifier: MIT */
/* More events than counters, shared by the kernel. */
#include "tally.h"

TEST(events_that_fit_are_exact)
{
	sim_boot(SIM_SPR);
	tally_open(raw_events("cpu", 8));
	assert_int_equal(tally_measure(10), 8);
	for (size_t i = 0; i < 8; i++)
		assert_reading(i, OK, true_count("cpu", nth_config(i), 10));
}

TEST(fixed_counters_and_software_take_no_general_one)
{
	sim_boot(SIM_SPR);
	sim_set_counters("cpu", 1);
	tally_open("branches,cycles,instructions,ref-cycles,task-clock,msr/tsc/");
	tally_measure(10);
	assert_reading(0, OK, true_count("cpu", SIM_BRANCHES, 10));
	assert_reading(1, OK, true_count("cpu", SIM_CYCLES, 10));
	assert_reading(2, OK, true_count("cpu", SIM_INSTRUCTIONS, 10));
	assert_reading(3, OK, true_count("cpu", SIM_REF_CYCLES, 10));
	assert_reading(4, OK, 10e6);
	assert_reading(5, OK, true_count("msr", 0, 10));
}

TEST(twelve_events_on_six_counters_are_scaled)
{
	sim_boot(SIM_ARM);
	tally_open(raw_events("armv8_pmuv3_0", 12));
	assert_int_equal(tally_measure(120), 12);
	for (size_t i = 0; i < 12; i++) {
		assert_reading(i, SCALED, true_count("armv8_pmuv3_0", nth_config(i), 120));
		assert_near(tally_share(i), 0.5, 1e-6);
	}
}

TEST(an_event_that_had_no_turn_has_no_value)
{
	sim_boot(SIM_ARM);
	tally_open(raw_events("armv8_pmuv3_0", 12));
	tally_run(1);
	tally_read(HWT_SPAN_TOTAL);
	assert_missing(11, NOT_COUNTED, "count for longer");
}

TEST(each_interval_is_scaled_by_its_own_times)
{
	sim_boot(SIM_SPR);
	sim_set_counters("cpu", 2);
	sim_set_rate("cpu", SIM_BRANCHES, SIM_ANY_CPU, 100);
	tally_open("branches,cache-misses");
	tally_measure(20);
	assert_reading(0, OK, 2e6);

	sim_hold_counters("cpu", 1);
	sim_set_rate("cpu", SIM_BRANCHES, SIM_ANY_CPU, 900);
	tally_measure(20);
	assert_reading(0, SCALED, 18e6);

	sim_hold_counters("cpu", 0);
	tally_measure(20);
	assert_reading(0, OK, 18e6);
}

TEST(each_cpu_is_scaled_before_the_sum)
{
	sim_boot(SIM_ZEN);
	sim_set_rate("cpu", nth_config(0), 0, 100);
	sim_set_rate("cpu", nth_config(0), 1, 5000);
	tally_open(raw_events("cpu", 7), .cpus = "0-1");
	tally_measure(70);
	assert_reading(0, SCALED, 5100 * 70e3);
}

TEST(a_sleeping_task_counts_zero)
{
	sim_boot(SIM_ZEN);
	tally_open(raw_events("cpu", 12));
	sim_task_sleep(SIM_SELF);
	tally_measure(10);
	for (size_t i = 0; i < 12; i++)
		assert_reading(i, OK, 0);
}

TEST(a_groups_members_run_together)
{
	sim_boot(SIM_SPR);
	sim_set_counters("cpu", 2);
	tally_open("{branches,branch-misses},cache-misses,cache-references");
	tally_measure(60);
	assert_reading(0, SCALED, true_count("cpu", SIM_BRANCHES, 60));
	assert_reading(1, SCALED, true_count("cpu", SIM_BRANCH_MISSES, 60));
	assert_near(tally_share(0), tally_share(1), 0);
}

TEST(a_pinned_event_is_exact_among_scaled_ones)
{
	sim_boot(SIM_SPR);
	sim_set_counters("cpu", 2);
	tally_open("cache-misses,branch-misses,branches:D");
	tally_measure(20);
	assert_reading(1, SCALED, true_count("cpu", SIM_BRANCH_MISSES, 20));
	assert_reading(2, OK, true_count("cpu", SIM_BRANCHES, 20));
}

TEST(a_pinned_event_without_a_counter_says_so)
{
	sim_boot(SIM_SPR);
	sim_set_counters("cpu", 1);
	tally_open("branches:D,branch-misses:D");
	tally_measure(10);
	assert_reading(0, OK, true_count("cpu", SIM_BRANCHES, 10));
	assert_missing(1, NOT_COUNTED, "pinned");
}

TEST(an_exclusive_event_takes_turns_with_the_rest)
{
	sim_boot(SIM_SPR);
	tally_open("branches:e,branch-misses");
	tally_measure(20);
	assert_reading(0, SCALED, true_count("cpu", SIM_BRANCHES, 20));
	assert_reading(1, SCALED, true_count("cpu", SIM_BRANCH_MISSES, 20));
}

TEST(time_spent_stopped_is_left_out)
{
	sim_boot(SIM_ZEN);
	tally_open(raw_events("cpu", 12), .flags = HWT_COUNTERS_STOPPED);
	for (int i = 0; i < 2; i++) {
		tally_run(7);
		assert_ok(hwt_counters_start(tally.counters));
		tally_run(24);
		assert_ok(hwt_counters_stop(tally.counters));
	}
	tally_read(HWT_SPAN_TOTAL);
	assert_int_equal(hwt_frame_elapsed_ns(tally.frame), 48 * NS_PER_MS);
	for (size_t i = 0; i < 12; i++)
		assert_reading(i, SCALED, true_count("cpu", nth_config(i), 48));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(events_that_fit_are_exact),
		SIM_TEST(fixed_counters_and_software_take_no_general_one),
		SIM_TEST(twelve_events_on_six_counters_are_scaled),
		SIM_TEST(an_event_that_had_no_turn_has_no_value),
		SIM_TEST(each_interval_is_scaled_by_its_own_times),
		SIM_TEST(each_cpu_is_scaled_before_the_sum),
		SIM_TEST(a_sleeping_task_counts_zero),
		SIM_TEST(a_groups_members_run_together),
		SIM_TEST(a_pinned_event_is_exact_among_scaled_ones),
		SIM_TEST(a_pinned_event_without_a_counter_says_so),
		SIM_TEST(an_exclusive_event_takes_turns_with_the_rest),
		SIM_TEST(time_spent_stopped_is_left_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
