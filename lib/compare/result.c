/* SPDX-License-Identifier: MIT */
/* The result of a comparison, with the table that people are shown. */
#include <math.h>
#include <string.h>

#include "base/match.h"
#include "base/statistics.h"
#include "compare/comparison.h"
#include "format/cell.h"

enum {
	/* Two names that are longer together get a row each, in place of a column. */
	LONGEST_HEADINGS = 26,
};

struct table_builder {
	struct hwt_comparison *c;
	struct text text; /* of the cell being filled */
	const char **cell;
	bool shows_parameter;
	bool shows_tag;
};

static void end_cell(struct table_builder *builder)
{
	*builder->cell++ = comparison_take_text(builder->c, &builder->text);
}

/* A NULL heading is skipped. */
static int begin_table(struct table_builder *builder, const char *const *headings, size_t count,
		       size_t most_rows)
{
	struct hwt_comparison_result *result = &builder->c->result;

	builder->cell =
		arena_alloc(&builder->c->arena, (most_rows + 1) * count * sizeof(*headings));
	if (!builder->cell)
		return -ENOMEM;
	result->cells = builder->cell;
	for (size_t i = 0; i < count; i++) {
		if (headings[i])
			*builder->cell++ = headings[i];
	}
	result->column_count = (size_t)(builder->cell - result->cells);
	return 0;
}

/* Fills the cells up to the contender's median. */
static void begin_row(struct table_builder *builder, size_t position, size_t reading)
{
	const struct contender *contender = &builder->c->contenders.items[position];
	const struct hwt_reading *median = &contender->medians.readings.items[reading];

	wording_add_name(&builder->text, median);
	end_cell(builder);
	if (builder->shows_parameter)
		*builder->cell++ = contender->parameter;
	if (builder->shows_tag)
		*builder->cell++ = contender->tag;
	wording_add_value(&builder->text, median);
	end_cell(builder);
}

/* With a gate, the question is not whether there is a change but whether it is over the limit. */
static void add_conclusion(struct text *text, const struct hwt_verdict *verdict)
{
	static const char gates[][12] = { [HWT_GATE_PASS] = "passes",
					  [HWT_GATE_UNDECIDED] = "undecided",
					  [HWT_GATE_FAIL] = "fails" };

	if (verdict->reason) {
		text_add(text, "not compared");
		return;
	}
	if (verdict->change != HWT_CHANGE_INCONCLUSIVE || !verdict->gate)
		text_add(text, verdict->change_name);
	if (verdict->tail == HWT_CHANGE_HIGHER || verdict->tail == HWT_CHANGE_LOWER)
		text_printf(text, "%s%s tail", text->length ? ", " : "",
			    verdict->tail == HWT_CHANGE_HIGHER ? "higher" : "lower");
	if (verdict->gate)
		text_printf(text, "%s%s", text->length ? ", " : "", gates[verdict->gate]);
}

static void end_row(struct table_builder *builder, const struct hwt_verdict *verdict)
{
	struct text *text = &builder->text;

	cell_add_change(text, verdict->ratio);
	end_cell(builder);
	if (match_equal(verdict->method, "exact")) {
		text_add(text, "exact");
	} else if (ratio_is_bounded(verdict->low, verdict->high)) {
		cell_add_change(text, verdict->low);
		text_add(text, " to ");
		cell_add_change(text, verdict->high);
	} else if (!isnan(verdict->ratio)) {
		text_add(text, "unbounded");
	}
	end_cell(builder);
	add_conclusion(text, verdict);
	end_cell(builder);
}

/* A column for each of the two contenders. */
static int make_pair_table(struct table_builder *builder, const struct contender *a,
			   const struct contender *b)
{
	const struct hwt_comparison *c = builder->c;
	const char *const headings[] = { "event", a->tag, b->tag, "change", "interval", "verdict" };
	const int err = begin_table(builder, headings, ARRAY_SIZE(headings), c->verdicts.count);

	for (size_t i = 0; !err && i < c->verdicts.count; i++) {
		begin_row(builder, c->verdicts.items[i].a, i);
		wording_add_value(&builder->text, &b->medians.readings.items[i]);
		end_cell(builder);
		end_row(builder, &c->verdicts.items[i]);
	}
	return err;
}

/* A row for each contender, under the one that it is compared with. */
static int make_long_table(struct table_builder *builder)
{
	const struct hwt_comparison *c = builder->c;
	const bool has_parameters = c->contenders.items[0].parameter;
	const bool has_tags =
		!has_parameters || c->options.baseline || comparison_has_shared_parameters(c);
	const char *const headings[RESULT_MOST_COLUMNS] = { "event",
							    has_parameters ? "parameter" : NULL,
							    has_tags ? "name" : NULL,
							    "median",
							    "change",
							    "interval",
							    "verdict" };
	const int err = begin_table(builder, headings, ARRAY_SIZE(headings), 2 * c->verdicts.count);

	builder->shows_parameter = has_parameters;
	builder->shows_tag = has_tags;
	for (size_t reading = 0; !err && reading < c->reading_count; reading++) {
		size_t reference = SIZE_MAX;

		for (size_t i = reading; i < c->verdicts.count; i += c->reading_count) {
			const struct hwt_verdict *verdict = &c->verdicts.items[i];

			if (verdict->a != reference) {
				reference = verdict->a;
				begin_row(builder, reference, reading);
				builder->cell += 2;
				*builder->cell++ = "reference";
			}
			begin_row(builder, verdict->b, reading);
			end_row(builder, verdict);
		}
	}
	return err;
}

static int add_lone_row(struct table_builder *builder, size_t reading)
{
	const struct contender *contender = &builder->c->contenders.items[0];
	const struct hwt_reading *median = &contender->medians.readings.items[reading];
	size_t count;
	double *values = contender_values(builder->c, contender, reading, &count);

	begin_row(builder, 0, reading);
	if (count > 1)
		cell_add_scaled(&builder->text, moments_of(values, count).mean, RESULT_DIGITS,
				median->unit);
	end_cell(builder);
	if (median->runs > 1)
		cell_add_scaled(&builder->text, median->stddev, 2, median->unit);
	end_cell(builder);
	if (median->has_bounds) {
		cell_add_scaled(&builder->text, median->low, RESULT_DIGITS, median->unit);
		text_add(&builder->text, " to ");
		cell_add_scaled(&builder->text, median->high, RESULT_DIGITS, median->unit);
	}
	end_cell(builder);
	free(values);
	return values ? 0 : -ENOMEM;
}

/* For one contender, which has nothing to be compared with. */
static int make_lone_table(struct table_builder *builder)
{
	static const char *const headings[] = { "event", "median", "mean", "stddev", "range" };
	int err = begin_table(builder, headings, ARRAY_SIZE(headings), builder->c->reading_count);

	for (size_t i = 0; !err && i < builder->c->reading_count; i++)
		err = add_lone_row(builder, i);
	return err;
}

static int make_table(struct hwt_comparison *c)
{
	const struct hwt_verdict *first = c->verdicts.items;
	const struct contender *a = c->verdicts.count ? &c->contenders.items[first->a] : NULL;
	const struct contender *b = c->verdicts.count ? &c->contenders.items[first->b] : NULL;
	struct table_builder builder = { .c = c };
	int err;

	if (!a)
		err = make_lone_table(&builder);
	else if (c->verdicts.count == c->reading_count && !b->parameter &&
		 strlen(a->tag) + strlen(b->tag) <= LONGEST_HEADINGS)
		err = make_pair_table(&builder, a, b);
	else
		err = make_long_table(&builder);
	if (!err)
		c->result.row_count =
			(size_t)(builder.cell - c->result.cells) / c->result.column_count;
	err = err ?: text_check(&builder.text);
	text_free(&builder.text);
	return err;
}

static bool has_caveat(const struct hwt_comparison *c, size_t position,
		       const struct hwt_reading *like)
{
	vec_for_each(contender, &c->contenders) {
		const struct hwt_reading *reading = &contender->readings[position];

		if (reading->status == like->status && match_equal(reading->reason, like->reason))
			return true;
	}
	return false;
}

/* Records carry the reason of each reading. People get each once, as a warning. */
static int warn_of_statuses(struct hwt_comparison *c)
{
	struct strmap reasons = { 0 };
	struct text names = { 0 };
	int err = 0;

	for (size_t i = 0; !err && i < c->reading_count * c->contenders.count; i++) {
		const struct hwt_reading *readings =
			c->contenders.items[i / c->reading_count].readings;
		const struct hwt_reading *reading = &readings[i % c->reading_count];
		size_t count = 0;

		if (!reading->reason || reading->status == HWT_STATUS_GONE ||
		    strmap_find(&reasons, reading->reason))
			continue;
		text_truncate(&names, 0);
		for (size_t j = 0; j < c->reading_count; j++) {
			if (has_caveat(c, j, reading))
				text_printf(&names, "%s%s", count++ ? ", " : "", readings[j].name);
		}
		err = strmap_add(&reasons, reading->reason) ? text_check(&names) : -ENOMEM;
		if (!err)
			err = comparison_warn(c, "%s %s %s: %s", text_string(&names),
					      count > 1 ? "are" : "is",
					      hwt_status_name(reading->status), reading->reason);
	}
	strmap_free(&reasons);
	text_free(&names);
	return err;
}

int result_build(struct hwt_comparison *c)
{
	struct hwt_comparison_result *result = &c->result;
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
	result->has_answer = !c->verdicts.count && c->contenders.items[0].run_count;
	vec_for_each(verdict, &c->verdicts)
		result->has_answer |= verdict->change != HWT_CHANGE_INCONCLUSIVE;
	err = functions_find_changes(c) ?: wording_describe(c) ?: make_table(c);
	c->record_warnings = c->warnings.count;
	err = err ?: warn_of_statuses(c) ?: vec_push(&c->warnings, NULL);
	result->warnings = c->warnings.items;
	result->size = err ? 0 : sizeof(*result);
	return err;
}
