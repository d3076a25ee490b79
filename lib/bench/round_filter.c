/* SPDX-License-Identifier: MIT */
#include "bench/round_filter.h"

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
/* The calibrator's systematic error, which the spread of the rounds does not show. */
#define CALIBRATION_BIAS 0.003
/* Likewise for code that has to be decoded as it runs. It has read 0.7 % high. */
#define LONG_CODE_BIAS 0.008
/* In place of BATCH_MISMATCH and WIDEST_SHARE, for a snippet that walks memory. */
#define MEMORY_MISMATCH 0.10
/* A result is rejected if a bound is further from its value than both of these. */
#define WIDEST_SHARE 0.05
#define WIDEST_CYCLES 0.01

enum {
	AGREEING_BATCHES = 3
};

static bool within(double a, double b, double share)
{
	return fabs(a - b) <= share * MIN(a, b);
}

static double ticks_per_cycle(const struct timing_round *round)
{
	return (round->before + round->after) / 2;
}

static void lowest_add(struct lowest_values *lowest, double value)
{
	size_t at = lowest->count;

	if (at < FILTER_FLOOR_RANK)
		lowest->count++;
	else if (value >= lowest->values[--at])
		return;
	for (; at > 0 && lowest->values[at - 1] > value; at--)
		lowest->values[at] = lowest->values[at - 1];
	lowest->values[at] = value;
}

static double lowest_trusted(const struct lowest_values *lowest)
{
	return lowest->count == FILTER_FLOOR_RANK ? lowest->values[FILTER_FLOOR_RANK - 1]
						  : INFINITY;
}

/*
 * An SMT sibling that is busy nearly all the time disturbs every round, but its pauses show in
 * single blocks of NOPs. One that never pauses is caught by the cap.
 */
double round_filter_nop_floor(const struct round_filter *filter)
{
	const double by_rounds = lowest_trusted(&filter->slowest_nops);
	const double by_blocks = lowest_trusted(&filter->fastest_nops) * (1 + NOP_SPREAD);

	return MIN(MIN(by_rounds, by_blocks), filter->limits.nop_cap);
}

static double nop_limit(const struct round_filter *filter)
{
	return round_filter_nop_floor(filter) * (1 + NOP_SLOWDOWN + filter->limits.nop_resolution);
}

static void add_round(struct round_filter *filter, const struct timing_round *round)
{
	const double resolution = filter->limits.chain_resolution;
	const double cycle = ticks_per_cycle(round);

	if (!within(round->before, round->after, CLOCK_DRIFT + resolution))
		return;
	/* A busy sibling slows the additions; only slow multiplications make `cycle` invalid. */
	if (cycle <= round->added * (1 + CHAIN_MISMATCH + resolution))
		lowest_add(&filter->fastest_nops, round->fastest_nop / cycle);
	if (!within(cycle, round->added, CHAIN_MISMATCH + resolution))
		return;
	lowest_add(&filter->slowest_nops, round->slowest_nop / cycle);
	filter->steady[filter->steady_count].cycles = round->copy / cycle;
	filter->steady[filter->steady_count++].nop = round->slowest_nop / cycle;
}

/* The ranks within sqrt(n) of the middle are a 95 % confidence interval for the median. */
static struct bounded_value bounded_median(double *values, size_t count)
{
	size_t reach = 0;

	while (reach * reach < count)
		reach++;
	reach = MIN(reach, (count - 1) / 2);
	values_sort(values, count);
	return (struct bounded_value){ .value = sorted_median(values, count),
				       .low = values[(count - 1) / 2 - reach],
				       .high = values[count / 2 + reach] };
}

/* Returns false if too few of the rounds were quiet. */
static bool close_batch(struct round_filter *filter)
{
	const double limit = nop_limit(filter);
	double cycles[ARRAY_SIZE(filter->steady)];
	double nops[ARRAY_SIZE(filter->steady)];
	size_t kept = 0;

	for (size_t i = 0; i < filter->steady_count; i++) {
		if (filter->steady[i].nop <= limit) {
			cycles[kept] = filter->steady[i].cycles;
			nops[kept++] = filter->steady[i].nop;
		}
	}
	if (!kept || kept < filter->limits.batch_kept)
		return false;
	filter->batches[filter->batch_count++] = (struct round_batch){
		.median = bounded_median(cycles, kept),
		.nop = bounded_median(nops, kept).value,
	};
	return true;
}

/* At half its length, a batch should have a few quiet rounds. Noise lasts long. */
static bool is_too_noisy(const struct round_filter *filter)
{
	const double limit = nop_limit(filter);
	size_t quiet = 0;

	if (filter->rounds != filter->limits.batch_rounds / 2)
		return filter->rounds >= 2 * filter->limits.batch_rounds;
	for (size_t i = 0; i < filter->steady_count; i++)
		quiet += filter->steady[i].nop <= limit;
	return quiet < filter->limits.batch_kept / 7;
}

/* When the NOP floor drops, batches that had passed as quiet may no longer do so. */
static void drop_stale_batches(struct round_filter *filter)
{
	const double limit = nop_limit(filter);
	size_t kept = 0;

	for (size_t i = 0; i < filter->batch_count; i++) {
		if (filter->batches[i].nop <= limit)
			filter->batches[kept++] = filter->batches[i];
	}
	filter->batch_count = kept;
}

static int compare_batches(const void *left, const void *right)
{
	const double a = ((const struct round_batch *)left)->median.value;
	const double b = ((const struct round_batch *)right)->median.value;

	return (a > b) - (a < b);
}

/*
 * Finds the longest run of the sorted batches that agree, and returns its length, or 0 if it is
 * too short. It must be a majority, since among enough batches some three agree by chance.
 */
static size_t find_agreement(const struct round_filter *filter, size_t *first)
{
	const double mismatch = filter->limits.walks_memory ? MEMORY_MISMATCH : BATCH_MISMATCH;
	size_t longest = 0;

	for (size_t from = 0, to = 0; to < filter->batch_count; to++) {
		const double top = filter->batches[to].median.value;
		const double tolerance = fabs(top) * mismatch + filter->limits.resolution;

		while (top - filter->batches[from].median.value > tolerance)
			from++;
		if (to - from + 1 > longest) {
			longest = to - from + 1;
			*first = from;
		}
	}
	return longest >= AGREEING_BATCHES && 3 * longest > 2 * filter->batch_count ? longest : 0;
}

static bool is_too_wide(const struct round_filter *filter)
{
	const struct bounded_value result = round_filter_result(filter);
	const double share = filter->limits.walks_memory ? MEMORY_MISMATCH : WIDEST_SHARE;
	const double reach = MAX(result.high - result.value, result.value - result.low);

	return reach > MAX(fabs(result.value) * share, WIDEST_CYCLES);
}

enum filter_state round_filter_add(struct round_filter *filter, const struct timing_round *round)
{
	bool closed;
	size_t first;

	if (round)
		add_round(filter, round);
	drop_stale_batches(filter);
	filter->rounds++;
	closed =
		(filter->limits.are_rounds_long || filter->rounds >= filter->limits.batch_rounds) &&
		close_batch(filter);
	if (!closed && !is_too_noisy(filter))
		return FILTER_UNDECIDED;
	filter->rounds = 0;
	filter->steady_count = 0;
	if (!closed)
		return FILTER_NOISY;

	qsort(filter->batches, filter->batch_count, sizeof(filter->batches[0]), compare_batches);
	if (find_agreement(filter, &first) && !is_too_wide(filter))
		return FILTER_AGREED;
	return filter->batch_count == FILTER_MOST_BATCHES ? FILTER_UNSTEADY : FILTER_UNDECIDED;
}

struct bounded_value round_filter_result(const struct round_filter *filter)
{
	size_t first = 0;
	const size_t agreeing = find_agreement(filter, &first);
	const size_t count = agreeing ? agreeing : filter->batch_count;
	const struct round_batch *batches = filter->batches + (agreeing ? first : 0);
	double values[FILTER_MOST_BATCHES] = { 0 };
	double lows[FILTER_MOST_BATCHES] = { 0 };
	double highs[FILTER_MOST_BATCHES] = { 0 };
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
	margin = fabs(value) * (filter->limits.is_code_long ? LONG_CODE_BIAS : CALIBRATION_BIAS) +
		 filter->limits.resolution;
	/* A burst of interrupts widens one batch's range, and leaves its median alone. */
	return (struct bounded_value){
		.value = value,
		.low = MIN(values[0], sorted_median(lows, count)) - margin,
		.high = MAX(values[count - 1], sorted_median(highs, count)) + margin,
	};
}
