/* SPDX-License-Identifier: MIT */
/* The result of a comparison in sentences: its finding, its gate, its method and its caveats. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/match.h"
#include "compare/comparison.h"
#include "format/cell.h"

enum {
	/* With more pairs than this, the finding names only the extremes. */
	MOST_DESCRIBED_PAIRS = 3,
	MOST_TAIL_WARNINGS = 10,
};

/* The name of a reading, without the privilege level, which the table has. */
static void add_reading(struct text *text, const struct hwt_reading *reading)
{
	text_add(text, reading->name);
	cell_add_bracketed(text, &reading->labels, IDENTITY_LABELS & ~BY(LEVEL));
}

void wording_add_name(struct text *text, const struct hwt_reading *reading)
{
	const char *level = labels_text(&reading->labels, HWT_LABEL_LEVEL);

	add_reading(text, reading);
	if (level)
		text_printf(text, " (%s)", level);
}

void wording_add_value(struct text *text, const struct hwt_reading *reading)
{
	text_add(text, reading_has_value(reading) ? cell_mark(reading->status) : "-");
	if (reading_has_value(reading) && reading_is_simulated(reading) &&
	    reading->kind == HWT_READING_COUNT)
		cell_add_quantity(text, reading->value, 1, NULL);
	else if (reading_has_value(reading))
		cell_add_scaled(text, reading->value, RESULT_DIGITS, reading->unit);
}

static const struct hwt_reading *median_of(const struct hwt_comparison *c, size_t contender,
					   size_t reading)
{
	return &c->contenders.items[contender].medians.readings.items[reading];
}

/* In a sweep of one command, the parameter says it all. */
static void add_contender(struct text *text, const struct hwt_comparison *c, size_t position)
{
	const struct hwt_comparison_options *options = &c->options;
	const struct contender *contender = &c->contenders.items[position];
	const bool is_against_file = options->baseline && !options->saved;

	if (contender->parameter && !options->baseline && options->count > 1 &&
	    !comparison_has_shared_parameters(c)) {
		text_add(text, contender->parameter);
		return;
	}
	if (is_against_file && position >= options->count)
		text_add(text, "the baseline");
	else
		text_printf(text, "'%s'", is_against_file ? contender->name : contender->tag);
	if (contender->parameter)
		text_printf(text, " at %s", contender->parameter);
}

/* Appends "duration_time (+12.0%) and task-clock (+3.1%)", and returns how many there are. */
static size_t list_changes(struct text *text, const struct hwt_comparison *c,
			   const struct hwt_verdict *pair, enum hwt_change change)
{
	size_t count = 0;

	for (size_t i = 0; i < c->reading_count; i++)
		count += pair[i].change == change;
	for (size_t i = 0, left = text ? count : 0; left; i++) {
		if (pair[i].change != change)
			continue;
		add_reading(text, median_of(c, pair->b, i));
		if (change != HWT_CHANGE_SAME) {
			text_add(text, " (");
			cell_add_change(text, pair[i].ratio);
			text_add_char(text, ')');
		}
		left--;
		text_add(text, left > 1 ? ", " : left ? " and " : "");
	}
	return count;
}

/* @pair has the verdicts of each reading of two contenders. */
static void describe_pair(struct text *text, const struct hwt_comparison *c,
			  const struct hwt_verdict *pair)
{
	const bool is_higher = list_changes(NULL, c, pair, HWT_CHANGE_HIGHER);
	const bool is_lower = list_changes(NULL, c, pair, HWT_CHANGE_LOWER);
	const bool is_same = list_changes(NULL, c, pair, HWT_CHANGE_SAME);

	text_add(text, text->length ? " " : "");
	if (!is_higher && !is_lower && !is_same) {
		text_add(text, "There is no clear difference between ");
		add_contender(text, c, pair->b);
		text_add(text, " and ");
		add_contender(text, c, pair->a);
		text_add_char(text, '.');
		return;
	}
	add_contender(text, c, pair->b);
	if (is_higher || is_lower)
		text_printf(text, " is %s than ", is_higher ? "higher" : "lower");
	else
		text_printf(text, " is within %g%% of ", 100 * pair->tolerance);
	add_contender(text, c, pair->a);
	text_add(text, " in ");
	list_changes(text, c, pair,
		     is_higher	? HWT_CHANGE_HIGHER
		     : is_lower ? HWT_CHANGE_LOWER
				: HWT_CHANGE_SAME);
	if (is_higher && is_lower) {
		text_add(text, ", and lower in ");
		list_changes(text, c, pair, HWT_CHANGE_LOWER);
	}
	text_add_char(text, '.');
}

/* The first reading that differs anywhere, and the pair in which it differs most. */
static void describe_extremes(struct text *text, const struct hwt_comparison *c)
{
	size_t reading = SIZE_MAX;
	size_t changed = 0;
	const struct hwt_verdict *extreme = NULL;

	vec_for_each(verdict, &c->verdicts) {
		if (verdict->change == HWT_CHANGE_LOWER || verdict->change == HWT_CHANGE_HIGHER)
			reading = MIN(reading, verdict->reading);
	}
	vec_for_each(verdict, &c->verdicts) {
		if (verdict->reading != reading ||
		    (verdict->change != HWT_CHANGE_LOWER && verdict->change != HWT_CHANGE_HIGHER))
			continue;
		changed++;
		if (!extreme || MAX(verdict->ratio, ratio_of(verdict->ratio, 1)) >
					MAX(extreme->ratio, ratio_of(extreme->ratio, 1)))
			extreme = verdict;
	}
	if (!extreme) {
		text_printf(text, "None of the %zu pairs shows a clear difference.",
			    c->verdicts.count / c->reading_count);
		return;
	}
	add_reading(text, median_of(c, extreme->b, reading));
	text_printf(text, " differs in %zu of %zu pairs, and most for ", changed,
		    c->verdicts.count / c->reading_count);
	add_contender(text, c, extreme->b);
	text_add(text, ": ");
	cell_add_change(text, extreme->ratio);
	text_add(text, " against ");
	add_contender(text, c, extreme->a);
	text_add_char(text, '.');
}

static void describe_lone(struct text *text, const struct hwt_comparison *c)
{
	add_contender(text, c, 0);
	vec_for_each(median, &c->contenders.items[0].medians.readings) {
		if (!reading_has_value(median))
			continue;
		text_add(text, " has a median ");
		add_reading(text, median);
		text_add(text, " of ");
		wording_add_value(text, median);
		text_add_char(text, '.');
		return;
	}
	text_add(text, " was not measured.");
}

static bool has_moved_tail(const struct hwt_verdict *verdict)
{
	return verdict->tail == HWT_CHANGE_HIGHER || verdict->tail == HWT_CHANGE_LOWER;
}

static void describe_finding(struct text *text, const struct hwt_comparison *c)
{
	const size_t most_pairs = c->contenders.items[0].parameter ? 1 : MOST_DESCRIBED_PAIRS;

	if (!c->verdicts.count)
		describe_lone(text, c);
	else if (c->verdicts.count > most_pairs * c->reading_count)
		describe_extremes(text, c);
	else
		for (size_t i = 0; i < c->verdicts.count; i += c->reading_count)
			describe_pair(text, c, &c->verdicts.items[i]);
	vec_for_each(verdict, &c->verdicts) {
		if (!has_moved_tail(verdict))
			continue;
		text_add(text, " But the tail of ");
		add_reading(text, median_of(c, verdict->b, verdict->reading));
		text_printf(text, " is %s for ", verdict->mean_ratio > 1 ? "higher" : "lower");
		add_contender(text, c, verdict->b);
		text_add(text, ", which moves the mean by ");
		cell_add_change(text, verdict->mean_ratio);
		text_add_char(text, '.');
		return;
	}
}

static void describe_failure(struct text *text, const struct hwt_comparison *c, const char *name)
{
	text_printf(text, "Gate failed: %s rose by more than %g%%", name,
		    100 * c->options.fail_above);
	functions_add_cause(text, c, verdicts_worst(c));
	text_add_char(text, '.');
}

static void describe_gate(struct text *text, const struct hwt_comparison *c)
{
	const struct hwt_verdict *worst = verdicts_worst(c);
	const double percent = 100 * c->options.fail_above;
	const enum hwt_gate gate = c->result.gate;
	struct text name = { 0 };

	if (worst)
		add_reading(&name, median_of(c, worst->b, worst->reading));
	if (worst && c->verdicts.count > c->reading_count) {
		text_add(&name, " of ");
		add_contender(&name, c, worst->b);
	}
	if (gate == HWT_GATE_PASS)
		text_printf(text, "Gate passed: no median rose by more than %g%%.", percent);
	else if (gate == HWT_GATE_FAIL)
		describe_failure(text, c, text_string(&name));
	else if (gate == HWT_GATE_UNMEASURED)
		text_printf(text, "Gate not checked: %s could not be compared.",
			    text_string(&name));
	else if (worst && worst->tail == HWT_CHANGE_HIGHER)
		text_printf(text,
			    "Gate undecided: the mean of %s rose by more than %g%%, but its median "
			    "shows no such rise.",
			    text_string(&name), percent);
	else
		text_printf(
			text,
			"Gate undecided: the runs do not show whether %s rose by more than %g%%.",
			worst ? text_string(&name) : "anything", percent);
	text->failed |= name.failed;
	text_free(&name);
}

/* Gets how many runs the contenders have that are not the baseline of commands. */
static void count_runs(const struct hwt_comparison *c, size_t *fewest, size_t *most)
{
	*fewest = SIZE_MAX;
	*most = 0;
	for (size_t i = 0; i < (c->options.saved ? c->contenders.count : c->options.count); i++) {
		*fewest = MIN(*fewest, c->contenders.items[i].medians.runs);
		*most = MAX(*most, c->contenders.items[i].medians.runs);
	}
}

static bool uses_method(const struct hwt_comparison *c, const char *method)
{
	vec_for_each(verdict, &c->verdicts) {
		if (match_equal(verdict->method, method))
			return true;
	}
	return false;
}

static bool is_all_exact(const struct hwt_comparison *c)
{
	vec_for_each(verdict, &c->verdicts) {
		if (verdict->method && strcmp(verdict->method, "exact") != 0)
			return false;
	}
	return uses_method(c, "exact");
}

static int warn_of_simulation(struct hwt_comparison *c)
{
	int err = 0;

	vec_for_each(contender, &c->contenders) {
		for (size_t i = 0; !err && contender->run_count && i < c->reading_count; i++) {
			const struct hwt_reading *median = &contender->medians.readings.items[i];
			struct remark remark = { .code = "simulated" };

			if (!reading_is_simulated(median) || median->status != HWT_STATUS_ESTIMATED)
				continue;
			if (!contender_is_exact(c, contender, i))
				remark.text =
					"its simulated counts differ from run to run, as threads, "
					"clocks or random numbers make them, so they are not exact";
			else if (median->runs == 1)
				remark.text =
					"it has one run, so nothing shows that its counts repeat";
			err = remark.text ? contender_warn_once(c, contender, &remark) : 0;
		}
	}
	return err;
}

static void describe_method(struct text *text, const struct hwt_comparison *c)
{
	bool is_unbounded = false;
	size_t fewest;
	size_t most;

	count_runs(c, &fewest, &most);
	text_add(text,
		 c->options.saved && uses_method(c, "means") ? "Summaries of " : "Medians of ");
	if (fewest < most)
		text_printf(text, "%zu to ", fewest);
	text_printf(text, "%zu%s run%s%s%s%s.", most, c->options.saved ? " saved" : "",
		    most == 1 ? "" : "s",
		    c->options.count > 1 || (c->options.saved && c->options.baseline) ? " each"
										      : "",
		    *c->stop_reason ? ", " : "", c->stop_reason);
	if (c->verdicts.count && !is_all_exact(c))
		text_printf(text, " With %g%% confidence, every interval holds the true change.",
			    100 * (1 - c->risk));
	vec_for_each(verdict, &c->verdicts)
		is_unbounded |= verdict->method && !ratio_is_bounded(verdict->low, verdict->high);
	if (is_unbounded && (!c->result.has_answer || c->result.gate == HWT_GATE_UNDECIDED))
		text_printf(text, " A verdict needs more runs%s.",
			    c->options.saved ? ", as from 'stat -r 10' or 'compare --save'" : "");
}

/* Nothing could be compared, the gate lacks a reading, or a contender lacks too many. */
static void describe_error(struct text *text, const struct hwt_comparison *c)
{
	const struct hwt_verdict *worst = verdicts_worst(c);
	const size_t limit = comparison_has_flag(c, HWT_COMPARISON_STRICT) ? 1 : c->reading_count;
	size_t compared = 0;

	vec_for_each(verdict, &c->verdicts)
		compared += !verdict->reason;
	if (worst && (!compared || c->result.gate == HWT_GATE_UNMEASURED)) {
		text_printf(text, "cannot compare %s: %s", worst->name, worst->reason);
		return;
	}
	for (size_t i = 0; i < c->options.count; i++) {
		for (size_t j = 0, missing = 0; j < c->reading_count; j++) {
			const struct hwt_reading *reading = &c->contenders.items[i].readings[j];

			if (reading_has_value(reading) || ++missing < limit)
				continue;
			text_printf(text, "cannot count %s: %s", reading->name,
				    reading->reason ?: hwt_status_name(reading->status));
			return;
		}
	}
}

static void describe_tail(struct text *text, const struct hwt_comparison *c,
			  const struct hwt_verdict *verdict)
{
	const struct hwt_reading *a = median_of(c, verdict->a, verdict->reading);
	const struct hwt_reading *b = median_of(c, verdict->b, verdict->reading);

	text_add(text, "the tail of ");
	add_reading(text, b);
	text_printf(text, " %s %s for ", has_moved_tail(verdict) ? "is" : "may be",
		    verdict->mean_ratio > 1 ? "higher" : "lower");
	add_contender(text, c, verdict->b);
	text_add(text, ": the mean moved by ");
	cell_add_change(text, verdict->mean_ratio);
	text_add(text, " and the median by ");
	cell_add_change(text, verdict->ratio);
	text_add(text, ", and the greatest value is ");
	cell_add_scaled(text, b->high, RESULT_DIGITS, b->unit);
	text_add(text, " against ");
	cell_add_scaled(text, a->high, RESULT_DIGITS, a->unit);
	text_add(text, has_moved_tail(verdict) ? "" : "; more runs would tell that from noise");
}

static int add_caveats(struct hwt_comparison *c, struct text *text)
{
	size_t tails = 0;
	size_t fewest;
	size_t most;
	int err = warn_of_simulation(c);

	count_runs(c, &fewest, &most);
	vec_for_each(verdict, &c->verdicts) {
		if (err || verdict->tail == HWT_CHANGE_SAME || tails++ >= MOST_TAIL_WARNINGS)
			continue;
		describe_tail(text, c, verdict);
		err = comparison_add_warning(c, comparison_take_text(c, text));
	}
	if (!err && c->is_cut_short)
		err = comparison_warn(c, "the runs were interrupted, so this is the result of the "
					 "rounds that were finished");
	if (!err && (uses_method(c, "unpaired") || uses_method(c, "means")))
		err = comparison_warn(
			c, "%s unpaired, so a change in the machine's load counts as a difference",
			c->options.baseline || c->options.saved ? "saved runs are"
			: c->block_count > 1			? "runs with different setups are"
								: "so few runs are compared");
	if (!err && c->result.gate == HWT_GATE_PASS && fewest < ROUNDS_TO_SEE_TAIL &&
	    !is_all_exact(c))
		err = comparison_warn(c,
				      "so few runs may all miss a slowdown that strikes only some; "
				      "allow %d to see one that strikes a tenth",
				      ROUNDS_TO_SEE_TAIL);
	return err;
}

int wording_describe(struct hwt_comparison *c)
{
	struct hwt_comparison_result *result = &c->result;
	struct text text = { 0 };
	int err;

	describe_error(&text, c);
	result->error = comparison_take_text(c, &text);
	describe_finding(&text, c);
	result->finding_text = comparison_take_text(c, &text);
	describe_method(&text, c);
	result->method_text = comparison_take_text(c, &text);
	if (result->gate != HWT_GATE_NONE)
		describe_gate(&text, c);
	result->gate_text = comparison_take_text(c, &text);
	err = add_caveats(c, &text) ?: text_check(&text);
	text_free(&text);
	return err;
}
