/* SPDX-License-Identifier: MIT */
/* From the runs so far to verdicts, and to the answer of the gate. */
#include <math.h>
#include <string.h>

#include "base/match.h"
#include "base/options.h"
#include "base/statistics.h"
#include "compare/comparison.h"

/* The mean counts as having moved by itself if it is this many times where the median puts it. */
#define TAIL_MEAN_FACTOR 1.05
/* A tail that is not sure is still suspected if its greatest value is so far above the other's. */
#define TAIL_SUSPECT_FACTOR 2
/* The standard error of a median of normal values, over that of their mean. */
#define MEDIAN_ERROR_FACTOR 1.2533

/* The values that a contender has of one reading. */
struct reading_values {
	const struct hwt_reading *reading;
	double *items;
	size_t count;
};

static const char change_names[][16] = {
	[HWT_CHANGE_INCONCLUSIVE] = "inconclusive",
	[HWT_CHANGE_LOWER] = "lower",
	[HWT_CHANGE_SAME] = "same",
	[HWT_CHANGE_HIGHER] = "higher",
};

int verdicts_add(struct hwt_comparison *c, size_t a, size_t b)
{
	struct hwt_verdict verdict = { .a = a, .b = b, .tolerance = c->options.tolerance };

	for (; verdict.reading < c->reading_count; verdict.reading++) {
		verdict.name = c->contenders.items[b].readings[verdict.reading].name;
		if (vec_push(&c->verdicts, verdict))
			return -ENOMEM;
	}
	return 0;
}

static size_t first_with_parameter(const struct hwt_comparison *c, size_t contender)
{
	size_t first = 0;

	while (!match_equal(c->contenders.items[first].parameter,
			    c->contenders.items[contender].parameter))
		first++;
	return first;
}

bool comparison_has_shared_parameters(const struct hwt_comparison *c)
{
	for (size_t i = 1; i < c->options.count; i++) {
		if (c->contenders.items[i].parameter && first_with_parameter(c, i) != i)
			return true;
	}
	return false;
}

int verdicts_add_all(struct hwt_comparison *c)
{
	const bool is_by_parameter = comparison_has_shared_parameters(c);
	int err = 0;

	for (size_t b = 1; !err && b < c->options.count; b++) {
		const size_t a = is_by_parameter ? first_with_parameter(c, b) : 0;

		err = a == b ? 0 : verdicts_add(c, a, b);
	}
	return err;
}

/* Bonferroni's correction: the risk is the chance that any of the intervals is wrong. */
static double risk_of_each(const struct hwt_comparison *c)
{
	return c->risk / (double)(c->verdicts.count ? c->verdicts.count : 1);
}

size_t verdicts_least_rounds(const struct hwt_comparison *c)
{
	size_t rounds = 1;

	while (!ratio_pairs_suffice(rounds, risk_of_each(c), RATIO_ANY_LOOKS))
		rounds++;
	return rounds;
}

/* Leaving out the runs without a value could hide just those that differ. */
static const char *why_incomparable(const struct reading_values *values)
{
	const struct hwt_reading *reading = values->reading;

	if (!reading_has_value(reading) || reading->status == HWT_STATUS_PARTIAL)
		return reading->reason ? reading->reason : "a run has no whole value";
	for (size_t i = 0; i < values->count; i++) {
		if (values->items[i] < 0)
			return "a value is negative, so a ratio means nothing; redefine the metric";
	}
	return NULL;
}

/* An estimated peak_memory is hwtally's own size at the fork, which differs at each start. */
static bool has_two_upper_bounds(const struct hwt_comparison *c, const struct hwt_verdict *verdict)
{
	return c->options.baseline && !strcmp(verdict->name, "peak_memory") &&
	       c->contenders.items[verdict->a].readings[verdict->reading].status ==
		       HWT_STATUS_ESTIMATED &&
	       c->contenders.items[verdict->b].readings[verdict->reading].status ==
		       HWT_STATUS_ESTIMATED;
}

/* What the gate says of the median alone. */
static enum hwt_gate apply_gate(const struct hwt_comparison *c, const struct hwt_verdict *verdict)
{
	const struct hwt_reading *a = &c->contenders.items[verdict->a].readings[verdict->reading];
	const struct hwt_comparison_options *options = &c->options;
	const bool is_default =
		options->saved ? !options->value_count : options->commands && !options->events;
	const double limit = 1 + options->fail_above;

	if (!comparison_has_flag(c, HWT_COMPARISON_GATE))
		return HWT_GATE_NONE;
	if (has_two_upper_bounds(c, verdict))
		return is_default ? HWT_GATE_NONE : HWT_GATE_UNDECIDED;
	/* Nobody asked for a default event, so the baseline may lack it. */
	if (verdict->reason)
		return is_default && options->baseline && !reading_has_value(a)
			       ? HWT_GATE_NONE
			       : HWT_GATE_UNMEASURED;
	if (verdict->low > limit)
		return HWT_GATE_FAIL;
	if (!is_default && a->status == HWT_STATUS_ESTIMATED && !reading_is_simulated(a))
		return HWT_GATE_UNDECIDED;
	return verdict->high <= limit ? HWT_GATE_PASS : HWT_GATE_UNDECIDED;
}

static struct sample_mean mean_of(const struct reading_values *values)
{
	const struct hwt_reading *summary = values->reading;
	const struct moments moments = moments_of(values->items, values->count);

	if (summary->runs)
		return (struct sample_mean){
			moments.mean,
			summary->stddev / sqrt(summary->runs) *
				(reading_is_median(summary) ? MEDIAN_ERROR_FACTOR : 1),
			summary->runs
		};
	return (struct sample_mean){ moments.mean,
				     moments_stddev(&moments) / sqrt((double)moments.count),
				     moments.count };
}

/* Until the runs have ended, a count must have repeated to be taken as exact. */
static bool is_exact(const struct hwt_comparison *c, const struct hwt_verdict *verdict,
		     bool is_final)
{
	const struct contender *b = &c->contenders.items[verdict->b];

	return (is_final || b->run_count > 1) && contender_is_exact(c, b, verdict->reading) &&
	       contender_is_exact(c, &c->contenders.items[verdict->a], verdict->reading);
}

/* Sets the method and the interval. The values end up sorted. */
static int find_ratio(const struct hwt_comparison *c, struct hwt_verdict *verdict,
		      struct reading_values *a, struct reading_values *b, bool is_final,
		      struct ratio_interval *ratio)
{
	const size_t block = c->contenders.items[verdict->a].block;
	const bool is_paired = block != NO_BLOCK && block == c->contenders.items[verdict->b].block;
	const bool is_planned = is_final && c->planned_rounds && b->count == c->planned_rounds;
	const enum ratio_looks looks = is_planned ? RATIO_ONE_LOOK : RATIO_ANY_LOOKS;
	const double risk = risk_of_each(c);
	double *ratios;

	if (a->count && b->count && is_exact(c, verdict, is_final)) {
		verdict->method = "exact";
		ratio->estimate = ratio->low = ratio->high = ratio_of(a->items[0], b->items[0]);
		return 0;
	}
	if (a->reading->runs || b->reading->runs) {
		verdict->method = "means";
		*ratio = ratio_of_means(mean_of(a), mean_of(b), risk);
		return 0;
	}
	if (!is_paired || (is_planned && !ratio_pairs_suffice(b->count, risk, looks))) {
		verdict->method = "unpaired";
		*ratio = ratio_unpaired(a->items, a->count, b->items, b->count, risk);
		return 0;
	}
	ratios = calloc(b->count + 1, sizeof(*ratios));
	if (!ratios)
		return error_no_memory();
	for (size_t i = 0; i < b->count; i++)
		ratios[i] = ratio_of(a->items[i], b->items[i]);
	verdict->method = is_planned ? "paired" : "sequential";
	*ratio = ratio_paired(ratios, b->count, risk, looks);
	free(ratios);
	values_sort(a->items, a->count);
	values_sort(b->items, b->count);
	return 0;
}

/* Whether the greatest values of @high lift its mean beyond both @limit and its median's @ratio. */
static enum hwt_change find_tail(const struct reading_values *low,
				 const struct reading_values *high, double ratio, double limit,
				 double risk)
{
	const double mean_ratio = ratio_of(mean_of(low).value, mean_of(high).value);
	const double scale = ratio > 0 && isfinite(ratio) ? ratio : 1;

	if (mean_ratio <= limit || mean_ratio <= scale * TAIL_MEAN_FACTOR)
		return HWT_CHANGE_SAME;
	if (ratio_tail_is_higher(low->items, low->count, high->items, high->count, scale, risk))
		return HWT_CHANGE_HIGHER;
	return high->items[high->count - 1] / scale >
			       TAIL_SUSPECT_FACTOR * low->items[low->count - 1]
		       ? HWT_CHANGE_INCONCLUSIVE
		       : HWT_CHANGE_SAME;
}

/* A median does not see a change that strikes a few of the runs. */
static void check_tails(const struct hwt_comparison *c, struct hwt_verdict *verdict,
			const struct reading_values *a, const struct reading_values *b)
{
	const bool has_gate = verdict->gate != HWT_GATE_NONE;
	const double limit = 1 + (has_gate ? c->options.fail_above : verdict->tolerance);
	const double risk = risk_of_each(c);

	if (!a->count || !b->count)
		return;
	verdict->mean_ratio = ratio_of(mean_of(a).value, mean_of(b).value);
	if (a->reading->runs || b->reading->runs)
		return;
	if (verdict->mean_ratio > 1 && verdict->low <= limit) {
		verdict->tail = find_tail(a, b, verdict->ratio, limit, risk);
	} else if (verdict->mean_ratio < 1 && verdict->change != HWT_CHANGE_LOWER) {
		verdict->tail = find_tail(b, a, ratio_of(verdict->ratio, 1), limit, risk);
		if (verdict->tail == HWT_CHANGE_HIGHER)
			verdict->tail = HWT_CHANGE_LOWER;
	}
	if (verdict->tail == HWT_CHANGE_HIGHER && verdict->gate == HWT_GATE_PASS)
		verdict->gate = HWT_GATE_UNDECIDED;
}

static int get_values(const struct hwt_comparison *c, size_t position, size_t reading,
		      struct reading_values *values)
{
	const struct contender *contender = &c->contenders.items[position];

	values->reading = &contender->readings[reading];
	values->items = contender_values(c, contender, reading, &values->count);
	return values->items ? 0 : -ENOMEM;
}

static int update(const struct hwt_comparison *c, struct hwt_verdict *verdict, bool is_final)
{
	struct ratio_interval ratio = { NAN, 0, INFINITY };
	struct reading_values a = { 0 };
	struct reading_values b = { 0 };
	int err = get_values(c, verdict->a, verdict->reading, &a)
			  ?: get_values(c, verdict->b, verdict->reading, &b);

	verdict->method = NULL;
	verdict->reason = err ? NULL : why_incomparable(&b) ?: why_incomparable(&a);
	if (has_two_upper_bounds(c, verdict))
		verdict->reason =
			"both are only upper bounds: the commands are too small to measure";
	if (!err && !verdict->reason)
		err = find_ratio(c, verdict, &a, &b, is_final, &ratio);
	verdict->ratio = ratio.estimate;
	verdict->low = ratio.low;
	verdict->high = ratio.high;
	verdict->change = ratio_change(&ratio, verdict->tolerance);
	verdict->change_name = change_names[verdict->change];
	verdict->gate = apply_gate(c, verdict);
	verdict->mean_ratio = NAN;
	verdict->tail = HWT_CHANGE_SAME;
	if (verdict->method)
		check_tails(c, verdict, &a, &b);
	free(a.items);
	free(b.items);
	return err;
}

int verdicts_update(struct hwt_comparison *c, bool is_final)
{
	vec_for_each(verdict, &c->verdicts) {
		if (update(c, verdict, is_final))
			return -ENOMEM;
	}
	return 0;
}

const struct hwt_verdict *verdicts_worst(const struct hwt_comparison *c)
{
	const struct hwt_verdict *worst = c->verdicts.items;

	vec_for_each(verdict, &c->verdicts) {
		if (verdict->gate > worst->gate)
			worst = verdict;
	}
	return worst;
}

enum hwt_gate verdicts_gate(const struct hwt_comparison *c)
{
	const struct hwt_verdict *worst = verdicts_worst(c);

	if (!comparison_has_flag(c, HWT_COMPARISON_GATE))
		return HWT_GATE_NONE;
	if (!worst)
		return HWT_GATE_UNDECIDED;
	return worst->gate == HWT_GATE_NONE ? HWT_GATE_UNMEASURED : worst->gate;
}

/* A few runs can show a change. To rule one out, there must be enough to include a rare slow run.
 */
static bool is_clear(const struct hwt_comparison *c, const struct hwt_verdict *verdict)
{
	const bool has_gate = comparison_has_flag(c, HWT_COMPARISON_GATE);
	const bool suspects_tail =
		verdict->tail == HWT_CHANGE_INCONCLUSIVE && (!has_gate || verdict->mean_ratio > 1);

	if (verdict->reason)
		return true;
	if (has_gate ? verdict->high > 1 + c->options.fail_above
		     : verdict->change == HWT_CHANGE_INCONCLUSIVE)
		return false;
	if (verdict->gate == HWT_GATE_UNDECIDED)
		return verdict->tail == HWT_CHANGE_HIGHER;
	return !suspects_tail && (c->rounds >= ROUNDS_TO_SEE_TAIL ||
				  (!has_gate && verdict->change != HWT_CHANGE_SAME));
}

bool verdicts_are_clear(const struct hwt_comparison *c)
{
	if (verdicts_gate(c) == HWT_GATE_FAIL)
		return true;
	vec_for_each(verdict, &c->verdicts) {
		if (!is_clear(c, verdict))
			return false;
	}
	return true;
}

int hwt_comparison_verdict(const struct hwt_comparison *c, size_t position,
			   struct hwt_verdict *verdict)
{
	const int err = comparison_check_finished(c);

	if (err || position >= c->verdicts.count)
		return err;
	return options_fill(verdict, &c->verdicts.items[position], sizeof(*verdict)) ?: 1;
}
