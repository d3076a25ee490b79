/* SPDX-License-Identifier: MIT */
/* The finding about throttling: known answers, and machines that must never be accused. */
#include <string.h>

#include "frame/throttling.h"
#include "unit.h"

enum {
	CPUS = 4,
	SPAN_MS = 500,
};

/* One package. A clock, a limit or a cap of 0 has no value. */
static struct machine_state {
	double mhz[CPUS];
	double load[CPUS];
	double own_base[CPUS]; /* of a hybrid chip */
	double steal, base, max, celsius, watts, cap, events;
	bool has_counts;
	bool is_estimate;
} now;

static struct throttling throttling;
static struct hwt_frame frame;
static struct text text;

static void add(enum sensor_id sensor, int cpu, double value)
{
	struct hwt_reading reading = sensor_reading(sensor, "test");

	reading_set_value(&reading, value);
	if (sensor == SENSOR_BUSY_MHZ && now.is_estimate)
		reading.status = HWT_STATUS_ESTIMATED;
	labels_set_number(&reading.labels, HWT_LABEL_PACKAGE, 0);
	if (cpu >= 0)
		labels_set_number(&reading.labels, HWT_LABEL_CPU, cpu);
	if (value <= 0 && sensor != SENSOR_BUSY_PERCENT &&
	    !(sensor == SENSOR_THROTTLE_COUNT && now.has_counts))
		reading.status = HWT_STATUS_UNSUPPORTED;
	assert_ok(vec_push(&frame.readings, reading));
}

static void pass(int spans)
{
	while (spans--) {
		frame.readings.count = 0;
		frame.span = HWT_SPAN_INTERVAL;
		frame.elapsed.ns = SPAN_MS * NS_PER_MS;
		frame.time_ns += frame.elapsed.ns;
		for (int cpu = 0; cpu < CPUS; cpu++) {
			add(SENSOR_BUSY_MHZ, cpu, now.mhz[cpu]);
			add(SENSOR_BUSY_PERCENT, cpu, now.load[cpu]);
			add(SENSOR_STEAL_PERCENT, cpu, now.steal);
			add(SENSOR_BASE_MHZ, cpu, now.own_base[cpu]);
		}
		add(SENSOR_POWER, -1, now.watts);
		add(SENSOR_POWER_CAP, -1, now.cap);
		add(SENSOR_TEMPERATURE, -1, now.celsius);
		add(SENSOR_THROTTLE_COUNT, -1, now.events);
		add(SENSOR_BASE_MHZ, -1, now.base);
		add(SENSOR_MAX_MHZ, -1, now.max);
		now.events = 0;
		assert_ok(throttling_add(&throttling, &frame));
	}
}

static void run(int spans, double mhz, double load)
{
	for (int cpu = 0; cpu < CPUS; cpu++) {
		now.mhz[cpu] = mhz;
		now.load[cpu] = load;
	}
	pass(spans);
}

static const char *verdict(void)
{
	text_truncate(&text, 0);
	return throttling_describe(&throttling, &text);
}

#define assert_finding(name, wanted)                         \
	do {                                                 \
		const char *got = verdict();                 \
		assert_contains(text_string(&text), wanted); \
		assert_string_equal(got, name);              \
	} while (0)

static int reset(void **state UNUSED)
{
	throttling_free(&throttling);
	vec_free(&frame.readings);
	text_free(&text);
	frame = (struct hwt_frame){ 0 };
	now = (struct machine_state){ .base = 2000,
				      .max = 3500,
				      .celsius = 60,
				      .watts = 80,
				      .cap = 120,
				      .has_counts = true };
	return 0;
}

TEST(heat_is_named_with_its_time_and_size)
{
	run(4, 3000, 100);
	now.events = 3;
	now.celsius = 99;
	run(6, 1200, 100);
	run(2, 3000, 100);
	assert_finding("throttled",
		       "Throttled: from 2.0 s to 5.0 s, 4 busy CPUs ran at 1200 MHz, 40% below the "
		       "base clock of 2000 MHz. The likely cause is heat: the kernel counted 3 "
		       "thermal throttling events, and the temperature reached 99 C.");
}

TEST(a_power_cap_that_takes_turbo_away_is_throttling)
{
	run(4, 3000, 100);
	now.watts = 119;
	run(2, 2400, 100);
	run(2, 3000, 100);
	run(2, 2400, 100);
	assert_finding("throttled",
		       "for 2.0 s between 2.0 s and 5.0 s, 4 busy CPUs ran at 2400 MHz, 20% below "
		       "the earlier clock of 3000 MHz. The likely cause is a power cap: a package "
		       "drew 119 W, and its limit is 120 W.");
}

TEST(the_same_fall_without_a_cause_is_turbo)
{
	run(4, 3000, 100);
	run(8, 2400, 100);
	assert_finding(
		"not_throttled",
		"averaged 2600 MHz. The base clock is 2000 MHz, and the highest is 3500 MHz.");
}

TEST(steal_counts_only_while_there_is_work)
{
	now.steal = 30;
	run(4, 3000, 2);
	assert_finding("not_throttled", "idle");
	run(4, 3000, 70);
	assert_finding("throttled",
		       "from 2.0 s to 4.0 s, 4 busy CPUs lost 30% of the time. The cause is steal");
}

TEST(a_fall_below_the_base_clock_needs_no_sensor)
{
	run(4, 3000, 100);
	now.mhz[2] = 1000;
	pass(3);
	assert_finding("throttled", "from 2.0 s to 3.5 s, 1 busy CPU ran at 1000 MHz, 50% below");
	assert_contains(text_string(&text), "no sensor shows why");
}

TEST(a_clock_that_was_always_low_may_be_the_governor)
{
	run(8, 800, 100);
	assert_finding("throttling_unknown", "60% below the base clock of 2000 MHz. No sensor "
					     "shows a cause; check the governor");
}

TEST(without_a_base_clock_only_sensors_can_tell)
{
	now.base = now.max = 0;
	run(4, 3000, 100);
	assert_finding("not_throttled", "No thermal event was counted");
	run(4, 2000, 100);
	assert_finding("throttling_unknown", "33% below the earlier clock of 3000 MHz");
	reset(NULL);
	now = (struct machine_state){ .is_estimate = true };
	run(4, 3000, 100);
	assert_finding("throttling_unknown", "would look the same. The clocks are estimates.");
}

TEST(a_power_cap_that_held_throughout_is_not_ruled_out)
{
	now.watts = 119;
	run(4, 900, 80);
	assert_finding("throttling_unknown", "by design. A package was at its power cap");
	reset(NULL);
	now.watts = 119;
	run(4, 2200, 100);
	assert_finding("throttling_unknown", "3500 MHz. A package was at its power cap");
	reset(NULL);
	now.watts = 119;
	run(4, 3500, 100);
	assert_finding("not_throttled", "averaged 3500 MHz");
}

TEST(heat_is_not_ruled_out_where_the_kernel_counts_no_events)
{
	now.celsius = 96;
	run(4, 2300, 100);
	assert_finding("not_throttled", "averaged 2300 MHz");
	reset(NULL);
	now.has_counts = false;
	now.celsius = 96;
	run(4, 2300, 100);
	assert_finding("throttling_unknown", "A package reached 96 C");
}

TEST(a_short_dip_is_throttling_by_counters_and_a_doubt_by_estimates)
{
	for (int is_estimate = 0; is_estimate < 2; is_estimate++) {
		reset(NULL);
		now.is_estimate = is_estimate;
		run(4, 3000, 100);
		run(2, 600, 100);
		run(2, 3000, 100);
		if (is_estimate)
			assert_finding("throttling_unknown", "base clock for 25% of the work");
		else
			assert_finding("throttled", "from 2.0 s to 3.0 s, 4 busy CPUs ran at 600");
	}
}

TEST(one_busy_moment_does_not_clear_a_run_under_partial_load)
{
	run(1, 3000, 100);
	run(9, 900, 80);
	assert_finding("throttling_unknown", "base clock for 90% of the work");
}

TEST(each_core_of_a_hybrid_chip_has_its_own_base_clock)
{
	now.base = 1500;
	for (int cpu = 0; cpu < CPUS; cpu++) {
		now.mhz[cpu] = now.own_base[cpu] = cpu ? 1500 : 2300;
		now.load[cpu] = 100;
	}
	pass(4);
	assert_finding("not_throttled", "The mean base clock is 1700 MHz, and the highest is");
	now.mhz[0] = 1610;
	pass(4);
	assert_finding("throttled", "1 busy CPU ran at 1610 MHz, 30% below");
}

TEST(events_are_told_even_if_no_clock_shows_them)
{
	run(1, 3000, 100);
	now.events = 1;
	run(3, 3000, 100);
	assert_finding("throttled",
		       "from 0.5 s to 1.0 s, the kernel counted 1 thermal throttling event.");
}

TEST(a_long_log_has_dates_and_takes_no_more_memory)
{
	run(1, 3000, 100);
	throttling.seen.start_unix_ns = 1767607200 * NS_PER_SECOND;
	run(7199, 3000, 100);
	run(10, 1000, 100);
	assert_finding("throttled", "from 3600.0 s (2026-01-05 11:00:00 UTC) to 3605.0 s");
	assert_int_equal(throttling.places.count, CPUS + 1);
}

static double between(uint64_t *seed, double least, double most)
{
	return least + (most - least) * (double)random_below(seed, 1001) / 1000;
}

/*
 * Phases of idleness, partial load and full load on each CPU, under a governor that follows the
 * load at once or in steps, with turbo that yields to busy neighbours, noise, and lone outliers.
 */
static void run_healthy_machine(uint64_t *seed, bool is_stepwise)
{
	const double base = between(seed, 1500, 3000);
	const double top = base * between(seed, 1.1, 1.8);
	double clocks[CPUS] = { 800, 800, 800, 800 };
	double loads[CPUS] = { 0 };
	double noise;

	now.is_estimate = random_below(seed, 2);
	now.has_counts = random_below(seed, 2);
	now.base = random_below(seed, 3) ? base : 0;
	now.max = random_below(seed, 3) ? top : 0;
	noise = now.is_estimate ? 0.07 : 0.02;
	for (int span = 0; span < 200; span++) {
		int busy = 0;

		for (int cpu = 0; cpu < CPUS; cpu++) {
			const double choices[] = { between(seed, 0, 3), between(seed, 3, 85), 100 };

			if (!random_below(seed, 12))
				loads[cpu] = choices[random_below(seed, 3)];
			busy += loads[cpu] == 100;
		}
		for (int cpu = 0; cpu < CPUS; cpu++) {
			const double wanted = loads[cpu] == 100
						      ? top - (top - base) * busy / CPUS
						      : 800 + (base - 800) * loads[cpu] / 100;

			clocks[cpu] = is_stepwise && wanted > clocks[cpu] + 150 ? clocks[cpu] + 150
										: wanted;
			now.mhz[cpu] = clocks[cpu] * between(seed, 1 - noise, 1 + noise);
			if (now.is_estimate && !is_stepwise && span % 7 == cpu &&
			    !random_below(seed, 3))
				now.mhz[cpu] /= 2;
			now.load[cpu] = loads[cpu];
		}
		now.steal = between(seed, 0, 4);
		now.celsius = between(seed, 35, 85);
		now.watts = between(seed, 20, 110);
		pass(1);
	}
}

TEST(idleness_governors_turbo_and_noise_are_never_called_throttling)
{
	for (uint64_t round = 1; round <= 1000; round++) {
		uint64_t seed = round;

		reset(NULL);
		run_healthy_machine(&seed, round % 2);
		if (!strcmp(verdict(), "throttled"))
			fail_msg("seed %d: %s", (int)round, text_string(&text));
	}
}

TEST(throttling_after_any_such_history_is_found)
{
	for (uint64_t round = 1; round <= 200; round++) {
		uint64_t seed = round;

		reset(NULL);
		run_healthy_machine(&seed, round % 2);
		run(1, 800, 0);
		run(2, 4000, 100);
		now.watts = now.cap;
		run(4, between(&seed, 400, 1300), 100);
		assert_finding("throttled", "from 101.5 s to 103.5 s, 4 busy CPUs");
		assert_contains(text_string(&text), "power cap");
	}
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, reset, reset)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(heat_is_named_with_its_time_and_size),
		CASE(a_power_cap_that_takes_turbo_away_is_throttling),
		CASE(the_same_fall_without_a_cause_is_turbo),
		CASE(steal_counts_only_while_there_is_work),
		CASE(a_fall_below_the_base_clock_needs_no_sensor),
		CASE(a_clock_that_was_always_low_may_be_the_governor),
		CASE(without_a_base_clock_only_sensors_can_tell),
		CASE(a_power_cap_that_held_throughout_is_not_ruled_out),
		CASE(heat_is_not_ruled_out_where_the_kernel_counts_no_events),
		CASE(a_short_dip_is_throttling_by_counters_and_a_doubt_by_estimates),
		CASE(one_busy_moment_does_not_clear_a_run_under_partial_load),
		CASE(each_core_of_a_hybrid_chip_has_its_own_base_clock),
		CASE(events_are_told_even_if_no_clock_shows_them),
		CASE(a_long_log_has_dates_and_takes_no_more_memory),
		CASE(idleness_governors_turbo_and_noise_are_never_called_throttling),
		CASE(throttling_after_any_such_history_is_found),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
