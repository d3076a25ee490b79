/* SPDX-License-Identifier: MIT */
/* CPUs that go offline while they are counted, and come back. */
#include <linux/perf_event.h>

#include "tally.h"

enum {
	ZEN_BRANCHES = 0xc2,
	ZEN_BRANCH_MISSES = 0xc3,
};

static double branches(uint64_t ms)
{
	return true_count("cpu", ZEN_BRANCHES, ms);
}

static size_t next_interval(uint64_t ms)
{
	tally_run(ms);
	return tally_read(HWT_SPAN_INTERVAL);
}

TEST(a_cpu_that_is_offline_from_the_start_is_left_out)
{
	sim_boot(SIM_ZEN);
	sim_set_online(2, false);
	tally_open("branches", .cpus = "all");
	tally_measure(10);
	assert_reading(0, OK, 3 * branches(10));
	assert_true(tally_try("branches", .cpus = "1-2") < 0);
	assert_contains(hwt_error_message(), "offline");
}

static void check_is_gone(const char *events)
{
	sim_boot(SIM_ZEN);
	tally_open(events, .cpus = "all", .split = HWT_BY(HWT_LABEL_CPU));
	tally_measure(100);
	sim_set_online(2, false);
	for (size_t row = 2, rows = next_interval(100); row < rows; row += 4)
		assert_missing(row, GONE, "offline");
	assert_reading(3, OK, branches(100));
	next_interval(100);
	assert_missing(2, GONE, "offline");

	tally_read(HWT_SPAN_TOTAL);
	assert_about(2, PARTIAL, branches(100), 0.01);
	assert_about(3, OK, branches(300), 0.01);
}

TEST(a_lone_counter_is_gone)
{
	check_is_gone("branches");
}

TEST(a_group_is_gone_with_all_its_members)
{
	check_is_gone("{branches,branch-misses,cycles}");
}

TEST(a_sum_that_lacks_a_cpu_is_partial)
{
	sim_boot(SIM_ZEN);
	tally_open("branches,task-clock,page-faults", .cpus = "all");
	tally_measure(100);
	sim_set_online(3, false);
	next_interval(100);
	assert_reading(0, PARTIAL, 3 * branches(100));
	assert_reading(1, PARTIAL, 300e6);
	assert_reading(2, PARTIAL, 3 * true_count("software", PERF_COUNT_SW_PAGE_FAULTS, 100));
}

/* With a single read at the end, the counter's time has not stalled: it is only too short. */
TEST(a_cpu_that_went_in_the_middle_of_a_span_is_noticed)
{
	for (int comes_back = 0; comes_back < 2; comes_back++) {
		sim_boot(SIM_ZEN);
		tally_open("branches", .cpus = "2");
		sim_advance(100 * NS_PER_MS);
		sim_set_online(2, false);
		if (comes_back)
			sim_set_online(2, true);
		sim_advance(100 * NS_PER_MS);
		tally_read(HWT_SPAN_TOTAL);
		assert_about(0, PARTIAL, branches(100), 0.01);
		tally_close();
	}
}

TEST(a_cpu_that_returns_is_counted_again)
{
	sim_boot(SIM_ZEN);
	tally_open("{branches,branch-misses}", .cpus = "2");
	tally_measure(100);
	sim_set_online(2, false);
	next_interval(100);
	sim_set_online(2, true);
	next_interval(100);
	assert_int_not_equal(hwt_reading_status(tally_reading(0)), HWT_STATUS_OK);
	next_interval(100);
	assert_reading(0, OK, branches(100));
	assert_reading(1, OK, true_count("cpu", ZEN_BRANCH_MISSES, 100));
	assert_int_equal(sim_descriptors(), 2);

	tally_read(HWT_SPAN_TOTAL);
	assert_about(0, PARTIAL, branches(200), 0.01);
}

TEST(stopped_counters_are_not_taken_for_gone)
{
	sim_boot(SIM_ZEN);
	tally_open("branches", .cpus = "all");
	tally_measure(100);
	assert_ok(hwt_counters_stop(tally.counters));
	next_interval(100);
	assert_missing(0, NOT_COUNTED, "disabled");
	assert_ok(hwt_counters_start(tally.counters));
	next_interval(100);
	assert_reading(0, OK, 4 * branches(100));
}

TEST(a_task_is_counted_on_when_its_cpu_goes)
{
	sim_boot(SIM_ZEN);
	tally_open("{branches,cycles}");
	sim_task_run(SIM_SELF, 2);
	tally_measure(10);
	sim_set_online(2, false);
	next_interval(10);
	assert_reading(0, OK, branches(10));
}

TEST(a_package_that_goes_takes_its_uncore_along)
{
	sim_boot(SIM_SPR);
	tally_open(raw_events("uncore_cha_0", 1));
	tally_measure(100);
	for (int cpu = 4; cpu < 8; cpu++)
		sim_set_online(cpu, false);
	next_interval(100);
	assert_reading(0, PARTIAL, true_count("uncore_cha_0", nth_config(0), 100));
}

TEST(a_kind_of_core_that_is_all_offline_spoils_nothing)
{
	sim_boot(SIM_HYBRID);
	for (int cpu = 4; cpu < 8; cpu++)
		sim_set_online(cpu, false);
	tally_open("branches");
	tally_measure(10);
	assert_reading(0, OK, true_count("cpu_core", SIM_BRANCHES, 10));
	tally_open("branches", .cpus = "all");
	tally_measure(10);
	assert_reading(0, OK, 4 * true_count("cpu_core", SIM_BRANCHES, 10));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(a_cpu_that_is_offline_from_the_start_is_left_out),
		SIM_TEST(a_lone_counter_is_gone),
		SIM_TEST(a_group_is_gone_with_all_its_members),
		SIM_TEST(a_sum_that_lacks_a_cpu_is_partial),
		SIM_TEST(a_cpu_that_went_in_the_middle_of_a_span_is_noticed),
		SIM_TEST(a_cpu_that_returns_is_counted_again),
		SIM_TEST(stopped_counters_are_not_taken_for_gone),
		SIM_TEST(a_task_is_counted_on_when_its_cpu_goes),
		SIM_TEST(a_package_that_goes_takes_its_uncore_along),
		SIM_TEST(a_kind_of_core_that_is_all_offline_spoils_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
