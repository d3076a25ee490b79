/* SPDX-License-Identifier: MIT */
#include "freq/tally.h"

#include <sys/param.h>

enum {
	/* Idle and I/O time are rounded apart, so their sum may step back by this much. */
	ROUNDING_TICKS = 1,
};

/* A counter may be this much ahead of its time stamp before it is taken for damaged. */
#define SLACK_US 1e5
/* A jump of this much is no count at all, and not even the counters' ratio is of use. */
#define LEAP_US 1e8
/* What a microsecond weighs beside a busy tick: nothing, unless the CPU was idle throughout. */
#define IDLE_WEIGHT 1e-18

#define FAULT_STEPPED_BACK \
	((struct fault){ HWT_STATUS_NOT_COUNTED, "/proc/stat stepped back during this span" })

static void add(struct track *track, enum column column, double over, double under, uint64_t ns)
{
	for (struct tally *tally = track->tallies; tally < track->tallies + SPANS; tally++) {
		tally->ratios[column].over += over;
		tally->ratios[column].under += under;
		tally->ratios[column].covered_ns += ns;
	}
}

static void lose(struct track *track, enum column column, struct fault why)
{
	for (struct tally *tally = track->tallies; tally < track->tallies + SPANS; tally++)
		tally->ratios[column].fault = why;
}

/* Whether @column is counted by the source of frequency. The others are by /proc/stat. */
static bool is_clocks(enum method method, enum column column)
{
	if (column == COLUMN_BUSY_PERCENT)
		return method == METHOD_APERF;
	return column != COLUMN_STEAL_PERCENT;
}

static void lose_all(struct track *track, enum method method, bool of_clock, struct fault why)
{
	for (enum column column = 0; column < (enum column)RATIO_COLUMNS; column++) {
		if (is_clocks(method, column) == of_clock)
			lose(track, column, why);
	}
	for (struct tally *tally = track->tallies; tally < track->tallies + SPANS; tally++) {
		if (of_clock)
			tally->counted.fault = why;
	}
}

void track_break(struct track *track, struct fault why)
{
	track->clock_chain.broken = track->load_chain.broken = why;
}

/*
 * Takes in a sample with @fault, and gets the time since the last good one. A failed read breaks
 * nothing, since counters run on. Returns whether there is a step to add.
 */
static bool extend(struct track *track, const struct round *round, bool of_clock,
		   struct fault fault, uint64_t *step_ns)
{
	struct chain *chain = of_clock ? &track->clock_chain : &track->load_chain;
	const struct fault broken = chain->broken;

	chain->failing = fault;
	if (fault.status) {
		if (round->is_first)
			chain->broken = fault;
		return false;
	}
	*step_ns = round->now_ns - chain->last_ns;
	chain->last_ns = round->now_ns;
	if (!broken.status)
		return !round->is_first;
	chain->broken = (struct fault){ 0 };
	if (!round->is_first)
		lose_all(track, round->method, of_clock, broken);
	return false;
}

static void add_load_step(struct track *track, enum method method, const struct load *load,
			  uint64_t ns)
{
	const double busy = (double)(int64_t)(load->busy - track->load.busy);
	const double idle = (double)(int64_t)(load->idle - track->load.idle);
	const double steal = (double)(int64_t)(load->steal - track->load.steal);
	const double all = busy + MAX(idle, 0) + MAX(steal, 0);

	if (busy < 0 || idle < -ROUNDING_TICKS) {
		lose_all(track, method, false, FAULT_STEPPED_BACK);
		return;
	}
	track->busy_ticks = busy;
	if (method != METHOD_APERF)
		add(track, COLUMN_BUSY_PERCENT, 100 * busy, all, ns);
	if (steal < 0)
		lose(track, COLUMN_STEAL_PERCENT, FAULT_STEPPED_BACK);
	else
		add(track, COLUMN_STEAL_PERCENT, 100 * steal, all, ns);
}

void track_add_load(struct track *track, const struct round *round, const struct load *load)
{
	uint64_t ns = 0;

	track->busy_ticks = 0;
	if (extend(track, round, false, load->fault, &ns))
		add_load_step(track, round->method, load, ns);
	if (!load->fault.status)
		track->load = *load;
}

static void add_clock(struct track *track, enum column column, double cycles, double us,
		      uint64_t ns)
{
	if (cycles > MOST_MHZ * (us + SLACK_US))
		lose(track, column, FAULT_ABSURD);
	else
		add(track, column, cycles, us, ns);
}

static void add_counter_step(struct track *track, enum method method, const struct sample *sample,
			     uint64_t ns)
{
	const uint64_t steps[RAW_COLUMNS] = { sample->actual - track->counts[0],
					      sample->reference - track->counts[1],
					      sample->tsc - track->counts[2] };
	const double us = (double)(int64_t)(sample->time_ns - track->time_ns) / NS_PER_US;
	const double cycles = (double)steps[0];
	const double ticks = (double)steps[1];
	const double busy_us = steps[2] ? us * ticks / (double)steps[2] : 0;
	/* After a fall, a jump is the way back from a value that was never true. */
	const double most = MOST_MHZ * (us + (track->has_fallen ? SLACK_US : LEAP_US));

	track->has_fallen = sample->actual < track->counts[0] ||
			    sample->reference < track->counts[1] || sample->tsc < track->counts[2];
	if (track->has_fallen || cycles > most || ticks > most) {
		lose_all(track, method, true, track->has_fallen ? FAULT_FELL : FAULT_ABSURD);
		return;
	}
	for (struct tally *tally = track->tallies; tally < track->tallies + SPANS; tally++) {
		for (size_t i = 0; i < RAW_COLUMNS; i++)
			tally->counts[i] += steps[i];
		tally->counted.covered_ns += ns;
		tally->is_scaled |= sample->is_scaled;
	}
	add_clock(track, COLUMN_AVG_MHZ, cycles, us, ns);
	if (method != METHOD_APERF)
		return;
	add_clock(track, COLUMN_BUSY_MHZ, cycles, busy_us, ns);
	if (ticks > MOST_MHZ * (us + SLACK_US))
		lose(track, COLUMN_BUSY_PERCENT, FAULT_ABSURD);
	else
		add(track, COLUMN_BUSY_PERCENT, 100 * busy_us, us, ns);
}

/* The clock at a moment stands for the time before it, and counts as much as that was busy. */
static void add_mhz_step(struct track *track, enum method method, const struct sample *sample,
			 uint64_t ns)
{
	const double weight = method == METHOD_FEEDBACK
				      ? (double)sample->reference
				      : track->busy_ticks + (double)ns * (IDLE_WEIGHT / NS_PER_US);

	if (sample->mhz < 0 || sample->mhz > MOST_MHZ)
		lose(track, COLUMN_BUSY_MHZ, FAULT_ABSURD);
	else
		add(track, COLUMN_BUSY_MHZ, sample->mhz * weight, weight, ns);
}

void track_add_sample(struct track *track, const struct round *round, const struct sample *sample)
{
	struct chain *chain = &track->clock_chain;
	const enum method method = round->method;
	uint64_t ns = 0;

	/* A moment that was missed cannot be made up for, and costs the next one nothing. */
	if (method == METHOD_SPOT && sample->fault.status) {
		if (!round->is_first)
			lose_all(track, method, true, sample->fault);
		chain->last_ns = round->now_ns;
		return;
	}
	if (sample->gap.status && !chain->broken.status)
		chain->broken = sample->gap;
	if (extend(track, round, true, sample->fault, &ns)) {
		if (method == METHOD_APERF || method == METHOD_CYCLES)
			add_counter_step(track, method, sample, ns);
		else
			add_mhz_step(track, method, sample, ns);
	}
	if (sample->fault.status)
		return;
	track->time_ns = sample->time_ns;
	track->counts[0] = sample->actual;
	track->counts[1] = sample->reference;
	track->counts[2] = sample->tsc;
}

/* A total survives a fault, as partial, if most of its time was measured. An interval does not. */
static void judge(struct ratio *ratio, const struct chain *chain, enum hwt_span span,
		  uint64_t elapsed_ns)
{
	if (chain->failing.status)
		ratio->fault = chain->failing;
	if (ratio->fault.status && span == HWT_SPAN_TOTAL && ratio->covered_ns > elapsed_ns / 2)
		ratio->fault.status = HWT_STATUS_PARTIAL;
}

/* What is made of @ratio and @other has the worse of their faults. */
static struct ratio derive(const struct ratio *ratio, const struct ratio *other, double over,
			   double under)
{
	const bool is_worse = other->fault.status && status_has_value(ratio->fault.status) &&
			      status_is_worse(other->fault.status, ratio->fault.status);

	return (struct ratio){ over, under, ratio->covered_ns,
			       is_worse ? other->fault : ratio->fault };
}

/* The average clock is the busy clock times the load. A source gives all three, or one clock. */
static void complete(struct tally *tally, enum method method)
{
	struct ratio *average = &tally->ratios[COLUMN_AVG_MHZ];
	struct ratio *busy = &tally->ratios[COLUMN_BUSY_MHZ];
	struct ratio *load = &tally->ratios[COLUMN_BUSY_PERCENT];

	if (method == METHOD_APERF) {
		/* MPERF and the TSC are not read at one instant. */
		load->over = MIN(load->over, 100 * load->under);
	} else if (method == METHOD_CYCLES) {
		const double share = load->under > 0 ? load->over / load->under / 100 : 0;

		*busy = derive(average, load, average->over, average->under * share);
	} else if (busy->under > 0) {
		*average = derive(busy, load, busy->over / busy->under * load->over / 100,
				  load->under);
	} else {
		*average = derive(busy, load, 0, load->over > 0 ? 0 : load->under);
	}
}

void track_settle(struct track *track, enum method method, enum hwt_span span, uint64_t elapsed_ns,
		  struct tally *tally)
{
	*tally = track->tallies[span];
	if (span == HWT_SPAN_INTERVAL)
		track->tallies[span] = (struct tally){ 0 };
	for (enum column column = 0; column < (enum column)RATIO_COLUMNS; column++)
		judge(&tally->ratios[column],
		      is_clocks(method, column) ? &track->clock_chain : &track->load_chain, span,
		      elapsed_ns);
	judge(&tally->counted, &track->clock_chain, span, elapsed_ns);
	complete(tally, method);
}
