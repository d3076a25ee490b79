/* SPDX-License-Identifier: MIT */
#include "bench/results.h"

#include <math.h>

#include "bench/handle.h"

struct collector {
	struct hwt_bench *bench;
	const struct selection *selection;
	struct hwt_frame all; /* with each index of the selection but the metrics' */
	struct evaluation evaluation;
};

static const char *unless_empty(const char *text)
{
	return *text ? text : NULL;
}

static void describe(const struct collector *collector, struct hwt_reading *reading)
{
	const struct selection *selection = collector->selection;
	const size_t index = reading->index;

	if (index < selection->ticks) {
		reading->name = selection->events->list.items[index].name;
		reading->unit = selection->events->list.items[index].unit;
	} else if (index < selection->first_msr) {
		reading->name = ISA_NATIVE->ticks_name;
	} else {
		reading->name =
			collector->bench->msr_config.lines.items[index - selection->first_msr].name;
	}
}

/* A snippet runs on one CPU, so which the other kind is does not matter, and all bits are set. */
static struct core_kinds other_kind_of_core(const struct selection *selection, size_t index)
{
	return (struct core_kinds){
		.counted = (kind_set)~0U,
		.ran_on_others = true,
		.is_optional = index < selection->ticks &&
			       selection->events->list.items[index].is_metric_input,
	};
}

static int take_outcome(struct collector *collector, size_t index, const struct outcome *outcome)
{
	struct hwt_reading reading = {
		.index = index,
		.unit = "",
		.status = outcome->status,
		.reason = unless_empty(outcome->reason),
		.source = unless_empty(outcome->source),
	};

	describe(collector, &reading);
	if (!outcome->is_known) {
		reading_degrade(
			&reading, HWT_STATUS_NOT_COUNTED,
			"this CPU's kind of core does not count it; choose another with -cpu");
		reading.kinds = other_kind_of_core(collector->selection, index);
	}
	labels_set_text(&reading.labels, HWT_LABEL_LEVEL, unless_empty(outcome->level));
	reading_set_value(&reading, outcome->figure.value);
	if (collector->bench->numbers[HWT_BENCH_RANGE] || reading.status == HWT_STATUS_ESTIMATED ||
	    reading.status == HWT_STATUS_CONTENDED)
		reading_set_bounds(&reading, outcome->figure.low, outcome->figure.high);
	return vec_push(&collector->all.readings, reading);
}

static bool needs_elapsed_time(const struct formula *formula)
{
	for (; formula; formula = formula->next) {
		for (size_t i = 0; i < formula->node_count; i++) {
			if (formula->nodes[i].op == EXPR_NAME &&
			    formula->nodes[i].input == FORMULA_ELAPSED)
				return true;
		}
	}
	return false;
}

static int evaluate(struct collector *collector, const formula_vec *formulas)
{
	const struct event *events = collector->selection->events->list.items;
	const int err = evaluation_prepare(&collector->evaluation, &collector->all, formulas);

	if (err)
		return err;
	evaluation_apply(&collector->evaluation, &collector->all);
	vec_for_each(reading, &collector->evaluation.readings) {
		if (needs_elapsed_time(events[reading->index].formula)) {
			reading->status = HWT_STATUS_UNSUPPORTED;
			reading->reason = "it needs the elapsed time, which a copy of a snippet "
					  "lacks; divide by task-clock instead";
		}
	}
	return 0;
}

/* Replaces *@text with a copy that the results own. */
static bool keep(struct results *results, const char **text)
{
	return !*text || (*text = arena_strdup(&results->arena, *text));
}

static int publish_one(struct hwt_bench *bench, struct hwt_reading reading, size_t place)
{
	struct results *results = &bench->results;
	bool is_kept;

	if (reading_is_dispensable(&reading))
		return 0;
	if (bench->numbers[HWT_BENCH_REMOVE_EMPTY_EVENTS] && reading.status == HWT_STATUS_OK &&
	    fabs(reading.value) < 0.005)
		return 0;
	reading.index = place;
	/* A cost for each copy has no rate. */
	reading.kind = HWT_READING_RATIO;
	labels_set_text(&reading.labels, HWT_LABEL_BENCHMARK, bench->texts[HWT_BENCH_NAME]);
	is_kept = keep(results, &reading.name) && keep(results, &reading.unit) &&
		  keep(results, &reading.reason) && keep(results, &reading.source);
	for (enum hwt_label label = 0; is_kept && (int)label < LABEL_COUNT; label++) {
		if (labels_have(&reading.labels, label) && label_is_text(label))
			is_kept = keep(results, &reading.labels.values[label].text);
	}
	return is_kept ? vec_push(&results->frame.readings, reading) : -ENOMEM;
}

/* Publishes the indices from @first to before @end, at the places from *@place on. */
static int publish(struct collector *collector, size_t first, size_t end, size_t *place)
{
	const struct selection *selection = collector->selection;
	int err = 0;

	vec_for_each(reading, &collector->all.readings) {
		const size_t index = reading->index;

		if (!err && index >= first && index < end &&
		    (index >= selection->ticks || !selection->events->list.items[index].is_hidden))
			err = publish_one(collector->bench, *reading, *place + index - first);
	}
	*place += end - first;
	return err;
}

static int by_index(const void *a, const void *b)
{
	const struct hwt_reading *left = a;
	const struct hwt_reading *right = b;

	return (left->index > right->index) - (left->index < right->index);
}

static int publish_all(struct collector *collector)
{
	const struct selection *selection = collector->selection;
	const size_t order[][2] = {
		{ selection->ticks, selection->first_msr },
		{ selection->callers, selection->ticks },
		{ 0, selection->callers },
		{ selection->first_msr, selection->count },
	};
	size_t place = 0;
	int err = 0;

	for (size_t i = 0; !err && i < collector->evaluation.readings.count; i++)
		err = vec_push(&collector->all.readings, collector->evaluation.readings.items[i]);
	vec_sort(&collector->all.readings, by_index);
	for (size_t i = 0; !err && i < ARRAY_SIZE(order); i++)
		err = publish(collector, order[i][0], order[i][1], &place);
	return err;
}

int results_collect(struct hwt_bench *bench, const struct selection *selection,
		    const struct report *report)
{
	struct collector collector = { .bench = bench, .selection = selection };
	formula_vec formulas = { 0 };
	int err = 0;

	for (size_t i = 0; !err && i < selection->count; i++) {
		const struct formula *formula =
			i < selection->callers ? selection->events->list.items[i].formula : NULL;

		err = formula ? vec_push(&formulas, formula)
			      : take_outcome(&collector, i, &report->outcomes[i]);
	}
	if (!err && formulas.count)
		err = evaluate(&collector, &formulas);
	if (!err)
		err = publish_all(&collector);
	vec_free(&formulas);
	evaluation_free(&collector.evaluation);
	vec_free(&collector.all.readings);
	return err;
}

void results_release(struct results *results)
{
	vec_free(&results->frame.readings);
	arena_free(&results->arena);
	*results = (struct results){ 0 };
}
