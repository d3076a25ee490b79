/* SPDX-License-Identifier: MIT */
#include "commands/compare/digest.h"

#include <string.h>

#include "commands/compare/judge.h"
#include "format/digits.h"

enum {
	SIGNIFICANT_DIGITS = 4
};

enum result_column {
	RESULT_EVENT,
	RESULT_PAIR,
	RESULT_A,
	RESULT_B,
	RESULT_CHANGE,
	RESULT_INTERVAL,
	RESULT_VERDICT,
	RESULT_COLUMNS
};

struct maker {
	struct digest *digest;
	const struct study *study;
	struct text text;
	bool failed;
};

const char *digest_unit(const char *unit, double value, double *divisor)
{
	static const char *const times[] = { "ns", "us", "ms", "s" };
	static const char *const sizes[] = { "bytes", "KiB", "MiB", "GiB" };
	const char *const *units = !strcmp(unit, times[0]) ? times : sizes;
	const double step = units == times ? 1000 : 1024;
	size_t i = 0;

	*divisor = 1;
	if (strcmp(unit, units[0]) != 0)
		return unit;
	for (; i + 1 < ARRAY_SIZE(times) && value >= *divisor * step; i++)
		*divisor *= step;
	return units[i];
}

/* Takes what was added to the maker's text. */
static const char *take(struct maker *maker)
{
	const char *copy = arena_strdup(&maker->digest->arena, text_string(&maker->text));

	maker->failed |= !copy;
	text_truncate(&maker->text, 0);
	return copy;
}

static void add_value(struct text *text, double value, const char *unit)
{
	const size_t start = text->length;
	double divisor;

	unit = digest_unit(unit, value, &divisor);
	digits_add_number(text, value / divisor, SIGNIFICANT_DIGITS);
	digits_group(text, start);
	if (*unit)
		text_printf(text, " %s", unit);
}

static struct field median_field(struct maker *maker, const struct side *side, size_t measure,
				 struct hwt_reading *summary)
{
	if (study_summarise(maker->study, side, measure, summary)) {
		maker->failed = true;
		*summary = (struct hwt_reading){ .status = HWT_STATUS_NOT_COUNTED };
	}
	if (!reading_has_value(summary))
		return field_text("-");
	if (summary->status != HWT_STATUS_OK)
		text_add_char(&maker->text, '~');
	add_value(&maker->text, summary->value, summary->unit);
	return field_text(take(maker));
}

static void add_change(struct text *text, double ratio)
{
	if (isinf(ratio))
		text_add(text, "+inf");
	else if (ratio == 1)
		text_add(text, "0%");
	else
		text_printf(text, "%+.*f%%", ratio >= 2 ? 0 : 1, 100 * (ratio - 1));
}

static void add_verdict(struct maker *maker, const struct finding *finding)
{
	const struct study *study = maker->study;
	const struct side *b = &study->sides.items[finding->b];

	if (finding->obstacle)
		text_add(&maker->text, "not compared");
	else if (finding->verdict == RATIO_SAME)
		text_printf(&maker->text, "same within %g%%", 100 * study->settings->tolerance);
	else if (finding->verdict == RATIO_INCONCLUSIVE)
		text_add(&maker->text, "inconclusive");
	else
		text_printf(&maker->text, "%s%s%s", study->command_count > 1 ? b->tag : "",
			    study->command_count > 1 ? " is " : "",
			    ratio_verdict_name(finding->verdict));
}

static struct field event_field(struct maker *maker, const struct hwt_reading *measure)
{
	const char *pmu = labels_text(&measure->labels, HWT_LABEL_PMU);
	const char *level = labels_text(&measure->labels, HWT_LABEL_LEVEL);

	text_add(&maker->text, measure->name);
	if (pmu)
		text_printf(&maker->text, " [%s]", pmu);
	if (level)
		text_printf(&maker->text, " (%s)", level);
	return field_text(take(maker));
}

static void add_finding(struct maker *maker, const struct finding *finding)
{
	const struct study *study = maker->study;
	const struct side *a = &study->sides.items[finding->a];
	const struct side *b = &study->sides.items[finding->b];
	const struct ratio *ratio = &finding->ratio;
	struct field row[RESULT_COLUMNS] = { event_field(maker, &b->measures[finding->measure]) };
	struct hwt_reading summary;

	if (study->findings.count > study->measure_count)
		row[RESULT_PAIR] = field_text(b->tag);
	row[RESULT_A] = median_field(maker, a, finding->measure, &summary);
	row[RESULT_B] = median_field(maker, b, finding->measure, &summary);
	if (!isnan(ratio->estimate)) {
		add_change(&maker->text, ratio->estimate);
		row[RESULT_CHANGE] = field_text(take(maker));
		row[RESULT_INTERVAL] = field_text("unbounded");
	}
	if (ratio_is_bounded(ratio)) {
		add_change(&maker->text, ratio->low);
		text_add(&maker->text, " to ");
		add_change(&maker->text, ratio->high);
		row[RESULT_INTERVAL] = field_text(take(maker));
	}
	add_verdict(maker, finding);
	row[RESULT_VERDICT] = field_text(take(maker));
	maker->failed |= listing_add(&maker->digest->results, row) != 0;
}

static void list_findings(struct maker *maker)
{
	const struct study *study = maker->study;
	const struct finding *first = study->findings.items;
	const bool has_one_pair = study->findings.count == study->measure_count;
	const struct listing_column wanted[RESULT_COLUMNS] = {
		{ .heading = "event" },
		{ .heading = has_one_pair ? NULL : "command" },
		{ .heading = study->sides.items[first->a].tag },
		{ .heading = has_one_pair ? study->sides.items[first->b].tag : "it" },
		{ .heading = "change" },
		{ .heading = "interval" },
		{ .heading = "verdict" },
	};
	struct listing_column *columns = arena_alloc(&maker->digest->arena, sizeof(wanted));

	maker->failed |= !columns;
	if (!columns)
		return;
	memcpy(columns, wanted, sizeof(wanted));
	maker->digest->results =
		(struct listing){ .columns = columns, .column_count = RESULT_COLUMNS };
	vec_for_each(finding, &study->findings)
		add_finding(maker, finding);
}

/* One command alone has nothing to be compared with. */
static void list_medians(struct maker *maker)
{
	static const struct listing_column columns[] = { { .heading = "event" },
							 { .heading = "median" },
							 { .heading = "range" } };
	const struct side *side = maker->study->sides.items;

	maker->digest->results =
		(struct listing){ .columns = columns, .column_count = ARRAY_SIZE(columns) };
	for (size_t i = 0; i < maker->study->measure_count; i++) {
		struct field row[ARRAY_SIZE(columns)] = { event_field(maker, &side->measures[i]) };
		struct hwt_reading summary;

		row[1] = median_field(maker, side, i, &summary);
		if (summary.has_bounds) {
			add_value(&maker->text, summary.low, summary.unit);
			text_add(&maker->text, " to ");
			add_value(&maker->text, summary.high, summary.unit);
			row[2] = field_text(take(maker));
		}
		maker->failed |= listing_add(&maker->digest->results, row) != 0;
	}
}

static void list_commands(struct maker *maker)
{
	static const struct listing_column columns[] = { { .heading = "" }, { .heading = "" } };
	const struct study *study = maker->study;

	maker->digest->commands =
		(struct listing){ .columns = columns, .column_count = ARRAY_SIZE(columns) };
	for (size_t i = 0; i < study->sides.count; i++) {
		/* A baseline comes first. */
		const struct side *side =
			&study->sides.items[(i + study->command_count) % study->sides.count];
		const struct field row[] = { field_text(side->tag), field_text(side->name) };

		maker->failed |= listing_add(&maker->digest->commands, row) != 0;
	}
}

static void describe_method(struct maker *maker)
{
	const struct study *study = maker->study;
	const size_t runs = study->sides.items[0].run_count;
	bool is_unpaired = false;
	bool is_unbounded = false;

	vec_for_each(finding, &study->findings) {
		is_unpaired |= finding->method && !strcmp(finding->method, "unpaired");
		is_unbounded |= finding->method && !ratio_is_bounded(&finding->ratio);
	}
	text_printf(&maker->text, "Medians of %zu run%s%s, %s.", runs, runs == 1 ? "" : "s",
		    study->command_count > 1 ? " each" : "", study->ending);
	if (study->findings.count)
		text_printf(&maker->text, " The intervals hold together with %g%% confidence.",
			    100 * (1 - study->settings->risk));
	if (is_unpaired)
		text_printf(
			&maker->text,
			" %s unpaired, so a change in the machine's load counts as a difference.",
			study->settings->baseline ? "Saved runs are" : "So few runs are compared");
	if (is_unbounded)
		text_add(&maker->text, " A verdict needs more runs.");
	maker->digest->method = take(maker);
}

static void describe_gate(struct maker *maker)
{
	const struct study *study = maker->study;
	const struct finding *worst = judge_worst(study);
	const double percent = 100 * study->settings->fail_above;
	const enum gate gate = judge_gate(study);
	const struct side *side = worst ? &study->sides.items[worst->b] : NULL;
	const char *name = side ? side->measures[worst->measure].name : "anything";

	if (gate == GATE_PASS)
		text_printf(&maker->text, "Gate passed: nothing rose by more than %g%%.", percent);
	else if (gate == GATE_FAIL)
		text_printf(&maker->text, "Gate failed: %s rose by more than %g%%.", name, percent);
	else if (gate == GATE_UNMEASURED)
		text_printf(&maker->text, "Gate not judged: %s could not be compared.", name);
	else
		text_printf(&maker->text,
			    "Gate undecided: the runs do not show whether %s rose by more than "
			    "%g%%.",
			    name, percent);
	maker->digest->gate = take(maker);
}

int digest_make(struct digest *digest, const struct study *study)
{
	struct maker maker = { .digest = digest, .study = study };

	list_commands(&maker);
	if (study->findings.count)
		list_findings(&maker);
	else
		list_medians(&maker);
	describe_method(&maker);
	if (settings_have_gate(study->settings))
		describe_gate(&maker);
	maker.failed |= maker.text.failed;
	text_free(&maker.text);
	return maker.failed ? error_no_memory() : 0;
}

void digest_release(struct digest *digest)
{
	listing_free(&digest->commands);
	listing_free(&digest->results);
	arena_free(&digest->arena);
}
