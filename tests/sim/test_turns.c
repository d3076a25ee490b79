/* SPDX-License-Identifier: MIT */
/* More events than counters, shared by the library in turns. */
#include "tally.h"

#define TURNS .sharing = HWT_SHARING_TURNS

static void check_scaled(const char *pmu, size_t count, double places, uint64_t ms, double share)
{
	assert_int_equal(hwt_frame_size(tally.frame), count);
	for (size_t i = 0; i < count; i++) {
		assert_about(i, SCALED, places * true_count(pmu, nth_config(i), ms), 1e-3);
		assert_near(tally_share(i), share, 0.01);
	}
}

TEST(events_that_fit_need_no_turns)
{
	sim_boot(SIM_ZEN);
	tally_open(raw_events("cpu", 6), TURNS);
	tally_measure(50);
	assert_reading(5, OK, true_count("cpu", nth_config(5), 50));
}

TEST(a_turn_takes_as_many_as_fit)
{
	sim_boot(SIM_ZEN);
	tally_open(raw_events("cpu", 12), TURNS);
	tally_measure(120);
	check_scaled("cpu", 12, 1, 120, 0.5);

	sim_set_watchdog(true);
	tally_open(raw_events("cpu", 12), TURNS, .cpus = "all");
	tally_measure(120);
	check_scaled("cpu", 12, 4, 120, 1.0 / 3);
}

TEST(a_turn_takes_the_number_and_the_time_that_are_asked)
{
	sim_boot(SIM_ZEN);
	tally_open(raw_events("cpu", 8), TURNS, .turn_events = 2, .turn_ms = 3);
	tally_measure(12);
	check_scaled("cpu", 8, 1, 12, 0.25);
}

TEST(a_turn_that_is_too_large_is_scaled_for_both_reasons)
{
	sim_boot(SIM_ZEN);
	tally_open(raw_events("cpu", 24), TURNS, .turn_events = 12, .turn_ms = 12);
	tally_measure(240);
	check_scaled("cpu", 24, 1, 240, 0.25);
}

TEST(a_span_that_is_too_short_says_what_it_needs)
{
	sim_boot(SIM_ZEN);
	tally_open(raw_events("cpu", 18), TURNS);
	tally_run(15);
	tally_read(HWT_SPAN_TOTAL);
	assert_about(6, SCALED, true_count("cpu", nth_config(6), 15), 1e-3);
	assert_missing(12, NOT_COUNTED, "3 turns need a span of 60 ms");
	tally_run(25);
	tally_read(HWT_SPAN_TOTAL);
	assert_about(12, SCALED, true_count("cpu", nth_config(12), 40), 1e-3);
}

TEST(turns_are_shortened_to_suit_the_frame)
{
	sim_boot(SIM_ZEN);
	tally_open(raw_events("cpu", 24), TURNS, .frame_ms = 20);
	tally_measure(20);
	for (size_t i = 0; i < 24; i++)
		assert_reading(i, SCALED, true_count("cpu", nth_config(i), 20));
}

TEST(a_task_is_scaled_by_the_time_that_it_ran)
{
	sim_boot(SIM_ZEN);
	tally_open(raw_events("cpu", 12), TURNS);
	tally_read(HWT_SPAN_INTERVAL);
	tally_run(13);
	sim_task_sleep(SIM_SELF);
	tally_run(100);
	tally_read(HWT_SPAN_INTERVAL);
	assert_reading(0, SCALED, true_count("cpu", nth_config(0), 13));
	assert_reading(11, SCALED, true_count("cpu", nth_config(11), 13));
	tally_measure(5);
	assert_reading(0, OK, 0);
	assert_reading(11, OK, 0);
}

TEST(children_have_their_turns_too)
{
	sim_boot(SIM_ZEN);
	tally_open(raw_events("cpu", 12), TURNS);
	sim_task_run(sim_task_fork(SIM_SELF), 1);
	tally_measure(40);
	check_scaled("cpu", 12, 2, 40, 0.5);
}

TEST(what_needs_no_counter_or_is_pinned_stays_exact)
{
	sim_boot(SIM_SPR);
	sim_set_counters("cpu", 2);
	tally_open("branches:D,r1e0,task-clock,r2e0,power/energy-pkg/", TURNS);
	tally_measure(40);
	assert_reading(0, OK, true_count("cpu", SIM_BRANCHES, 40));
	assert_reading(1, SCALED, true_count("cpu", 0x1e0, 40));
	assert_reading(2, OK, 40e6);
	assert_reading(4, OK, 2 * true_count("power", 2, 40) * 0x1p-32);
}

TEST(hybrid_cores_are_scaled_once)
{
	sim_boot(SIM_HYBRID);
	tally_open("branches,cache-misses", TURNS, .turn_events = 1);
	tally_read(HWT_SPAN_INTERVAL);
	tally_run(60);
	sim_task_run(SIM_SELF, 4);
	tally_run(20);
	tally_read(HWT_SPAN_INTERVAL);
	assert_reading(0, SCALED,
		       true_count("cpu_core", SIM_BRANCHES, 60) +
			       true_count("cpu_atom", SIM_BRANCHES, 20));
}

TEST(top_down_keeps_its_leader)
{
	sim_boot(SIM_SPR);
	tally_open("topdown-retiring,branches,topdown-fe-bound", TURNS, .turn_events = 1);
	assert_int_equal(tally_measure(60), 3);
	assert_reading(0, SCALED, true_count("cpu", 0x8000, 60));
	assert_reading(2, SCALED, true_count("cpu", 0x8200, 60));
}

TEST(a_fifth_breakpoint_brings_turns_unasked)
{
	sim_boot(SIM_SPR);
	tally_open("mem:0x1000:w,mem:0x1008:w,mem:0x1010:w,mem:0x1018:w,mem:0x1020:w");
	tally_measure(40);
	for (size_t i = 0; i < 5; i++)
		assert_reading(i, SCALED, true_count("breakpoint", 0x1000 + 8 * i, 40));
}

TEST(hundreds_of_mesh_events_are_all_reached_unasked)
{
	enum {
		EVENTS = 300
	};

	sim_boot(SIM_ARM);
	tally_open(raw_events("arm_cmn", EVENTS), .turn_ms = 1);
	assert_int_equal(tally_measure(EVENTS / 4), EVENTS);
	for (size_t i = 0; i < EVENTS; i++)
		assert_reading(i, SCALED,
			       true_count("arm_cmn_0", nth_config(i), EVENTS / 4) +
				       true_count("arm_cmn_1", nth_config(i), EVENTS / 4));
}

/* Counts four turns of 1 ms for 400 ms. The first event's rate in each ms is @rate of its number.
 */
static double count_changing_rate(uint64_t (*rate)(uint64_t ms, uint64_t *seed), uint64_t *seed)
{
	double truth = 0;

	tally_open(raw_events("cpu", 4), TURNS, .turn_events = 1, .turn_ms = 1);
	for (uint64_t ms = 0; ms < 400; ms++) {
		sim_set_rate("cpu", nth_config(0), SIM_ANY_CPU, rate(ms, seed));
		truth += true_count("cpu", nth_config(0), 1);
		tally_run(1);
	}
	tally_read(HWT_SPAN_TOTAL);
	return truth;
}

static uint64_t noisy_rate(uint64_t ms UNUSED, uint64_t *seed)
{
	return 900 + random_below(seed, 200);
}

static uint64_t phased_rate(uint64_t ms, uint64_t *seed)
{
	return (ms / 130 % 2 ? 3000 : 200) + random_below(seed, 100);
}

static uint64_t bursty_rate(uint64_t ms UNUSED, uint64_t *seed)
{
	return random_below(seed, 25) ? 100 : 5000;
}

/* In a fixed order, the first event would see every peak, and read nearly four times too high. */
static uint64_t periodic_rate(uint64_t ms, uint64_t *seed UNUSED)
{
	return ms % 4 ? 40 : 4000;
}

TEST(intervals_cover_the_true_count_and_are_no_wider_than_needed)
{
	static const struct {
		uint64_t (*rate)(uint64_t ms, uint64_t *seed);
		double most_width; /* as a share of the count */
	} workloads[] = { { noisy_rate, 0.03 },
			  { phased_rate, 0.25 },
			  { bursty_rate, 2.5 },
			  { periodic_rate, 0.75 } };
	uint64_t seed = 1;

	sim_boot(SIM_ZEN);
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++) {
		size_t covered = 0;
		double width = 0;

		for (size_t run = 0; run < 50; run++) {
			const double truth = count_changing_rate(workloads[i].rate, &seed);
			double low;
			double high;

			assert_ok(hwt_reading_bounds(tally_reading(0), &low, &high));
			covered += low <= truth && truth <= high;
			width += (high - low) / truth / 50;
		}
		assert_in_range(covered, 45, 50);
		assert_true(width < workloads[i].most_width);
	}
}

TEST(metrics_and_sums_carry_the_intervals_on)
{
	double low[3];
	double high[3];

	sim_boot(SIM_ZEN);
	tally.metric = "r1e0 - 2 * r2e0";
	tally_open("r1e0,r2e0", TURNS, .turn_events = 1, .cpus = "all");
	for (uint64_t ms = 0; ms < 200; ms += 5) {
		sim_set_rate("cpu", 0x1e0, SIM_ANY_CPU, 1000 + ms % 35);
		tally_run(5);
	}
	tally_read(HWT_SPAN_TOTAL);
	for (size_t i = 0; i < 3; i++) {
		assert_ok(hwt_reading_bounds(tally_reading(i), &low[i], &high[i]));
		assert_true(low[i] < high[i]);
	}
	assert_true(low[1] <= 4 * true_count("cpu", 0x2e0, 200) * 1.001);
	assert_true(high[1] >= 4 * true_count("cpu", 0x2e0, 200));
	assert_true(high[2] - low[2] > (high[0] - low[0]) / 2);

	/* The kernel does not say what it saw in each of its own turns. */
	tally_open(raw_events("cpu", 12), .cpus = "all");
	tally_measure(50);
	assert_int_equal(hwt_reading_bounds(tally_reading(0), low, high), -ENODATA);
}

TEST(the_time_between_turns_is_extrapolated_over)
{
	sim_boot(SIM_ZEN);
	for (int on_cpus = 0; on_cpus < 2; on_cpus++) {
		tally_open(raw_events("cpu", 12), TURNS, .cpus = on_cpus ? "1" : NULL,
			   .turn_ms = 1);
		sim_set_call_cost(20 * NS_PER_US);
		tally_measure(400);
		assert_true(tally_share(0) < 0.48);
		assert_about(0, SCALED,
			     true_count("cpu", nth_config(0), 1) *
				     (double)hwt_frame_elapsed_ns(tally.frame) / NS_PER_MS,
			     2e-3);
	}
}

TEST(the_interval_covers_a_target_that_stands_still_between_turns)
{
	const double truth = 400 * 1000 * 1000;
	double low;
	double high;

	sim_boot(SIM_ZEN);
	tally_open(raw_events("cpu", 4), TURNS, .turn_events = 1, .turn_ms = 1);
	sim_set_call_cost(10 * NS_PER_US);
	for (int ms = 0; ms < 400; ms++) {
		sim_set_rate("cpu", nth_config(0), SIM_ANY_CPU, 1000);
		sim_advance(NS_PER_MS);
		sim_set_rate("cpu", nth_config(0), SIM_ANY_CPU, 0);
		assert_ok(hwt_counters_service(tally.counters));
	}
	tally_read(HWT_SPAN_TOTAL);
	assert_ok(hwt_reading_bounds(tally_reading(0), &low, &high));
	assert_true(0.9 * truth < low && low <= truth && truth <= high);
}

TEST(no_turn_passes_while_stopped)
{
	sim_boot(SIM_ZEN);
	tally_open(raw_events("cpu", 12), TURNS, .cpus = "1", .flags = HWT_COUNTERS_STOPPED);
	for (int i = 0; i < 2; i++) {
		tally_run(33);
		assert_ok(hwt_counters_start(tally.counters));
		tally_run(20);
		assert_ok(hwt_counters_stop(tally.counters));
	}
	tally_read(HWT_SPAN_TOTAL);
	check_scaled("cpu", 12, 1, 40, 0.5);
}

TEST(an_offline_cpu_is_not_extrapolated_over)
{
	sim_boot(SIM_ZEN);
	tally_open(raw_events("cpu", 12), TURNS, .cpus = "1");
	tally_measure(40);
	sim_set_online(1, false);
	tally_run(40);
	tally_read(HWT_SPAN_INTERVAL);
	assert_missing(0, GONE, "offline");
	sim_set_online(1, true);
	tally_measure(40);
	check_scaled("cpu", 12, 1, 40, 0.5);
	tally_read(HWT_SPAN_TOTAL);
	assert_int_equal(hwt_reading_status(tally_reading(0)), HWT_STATUS_PARTIAL);
}

TEST(an_offline_package_is_not_extrapolated_over)
{
	/* It goes within the last turn, or many turns before the read. */
	for (uint64_t away_ms = 2; away_ms < 100; away_ms += 43) {
		sim_boot(SIM_SPR);
		tally_open(raw_events("uncore_cha_0", 8), TURNS,
			   .split = HWT_BY(HWT_LABEL_PACKAGE));
		tally_measure(43);
		for (int cpu = 4; cpu < 8; cpu++)
			sim_set_online(cpu, false);
		tally_run(away_ms);
		tally_read(HWT_SPAN_TOTAL);
		assert_about(0, SCALED, true_count("uncore_cha_0", nth_config(0), 43 + away_ms),
			     0.01);
		assert_int_equal(tally_label(8, HWT_LABEL_PACKAGE), 1);
		assert_int_equal(hwt_reading_status(tally_reading(8)), HWT_STATUS_PARTIAL);
		assert_contains(tally_reason(8), "offline");
		tally_close();
	}
}

TEST(the_software_inputs_of_a_metric_share_a_turn)
{
	sim_boot(SIM_ZEN);
	tally.metric = "faults / task\\-clock";
	tally_open("faults,branches,task-clock", TURNS, .turn_events = 1);
	tally_run(5);
	tally_read(HWT_SPAN_TOTAL);
	assert_missing(1, NOT_COUNTED, "2 turns");
	assert_right(2, 5e6, 0.01);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(events_that_fit_need_no_turns),
		SIM_TEST(a_turn_takes_as_many_as_fit),
		SIM_TEST(a_turn_takes_the_number_and_the_time_that_are_asked),
		SIM_TEST(a_turn_that_is_too_large_is_scaled_for_both_reasons),
		SIM_TEST(a_span_that_is_too_short_says_what_it_needs),
		SIM_TEST(turns_are_shortened_to_suit_the_frame),
		SIM_TEST(a_task_is_scaled_by_the_time_that_it_ran),
		SIM_TEST(children_have_their_turns_too),
		SIM_TEST(what_needs_no_counter_or_is_pinned_stays_exact),
		SIM_TEST(hybrid_cores_are_scaled_once),
		SIM_TEST(top_down_keeps_its_leader),
		SIM_TEST(a_fifth_breakpoint_brings_turns_unasked),
		SIM_TEST(hundreds_of_mesh_events_are_all_reached_unasked),
		SIM_TEST(intervals_cover_the_true_count_and_are_no_wider_than_needed),
		SIM_TEST(metrics_and_sums_carry_the_intervals_on),
		SIM_TEST(the_time_between_turns_is_extrapolated_over),
		SIM_TEST(the_interval_covers_a_target_that_stands_still_between_turns),
		SIM_TEST(no_turn_passes_while_stopped),
		SIM_TEST(an_offline_cpu_is_not_extrapolated_over),
		SIM_TEST(an_offline_package_is_not_extrapolated_over),
		SIM_TEST(the_software_inputs_of_a_metric_share_a_turn),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
