/* SPDX-License-Identifier: MIT */
#include "freq/cpu_history.h"

#include <sys/param.h>

enum {
	/* Idle and iowait are rounded separately, so their sum may fall by this much. */
	ROUNDING_TICKS = 1,
};

/* A counter may be this much ahead of its time stamp before it is taken for damaged. */
#define SLACK_US 1e5
/* A jump of this much is no count at all, and not even the counters' ratio is of use. */
#define LEAP_US 1e8
/* Spot samples are weighted by busy ticks. This weight gives an idle CPU a mean too. */
#define IDLE_WEIGHT 1e-18

#define CAVEAT_STEPPED_BACK \
	((struct caveat){ HWT_STATUS_NOT_COUNTED, "/proc/stat stepped back during this span" })

static void add(struct cpu_history *history, enum sensor_id column, double dividend, double divisor,
		uint64_t ns)
{
	history->step.quotients[column].dividend += dividend;
	history->step.quotients[column].divisor += divisor;
	history->step.quotients[column].covered_ns += ns;
}

static void set_caveat(struct cpu_history *history, enum sensor_id column, struct caveat why)
{
	history->step.quotients[column].caveat = why;
}

/* Whether @column is counted by the source of frequency. The others are by /proc/stat. */
static bool is_from_source(enum freq_method method, enum sensor_id column)
{
	if (column == SENSOR_BUSY_PERCENT)
		return method == METHOD_APERF;
	return column != SENSOR_STEAL_PERCENT;
}

static void set_all_caveats(struct cpu_history *history, enum freq_method method, bool of_clock,
			    struct caveat why)
{
	for (enum sensor_id column = 0; column < (enum sensor_id)QUOTIENT_COLUMNS; column++) {
		if (is_from_source(method, column) == of_clock)
			set_caveat(history, column, why);
	}
	if (of_clock)
		history->step.counted.caveat = why;
}

void cpu_history_note_gap(struct cpu_history *history, struct caveat why)
{
	history->last_clock.gap = history->last_load.gap = why;
}

/*
 * Notes a sample, and gets the time since the last good one. After a failed read the next good one
 * covers both intervals, since counters run on. Returns whether there is a difference to add.
 */
static bool note_sample(struct cpu_history *history, const struct sample_round *round,
			bool of_clock, struct caveat caveat, uint64_t *step_ns)
{
	struct last_good_sample *last = of_clock ? &history->last_clock : &history->last_load;
	const struct caveat gap = last->gap;

	last->failing = caveat;
	if (caveat.status) {
		if (round->is_first)
			last->gap = caveat;
		return false;
	}
	*step_ns = round->now_ns - last->last_ns;
	last->last_ns = round->now_ns;
	if (!gap.status)
		return !round->is_first;
	last->gap = (struct caveat){ 0 };
	if (!round->is_first)
		set_all_caveats(history, round->method, of_clock, gap);
	return false;
}

static void add_load_step(struct cpu_history *history, enum freq_method method,
			  const struct cpu_load *load, uint64_t ns)
{
	const double busy = (double)(int64_t)(load->busy - history->load.busy);
	const double idle = (double)(int64_t)(load->idle - history->load.idle);
	const double steal = (double)(int64_t)(load->steal - history->load.steal);
	const double all = busy + MAX(idle, 0) + MAX(steal, 0);

	if (busy < 0 || idle < -ROUNDING_TICKS) {
		set_all_caveats(history, method, false, CAVEAT_STEPPED_BACK);
		return;
	}
	history->busy_ticks = busy;
	if (method != METHOD_APERF)
		add(history, SENSOR_BUSY_PERCENT, 100 * busy, all, ns);
	if (steal < 0)
		set_caveat(history, SENSOR_STEAL_PERCENT, CAVEAT_STEPPED_BACK);
	else
		add(history, SENSOR_STEAL_PERCENT, 100 * steal, all, ns);
}

void cpu_history_add_load(struct cpu_history *history, const struct sample_round *round,
			  const struct cpu_load *load)
{
	uint64_t ns = 0;

	history->busy_ticks = 0;
	if (note_sample(history, round, false, load->caveat, &ns))
		add_load_step(history, round->method, load, ns);
	if (!load->caveat.status)
		history->load = *load;
}

static void add_clock(struct cpu_history *history, enum sensor_id column, double cycles, double us,
		      uint64_t ns)
{
	if (cycles > MOST_MHZ * (us + SLACK_US))
		set_caveat(history, column, CAVEAT_ABSURD);
	else
		add(history, column, cycles, us, ns);
}

static void add_counter_step(struct cpu_history *history, enum freq_method method,
			     const struct cpu_sample *sample, uint64_t ns)
{
	const uint64_t steps[RAW_COLUMNS] = { sample->actual - history->counts[0],
					      sample->reference - history->counts[1],
					      sample->tsc - history->counts[2] };
	const double us = (double)(int64_t)(sample->time_ns - history->time_ns) / NS_PER_US;
	const double cycles = (double)steps[0];
	const double ticks = (double)steps[1];
	const double busy_us = steps[2] ? us * ticks / (double)steps[2] : 0;
	/* If the last value was too low, this difference is too high, so be strict. */
	const double most = MOST_MHZ * (us + (history->has_fallen ? SLACK_US : LEAP_US));

	history->has_fallen = sample->actual < history->counts[0] ||
			      sample->reference < history->counts[1] ||
			      sample->tsc < history->counts[2];
	if (history->has_fallen || cycles > most || ticks > most) {
		set_all_caveats(history, method, true,
				history->has_fallen ? CAVEAT_FELL : CAVEAT_ABSURD);
		return;
	}
	for (size_t i = 0; i < RAW_COLUMNS; i++)
		history->step.counts[i] += steps[i];
	history->step.counted.covered_ns += ns;
	history->step.is_scaled |= sample->is_scaled;
	add_clock(history, SENSOR_AVG_MHZ, cycles, us, ns);
	if (method != METHOD_APERF)
		return;
	add_clock(history, SENSOR_BUSY_MHZ, cycles, busy_us, ns);
	if (ticks > MOST_MHZ * (us + SLACK_US))
		set_caveat(history, SENSOR_BUSY_PERCENT, CAVEAT_ABSURD);
	else
		add(history, SENSOR_BUSY_PERCENT, 100 * busy_us, us, ns);
}

/* A spot sample covers the interval before it, and is weighted by its busy time. */
static void add_mhz_step(struct cpu_history *history, enum freq_method method,
			 const struct cpu_sample *sample, uint64_t ns)
{
	const double weight =
		method == METHOD_FEEDBACK
			? (double)sample->reference
			: history->busy_ticks + (double)ns * (IDLE_WEIGHT / NS_PER_US);

	if (sample->mhz < 0 || sample->mhz > MOST_MHZ)
		set_caveat(history, SENSOR_BUSY_MHZ, CAVEAT_ABSURD);
	else
		add(history, SENSOR_BUSY_MHZ, sample->mhz * weight, weight, ns);
}

void cpu_history_add_sample(struct cpu_history *history, const struct sample_round *round,
			    const struct cpu_sample *sample)
{
	struct last_good_sample *last = &history->last_clock;
	const enum freq_method method = round->method;
	uint64_t ns = 0;

	/* A spot sample that failed is lost, but the next does not depend on it. */
	if (method == METHOD_SPOT && sample->caveat.status) {
		if (!round->is_first)
			set_all_caveats(history, method, true, sample->caveat);
		last->last_ns = round->now_ns;
		return;
	}
	if (sample->gap.status && !last->gap.status)
		last->gap = sample->gap;
	if (note_sample(history, round, true, sample->caveat, &ns)) {
		if (method == METHOD_APERF || method == METHOD_CYCLES)
			add_counter_step(history, method, sample, ns);
		else
			add_mhz_step(history, method, sample, ns);
	}
	if (sample->caveat.status)
		return;
	history->time_ns = sample->time_ns;
	history->counts[0] = sample->actual;
	history->counts[1] = sample->reference;
	history->counts[2] = sample->tsc;
}

/* A total with a gap is partial if most of it was measured. An interval has no value. */
static void set_span_caveat(struct quotient *quotient, const struct last_good_sample *last,
			    enum hwt_span span, uint64_t elapsed_ns)
{
	if (last->failing.status)
		quotient->caveat = last->failing;
	if (quotient->caveat.status && span == HWT_SPAN_TOTAL &&
	    quotient->covered_ns > elapsed_ns / 2)
		quotient->caveat.status = HWT_STATUS_PARTIAL;
}

/* A quotient that is computed from two others has the worse of their caveats. */
static struct quotient derive(const struct quotient *quotient, const struct quotient *other,
			      double dividend, double divisor)
{
	const bool is_worse = other->caveat.status && status_has_value(quotient->caveat.status) &&
			      status_is_worse(other->caveat.status, quotient->caveat.status);

	return (struct quotient){ dividend, divisor, quotient->covered_ns,
				  is_worse ? other->caveat : quotient->caveat };
}

/* The average clock is the busy clock times the load. A source gives all three, or one clock. */
static void complete(struct cpu_sums *sums, enum freq_method method)
{
	struct quotient *average = &sums->quotients[SENSOR_AVG_MHZ];
	struct quotient *busy = &sums->quotients[SENSOR_BUSY_MHZ];
	struct quotient *load = &sums->quotients[SENSOR_BUSY_PERCENT];

	if (method == METHOD_APERF) {
		/* MPERF and the TSC are not read at one instant. */
		load->dividend = MIN(load->dividend, 100 * load->divisor);
	} else if (method == METHOD_CYCLES) {
		const double share = load->divisor > 0 ? load->dividend / load->divisor / 100 : 0;

		*busy = derive(average, load, average->dividend, average->divisor * share);
	} else if (busy->divisor > 0) {
		*average = derive(busy, load, busy->dividend / busy->divisor * load->dividend / 100,
				  load->divisor);
	} else {
		*average = derive(busy, load, 0, load->dividend > 0 ? 0 : load->divisor);
	}
}

static inline void add_quotient(struct quotient *sum, const struct quotient *later)
{
	sum->dividend += later->dividend;
	sum->divisor += later->divisor;
	sum->covered_ns += later->covered_ns;
	if (later->caveat.status)
		sum->caveat = later->caveat;
}

static void add_sums(struct cpu_sums *sum, const struct cpu_sums *later)
{
	for (size_t i = 0; i < QUOTIENT_COLUMNS; i++)
		add_quotient(&sum->quotients[i], &later->quotients[i]);
	for (size_t i = 0; i < RAW_COLUMNS; i++)
		sum->counts[i] += later->counts[i];
	add_quotient(&sum->counted, &later->counted);
	sum->is_scaled |= later->is_scaled;
}

static void take_sums(struct cpu_history *history, enum hwt_span span, struct cpu_sums *sums)
{
	static const struct cpu_sums zero;

	if (span == HWT_SPAN_TOTAL) {
		*sums = history->total;
		add_sums(sums, &history->step);
		return;
	}
	*sums = history->step;
	history->step = zero;
	add_sums(&history->total, sums);
	if (span == SPAN_STEP || history->has_ended_steps)
		add_sums(&history->interval, sums);
	if (span == HWT_SPAN_INTERVAL && history->has_ended_steps) {
		*sums = history->interval;
		history->interval = zero;
	}
	history->has_ended_steps = span == SPAN_STEP;
}

void cpu_history_read(struct cpu_history *history, enum freq_method method, enum hwt_span span,
		      uint64_t elapsed_ns, struct cpu_sums *sums)
{
	take_sums(history, span, sums);
	for (enum sensor_id column = 0; column < (enum sensor_id)QUOTIENT_COLUMNS; column++)
		set_span_caveat(&sums->quotients[column],
				is_from_source(method, column) ? &history->last_clock
							       : &history->last_load,
				span, elapsed_ns);
	set_span_caveat(&sums->counted, &history->last_clock, span, elapsed_ns);
	complete(sums, method);
}
