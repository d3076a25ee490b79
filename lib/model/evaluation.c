/* SPDX-License-Identifier: MIT */
/* The values of metrics, for each frame. */
#include "model/evaluation.h"

#include <math.h>
#include <string.h>

#define BY_TOPOLOGY                                                               \
	(HWT_BY(HWT_LABEL_CPU) | HWT_BY(HWT_LABEL_CORE) | HWT_BY(HWT_LABEL_DIE) | \
	 HWT_BY(HWT_LABEL_PACKAGE) | HWT_BY(HWT_LABEL_NODE))

struct context {
	const struct evaluation *evaluation;
	const struct cell *cell;
	double seconds;
	struct input_kinds kinds;
};

static void add_up(const struct evaluation *evaluation, const struct operand *operand,
		   struct hwt_reading *sum)
{
	if (!operand->count) {
		*sum = (struct hwt_reading){
			.status = HWT_STATUS_NOT_COUNTED,
			.reason = "it is not counted in this place; ask for wider rows",
		};
		return;
	}
	*sum = *evaluation->sorted.items[operand->first];
	for (size_t i = 1; i < operand->count; i++)
		reading_add(sum, evaluation->sorted.items[operand->first + i]);
}

struct expr_value evaluation_take_input(struct input_kinds *kinds,
					const struct formula_input *input,
					const struct hwt_reading *sum)
{
	core_kinds_add(&kinds->all, &sum->kinds);
	if (!input->names_pmu && !kinds->unnamed.counted)
		kinds->unnamed = sum->kinds;
	else if (!input->names_pmu)
		kinds->differ |= core_kinds_differ(&kinds->unnamed, &sum->kinds);
	return (struct expr_value){ reading_has_value(sum) ? sum->value * input->factor : 0,
				    sum->status, sum->reason, input->name };
}

void evaluation_check_kinds(const struct input_kinds *kinds, struct hwt_reading *metric)
{
	const bool is_optional = metric->kinds.is_optional;

	metric->kinds = kinds->all;
	metric->kinds.is_optional = is_optional;
	if (kinds->differ)
		reading_degrade(metric, HWT_STATUS_NOT_COUNTED,
				"not every kind of core counts all of its events; add --no-merge "
				"for a row for each kind, or keep to one with taskset or -C");
	reading_check_kinds(metric);
}

/*
 * The vendors divide a residency by the TSC. The one is a sum over cores or packages and the other
 * over CPUs, so the TSC is brought to the same number of places.
 */
static void match_residency(const struct context *context, struct hwt_reading *tsc)
{
	const struct evaluation *evaluation = context->evaluation;
	const struct cell *cell = context->cell;
	struct hwt_reading residency = { 0 };

	for (size_t i = 0; i < cell->formula->input_count; i++) {
		if (cell->formula->inputs[i].is_residency)
			add_up(evaluation, &evaluation->operands.items[cell->first_operand + i],
			       &residency);
	}
	if (residency.cpus && tsc->cpus)
		reading_set_value(tsc, tsc->value * residency.cpus / tsc->cpus);
	else if (residency.cpus)
		reading_degrade(tsc, HWT_STATUS_NOT_COUNTED,
				"it ticks only while the task runs, but a residency is of whole "
				"cores; count with -a or -C");
}

static struct expr_value read_input(struct context *context, size_t number)
{
	const struct evaluation *evaluation = context->evaluation;
	const struct formula_input *input = &context->cell->formula->inputs[number];
	struct hwt_reading sum;

	add_up(evaluation, &evaluation->operands.items[context->cell->first_operand + number],
	       &sum);
	if (input->is_tsc)
		match_residency(context, &sum);
	return evaluation_take_input(&context->kinds, input, &sum);
}

static struct expr_value read_leaf(void *data, const struct expr_node *leaf)
{
	struct context *context = data;

	if (leaf->op == EXPR_SOURCE_COUNT)
		return (struct expr_value){ .number =
						    context->cell->is_one_pmu ? 1 : leaf->number };
	if (leaf->input == FORMULA_ELAPSED)
		return (struct expr_value){ .number = context->seconds, .input = leaf->name };
	return read_input(context, leaf->input);
}

static bool tells(const char *text, const struct expr_value *value)
{
	const size_t length = strlen(value->input);

	return !strncmp(text, value->input, length) && !strncmp(text + length, ": ", 2) &&
	       !strcmp(text + length + 2, value->reason);
}

/* "INPUT: REASON", made once. Without memory, the reason alone. */
static const char *name_input(struct evaluation *evaluation, struct cell *cell,
			      const struct expr_value *value)
{
	const char *text;

	if (cell->last_reason && tells(cell->last_reason, value))
		return cell->last_reason;
	vec_for_each(known, &evaluation->reasons) {
		if (tells(*known, value))
			return cell->last_reason = *known;
	}
	text = arena_printf(&evaluation->arena, "%s: %s", value->input, value->reason);
	return text && !vec_push(&evaluation->reasons, text) ? text : value->reason;
}

/*
 * Returns whether the inputs come from one run. Sets *@elapsed_ns to its length, or to the mean of
 * several. A reading of the last run has no length of its own.
 */
static bool find_run(const struct evaluation *evaluation, const struct cell *cell,
		     uint64_t frame_ns, uint64_t *elapsed_ns)
{
	bool is_one_run = true;
	uint64_t first_ns = 0;
	uint64_t sum_ns = 0;
	size_t count = 0;

	for (size_t i = 0; i < cell->formula->input_count; i++) {
		const struct operand *operand =
			&evaluation->operands.items[cell->first_operand + i];
		uint64_t own_ns;

		if (!operand->count)
			continue;
		own_ns = evaluation->sorted.items[operand->first]->elapsed_ns;
		if (!count++)
			first_ns = own_ns;
		is_one_run &= own_ns == first_ns;
		sum_ns += own_ns ? own_ns : frame_ns;
	}
	*elapsed_ns = is_one_run ? first_ns : sum_ns / count;
	return is_one_run;
}

static void compute(struct evaluation *evaluation, struct cell *cell, uint64_t frame_ns,
		    struct hwt_reading *reading)
{
	const struct formula *formula = cell->formula;
	const bool is_one_run = find_run(evaluation, cell, frame_ns, &reading->elapsed_ns);
	const uint64_t elapsed_ns = reading->elapsed_ns ? reading->elapsed_ns : frame_ns;
	struct context context = { .evaluation = evaluation,
				   .cell = cell,
				   .seconds = (double)elapsed_ns / (double)NS_PER_SECOND };
	struct expr_value value = expr_evaluate(formula->nodes, formula->node_count, read_leaf,
						&context, evaluation->values.items);

	reading->inputs =
		evaluation->inputs.count ? &evaluation->inputs.items[cell->first_operand] : NULL;
	reading->status = value.status;
	reading->reason = value.reason;
	if (!reading_has_value(reading) && value.input && value.reason)
		reading->reason = name_input(evaluation, cell, &value);
	evaluation_check_kinds(&context.kinds, reading);
	if (!reading_has_value(reading))
		return;

	reading_set_value(reading, value.number * formula->scale);
	if (!isfinite(reading->value))
		reading_degrade(reading, HWT_STATUS_NOT_COUNTED, EXPR_TOO_LARGE);
	if (!is_one_run)
		reading_degrade(
			reading, HWT_STATUS_ESTIMATED,
			"its events were counted in separate runs, which may have differed");
	if (formula->counts_machine &&
	    (reading->labels.present & BY_TOPOLOGY || evaluation->omits_cpus))
		reading_degrade(reading, HWT_STATUS_ESTIMATED,
				"the formula takes the size of the whole machine, but this row may "
				"be a part of it; leave out -C, -A and --per-*");
	if (formula->remark && (!reading->reason || reading->status == HWT_STATUS_SCALED))
		reading->reason = formula->remark;
}

void evaluation_apply(struct evaluation *evaluation, const struct hwt_frame *frame)
{
	for (size_t i = 0; i < evaluation->inputs.count; i++)
		add_up(evaluation, &evaluation->operands.items[i], &evaluation->inputs.items[i]);
	for (size_t i = 0; i < evaluation->cells.count; i++)
		compute(evaluation, &evaluation->cells.items[i], frame->elapsed.ns,
			&evaluation->readings.items[i]);
}

void evaluation_free(struct evaluation *evaluation)
{
	vec_free(&evaluation->readings);
	vec_free(&evaluation->cells);
	vec_free(&evaluation->operands);
	vec_free(&evaluation->inputs);
	vec_free(&evaluation->sorted);
	vec_free(&evaluation->values);
	vec_free(&evaluation->reasons);
	arena_free(&evaluation->arena);
}
