/* SPDX-License-Identifier: MIT */
/* The result of a comparison, with the words and rounded figures that people are shown. */
#include <math.h>
#include <string.h>

#include "compare/comparison.h"
#include "format/cell.h"

enum {
	SIGNIFICANT_DIGITS = 4
};

struct result_builder {
	struct hwt_comparison *c;
	struct text text;
	const char **cell; /* the next to be filled */
};

/* Moves the text to the comparison. */
static const char *take(struct result_builder *builder)
{
	const char *copy = arena_strdup(&builder->c->arena, text_string(&builder->text));

	builder->text.failed |= !copy;
	text_truncate(&builder->text, 0);
	return copy;
}

static void end_cell(struct result_builder *builder)
{
	*builder->cell++ = builder->text.length ? take(builder) : NULL;
}

static void add_name(struct result_builder *builder, const struct hwt_reading *reading)
{
	const char *pmu = labels_text(&reading->labels, HWT_LABEL_PMU);
	const char *level = labels_text(&reading->labels, HWT_LABEL_LEVEL);

	text_add(&builder->text, reading->name);
	if (pmu)
		text_printf(&builder->text, " [%s]", pmu);
	if (level)
		text_printf(&builder->text, " (%s)", level);
	end_cell(builder);
}

static void add_median(struct result_builder *builder, const struct hwt_reading *median)
{
	text_add(&builder->text, reading_has_value(median) ? cell_mark(median->status) : "-");
	if (reading_has_value(median))
		cell_add_scaled(&builder->text, median->value, SIGNIFICANT_DIGITS, median->unit);
	end_cell(builder);
}

static void add_change(struct text *text, double ratio)
{
	if (isinf(ratio))
		text_add(text, "+inf");
	else if (ratio == 1)
		text_add(text, "0%");
	else if (!isnan(ratio))
		text_printf(text, "%+.*f%%", ratio >= 2 ? 0 : 1, 100 * (ratio - 1));
}

static void add_verdict_row(struct result_builder *builder, const struct hwt_verdict *verdict)
{
	const struct hwt_comparison *c = builder->c;
	const struct contender *b = &c->contenders.items[verdict->b];
	struct text *text = &builder->text;

	add_name(builder, &b->readings[verdict->reading]);
	if (c->verdicts.count > c->reading_count)
		*builder->cell++ = b->tag;
	add_median(builder,
		   &c->contenders.items[verdict->a].medians.readings.items[verdict->reading]);
	add_median(builder, &b->medians.readings.items[verdict->reading]);
	add_change(text, verdict->ratio);
	end_cell(builder);
	if (ratio_is_bounded(verdict->low, verdict->high)) {
		add_change(text, verdict->low);
		text_add(text, " to ");
		add_change(text, verdict->high);
	} else if (!isnan(verdict->ratio)) {
		text_add(text, "unbounded");
	}
	end_cell(builder);
	if (verdict->reason)
		text_add(text, "not compared");
	else if (verdict->change == HWT_CHANGE_SAME)
		text_printf(text, "same within %g%%", 100 * verdict->tolerance);
	else if (verdict->change == HWT_CHANGE_INCONCLUSIVE || c->options.count == 1)
		text_add(text, verdict->change_name);
	else
		text_printf(text, "%s is %s", b->tag, verdict->change_name);
	end_cell(builder);
}

static void add_lone_row(struct result_builder *builder, const struct hwt_reading *median)
{
	add_name(builder, median);
	add_median(builder, median);
	if (median->has_bounds) {
		cell_add_scaled(&builder->text, median->low, SIGNIFICANT_DIGITS, median->unit);
		text_add(&builder->text, " to ");
		cell_add_scaled(&builder->text, median->high, SIGNIFICANT_DIGITS, median->unit);
	}
	end_cell(builder);
}

/* A NULL heading is skipped. */
static int begin_table(struct result_builder *builder, const char *const *headings, size_t count,
		       size_t rows)
{
	struct hwt_comparison_result *result = &builder->c->result;

	builder->cell = arena_alloc(&builder->c->arena, (rows + 1) * count * sizeof(*headings));
	if (!builder->cell)
		return -ENOMEM;
	result->cells = builder->cell;
	for (size_t i = 0; i < count; i++) {
		if (headings[i])
			*builder->cell++ = headings[i];
	}
	result->column_count = (size_t)(builder->cell - result->cells);
	result->row_count = rows + 1;
	return 0;
}

static int make_verdict_table(struct result_builder *builder)
{
	const struct hwt_comparison *c = builder->c;
	const bool has_one_pair = c->verdicts.count == c->reading_count;
	const char *command = has_one_pair ? NULL : "command";
	const char *a = c->contenders.items[c->verdicts.items[0].a].tag;
	const char *b = has_one_pair ? c->contenders.items[c->verdicts.items[0].b].tag : "it";
	const char *const headings[RESULT_MOST_COLUMNS] = { "event",  command,	  a,	    b,
							    "change", "interval", "verdict" };
	const int err = begin_table(builder, headings, ARRAY_SIZE(headings), c->verdicts.count);

	for (size_t i = 0; !err && i < c->verdicts.count; i++)
		add_verdict_row(builder, &c->verdicts.items[i]);
	return err;
}

/* For one contender, which has nothing to be compared with. */
static int make_lone_table(struct result_builder *builder)
{
	static const char *const headings[] = { "event", "median", "range" };
	const int err =
		begin_table(builder, headings, ARRAY_SIZE(headings), builder->c->reading_count);

	for (size_t i = 0; !err && i < builder->c->reading_count; i++)
		add_lone_row(builder, &builder->c->contenders.items[0].medians.readings.items[i]);
	return err;
}

static const char *describe_method(struct result_builder *builder)
{
	const struct hwt_comparison *c = builder->c;
	struct text *text = &builder->text;
	bool is_unpaired = false;
	bool is_unbounded = false;

	vec_for_each(verdict, &c->verdicts) {
		is_unpaired |= verdict->method && !strcmp(verdict->method, "unpaired");
		is_unbounded |= verdict->method && !ratio_is_bounded(verdict->low, verdict->high);
	}
	text_printf(text, "Medians of %zu run%s%s, %s.", c->rounds, c->rounds == 1 ? "" : "s",
		    c->options.count > 1 ? " each" : "", c->stop_reason);
	if (c->verdicts.count)
		text_printf(text, " The intervals hold together with %g%% confidence.",
			    100 * (1 - c->risk));
	if (is_unpaired)
		text_printf(
			text,
			" %s unpaired, so a change in the machine's load counts as a difference.",
			c->options.baseline ? "Saved runs are" : "So few runs are compared");
	if (is_unbounded)
		text_add(text, " A verdict needs more runs.");
	return take(builder);
}

static const char *describe_gate(struct result_builder *builder)
{
	const struct hwt_verdict *worst = verdicts_worst(builder->c);
	const char *name = worst ? worst->name : "anything";
	const double percent = 100 * builder->c->options.fail_above;
	const enum hwt_gate gate = builder->c->result.gate;
	struct text *text = &builder->text;

	if (gate == HWT_GATE_PASS)
		text_printf(text, "Gate passed: nothing rose by more than %g%%.", percent);
	else if (gate == HWT_GATE_FAIL)
		text_printf(text, "Gate failed: %s rose by more than %g%%.", name, percent);
	else if (gate == HWT_GATE_UNMEASURED)
		text_printf(text, "Gate not checked: %s could not be compared.", name);
	else
		text_printf(
			text,
			"Gate undecided: the runs do not show whether %s rose by more than %g%%.",
			name, percent);
	return take(builder);
}

/* Nothing could be compared, the gate lacks a reading, or a contender lacks too many. */
static const char *describe_error(struct result_builder *builder)
{
	const struct hwt_comparison *c = builder->c;
	const struct hwt_verdict *worst = verdicts_worst(c);
	const size_t limit = comparison_has_flag(c, HWT_COMPARISON_STRICT) ? 1 : c->reading_count;
	size_t compared = 0;

	vec_for_each(verdict, &c->verdicts)
		compared += !verdict->reason;
	if (worst && (!compared || c->result.gate == HWT_GATE_UNMEASURED)) {
		text_printf(&builder->text, "cannot compare %s: %s", worst->name, worst->reason);
		return take(builder);
	}
	for (size_t i = 0; i < c->options.count; i++) {
		for (size_t j = 0, missing = 0; j < c->reading_count; j++) {
			const struct hwt_reading *reading = &c->contenders.items[i].readings[j];

			if (reading_has_value(reading) || ++missing < limit)
				continue;
			text_printf(&builder->text, "cannot count %s: %s", reading->name,
				    reading->reason ?: hwt_status_name(reading->status));
			return take(builder);
		}
	}
	return NULL;
}

/* Records carry the reason of each reading. People get each once, as a warning. */
static int warn_of_statuses(struct hwt_comparison *c)
{
	int err = 0;

	for (size_t i = 0; i < c->reading_count; i++) {
		const char *last = "";

		vec_for_each(contender, &c->contenders) {
			const struct hwt_reading *reading = &contender->readings[i];

			if (err || !reading->reason || !strcmp(reading->reason, last) ||
			    reading->status == HWT_STATUS_GONE)
				continue;
			last = reading->reason;
			err = comparison_warn(c, "%s is %s: %s", reading->name,
					      hwt_status_name(reading->status), last);
		}
	}
	return err;
}

int result_build(struct hwt_comparison *c)
{
	struct hwt_comparison_result *result = &c->result;
	struct result_builder builder = { .c = c };
	const size_t count = c->contenders.count;
	const char **names = arena_alloc(&c->arena, 2 * count * sizeof(*names));
	int err;

	if (!names)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		names[i] = c->contenders.items[i].name;
		names[count + i] = c->contenders.items[i].tag;
		if (contender_set_medians(c, &c->contenders.items[i]))
			return -ENOMEM;
	}
	result->contender_count = count;
	result->names = names;
	result->tags = names + count;
	result->gate = verdicts_gate(c);
	result->has_answer = !c->verdicts.count && c->rounds;
	vec_for_each(verdict, &c->verdicts)
		result->has_answer |= verdict->change != HWT_CHANGE_INCONCLUSIVE;
	result->error = describe_error(&builder);
	result->method_text = describe_method(&builder);
	result->gate_text = result->gate == HWT_GATE_NONE ? NULL : describe_gate(&builder);
	c->record_warnings = c->warnings.count;
	err = c->verdicts.count ? make_verdict_table(&builder) : make_lone_table(&builder);
	if (!err)
		err = text_check(&builder.text) ?: warn_of_statuses(c) ?: vec_push(&c->warnings, NULL);
	text_free(&builder.text);
	result->warnings = c->warnings.items;
	result->size = err ? 0 : sizeof(*result);
	return err;
}
