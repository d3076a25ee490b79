/* SPDX-License-Identifier: MIT */
/* Two kinds of core, whose counts must be scaled once. */
#include "frame/reading.h"
#include "tally.h"

static double big(uint64_t config, uint64_t ms)
{
	return true_count("cpu_core", config, ms);
}

static double small(uint64_t config, uint64_t ms)
{
	return true_count("cpu_atom", config, ms);
}

TEST(a_task_that_moves_is_counted_exactly)
{
	sim_boot(SIM_HYBRID);
	tally_open("instructions,cycles");
	assert_int_equal(tally_measure_on_both(30, 10), 2);
	assert_reading(0, OK, big(SIM_INSTRUCTIONS, 30) + small(SIM_INSTRUCTIONS, 10));
	assert_reading(1, OK, big(SIM_CYCLES, 30) + small(SIM_CYCLES, 10));
	assert_near(tally_share(0), 1, 0);
}

TEST(a_task_that_stays_on_one_kind_is_counted_exactly)
{
	sim_boot(SIM_HYBRID);
	tally_open("instructions");
	tally_measure_on_both(20, 0);
	assert_reading(0, OK, big(SIM_INSTRUCTIONS, 20));
	tally_measure_on_both(0, 20);
	assert_reading(0, OK, small(SIM_INSTRUCTIONS, 20));
}

TEST(the_time_between_the_kinds_calls_is_not_taken_for_multiplexing)
{
	for (int cpu = BIG_CPU; cpu <= SMALL_CPU; cpu += SMALL_CPU - BIG_CPU) {
		const char *pmu = cpu == BIG_CPU ? "cpu_core" : "cpu_atom";

		sim_boot(SIM_HYBRID);
		tally_open("instructions", .flags = HWT_COUNTERS_STOPPED);
		sim_task_run(SIM_SELF, cpu);
		sim_set_call_cost(NS_PER_US);
		assert_ok(hwt_counters_start(tally.counters));
		sim_advance(100 * NS_PER_MS);
		tally_read(HWT_SPAN_TOTAL);
		assert_about(0, OK, true_count(pmu, SIM_INSTRUCTIONS, 100), 1e-3);
		assert_ok(hwt_counters_stop(tally.counters));
		tally_read(HWT_SPAN_TOTAL);
		assert_about(0, OK, true_count(pmu, SIM_INSTRUCTIONS, 100), 1e-3);
		tally_close();
	}
}

TEST(big_little_needs_no_extended_type)
{
	const uint64_t inst_retired = 0x8;

	sim_boot("arm-big-little");
	sim_write("6.1.0\n", "proc/sys/kernel/osrelease");
	tally_open("instructions,L1-dcache-stores");
	tally_read(HWT_SPAN_INTERVAL);
	sim_advance(30 * NS_PER_MS);
	sim_task_run(SIM_SELF, 3);
	sim_advance(10 * NS_PER_MS);
	tally_read(HWT_SPAN_INTERVAL);
	assert_reading(0, OK,
		       true_count("armv8_cortex_a55", inst_retired, 30) +
			       true_count("armv8_cortex_a76", inst_retired, 10));
	assert_missing(1, UNSUPPORTED, "needs Linux 6.6");
}

TEST(a_group_is_opened_on_each_kind)
{
	sim_boot(SIM_HYBRID);
	tally_open("{cycles,instructions,branches}");
	assert_int_equal(tally_measure_on_both(10, 30), 3);
	assert_reading(0, OK, big(SIM_CYCLES, 10) + small(SIM_CYCLES, 30));
	assert_reading(2, OK, big(SIM_BRANCHES, 10) + small(SIM_BRANCHES, 30));
	assert_null(tally_reason(2));
}

TEST(multiplexed_kinds_are_scaled_once)
{
	sim_boot(SIM_HYBRID);
	sim_set_counters("cpu_core", 1);
	sim_set_counters("cpu_atom", 1);
	tally_open("branches,branch-misses");
	tally_measure_on_both(60, 20);
	assert_reading(0, SCALED, big(SIM_BRANCHES, 60) + small(SIM_BRANCHES, 20));
	assert_reading(1, SCALED, big(SIM_BRANCH_MISSES, 60) + small(SIM_BRANCH_MISSES, 20));
	assert_near(tally_share(0), 0.5, 1e-6);
}

/* These two get no clocks for the kinds, so only equal rates give a known answer. */
TEST(multiplexing_on_one_kind_alone_is_scaled_once)
{
	sim_boot(SIM_HYBRID);
	sim_set_counters("cpu_atom", 1);
	sim_set_rate("cpu_atom", SIM_BRANCHES, SIM_ANY_CPU,
		     sim_rate("cpu_core", SIM_BRANCHES, SIM_ANY_CPU));
	tally_open("branches,branch-misses");
	tally_measure_on_both(40, 40);
	assert_reading(0, SCALED, big(SIM_BRANCHES, 80));
	assert_near(tally_share(0), 0.75, 1e-6);
}

TEST(an_event_of_one_kind_is_not_stretched_over_the_other)
{
	sim_boot(SIM_HYBRID);
	tally_open("cpu_core/instructions/,cpu_atom/instructions/");
	tally_measure_on_both(30, 10);
	assert_reading(0, PARTIAL, big(SIM_INSTRUCTIONS, 30));
	assert_reading(1, PARTIAL, small(SIM_INSTRUCTIONS, 10));
	assert_contains(tally_reason(0), "kind of core");
	tally_measure_on_both(30, 0);
	assert_reading(0, OK, big(SIM_INSTRUCTIONS, 30));
}

/* Each way of timing the kinds is tried: with and without inheritance. */
TEST(an_event_of_one_kind_is_scaled_over_that_kind)
{
	for (uint64_t flags = 0; flags <= HWT_COUNTERS_NO_INHERIT;
	     flags += HWT_COUNTERS_NO_INHERIT) {
		sim_boot(SIM_HYBRID);
		sim_set_counters("cpu_core", 1);
		tally_open("cpu_core/r1/,cpu_core/r2/", .flags = flags);
		tally_measure_on_both(40, 0);
		assert_reading(0, SCALED, big(1, 40));
		tally_measure_on_both(40, 80);
		assert_reading(0, PARTIAL, big(1, 40));
		tally_measure_on_both(0, 40);
		assert_missing(0, NOT_COUNTED, "never ran on a kind of core");
		tally_close();
	}
}

TEST(a_long_stay_on_another_kind_hides_no_later_multiplexing)
{
	sim_boot(SIM_HYBRID);
	sim_set_counters("cpu_core", 1);
	tally_open("cpu_core/r1/,cpu_core/r2/");
	tally_measure_on_both(0, 100000);
	tally_measure_on_both(40, 0);
	assert_reading(0, SCALED, big(1, 40));
}

TEST(many_starts_hide_no_multiplexing)
{
	sim_boot(SIM_HYBRID);
	sim_set_counters("cpu_core", 1);
	sim_set_counters("cpu_atom", 1);
	tally_open("r1,r2", .flags = HWT_COUNTERS_STOPPED | HWT_COUNTERS_NO_INHERIT);
	for (int i = 0; i < 2000; i++) {
		sim_task_run(SIM_SELF, i < 1000 ? BIG_CPU : SMALL_CPU);
		assert_ok(hwt_counters_start(tally.counters));
		sim_advance(40 * NS_PER_US);
		assert_ok(hwt_counters_stop(tally.counters));
	}
	tally_read(HWT_SPAN_TOTAL);
	assert_about(0, SCALED, big(1, 40) + small(1, 40), 1e-2);
}

TEST(each_kind_is_scaled_by_its_own_share)
{
	sim_boot(SIM_HYBRID);
	sim_set_counters("cpu_atom", 1);
	sim_set_rate("cpu_core", 1, SIM_ANY_CPU, 5000);
	tally_open("r1,r2");
	tally_measure_on_both(40, 40);
	assert_reading(0, SCALED, big(1, 40) + small(1, 40));
}

TEST(a_kind_that_refuses_an_event_is_missed_only_if_it_is_used)
{
	sim_boot(SIM_HYBRID);
	tally_open("L1-dcache-load-misses,L1-dcache-loads");
	tally_measure_on_both(20, 0);
	assert_int_equal(hwt_reading_status(tally_reading(0)), HWT_STATUS_OK);
	assert_non_null(tally_reading(0)->derived.unit);
	tally_measure_on_both(20, 20);
	assert_int_equal(hwt_reading_status(tally_reading(0)), HWT_STATUS_PARTIAL);
	assert_null(tally_reading(0)->derived.unit);
}

TEST(the_kinds_can_be_shown_apart)
{
	sim_boot(SIM_HYBRID);
	tally_open("instructions", .split = HWT_BY(HWT_LABEL_PMU));
	assert_int_equal(tally_measure_on_both(30, 10), 2);
	assert_string_equal(hwt_reading_label_text(tally_reading(0), HWT_LABEL_PMU), "cpu_atom");
	assert_reading(0, OK, small(SIM_INSTRUCTIONS, 10));
	assert_string_equal(hwt_reading_label_text(tally_reading(1), HWT_LABEL_PMU), "cpu_core");
	assert_reading(1, OK, big(SIM_INSTRUCTIONS, 30));
}

TEST(each_cpu_counts_with_its_own_pmu)
{
	sim_boot(SIM_HYBRID);
	tally_open("instructions", .cpus = "all", .split = HWT_BY(HWT_LABEL_CPU));
	assert_int_equal(tally_measure(10), 8);
	for (size_t cpu = 0; cpu < 8; cpu++) {
		assert_int_equal(tally_label(cpu, HWT_LABEL_CPU), cpu);
		assert_reading(cpu, OK, (cpu < 4 ? big : small)(SIM_INSTRUCTIONS, 10));
	}
	tally_open("instructions,cpu_atom/cycles/", .cpus = "2-4");
	tally_measure(10);
	assert_reading(0, OK, 2 * big(SIM_INSTRUCTIONS, 10) + small(SIM_INSTRUCTIONS, 10));
	assert_reading(1, OK, small(SIM_CYCLES, 10));
}

TEST(a_kind_that_no_chosen_cpu_has_is_not_counted)
{
	sim_boot(SIM_HYBRID);
	tally_open("cpu_atom/cycles/,cycles", .cpus = "0");
	tally_measure(10);
	assert_missing(0, NOT_COUNTED, "none of the chosen CPUs");
	assert_reading(1, OK, big(SIM_CYCLES, 10));
}

TEST(children_on_both_kinds_at_once_add_up)
{
	pid_t child;

	sim_boot(SIM_HYBRID);
	tally_open("instructions");
	tally_read(HWT_SPAN_INTERVAL);
	child = sim_task_fork(SIM_SELF);
	sim_task_run(child, SMALL_CPU);
	tally_run(10);
	sim_task_exit(child);
	tally_run(10);
	tally_read(HWT_SPAN_INTERVAL);
	assert_reading(0, OK, big(SIM_INSTRUCTIONS, 20) + small(SIM_INSTRUCTIONS, 10));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(a_task_that_moves_is_counted_exactly),
		SIM_TEST(a_task_that_stays_on_one_kind_is_counted_exactly),
		SIM_TEST(the_time_between_the_kinds_calls_is_not_taken_for_multiplexing),
		SIM_TEST(a_group_is_opened_on_each_kind),
		SIM_TEST(big_little_needs_no_extended_type),
		SIM_TEST(multiplexed_kinds_are_scaled_once),
		SIM_TEST(multiplexing_on_one_kind_alone_is_scaled_once),
		SIM_TEST(an_event_of_one_kind_is_not_stretched_over_the_other),
		SIM_TEST(an_event_of_one_kind_is_scaled_over_that_kind),
		SIM_TEST(a_long_stay_on_another_kind_hides_no_later_multiplexing),
		SIM_TEST(many_starts_hide_no_multiplexing),
		SIM_TEST(each_kind_is_scaled_by_its_own_share),
		SIM_TEST(a_kind_that_refuses_an_event_is_missed_only_if_it_is_used),
		SIM_TEST(the_kinds_can_be_shown_apart),
		SIM_TEST(each_cpu_counts_with_its_own_pmu),
		SIM_TEST(a_kind_that_no_chosen_cpu_has_is_not_counted),
		SIM_TEST(children_on_both_kinds_at_once_add_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
