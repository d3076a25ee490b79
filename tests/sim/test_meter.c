/* SPDX-License-Identifier: MIT */
/* A thread's own counters, which regions are built on too. */
#include <errno.h>

#include "tally.h"

#define METER_TEST(name) cmocka_unit_test_teardown(name, halt)

static struct hwt_meter *meter;
static struct hwt_sample *before;
static struct hwt_sample *after;

static int try_meter(const char *events)
{
	const struct hwt_events_options machine = { .size = sizeof(machine),
						    .sysfs = sim_sysfs(),
						    .procfs = sim_procfs() };

	assert_ok(hwt_events_new(&machine, &tally.events));
	assert_ok(hwt_events_add(tally.events, events));
	sim_set_call_cost(0);
	return hwt_meter_open(tally.events, NULL, &meter);
}

static void open_meter(const char *events)
{
	assert_ok(try_meter(events));
	assert_ok(hwt_sample_new(meter, &before));
	assert_ok(hwt_sample_new(meter, &after));
}

static void subtract(void)
{
	assert_ok(hwt_meter_subtract(meter, after, before, &tally.frame));
}

static void measure(uint64_t ms)
{
	assert_ok(hwt_meter_read(meter, before));
	sim_advance(ms * NS_PER_MS);
	assert_ok(hwt_meter_read(meter, after));
	subtract();
}

static int halt(void **state)
{
	hwt_sample_free(before);
	hwt_sample_free(after);
	hwt_meter_close(meter);
	before = after = NULL;
	meter = NULL;
	return tally_halt(state);
}

TEST(a_difference_is_exact_and_costs_one_read_for_each_group)
{
	size_t reads;

	sim_boot(SIM_SPR);
	open_meter("cycles,instructions,task-clock,page-faults");
	sim_advance(7 * NS_PER_MS);
	reads = sim_calls(SIM_READ);
	measure(10);
	assert_int_equal(sim_calls(SIM_READ) - reads, 2 * 2);
	assert_reading(0, OK, true_count("cpu", SIM_CYCLES, 10));
	assert_reading(1, OK, true_count("cpu", SIM_INSTRUCTIONS, 10));
	assert_reading(2, OK, 10e6);
}

TEST(a_difference_is_scaled_by_its_own_times)
{
	sim_boot(SIM_SPR);
	sim_set_counters("cpu", 2);
	sim_set_rate("cpu", SIM_BRANCHES, SIM_ANY_CPU, 100);
	open_meter("branches,cache-misses");
	measure(500);
	assert_reading(0, OK, 50e6);

	sim_hold_counters("cpu", 1);
	sim_set_rate("cpu", SIM_BRANCHES, SIM_ANY_CPU, 900);
	measure(20);
	assert_reading(0, SCALED, 18e6);
	assert_near(tally_share(0), 0.5, 1e-6);
}

TEST(a_group_that_is_too_large_is_cut)
{
	sim_boot(SIM_SPR);
	sim_set_counters("cpu", 1);
	open_meter("{branches,branch-misses}");
	measure(20);
	assert_reading(1, SCALED, true_count("cpu", SIM_BRANCH_MISSES, 20));
}

TEST(a_thread_that_changes_its_kind_of_core_is_counted_once)
{
	sim_boot(SIM_HYBRID);
	sim_set_rate("cpu_core", SIM_INSTRUCTIONS, SIM_ANY_CPU, 3000);
	sim_set_rate("cpu_atom", SIM_INSTRUCTIONS, SIM_ANY_CPU, 1000);
	open_meter("instructions");
	assert_int_equal(sim_calls(SIM_MAP), 0);
	sim_task_run(SIM_SELF, BIG_CPU);
	assert_ok(hwt_meter_read(meter, before));
	sim_advance(10 * NS_PER_MS);
	sim_task_run(SIM_SELF, SMALL_CPU);
	sim_advance(5 * NS_PER_MS);
	assert_ok(hwt_meter_read(meter, after));
	subtract();
	assert_reading(0, OK, 35e6);
}

TEST(events_of_the_whole_machine_say_so)
{
	sim_boot(SIM_SPR);
	open_meter("power/energy-pkg/,cycles");
	measure(1);
	assert_missing(0, UNSUPPORTED, "whole machine");
	assert_reading(1, OK, true_count("cpu", SIM_CYCLES, 1));
}

TEST(a_meter_that_could_count_nothing_is_refused)
{
	sim_boot(SIM_SPR);
	sim_set_paranoid(2);
	assert_int_equal(try_meter("context-switches"), -EACCES);
	assert_contains(hwt_error_message(), "perf_event_paranoid");
}

TEST(a_read_that_fails_costs_only_its_group)
{
	sim_boot(SIM_SPR);
	open_meter("cycles,task-clock");
	assert_ok(hwt_meter_read(meter, before));
	sim_advance(NS_PER_MS);
	sim_fail(SIM_READ, 1, 1, EIO);
	assert_int_equal(hwt_meter_read(meter, after), -EIO);
	subtract();
	assert_missing(0, NOT_COUNTED, "no longer be read");
	assert_reading(1, OK, 1e6);
}

TEST(samples_that_are_empty_swapped_or_foreign_are_refused)
{
	struct hwt_meter *other;

	sim_boot(SIM_SPR);
	open_meter("cycles");
	assert_int_equal(hwt_meter_subtract(meter, after, before, &tally.frame), -EINVAL);
	measure(1);
	/* NOLINTNEXTLINE(readability-suspicious-call-argument) */
	assert_int_equal(hwt_meter_subtract(meter, before, after, &tally.frame), -EINVAL);
	assert_ok(hwt_meter_open(tally.events, NULL, &other));
	assert_int_equal(hwt_meter_read(other, before), -EINVAL);
	assert_int_equal(hwt_meter_subtract(other, after, before, &tally.frame), -EINVAL);
	hwt_meter_close(other);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		METER_TEST(a_difference_is_exact_and_costs_one_read_for_each_group),
		METER_TEST(a_difference_is_scaled_by_its_own_times),
		METER_TEST(a_group_that_is_too_large_is_cut),
		METER_TEST(a_thread_that_changes_its_kind_of_core_is_counted_once),
		METER_TEST(events_of_the_whole_machine_say_so),
		METER_TEST(a_meter_that_could_count_nothing_is_refused),
		METER_TEST(a_read_that_fails_costs_only_its_group),
		METER_TEST(samples_that_are_empty_swapped_or_foreign_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
