/* SPDX-License-Identifier: MIT */
#include "frame/evaluation.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* Which readings of a metric there are, and what each is computed from. */

#define NOT_A_PLACE (BY(PMU) | BY(CGROUP) | BY(LEVEL))

struct row_search {
	struct evaluation *evaluation;
	label_set place; /* the labels that identify a place */
	const char *cgroup; /* of the current formula, if the frame has a placeholder row for it */
	bool has_pmu_variants; /* other PMUs have formulas of their own for the same metric */
	VEC(const struct hwt_reading *) places; /* a reading of each of its places */
	VEC(struct row_range) here; /* its inputs in the current place, on all PMUs */
};

static const struct hwt_reading *row_of(const struct row_search *search, struct row_range operand,
					size_t position)
{
	return search->evaluation->sorted.items[operand.first + position];
}

static int compare_with(const struct hwt_reading *row, size_t index, const struct labels *labels,
			label_set which)
{
	if (row->index != index)
		return row->index < index ? -1 : 1;
	return labels_compare(&row->labels, labels, which);
}

static int compare_rows(const void *left, const void *right, void *place)
{
	const struct hwt_reading *a = *(const struct hwt_reading *const *)left;
	const struct hwt_reading *b = *(const struct hwt_reading *const *)right;

	return compare_with(a, b->index, &b->labels, *(label_set *)place | BY(PMU));
}

static int compare_places(const void *left, const void *right, void *place)
{
	const struct hwt_reading *a = *(const struct hwt_reading *const *)left;
	const struct hwt_reading *b = *(const struct hwt_reading *const *)right;

	return labels_compare(&a->labels, &b->labels, *(label_set *)place);
}

/* The readings of the event at @index whose labels in @which are those of @labels. */
static struct row_range find_rows(const struct row_search *search, size_t index,
				  const struct labels *labels, label_set which)
{
	const struct hwt_reading **rows = search->evaluation->sorted.items;
	const size_t count = search->evaluation->sorted.count;
	size_t low = 0;
	size_t end;

	for (size_t high = count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (compare_with(rows[middle], index, labels, which) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (end = low; end < count && !compare_with(rows[end], index, labels, which);)
		end++;
	return (struct row_range){ low, end - low };
}

/* Every place in which any input is counted. */
static int find_places(struct row_search *search, const struct formula *formula)
{
	size_t kept = 0;

	search->places.count = 0;
	for (size_t i = 0; i < formula->input_count; i++) {
		struct row_range all =
			find_rows(search, formula->inputs[i].index, &(struct labels){ 0 }, 0);

		for (size_t at = 0; at < all.count; at++) {
			const struct hwt_reading *row = row_of(search, all, at);

			if (row->labels.present & search->place && vec_push(&search->places, row))
				return -ENOMEM;
		}
	}
	if (search->places.count > 1)
		qsort_r(search->places.items, search->places.count, sizeof(void *), compare_places,
			&search->place);
	vec_for_each(row, &search->places) {
		if (!kept || compare_places(&search->places.items[kept - 1], row, &search->place))
			search->places.items[kept++] = *row;
	}
	search->places.count = kept;
	return 0;
}

static bool has_same_pmus(const struct row_search *search, struct row_range a, struct row_range b)
{
	for (size_t i = 0; a.count == b.count && i < a.count; i++) {
		if (labels_compare(&row_of(search, a, i)->labels, &row_of(search, b, i)->labels,
				   BY(PMU)))
			return false;
	}
	return a.count == b.count;
}

/* Where each input has rows for its kinds of core, those of the input that has the fewest. */
static struct row_range find_common_kinds(const struct row_search *search,
					  const struct formula *formula)
{
	struct row_range fewest = { 0 };

	for (size_t i = 0; i < formula->input_count; i++) {
		const struct row_range here = search->here.items[i];

		if (!here.count || formula->inputs[i].names_pmu ||
		    !row_of(search, here, 0)->kinds.planned ||
		    !labels_have(&row_of(search, here, 0)->labels, HWT_LABEL_PMU))
			return (struct row_range){ 0 };
		if (!i || here.count < fewest.count)
			fewest = here;
	}
	return fewest;
}

/*
 * The readings whose PMUs each get a reading of the metric: those that must not be added, or those
 * of PMUs that each count all the inputs. Other inputs that are split by PMU are added up again.
 */
static struct row_range find_pmus(const struct row_search *search, const struct formula *formula)
{
	const struct row_range *here = search->here.items;
	bool all_alike = formula->input_count;

	for (size_t i = 0; i < formula->input_count; i++) {
		if (formula->inputs[i].stays_apart && here[i].count)
			return here[i];
		all_alike = all_alike && has_same_pmus(search, here[0], here[i]);
	}
	if (all_alike && here[0].count &&
	    labels_have(&row_of(search, here[0], 0)->labels, HWT_LABEL_PMU))
		return here[0];
	return find_common_kinds(search, formula);
}

/* A metric is of the cgroup and the level that its inputs were counted in. */
static void inherit_labels(struct hwt_reading *reading, const struct formula_input *input,
			   const struct hwt_reading *row)
{
	struct labels *labels = &reading->labels;

	if (!labels_have(labels, HWT_LABEL_CGROUP))
		labels_set_text(labels, HWT_LABEL_CGROUP,
				labels_text(&row->labels, HWT_LABEL_CGROUP));
	if (!labels_have(labels, HWT_LABEL_LEVEL) && !input->names_level)
		labels_set_text(labels, HWT_LABEL_LEVEL,
				labels_text(&row->labels, HWT_LABEL_LEVEL));
	if (reading_is_simulated(row))
		reading->source = SOURCE_SIMULATED;
	if (row->cpus > reading->cpus)
		reading->cpus = row->cpus;
}

static int add_reading(struct row_search *search, const struct formula *formula,
		       const struct labels *place, const char *pmu)
{
	struct evaluation *evaluation = search->evaluation;
	const struct metric_cell cell = { formula, evaluation->operands.count, pmu != NULL, NULL };
	struct hwt_reading reading = {
		.name = formula->name,
		.unit = formula->unit,
		.source = "metric",
		.formula = formula,
		.index = formula->index,
		.role = ROLE_METRIC,
		.kind = HWT_READING_RATIO,
		.kinds.is_optional = search->has_pmu_variants,
		.labels = *place,
	};

	reading.labels.present &= search->place | ~NOT_A_PLACE;
	labels_set_text(&reading.labels, HWT_LABEL_PMU, pmu ? pmu : formula->pmu);
	if (search->cgroup)
		labels_set_text(&reading.labels, HWT_LABEL_CGROUP, search->cgroup);
	for (size_t i = 0; i < formula->input_count; i++) {
		const struct formula_input *input = &formula->inputs[i];
		struct row_range operand = search->here.items[i];

		if (pmu) {
			struct row_range own = find_rows(search, input->index, &reading.labels,
							 search->place | BY(PMU));

			if (own.count || input->stays_apart ||
			    (operand.count && row_of(search, operand, 0)->kinds.planned))
				operand = own;
		}
		if (operand.count)
			inherit_labels(&reading, input, row_of(search, operand, 0));
		if (vec_push(&evaluation->operands, operand))
			return -ENOMEM;
	}
	return vec_push(&evaluation->cells, cell) ? -ENOMEM
						  : vec_push(&evaluation->readings, reading);
}

static int add_place(struct row_search *search, const struct formula *formula,
		     const struct labels *place)
{
	struct row_range pmus;
	int err = 0;

	for (size_t i = 0; i < formula->input_count; i++)
		search->here.items[i] =
			find_rows(search, formula->inputs[i].index, place, search->place);
	pmus = find_pmus(search, formula);
	for (size_t i = 0; !err && i < pmus.count; i++)
		err = add_reading(search, formula, place,
				  labels_text(&row_of(search, pmus, i)->labels, HWT_LABEL_PMU));
	return pmus.count ? err : add_reading(search, formula, place, NULL);
}

/* A sum of saved frames may hold a whole beside its parts, such as a program and its regions. */
static bool has_whole(const struct row_search *search, const struct formula *formula)
{
	for (size_t i = 0; i < formula->input_count; i++) {
		if (!find_rows(search, formula->inputs[i].index, &(struct labels){ 0 },
			       search->place)
			     .count)
			return false;
	}
	return search->evaluation->splits_cgroups;
}

static int add_formula(struct row_search *search, const struct formula *formula)
{
	const struct row_range own = find_rows(search, formula->index, &(struct labels){ 0 }, 0);
	int err = vec_reserve(&search->evaluation->values, formula->node_count);

	search->cgroup = own.count && !search->evaluation->splits_cgroups
				 ? labels_text(&row_of(search, own, 0)->labels, HWT_LABEL_CGROUP)
				 : NULL;
	if (!err)
		err = vec_reserve(&search->here, formula->input_count);
	if (!err)
		err = find_places(search, formula);
	for (size_t i = 0; !err && i < search->places.count; i++)
		err = add_place(search, formula, &search->places.items[i]->labels);
	if (!err && (!search->places.count || has_whole(search, formula)))
		err = add_place(search, formula, &(struct labels){ 0 });
	return err;
}

int evaluation_prepare(struct evaluation *evaluation, const struct hwt_frame *frame,
		       const formula_vec *formulas)
{
	struct row_search search = { .evaluation = evaluation, .place = ~NOT_A_PLACE };
	int err = vec_reserve(&evaluation->sorted, frame->readings.count);

	if (err)
		return err;
	/* A task's name can change, so it identifies a place only if there is no pid or tid. */
	if (frame->split & (BY(PID) | BY(TID)))
		search.place &= ~BY(COMM);
	if (evaluation->splits_cgroups)
		search.place |= BY(CGROUP);
	evaluation->readings.count = evaluation->cells.count = evaluation->operands.count = 0;
	evaluation->sorted.count = frame->readings.count;
	for (size_t i = 0; i < frame->readings.count; i++)
		evaluation->sorted.items[i] = &frame->readings.items[i];
	if (evaluation->sorted.count > 1)
		qsort_r(evaluation->sorted.items, evaluation->sorted.count, sizeof(void *),
			compare_rows, &search.place);

	vec_for_each(first, formulas) {
		search.has_pmu_variants = (*first)->next;
		for (const struct formula *formula = *first; !err && formula;
		     formula = formula->next)
			err = add_formula(&search, formula);
	}
	evaluation->inputs.count = 0;
	if (!err && frame->split & (BY(PID) | BY(TID))) {
		err = vec_reserve(&evaluation->inputs, evaluation->operands.count);
		evaluation->inputs.count = err ? 0 : evaluation->operands.count;
	}
	vec_free(&search.places);
	vec_free(&search.here);
	return err;
}

struct cell_context {
	const struct evaluation *evaluation;
	const struct metric_cell *cell;
	double seconds;
	bool is_simulated; /* one of its inputs is */
	struct input_kinds kinds;
	bool has_bounds; /* an input has */
	bool lacks_bounds; /* an input is inexact, and has none */

	/* While the metric's bounds are sought: the input that is taken at one of its own. */
	const struct formula_input *moved;
	bool moves_up;
};

static void add_up(const struct evaluation *evaluation, const struct row_range *operand,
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
 * The vendors divide a residency by the TSC. The residency is a sum over cores or packages and the
 * TSC over CPUs, so the TSC is scaled to the same number of places.
 */
static void match_residency(const struct cell_context *context, struct hwt_reading *tsc)
{
	const struct evaluation *evaluation = context->evaluation;
	const struct metric_cell *cell = context->cell;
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

/* The TSC ticks alike on all CPUs, so it is scaled to those on which the other inputs count. */
static void match_core_kind(const struct cell_context *context, struct hwt_reading *tsc)
{
	const struct evaluation *evaluation = context->evaluation;
	const struct metric_cell *cell = context->cell;
	struct hwt_reading other = { 0 };

	for (size_t i = 0; !other.cpus && i < cell->formula->input_count; i++) {
		if (cell->formula->inputs[i].names_pmu && !cell->formula->inputs[i].is_tsc)
			add_up(evaluation, &evaluation->operands.items[cell->first_operand + i],
			       &other);
	}
	if (other.cpus && tsc->cpus) {
		reading_set_value(tsc, tsc->value * other.cpus / tsc->cpus);
		tsc->cpus = other.cpus;
	} else {
		reading_degrade(tsc, HWT_STATUS_ESTIMATED,
				"this includes the ticks on other kinds of core");
	}
}

static struct expr_value read_input(struct cell_context *context, size_t number)
{
	const struct evaluation *evaluation = context->evaluation;
	const struct formula_input *input = &context->cell->formula->inputs[number];
	struct hwt_reading sum;

	add_up(evaluation, &evaluation->operands.items[context->cell->first_operand + number],
	       &sum);
	context->has_bounds |= sum.has_bounds;
	context->lacks_bounds |= reading_has_value(&sum) && reading_lacks_bounds(&sum);
	if (input == context->moved)
		sum.value = context->moves_up ? reading_high(&sum) : reading_low(&sum);
	if (context->is_simulated && !reading_is_simulated(&sum))
		reading_degrade(&sum, HWT_STATUS_NOT_COUNTED,
				"it was measured, but another input was simulated");
	if (input->is_tsc_of_kind && reading_has_value(&sum))
		match_core_kind(context, &sum);
	if (input->is_tsc)
		match_residency(context, &sum);
	return evaluation_take_input(&context->kinds, input, &sum);
}

static struct expr_value read_leaf(void *data, const struct expr_node *leaf)
{
	struct cell_context *context = data;

	if (leaf->op == EXPR_SOURCE_COUNT)
		return (struct expr_value){ .number =
						    context->cell->is_one_pmu ? 1 : leaf->number };
	if (leaf->input == FORMULA_ELAPSED)
		return (struct expr_value){ .number = context->seconds, .input = leaf->name };
	return read_input(context, leaf->input);
}

static bool is_reason_for(const char *text, const struct expr_value *value)
{
	const size_t length = strlen(value->input);

	return !strncmp(text, value->input, length) && !strncmp(text + length, ": ", 2) &&
	       !strcmp(text + length + 2, value->reason);
}

/* "INPUT: REASON", made once. Without memory, the reason alone. */
static const char *name_input(struct evaluation *evaluation, struct metric_cell *cell,
			      const struct expr_value *value)
{
	const char *text;

	if (cell->last_reason && is_reason_for(cell->last_reason, value))
		return cell->last_reason;
	vec_for_each(known, &evaluation->reasons) {
		if (is_reason_for(*known, value))
			return cell->last_reason = *known;
	}
	text = arena_printf(&evaluation->arena, "%s: %s", value->input, value->reason);
	return text && !vec_push(&evaluation->reasons, text) ? text : value->reason;
}

/*
 * Returns whether the inputs come from one run. Sets *@elapsed_ns to its length, or to the mean of
 * several. A reading of the last run has no length of its own.
 */
static bool find_run(const struct evaluation *evaluation, const struct metric_cell *cell,
		     uint64_t frame_ns, uint64_t *elapsed_ns)
{
	bool is_one_run = true;
	uint64_t first_ns = 0;
	uint64_t sum_ns = 0;
	size_t count = 0;

	for (size_t i = 0; i < cell->formula->input_count; i++) {
		const struct row_range *operand =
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

/*
 * Moves one input at a time to each of its bounds, and adds up the effects. Events of one time
 * slice have correlated errors, so the root of the sum of squares could be too small.
 */
static void find_bounds(struct evaluation *evaluation, struct cell_context *context,
			struct hwt_reading *reading)
{
	const struct formula *formula = context->cell->formula;
	double low = reading->value;
	double high = reading->value;

	for (size_t i = 0; i < formula->input_count; i++) {
		double ends[2];

		context->moved = &formula->inputs[i];
		for (size_t end = 0; end < ARRAY_SIZE(ends); end++) {
			struct expr_value value;

			context->moves_up = end;
			value = expr_evaluate(formula->nodes, formula->node_count, read_leaf,
					      context, evaluation->values.items);
			if (!status_has_value(value.status))
				return;
			ends[end] = value.number * formula->scale - reading->value;
		}
		low += MIN(0, MIN(ends[0], ends[1]));
		high += MAX(0, MAX(ends[0], ends[1]));
	}
	reading_set_bounds(reading, low, high);
}

static void compute(struct evaluation *evaluation, struct metric_cell *cell, uint64_t frame_ns,
		    struct hwt_reading *reading)
{
	const struct formula *formula = cell->formula;
	const bool is_one_run = find_run(evaluation, cell, frame_ns, &reading->elapsed_ns);
	const uint64_t elapsed_ns = reading->elapsed_ns ? reading->elapsed_ns : frame_ns;
	struct cell_context context = { .evaluation = evaluation,
					.cell = cell,
					.is_simulated = reading_is_simulated(reading),
					.seconds = (double)elapsed_ns / (double)NS_PER_SECOND };
	struct expr_value value = expr_evaluate(formula->nodes, formula->node_count, read_leaf,
						&context, evaluation->values.items);

	reading->inputs =
		evaluation->inputs.count ? &evaluation->inputs.items[cell->first_operand] : NULL;
	reading->has_bounds = false;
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
	else if (context.has_bounds && !context.lacks_bounds)
		find_bounds(evaluation, &context, reading);
	if (!is_one_run)
		reading_degrade(
			reading, HWT_STATUS_ESTIMATED,
			"its events were counted in separate runs, which may have differed");
	if (formula->counts_machine &&
	    (reading->labels.present & TOPOLOGY_LABELS || evaluation->omits_cpus))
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
