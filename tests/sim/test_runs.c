/* SPDX-License-Identifier: MIT */
/* More events than counters, each counted exactly in one of several runs. */
#include <errno.h>

#include "tally.h"

#define RUNS .sharing = HWT_SHARING_RUNS, .flags = HWT_COUNTERS_STOPPED

TEST(twelve_events_on_six_counters_are_exact_in_two_runs)
{
	sim_boot(SIM_ARM);
	tally_open(raw_events("armv8_pmuv3_0", 12), RUNS);
	assert_int_equal(tally_rerun(10), 2);
	assert_int_equal(tally_read(HWT_SPAN_TOTAL), 12);
	for (size_t i = 0; i < 12; i++)
		assert_reading(i, OK, true_count("armv8_pmuv3_0", nth_config(i), 10));
	assert_int_equal(hwt_counters_next_run(tally.counters, NULL), -EINVAL);
}

TEST(the_runs_are_as_few_as_the_free_counters_allow)
{
	sim_boot(SIM_ZEN);
	tally_open(raw_events("cpu", 6), RUNS);
	assert_int_equal(hwt_counters_runs_left(tally.counters), 0);
	tally_close();
	sim_set_watchdog(true);
	tally_open(raw_events("cpu", 11), RUNS, .cpus = "all");
	assert_int_equal(tally_rerun(10), 3);
	tally_read(HWT_SPAN_TOTAL);
	for (size_t i = 0; i < 11; i++)
		assert_reading(i, OK, 4 * true_count("cpu", nth_config(i), 10));
}

TEST(cores_and_boxes_share_their_runs)
{
	sim_boot(SIM_SPR);
	sim_set_counters("cpu", 1);
	sim_set_counters("uncore_cha_0", 1);
	tally_open("r1e0,r2e0,task-clock,cha_0/config=1/,cha_0/config=2/,duration_time", RUNS);
	assert_int_equal(tally_rerun(10), 2);
	tally_read(HWT_SPAN_TOTAL);
	assert_reading(0, OK, true_count("cpu", 0x1e0, 10));
	assert_reading(2, OK, 10e6);
	assert_reading(3, OK, 2 * true_count("uncore_cha_0", 1, 10));
	assert_reading(5, OK, 10e6);
}

TEST(an_event_whose_run_has_not_come_has_no_value)
{
	sim_boot(SIM_ZEN);
	tally_open(raw_events("cpu", 7), RUNS);
	assert_ok(hwt_counters_start(tally.counters));
	tally_run(10);
	tally_read(HWT_SPAN_TOTAL);
	assert_reading(0, OK, true_count("cpu", nth_config(0), 10));
	assert_missing(6, NOT_COUNTED, "runs ended before");
}

TEST(the_smaller_kind_of_core_decides)
{
	sim_boot(SIM_HYBRID);
	sim_set_counters("cpu_atom", 1);
	tally_open("branches,cache-misses", RUNS);
	sim_task_run(SIM_SELF, 4);
	assert_int_equal(tally_rerun(10), 2);
	tally_read(HWT_SPAN_TOTAL);
	assert_reading(0, OK, true_count("cpu_atom", SIM_BRANCHES, 10));
}

static struct hwt_workload *new_workload(void)
{
	struct hwt_workload *workload;

	assert_ok(hwt_workload_new((const char *[]){ "true", NULL }, NULL, &workload));
	return workload;
}

/* What the child does before its exec must not be counted. */
static void run_workload(struct hwt_workload *workload, uint64_t ms)
{
	const pid_t pid = hwt_workload_pid(workload);
	int status;

	sim_task_run(pid, 1);
	sim_advance(5 * NS_PER_MS);
	assert_ok(hwt_workload_start(workload));
	sim_task_exec(pid);
	tally_run(ms);
	sim_task_exit(pid);
	assert_ok(hwt_workload_wait(workload, -1, &status));
}

TEST(each_run_of_a_command_counts_from_its_exec)
{
	struct hwt_workload *first;
	struct hwt_workload *second;

	sim_boot(SIM_ZEN);
	first = new_workload();
	tally_open(raw_events("cpu", 12), .sharing = HWT_SHARING_RUNS, .workload = first);
	run_workload(first, 20);
	second = new_workload();
	assert_ok(hwt_counters_next_run(tally.counters, second));
	hwt_workload_free(first);
	run_workload(second, 30);
	tally_read(HWT_SPAN_TOTAL);
	for (size_t i = 0; i < 12; i++)
		assert_reading(i, OK, true_count("cpu", nth_config(i), i < 6 ? 20 : 30));
	tally_close();
	hwt_workload_free(second);
}

/* r1e0 is counted in a run of 10 ms, and r2e0 in one of 30. */
static void count_metric(const char *expression)
{
	tally_close();
	sim_boot(SIM_ZEN);
	sim_set_counters("cpu", 1);
	tally.metric = expression;
	tally_open("r1e0,r2e0", RUNS);
	assert_ok(hwt_counters_start(tally.counters));
	tally_run(10);
	assert_ok(hwt_counters_next_run(tally.counters, NULL));
	assert_ok(hwt_counters_start(tally.counters));
	tally_run(30);
	tally_read(HWT_SPAN_TOTAL);
}

TEST(a_metric_takes_the_duration_of_its_own_run)
{
	count_metric("r1e0 / duration_time");
	assert_reading(2, OK, true_count("cpu", 0x1e0, 1000));
	count_metric("r2e0 / duration_time");
	assert_reading(2, OK, true_count("cpu", 0x2e0, 1000));
}

TEST(a_metric_of_several_runs_is_an_estimate)
{
	count_metric("r1e0 / task\\-clock");
	assert_reading(2, ESTIMATED, true_count("cpu", 0x1e0, 10) / 30e6);
	assert_contains(tally_reason(2), "separate runs");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(twelve_events_on_six_counters_are_exact_in_two_runs),
		SIM_TEST(the_runs_are_as_few_as_the_free_counters_allow),
		SIM_TEST(cores_and_boxes_share_their_runs),
		SIM_TEST(an_event_whose_run_has_not_come_has_no_value),
		SIM_TEST(the_smaller_kind_of_core_decides),
		SIM_TEST(each_run_of_a_command_counts_from_its_exec),
		SIM_TEST(a_metric_takes_the_duration_of_its_own_run),
		SIM_TEST(a_metric_of_several_runs_is_an_estimate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
