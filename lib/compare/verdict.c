/* SPDX-License-Identifier: MIT */
/* From the runs so far to verdicts, and to the answer of the gate. */
#include <math.h>
#include <string.h>

#include "base/options.h"
#include "compare/comparison.h"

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
static const char *why_incomparable(const struct hwt_reading *reading, const double *values,
				    size_t count)
{
	if (!reading_has_value(reading) || reading->status == HWT_STATUS_PARTIAL)
		return reading->reason ? reading->reason : "a run has no whole value";
	for (size_t i = 0; i < count; i++) {
		if (values[i] < 0)
			return "a value is negative, so a ratio means nothing; redefine the metric";
	}
	return NULL;
}

/* Each start of hwtally has another size, so two such bounds differ even for the same command. */
static bool has_two_upper_bounds(const struct hwt_comparison *c, const struct hwt_verdict *verdict)
{
	return c->options.baseline && !strcmp(verdict->name, "peak_memory") &&
	       c->contenders.items[verdict->a].readings[verdict->reading].status ==
		       HWT_STATUS_ESTIMATED &&
	       c->contenders.items[verdict->b].readings[verdict->reading].status ==
		       HWT_STATUS_ESTIMATED;
}

static enum hwt_gate apply_gate(const struct hwt_comparison *c, const struct hwt_verdict *verdict)
{
	const enum hwt_status a = c->contenders.items[verdict->a].readings[verdict->reading].status;
	const bool is_default = c->options.commands && !c->options.events;
	const double limit = 1 + c->options.fail_above;

	if (!comparison_has_flag(c, HWT_COMPARISON_GATE))
		return HWT_GATE_NONE;
	if (has_two_upper_bounds(c, verdict))
		return is_default ? HWT_GATE_NONE : HWT_GATE_UNDECIDED;
	/* Nobody asked for a default event, so the baseline may lack it. */
	if (verdict->reason)
		return is_default && c->options.baseline && a == HWT_STATUS_GONE
			       ? HWT_GATE_NONE
			       : HWT_GATE_UNMEASURED;
	if (verdict->low > limit)
		return HWT_GATE_FAIL;
	if (!is_default && a == HWT_STATUS_ESTIMATED)
		return HWT_GATE_UNDECIDED;
	return verdict->high <= limit ? HWT_GATE_PASS : HWT_GATE_UNDECIDED;
}

static int update(const struct hwt_comparison *c, struct hwt_verdict *verdict,
		  enum ratio_looks looks)
{
	const struct contender *a = &c->contenders.items[verdict->a];
	const struct contender *b = &c->contenders.items[verdict->b];
	size_t a_count;
	size_t b_count;
	double *a_values = contender_values(c, a, verdict->reading, &a_count);
	double *b_values = contender_values(c, b, verdict->reading, &b_count);
	const double risk = risk_of_each(c);
	struct ratio_interval ratio = { NAN, 0, INFINITY };

	verdict->reason =
		why_incomparable(&b->readings[verdict->reading], b_values, b_count)
			?: why_incomparable(&a->readings[verdict->reading], a_values, a_count);
	if (has_two_upper_bounds(c, verdict))
		verdict->reason =
			"both are only upper bounds: the commands are too small to measure";
	if (verdict->reason || !a_values || !b_values) {
		verdict->method = NULL;
	} else if (c->options.baseline ||
		   (looks == RATIO_ONE_LOOK && !ratio_pairs_suffice(b_count, risk, looks))) {
		verdict->method = "unpaired";
		ratio = ratio_unpaired(a_values, a_count, b_values, b_count, risk);
	} else {
		for (size_t i = 0; i < b_count; i++)
			b_values[i] = ratio_of(a_values[i], b_values[i]);
		verdict->method = looks == RATIO_ONE_LOOK ? "paired" : "sequential";
		ratio = ratio_paired(b_values, b_count, risk, looks);
	}
	verdict->ratio = ratio.estimate;
	verdict->low = ratio.low;
	verdict->high = ratio.high;
	verdict->change = ratio_change(&ratio, verdict->tolerance);
	verdict->change_name = change_names[verdict->change];
	verdict->gate = apply_gate(c, verdict);
	free(a_values);
	free(b_values);
	return a_values && b_values ? 0 : -ENOMEM;
}

int verdicts_update(struct hwt_comparison *c, enum ratio_looks looks)
{
	vec_for_each(verdict, &c->verdicts) {
		if (update(c, verdict, looks))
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

bool verdicts_are_clear(const struct hwt_comparison *c)
{
	if (comparison_has_flag(c, HWT_COMPARISON_GATE))
		return verdicts_gate(c) != HWT_GATE_UNDECIDED;
	vec_for_each(verdict, &c->verdicts) {
		if (!verdict->reason && verdict->change == HWT_CHANGE_INCONCLUSIVE)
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
