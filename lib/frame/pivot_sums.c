/* SPDX-License-Identifier: MIT */
/* The subtotals and the total of a pivot. */
#include <math.h>

#include "frame/evaluation.h"
#include "frame/pivot.h"

/* Some lines, and the line of their sum. */
struct addition {
	struct pivot *pivot;
	const struct pivot_line *const *parts;
	size_t part_count;
	const struct pivot_line *sum;
	double seconds;
	size_t column; /* that is being computed */
	const struct formula *formula;
	struct input_kinds kinds;
	bool lacks_input;
};

/* Whether the formula's value for a whole is the sum of its values for the parts. */
static bool only_adds(const struct formula *formula)
{
	for (size_t i = 0; i < formula->node_count; i++) {
		const struct expr_node *node = &formula->nodes[i];

		if (node->op == EXPR_NAME ? node->input == FORMULA_ELAPSED
					  : node->op != EXPR_ADD && node->op != EXPR_SUBTRACT)
			return false;
	}
	return true;
}

static bool can_be_added(const struct hwt_reading *reading)
{
	return reading->formula ? only_adds(reading->formula) : reading_adds_over_places(reading);
}

static void set_cell(const struct addition *addition, size_t column,
		     const struct hwt_reading *reading)
{
	addition->pivot->cells.items[addition->sum->first_cell + column] = reading;
}

/* There is room for it, so no earlier sum moves. */
static struct hwt_reading *start_sum(const struct addition *addition, size_t column,
				     const struct hwt_reading *like)
{
	struct pivot *pivot = addition->pivot;
	struct hwt_reading *sum = &pivot->sums.items[pivot->sums.count++];

	*sum = *like;
	sum->derived = (struct derived){ 0 };
	sum->runs = 0;
	sum->inputs = NULL;
	set_cell(addition, column, sum);
	return sum;
}

static void add_column(const struct addition *addition, size_t column)
{
	struct hwt_reading *sum = NULL;

	for (size_t i = 0; i < addition->part_count; i++) {
		const struct hwt_reading *part =
			pivot_cell(addition->pivot, addition->parts[i], column);

		if (part && sum)
			reading_add(sum, part);
		else if (part)
			sum = start_sum(addition, column, part);
	}
}

/* An input such as duration_time is of no task. Every part has it, and it is not added up. */
static bool is_of_task(const struct hwt_reading *reading)
{
	return reading->labels.present & PIVOT_TASK_LABELS;
}

/* Adds up what the parts' own metrics read, which may be a count that has no column. */
static bool add_inputs(const struct addition *addition, size_t input, struct hwt_reading *sum)
{
	bool has_part = false;

	for (size_t i = 0; i < addition->part_count; i++) {
		const struct hwt_reading *part =
			pivot_cell(addition->pivot, addition->parts[i], addition->column);

		if (!part)
			continue;
		if (!part->inputs)
			return false;
		if (!has_part)
			*sum = part->inputs[input];
		else if (is_of_task(&part->inputs[input]) ||
			 !reading_has_value(&part->inputs[input]))
			reading_add(sum, &part->inputs[input]);
		has_part = true;
	}
	return has_part;
}

/* NULL if there is none, or one for each PMU, since it is then not known which is meant. */
static const struct hwt_reading *find_sum(const struct addition *addition, size_t index)
{
	const struct pivot *pivot = addition->pivot;
	const struct hwt_reading *found = NULL;

	for (size_t i = 0; i < pivot->columns.count; i++) {
		if (pivot->columns.items[i].first->index != index)
			continue;
		if (found)
			return NULL;
		found = pivot_cell(pivot, addition->sum, i);
	}
	return found;
}

static struct expr_value read_leaf(void *data, const struct expr_node *leaf)
{
	struct addition *addition = data;
	const struct formula_input *input;
	const struct hwt_reading *found;
	struct hwt_reading sum;

	if (leaf->op == EXPR_SOURCE_COUNT)
		return (struct expr_value){ .number = leaf->number };
	if (leaf->input == FORMULA_ELAPSED)
		return (struct expr_value){ .number = addition->seconds };

	input = &addition->formula->inputs[leaf->input];
	found = add_inputs(addition, leaf->input, &sum) ? &sum : find_sum(addition, input->index);
	if (!found) {
		addition->lacks_input = true;
		return (struct expr_value){ .status = HWT_STATUS_NOT_COUNTED };
	}
	return evaluation_take_input(&addition->kinds, input, found);
}

static int compute_column(struct addition *addition, size_t column)
{
	struct pivot *pivot = addition->pivot;
	const struct hwt_reading *metric = pivot->columns.items[column].first;
	const struct formula *formula = metric->formula;
	struct expr_value value;
	struct hwt_reading *sum;

	if (vec_reserve(&pivot->values, formula->node_count))
		return -ENOMEM;
	addition->column = column;
	addition->formula = formula;
	addition->lacks_input = false;
	addition->kinds = (struct input_kinds){ 0 };
	value = expr_evaluate(formula->nodes, formula->node_count, read_leaf, addition,
			      pivot->values.items);
	if (addition->lacks_input || !isfinite(value.number * formula->scale))
		return 0;
	sum = start_sum(addition, column, metric);
	sum->status = value.status;
	sum->reason = value.reason;
	evaluation_check_kinds(&addition->kinds, sum);
	reading_set_value(sum, value.number * formula->scale);
	return 0;
}

static int add_lines(struct addition *addition)
{
	const struct pivot *pivot = addition->pivot;
	const bool is_total = addition->sum == &pivot->total;
	int err = 0;

	for (size_t i = 0; i < pivot->columns.count; i++) {
		const struct pivot_column *column = &pivot->columns.items[i];

		if (is_total && column->whole)
			set_cell(addition, i, column->whole);
		else if (addition->part_count == 1)
			set_cell(addition, i, pivot_cell(pivot, addition->parts[0], i));
		else if (can_be_added(column->first))
			add_column(addition, i);
	}
	for (size_t i = 0; !err && addition->part_count > 1 && i < pivot->columns.count; i++) {
		if (!pivot_cell(pivot, addition->sum, i) && pivot->columns.items[i].first->formula)
			err = compute_column(addition, i);
	}
	return err;
}

int pivot_add_up(struct pivot *pivot, const struct hwt_frame *frame)
{
	struct addition addition = {
		.pivot = pivot,
		.parts = pivot->threads.items,
		.part_count = pivot->threads.count,
		.sum = &pivot->total,
		.seconds = (double)frame->elapsed.ns / (double)NS_PER_SECOND,
	};
	size_t sum_count = 1;
	int err;

	vec_for_each(process, &pivot->processes)
		sum_count += process->thread_count > 1;
	pivot->sums.count = 0;
	err = vec_reserve(&pivot->sums, sum_count * pivot->columns.count);
	if (!err)
		err = add_lines(&addition);
	for (size_t i = 0; !err && i < pivot->processes.count; i++) {
		const struct pivot_process *process = &pivot->processes.items[i];

		addition.parts = &pivot->threads.items[process->first_thread];
		addition.part_count = process->thread_count;
		addition.sum = &process->sum;
		err = add_lines(&addition);
	}
	return err;
}
