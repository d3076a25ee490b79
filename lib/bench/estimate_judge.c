/* SPDX-License-Identifier: MIT */
#include "bench/estimate_judge.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/macros.h"
#include "base/statistics.h"

/* How far a quiet round may be off. */
#define CLOCK_DRIFT 0.005
#define CHAIN_MISMATCH 0.01
#define NOP_SLOWDOWN 0.02
/* How far the slowest of a quiet round's NOP blocks may lie above the fastest ever seen. */
#define NOP_SPREAD 0.06
#define BATCH_MISMATCH 0.01
/* What the calibrator may be off by in every round alike, so that no spread shows it. */
#define CALIBRATION_BIAS 0.003
/* An interval that reaches further from its value, by both measures, is no answer. */
#define WIDEST_SHARE 0.05
#define WIDEST_CYCLES 0.01

enum {
	AGREEING_BATCHES = 3
};

static bool within(double a, double b, double share)
{
	return fabs(a - b) <= share * MIN(a, b);
}

static double ticks_per_cycle(const struct round *round)
{
	return (round->before + round->after) / 2;
}

double round_cycles(const struct round *round)
{
	return round->copy / ticks_per_cycle(round);
}

static void lowest_add(struct lowest *lowest, double value)
{
	size_t at = lowest->count;

	if (at < JUDGE_FLOOR_RANK)
		lowest->count++;
	else if (value >= lowest->values[--at])
		return;
	for (; at > 0 && lowest->values[at - 1] > value; at--)
		lowest->values[at] = lowest->values[at - 1];
	lowest->values[at] = value;
}

static double lowest_trusted(const struct lowest *lowest)
{
	return lowest->count == JUDGE_FLOOR_RANK ? lowest->values[JUDGE_FLOOR_RANK - 1] : INFINITY;
}

/*
 * A sibling that is busy nearly all the time leaves no whole round alone, but its pauses show in
 * single blocks. One that never pauses is caught by the cap.
 */
double judge_nop_floor(const struct judge *judge)
{
	const double by_rounds = lowest_trusted(&judge->slowest_nops);
	const double by_blocks = lowest_trusted(&judge->fastest_nops) * (1 + NOP_SPREAD);

	return MIN(MIN(by_rounds, by_blocks), judge->rules.nop_cap);
}

static double nop_limit(const struct judge *judge)
{
	return judge_nop_floor(judge) * (1 + NOP_SLOWDOWN + judge->rules.nop_resolution);
}

static void add_round(struct judge *judge, const struct round *round)
{
	const double resolution = judge->rules.chain_resolution;
	const double cycle = ticks_per_cycle(round);

	if (!within(round->before, round->after, CLOCK_DRIFT + resolution))
		return;
	/* A sibling slows the additions, so only multiplications that were slowed prove nothing. */
	if (cycle <= round->added * (1 + CHAIN_MISMATCH + resolution))
		lowest_add(&judge->fastest_nops, round->fastest_nop / cycle);
	if (!within(cycle, round->added, CHAIN_MISMATCH + resolution))
		return;
	lowest_add(&judge->slowest_nops, round->slowest_nop / cycle);
	judge->steady[judge->steady_count].cycles = round_cycles(round);
	judge->steady[judge->steady_count++].nop = round->slowest_nop / cycle;
}

/* The ranks within the root of n of the middle hold the true median 19 times in 20. */
static struct bounded bounded_median(double *values, size_t count)
{
	size_t reach = 0;

	while (reach * reach < count)
		reach++;
	reach = MIN(reach, (count - 1) / 2);
	values_sort(values, count);
	return (struct bounded){ .value = sorted_median(values, count),
				 .low = values[(count - 1) / 2 - reach],
				 .high = values[count / 2 + reach] };
}

/* Returns false if too few of the rounds were quiet. */
static bool close_batch(struct judge *judge)
{
	const double limit = nop_limit(judge);
	double cycles[ARRAY_SIZE(judge->steady)];
	double nops[ARRAY_SIZE(judge->steady)];
	size_t kept = 0;

	for (size_t i = 0; i < judge->steady_count; i++) {
		if (judge->steady[i].nop <= limit) {
			cycles[kept] = judge->steady[i].cycles;
			nops[kept++] = judge->steady[i].nop;
		}
	}
	if (!kept || kept < judge->rules.batch_kept)
		return false;
	judge->batches[judge->batch_count++] = (struct batch){
		.median = bounded_median(cycles, kept),
		.nop = bounded_median(nops, kept).value,
	};
	return true;
}

/* At half its length, a batch should have a few quiet rounds. Noise comes in long spells. */
static bool is_hopeless(const struct judge *judge)
{
	const double limit = nop_limit(judge);
	size_t quiet = 0;

	if (judge->rounds != judge->rules.batch_rounds / 2)
		return judge->rounds >= 2 * judge->rules.batch_rounds;
	for (size_t i = 0; i < judge->steady_count; i++)
		quiet += judge->steady[i].nop <= limit;
	return quiet < judge->rules.batch_kept / 7;
}

/* When the floor sinks, batches that had seemed quiet turn out not to have been. */
static void drop_stale_batches(struct judge *judge)
{
	const double limit = nop_limit(judge);
	size_t kept = 0;

	for (size_t i = 0; i < judge->batch_count; i++) {
		if (judge->batches[i].nop <= limit)
			judge->batches[kept++] = judge->batches[i];
	}
	judge->batch_count = kept;
}

static int compare_batches(const void *left, const void *right)
{
	const double a = ((const struct batch *)left)->median.value;
	const double b = ((const struct batch *)right)->median.value;

	return (a > b) - (a < b);
}

/*
 * Finds the longest run of the sorted batches that agree, and returns its length, or 0 if it is
 * too short. It must be a majority, since among enough batches some three agree by chance.
 */
static size_t find_agreement(const struct judge *judge, size_t *first)
{
	size_t longest = 0;

	for (size_t from = 0, to = 0; to < judge->batch_count; to++) {
		const double top = judge->batches[to].median.value;
		const double tolerance = fabs(top) * BATCH_MISMATCH + judge->rules.resolution;

		while (top - judge->batches[from].median.value > tolerance)
			from++;
		if (to - from + 1 > longest) {
			longest = to - from + 1;
			*first = from;
		}
	}
	return longest >= AGREEING_BATCHES && 3 * longest > 2 * judge->batch_count ? longest : 0;
}

static bool is_vague(struct bounded result)
{
	const double reach = MAX(result.high - result.value, result.value - result.low);

	return reach > MAX(fabs(result.value) * WIDEST_SHARE, WIDEST_CYCLES);
}

enum verdict judge_round(struct judge *judge, const struct round *round)
{
	bool closed;
	size_t first;

	if (round)
		add_round(judge, round);
	drop_stale_batches(judge);
	closed = ++judge->rounds >= judge->rules.batch_rounds && close_batch(judge);
	if (!closed && !is_hopeless(judge))
		return VERDICT_OPEN;
	judge->rounds = 0;
	judge->steady_count = 0;
	if (!closed)
		return VERDICT_NOISY;

	qsort(judge->batches, judge->batch_count, sizeof(judge->batches[0]), compare_batches);
	if (find_agreement(judge, &first) && !is_vague(judge_result(judge)))
		return VERDICT_AGREED;
	return judge->batch_count == JUDGE_MOST_BATCHES ? VERDICT_UNSTEADY : VERDICT_OPEN;
}

struct bounded judge_result(const struct judge *judge)
{
	size_t first = 0;
	const size_t agreeing = find_agreement(judge, &first);
	const size_t count = agreeing ? agreeing : judge->batch_count;
	const struct batch *batches = judge->batches + (agreeing ? first : 0);
	double values[JUDGE_MOST_BATCHES] = { 0 };
	double lows[JUDGE_MOST_BATCHES] = { 0 };
	double highs[JUDGE_MOST_BATCHES] = { 0 };
	double value;
	double margin;

	for (size_t i = 0; i < count; i++) {
		values[i] = batches[i].median.value;
		lows[i] = batches[i].median.low;
		highs[i] = batches[i].median.high;
	}
	values_sort(lows, count);
	values_sort(highs, count);
	value = sorted_median(values, count);
	margin = fabs(value) * CALIBRATION_BIAS + judge->rules.resolution;
	/* A burst of interrupts widens one batch's range, and leaves its median alone. */
	return (struct bounded){
		.value = value,
		.low = MIN(values[0], sorted_median(lows, count)) - margin,
		.high = MAX(values[count - 1], sorted_median(highs, count)) + margin,
	};
}
