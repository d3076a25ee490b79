/* SPDX-License-Identifier: MIT */
/* The filter of rounds on made-up machines, where the true cycles are known. */
#include <math.h>
#include <string.h>

#include "bench/round_filter.h"
#include "unit.h"

enum {
	MOST_ROUNDS = 5000,
	LOOP_TICKS = 6500,
	SAMPLE_TICKS = 50000,
	STEP = 26,
};

struct machine {
	uint64_t seed;
	double cycles; /* the truth */
	double nop; /* cycles, when the core is quiet */
	double cycle; /* ticks */
	double clock_jumps; /* the chance of one, before each timing */
	double interrupts; /* likewise */
	double sibling_wakes;
	double sibling_sleeps;
	bool sibling_is_busy;
	double sibling_slows_adds;
};

static double uniform(struct machine *machine)
{
	return (double)random_below(&machine->seed, 1 << 30) / (1 << 30);
}

/* Ticks for each of @cycles, as read from a timing of about @ticks. */
static double timing(struct machine *machine, double cycles, double ticks, double slowed_by)
{
	double error = (uniform(machine) - uniform(machine)) * STEP / ticks;

	if (uniform(machine) < machine->clock_jumps)
		machine->cycle = 0.7 + 0.3 * uniform(machine);
	if (uniform(machine) <
	    (machine->sibling_is_busy ? machine->sibling_sleeps : machine->sibling_wakes))
		machine->sibling_is_busy = !machine->sibling_is_busy;
	if (machine->sibling_is_busy)
		error += slowed_by * (0.8 + 0.2 * uniform(machine));
	if (uniform(machine) < machine->interrupts)
		error += 20000 * uniform(machine) / ticks;
	return cycles * machine->cycle * (1 + error);
}

/* The snippet is bound by throughput, so a sibling nearly doubles its time. */
static struct timing_round next_round(struct machine *machine)
{
	struct timing_round round = { .before = timing(machine, 1, LOOP_TICKS, 0.002) };
	double samples[2] = { 0 };

	for (int i = 0; i < 3; i++) {
		const double nop = timing(machine, machine->nop, LOOP_TICKS, 1);

		if (i == 0 || nop < round.fastest_nop)
			round.fastest_nop = nop;
		if (nop > round.slowest_nop)
			round.slowest_nop = nop;
		if (i < 2)
			samples[i] = timing(machine, machine->cycles * (i + 1),
					    SAMPLE_TICKS * (i + 1), 0.9);
	}
	round.copy = samples[1] - samples[0];
	round.added = timing(machine, 1, LOOP_TICKS, machine->sibling_slows_adds);
	round.after = timing(machine, 1, LOOP_TICKS, 0.002);
	return round;
}

static struct round_filter filter;

static struct machine start(uint64_t seed)
{
	memset(&filter, 0, sizeof(filter));
	filter.limits = (struct filter_limits){ .chain_resolution = (double)STEP / LOOP_TICKS,
						.nop_resolution = (double)STEP / LOOP_TICKS,
						.nop_cap = 0.3,
						.resolution = 0.0002,
						.batch_rounds = 50,
						.batch_kept = 31 };
	return (struct machine){ .seed = seed, .cycles = 3, .nop = 0.25, .cycle = 0.8 };
}

static enum filter_state run(struct machine *machine, int rounds)
{
	enum filter_state state = FILTER_UNDECIDED;

	while (rounds-- && state != FILTER_AGREED && state != FILTER_UNSTEADY) {
		const struct timing_round round = next_round(machine);

		state = round_filter_add(&filter, &round);
	}
	return state;
}

static void assert_right(double truth)
{
	const struct bounded_value result = round_filter_result(&filter);

	assert_near(result.value, truth, truth / 100);
	assert_true(result.low <= truth && truth <= result.high);
}

TEST(a_quiet_machine_needs_three_batches_and_no_more)
{
	struct machine machine = start(1);

	assert_int_equal(run(&machine, 149), FILTER_UNDECIDED);
	assert_int_equal(run(&machine, 1), FILTER_AGREED);
	assert_right(3);
	assert_true(round_filter_result(&filter).high - round_filter_result(&filter).low < 0.06);
}

TEST(a_batch_of_long_rounds_ends_when_enough_are_quiet)
{
	struct machine machine = start(1);

	filter.limits.are_rounds_long = true;
	assert_int_equal(run(&machine, 3 * 31 - 1), FILTER_UNDECIDED);
	assert_int_equal(run(&machine, 1), FILTER_AGREED);
	assert_right(3);
}

TEST(the_interval_of_long_code_allows_for_its_bias)
{
	struct machine machine = start(1);

	filter.limits.is_code_long = true;
	machine.cycles = 3000 * 1.007;
	assert_int_equal(run(&machine, MOST_ROUNDS), FILTER_AGREED);
	assert_right(3000);
}

TEST(the_latency_of_memory_may_drift_within_the_interval)
{
	struct machine machine = start(1);
	struct bounded_value result;

	filter.limits.walks_memory = true;
	for (int batch = 0; batch < 3; batch++) {
		machine.cycles = 450 + 15 * batch;
		assert_int_equal(run(&machine, 50), batch < 2 ? FILTER_UNDECIDED : FILTER_AGREED);
	}
	result = round_filter_result(&filter);
	assert_true(result.low < 450 && result.high > 480);
}

TEST(no_mix_of_noise_gives_a_wrong_answer)
{
	int answers = 0;

	for (uint64_t seed = 1; seed <= 1000; seed++) {
		struct machine machine = start(seed);

		filter.limits.are_rounds_long = seed % 4 < 2;
		machine.cycles = 0.1 * pow(1000, uniform(&machine));
		machine.nop = 0.17 + 0.09 * uniform(&machine);
		machine.clock_jumps = 0.1 * pow(uniform(&machine), 3);
		machine.interrupts = 0.1 * pow(uniform(&machine), 3);
		machine.sibling_wakes = 0.3 * pow(uniform(&machine), 6);
		machine.sibling_sleeps = 0.3 * pow(uniform(&machine), 6);
		machine.sibling_is_busy = seed % 2;
		machine.sibling_slows_adds = 0.03 * uniform(&machine);
		if (run(&machine, MOST_ROUNDS) == FILTER_AGREED) {
			assert_right(machine.cycles);
			answers++;
		}
	}
	/* A filter that never agreed would pass the above. */
	assert_true(answers > 500);
}

TEST(a_sibling_that_never_pauses_is_caught_by_the_cap)
{
	struct machine machine = start(2);

	machine.sibling_is_busy = true;
	assert_int_not_equal(run(&machine, MOST_ROUNDS), FILTER_AGREED);
	assert_int_equal(filter.batch_count, 0);
}

TEST(on_a_wide_core_its_pauses_give_a_sibling_away)
{
	for (uint64_t seed = 1; seed <= 100; seed++) {
		struct machine machine = start(seed);

		machine.nop = 0.125;
		machine.sibling_wakes = 0.8;
		machine.sibling_sleeps = 0.03;
		assert_int_not_equal(run(&machine, 1000), FILTER_AGREED);
	}
}

TEST(batches_are_dropped_when_the_core_turns_out_to_be_faster)
{
	struct machine machine = start(3);

	machine.cycles = 5;
	assert_int_equal(run(&machine, 100), FILTER_UNDECIDED);
	assert_int_equal(filter.batch_count, 2);
	machine.nop = 0.125;
	machine.cycles = 3;
	assert_int_equal(run(&machine, 10), FILTER_UNDECIDED);
	assert_int_equal(filter.batch_count, 0);
	assert_int_equal(run(&machine, MOST_ROUNDS), FILTER_AGREED);
	assert_right(3);
}

TEST(one_batch_that_is_silently_high_is_outvoted)
{
	struct machine machine = start(4);

	machine.cycles = 3.36;
	run(&machine, 50);
	machine.cycles = 3;
	assert_int_equal(run(&machine, MOST_ROUNDS), FILTER_AGREED);
	assert_right(3);
	assert_true(round_filter_result(&filter).high < 3.1);
}

TEST(a_snippet_with_two_speeds_is_unsteady_and_its_bounds_hold_both)
{
	struct machine machine = start(5);
	enum filter_state result = FILTER_UNDECIDED;

	for (int batch = 0; batch < FILTER_MOST_BATCHES; batch++) {
		assert_int_equal(result, FILTER_UNDECIDED);
		machine.cycles = batch % 2 ? 200 : 300;
		result = run(&machine, 50);
	}
	assert_int_equal(result, FILTER_UNSTEADY);
	assert_true(round_filter_result(&filter).low <= 200 &&
		    round_filter_result(&filter).high >= 300);
}

TEST(samples_that_are_too_short_give_no_answer)
{
	struct machine machine = start(7);

	filter.limits.resolution = 1;
	assert_int_equal(run(&machine, MOST_ROUNDS), FILTER_UNSTEADY);
	assert_true(round_filter_result(&filter).low <= 2 &&
		    round_filter_result(&filter).high >= 4);
}

TEST(spoilt_rounds_ask_for_another_cpu)
{
	start(6);
	for (int i = 1; i < 25; i++)
		assert_int_equal(round_filter_add(&filter, NULL), FILTER_UNDECIDED);
	assert_int_equal(round_filter_add(&filter, NULL), FILTER_NOISY);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_quiet_machine_needs_three_batches_and_no_more),
		cmocka_unit_test(a_batch_of_long_rounds_ends_when_enough_are_quiet),
		cmocka_unit_test(the_interval_of_long_code_allows_for_its_bias),
		cmocka_unit_test(the_latency_of_memory_may_drift_within_the_interval),
		cmocka_unit_test(no_mix_of_noise_gives_a_wrong_answer),
		cmocka_unit_test(a_sibling_that_never_pauses_is_caught_by_the_cap),
		cmocka_unit_test(on_a_wide_core_its_pauses_give_a_sibling_away),
		cmocka_unit_test(batches_are_dropped_when_the_core_turns_out_to_be_faster),
		cmocka_unit_test(one_batch_that_is_silently_high_is_outvoted),
		cmocka_unit_test(a_snippet_with_two_speeds_is_unsteady_and_its_bounds_hold_both),
		cmocka_unit_test(samples_that_are_too_short_give_no_answer),
		cmocka_unit_test(spoilt_rounds_ask_for_another_cpu),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
