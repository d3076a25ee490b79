/* SPDX-License-Identifier: MIT */
/* Known answers, and seeded simulations of how often the intervals miss. */
#include <math.h>

#include "compare/ratio.h"
#include "unit.h"

#define RISK 0.05

enum {
	TRIALS = 400,
	MOST_PAIRS = 80,
	/* A method that missed in exactly 5 % would exceed this once in a hundred seeds. */
	MOST_MISSES = 30
};

enum noise {
	NOISE_BELL,
	NOISE_OUTLIERS,
	NOISE_BURSTS,
	NOISE_DRIFT,
	NOISE_SECOND_IS_WARM,
	NOISE_COARSE,
	NOISE_COUNT
};

struct machine {
	enum noise noise;
	uint64_t seed;
	size_t runs;
	bool in_burst;
};

static double uniform(struct machine *machine)
{
	return (double)(random_below(&machine->seed, 1000000) + 1) / 1e6;
}

/* The cost of the next run of a command that needs 1, with a deviation of 3 % and more. */
static double next_run(struct machine *machine)
{
	double cost = 0.91;

	for (int i = 0; i < 3; i++)
		cost += 0.06 * uniform(machine);
	machine->runs++;
	machine->in_burst ^= uniform(machine) < 0.1;
	switch (machine->noise) {
	case NOISE_OUTLIERS:
		return uniform(machine) < 0.1 ? cost / uniform(machine) : cost;
	case NOISE_BURSTS:
		return machine->in_burst ? 2 * cost : cost;
	case NOISE_DRIFT:
		return cost * (1 + 0.05 * (double)machine->runs);
	case NOISE_SECOND_IS_WARM:
		return machine->runs % 2 ? 1.3 * cost : cost;
	case NOISE_COARSE:
		return (int)(16 * cost);
	default:
		return cost;
	}
}

static double next_pair(struct machine *machine, double truth)
{
	const double first = next_run(machine);
	const double second = next_run(machine);

	return uniform(machine) < 0.5 ? ratio_of(first, truth * second)
				      : ratio_of(second, truth * first);
}

static bool misses(struct ratio_interval ratio, double truth)
{
	return ratio.low > truth || ratio.high < truth;
}

/* The worst rule of stopping: as soon as the interval is wrong. */
static int count_misses(enum noise noise, double truth, enum ratio_looks looks)
{
	struct machine machine = { .noise = noise, .seed = 1 + noise };
	double ratios[MOST_PAIRS];
	int count = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		bool missed = false;

		machine.runs = 0;
		for (size_t n = 1; !missed && n <= MOST_PAIRS; n++) {
			ratios[n - 1] = next_pair(&machine, truth);
			missed = misses(ratio_paired(ratios, n, RISK, looks), truth);
		}
		count += missed;
	}
	return count;
}

TEST(the_sequence_covers_at_every_look)
{
	for (enum noise noise = 0; noise < NOISE_COUNT; noise++)
		assert_in_range(count_misses(noise, noise % 2 ? 1 : 1.25, RATIO_ANY_LOOKS), 0,
				TRIALS / 20);
}

TEST(an_interval_for_one_look_fails_under_many)
{
	assert_true(count_misses(NOISE_BELL, 1, RATIO_ONE_LOOK) > 2 * MOST_MISSES);
}

TEST(one_look_covers)
{
	static const size_t sizes[] = { 6, 17, MOST_PAIRS };
	struct machine machine = { .noise = NOISE_OUTLIERS, .seed = 7 };

	for (size_t s = 0; s < ARRAY_SIZE(sizes); s++) {
		const size_t n = sizes[s];
		int paired = 0;
		int unpaired = 0;

		for (int trial = 0; trial < TRIALS; trial++) {
			double a[MOST_PAIRS];
			double b[MOST_PAIRS];
			double ratios[MOST_PAIRS];

			for (size_t i = 0; i < n; i++) {
				a[i] = next_run(&machine);
				b[i] = 2 * next_run(&machine);
				ratios[i] = ratio_of(a[i], b[i]);
			}
			paired += misses(ratio_paired(ratios, n, RISK, RATIO_ONE_LOOK), 2);
			unpaired += misses(ratio_unpaired(a, n, b, n - 1, RISK), 2);
		}
		assert_in_range(paired, 0, MOST_MISSES);
		assert_in_range(unpaired, 0, MOST_MISSES);
	}
}

TEST(twelve_percent_is_found_in_forty_pairs_despite_bursts)
{
	struct machine machine = { .noise = NOISE_BURSTS, .seed = 3 };
	double ratios[40];
	int found = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		for (size_t n = 1; n <= ARRAY_SIZE(ratios); n++) {
			struct ratio_interval ratio;

			ratios[n - 1] = next_pair(&machine, 1.12);
			ratio = ratio_paired(ratios, n, RISK / 4, RATIO_ANY_LOOKS);
			if (ratio_change(&ratio, 0.01) == HWT_CHANGE_HIGHER) {
				found++;
				break;
			}
		}
	}
	assert_in_range(found, TRIALS * 9 / 10, TRIALS);
}

TEST(ranks_are_those_of_the_tables)
{
	static double values[10000];
	double a[] = { 1, 1, 1, 1, 1 };
	double b[] = { 2, 3, 4, 5, 6 };
	struct ratio_interval ratio;

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		values[i] = (double)i + 1;
	ratio = ratio_paired(values, 100, RISK, RATIO_ONE_LOOK);
	assert_true(ratio.low == 40 && ratio.estimate == 50.5 && ratio.high == 61);
	assert_true(ratio_paired(values, 10000, RISK, RATIO_ONE_LOOK).low == 4902);
	ratio = ratio_unpaired(a, 5, b, 5, RISK);
	assert_true(ratio.low == 2 && ratio.estimate == 4 && ratio.high == 6);
	assert_true(isinf(ratio_unpaired(a, 3, b, 3, RISK).high));
}

TEST(few_pairs_bound_nothing)
{
	double ratios[] = { 2, 2, 2, 2, 2 };
	const struct ratio_interval ratio = ratio_paired(ratios, 5, RISK, RATIO_ONE_LOOK);

	assert_true(ratio.estimate == 2 && ratio.low == 0 && isinf(ratio.high));
	assert_int_equal(ratio_change(&ratio, 0.01), HWT_CHANGE_INCONCLUSIVE);
	assert_true(isnan(ratio_paired(ratios, 0, RISK, RATIO_ANY_LOOKS).estimate));
	assert_true(ratio_pairs_suffice(6, RISK, RATIO_ONE_LOOK));
	assert_false(ratio_pairs_suffice(7, RISK, RATIO_ANY_LOOKS));
	assert_true(ratio_pairs_suffice(8, RISK, RATIO_ANY_LOOKS));
}

static enum hwt_change judge_constants(double a, double b)
{
	double as[8];
	double bs[8];
	double ratios[8];
	struct ratio_interval paired;
	struct ratio_interval unpaired;

	for (size_t i = 0; i < 8; i++) {
		as[i] = a;
		bs[i] = b;
		ratios[i] = ratio_of(a, b);
	}
	paired = ratio_paired(ratios, 8, RISK, RATIO_ANY_LOOKS);
	unpaired = ratio_unpaired(as, 8, bs, 8, RISK);
	assert_true(paired.estimate == ratios[0] && unpaired.estimate == ratios[0]);
	assert_int_equal(ratio_change(&paired, 0), ratio_change(&unpaired, 0));
	return ratio_change(&paired, 0);
}

TEST(constants_and_zeros_get_verdicts)
{
	assert_int_equal(judge_constants(100, 100), HWT_CHANGE_SAME);
	assert_int_equal(judge_constants(0, 0), HWT_CHANGE_SAME);
	assert_int_equal(judge_constants(100, 101), HWT_CHANGE_HIGHER);
	assert_int_equal(judge_constants(0, 1), HWT_CHANGE_HIGHER);
	assert_int_equal(judge_constants(1, 0), HWT_CHANGE_LOWER);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_sequence_covers_at_every_look),
		cmocka_unit_test(an_interval_for_one_look_fails_under_many),
		cmocka_unit_test(one_look_covers),
		cmocka_unit_test(twelve_percent_is_found_in_forty_pairs_despite_bursts),
		cmocka_unit_test(ranks_are_those_of_the_tables),
		cmocka_unit_test(few_pairs_bound_nothing),
		cmocka_unit_test(constants_and_zeros_get_verdicts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
