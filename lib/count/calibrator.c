/* SPDX-License-Identifier: MIT */
#include "count/calibrator.h"

#include <sys/param.h>

#include "base/macros.h"
#include "base/statistics.h"

enum {
	DELAYS = 256,
	LONGEST_STRIDE = 64,
	TRIES = 15,
	OVERHEAD_TRIES = 128,
	SHORTEST_LOOP_CYCLES = 4000,
	SHORTEST_LOOP_STEPS = 250,
	MAX_ITERATIONS = 1 << 16,
};

static double instructions(const struct calibrator *calibrator, enum ticks_loop loop)
{
	return (double)calibrator->iterations[loop] *
	       (loop == TICKS_NOP ? TICKS_NOP_LENGTH : TICKS_CHAIN_LENGTH);
}

/*
 * The durations cluster at multiples of the step, within a tick if it is not an integer. So the
 * step is the size of the gaps that make up most of their range.
 */
double calibrator_find_step(double *durations, size_t count)
{
	const size_t first = count / 10;
	const size_t last = count - 1 - count / 10;
	double covered = 0;
	size_t gaps = 0;
	double range;

	values_sort(durations, count);
	range = durations[last] - durations[first];
	for (size_t i = first; i < last; i++) {
		const double gap = durations[i + 1] - durations[i];

		if (gap > 0)
			durations[gaps++] = gap;
	}
	if (gaps < 3)
		return 0;
	values_sort(durations, gaps);
	for (size_t i = 0; i < gaps; i++) {
		covered += durations[i];
		if (covered >= range / 2)
			return durations[i];
	}
	return 0;
}

static double measure_step(void)
{
	double durations[DELAYS];
	double step = 0;

	for (uint64_t stride = 1; step == 0 && stride <= LONGEST_STRIDE; stride *= 4) {
		for (uint64_t i = 0; i < DELAYS; i++)
			durations[i] = (double)ticks_time_empty(1 + i * stride);
		step = calibrator_find_step(durations, DELAYS);
	}
	return step > 0 ? step : 1;
}

/* Uses means, which resolve fractions of the counter's step; a median would not. */
static double measure_overhead(void)
{
	double once[OVERHEAD_TRIES];
	double twice[OVERHEAD_TRIES];
	double overhead;

	for (size_t i = 0; i < OVERHEAD_TRIES; i++) {
		once[i] = (double)ticks_time(TICKS_MULTIPLY, 1);
		twice[i] = (double)ticks_time(TICKS_MULTIPLY, 2);
	}
	values_sort(once, OVERHEAD_TRIES);
	values_sort(twice, OVERHEAD_TRIES);
	overhead = 2 * sorted_trimmed_mean(once, OVERHEAD_TRIES, 0.05) -
		   sorted_trimmed_mean(twice, OVERHEAD_TRIES, 0.05);
	return overhead > 0 ? overhead : 0;
}

/* Noise only ever adds time. */
static double fastest(const struct calibrator *calibrator, enum ticks_loop loop, int tries)
{
	double least = calibrator_time(calibrator, loop);

	while (--tries > 0)
		least = MIN(least, calibrator_time(calibrator, loop));
	return least;
}

/* Makes @loop last @ticks, and returns the ticks for each instruction. */
static double size_loop(struct calibrator *calibrator, enum ticks_loop loop, double ticks)
{
	uint64_t *iterations = &calibrator->iterations[loop];
	double each;
	double taken;

	for (*iterations = 8;; *iterations *= 2) {
		each = fastest(calibrator, loop, 3);
		taken = each * instructions(calibrator, loop);
		if (taken >= ticks / 4 || *iterations >= MAX_ITERATIONS)
			break;
	}
	*iterations = 1 + (uint64_t)MIN((double)*iterations * ticks / taken, MAX_ITERATIONS);
	return each;
}

void calibrator_init(struct calibrator *calibrator)
{
	const struct ticks_moment start = ticks_moment();
	struct ticks_moment end;
	double ticks;
	double cycle;

	*calibrator = (struct calibrator){ .step = measure_step(), .overhead = measure_overhead() };
	ticks = SHORTEST_LOOP_STEPS * calibrator->step;
	cycle = size_loop(calibrator, TICKS_ADD, ticks);
	ticks = MAX(ticks, SHORTEST_LOOP_CYCLES * cycle);
	for (enum ticks_loop loop = 0; loop < TICKS_LOOPS; loop++)
		size_loop(calibrator, loop, ticks);
	calibrator_learn_latency(calibrator);

	end = ticks_moment();
	calibrator->tick_hz = (double)(end.ticks - start.ticks) * (double)NS_PER_SECOND /
			      (double)MAX(end.ns - start.ns, 1);
}

void calibrator_learn_latency(struct calibrator *calibrator)
{
	double ratios[TRIES];

	for (size_t i = 0; i < TRIES; i++)
		ratios[i] = calibrator_time(calibrator, TICKS_MULTIPLY) /
			    calibrator_time(calibrator, TICKS_ADD);
	values_sort(ratios, TRIES);
	/* A busy SMT sibling delays additions the most, and so can only lower the ratio. */
	calibrator->multiply_cycles = (unsigned int)MAX(sorted_median(ratios, TRIES) + 0.7, 1);
}

double calibrator_time(const struct calibrator *calibrator, enum ticks_loop loop)
{
	const double ticks = (double)ticks_time(loop, calibrator->iterations[loop]);

	/* Never 0, since callers divide by it. */
	return MAX(ticks - calibrator->overhead, 1) / instructions(calibrator, loop);
}

double calibrator_resolution(const struct calibrator *calibrator, enum ticks_loop loop,
			     double ticks)
{
	return calibrator->step / (ticks * instructions(calibrator, loop));
}

double calibrator_core_hz(const struct calibrator *calibrator)
{
	double ticks[TRIES];

	for (size_t i = 0; i < TRIES; i++)
		ticks[i] = calibrator_time(calibrator, TICKS_MULTIPLY);
	values_sort(ticks, TRIES);
	return calibrator->tick_hz * calibrator->multiply_cycles /
	       sorted_trimmed_mean(ticks, TRIES, 0.25);
}
