/* SPDX-License-Identifier: MIT */
/* Which readings of a metric there are, and what each is computed from. */
#include "model/evaluation.h"

#define BY_PMU HWT_BY(HWT_LABEL_PMU)
#define NOT_A_PLACE (BY_PMU | HWT_BY(HWT_LABEL_CGROUP) | HWT_BY(HWT_LABEL_LEVEL))

struct layout {
	struct evaluation *evaluation;
	label_set place; /* the labels that tell places apart */
	const char *cgroup; /* of the formula in hand, if the frame has a row that stands for it */
	bool has_twins; /* other PMUs have formulas of their own for the same metric */
	VEC(const struct hwt_reading *) places; /* a reading of each of its places */
	VEC(struct operand) here; /* its inputs in the place in hand, on all PMUs */
};

static const struct hwt_reading *row_of(const struct layout *layout, struct operand operand,
					size_t position)
{
	return layout->evaluation->sorted.items[operand.first + position];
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

	return compare_with(a, b->index, &b->labels, *(label_set *)place | BY_PMU);
}

static int compare_places(const void *left, const void *right, void *place)
{
	const struct hwt_reading *a = *(const struct hwt_reading *const *)left;
	const struct hwt_reading *b = *(const struct hwt_reading *const *)right;

	return labels_compare(&a->labels, &b->labels, *(label_set *)place);
}

/* The readings of the event at @index whose labels in @which are those of @labels. */
static struct operand find_rows(const struct layout *layout, size_t index,
				const struct labels *labels, label_set which)
{
	const struct hwt_reading **rows = layout->evaluation->sorted.items;
	const size_t count = layout->evaluation->sorted.count;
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
	return (struct operand){ low, end - low };
}

/* Every place in which any input is counted. */
static int find_places(struct layout *layout, const struct formula *formula)
{
	size_t kept = 0;

	layout->places.count = 0;
	for (size_t i = 0; i < formula->input_count; i++) {
		struct operand all =
			find_rows(layout, formula->inputs[i].index, &(struct labels){ 0 }, 0);

		for (size_t at = 0; at < all.count; at++) {
			const struct hwt_reading *row = row_of(layout, all, at);

			if (row->labels.present & layout->place && vec_push(&layout->places, row))
				return -ENOMEM;
		}
	}
	if (layout->places.count > 1)
		qsort_r(layout->places.items, layout->places.count, sizeof(void *), compare_places,
			&layout->place);
	vec_for_each(row, &layout->places) {
		if (!kept || compare_places(&layout->places.items[kept - 1], row, &layout->place))
			layout->places.items[kept++] = *row;
	}
	layout->places.count = kept;
	return 0;
}

static bool has_same_pmus(const struct layout *layout, struct operand a, struct operand b)
{
	for (size_t i = 0; a.count == b.count && i < a.count; i++) {
		if (labels_compare(&row_of(layout, a, i)->labels, &row_of(layout, b, i)->labels,
				   BY_PMU))
			return false;
	}
	return a.count == b.count;
}

/* Where each input has rows for its kinds of core, those of the input that has the fewest. */
static struct operand find_common_kinds(const struct layout *layout, const struct formula *formula)
{
	struct operand fewest = { 0 };

	for (size_t i = 0; i < formula->input_count; i++) {
		const struct operand here = layout->here.items[i];

		if (!here.count || formula->inputs[i].names_pmu ||
		    !row_of(layout, here, 0)->kinds.planned ||
		    !labels_have(&row_of(layout, here, 0)->labels, HWT_LABEL_PMU))
			return (struct operand){ 0 };
		if (!i || here.count < fewest.count)
			fewest = here;
	}
	return fewest;
}

/*
 * The readings whose PMUs each get a reading of the metric: those that must not be added, or those
 * of PMUs that each count all the inputs. Other inputs that come apart are added up again.
 */
static struct operand find_pmus(const struct layout *layout, const struct formula *formula)
{
	const struct operand *here = layout->here.items;
	bool all_alike = formula->input_count;

	for (size_t i = 0; i < formula->input_count; i++) {
		if (formula->inputs[i].stays_apart && here[i].count)
			return here[i];
		all_alike = all_alike && has_same_pmus(layout, here[0], here[i]);
	}
	if (all_alike && here[0].count &&
	    labels_have(&row_of(layout, here[0], 0)->labels, HWT_LABEL_PMU))
		return here[0];
	return find_common_kinds(layout, formula);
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
	if (row->cpus > reading->cpus)
		reading->cpus = row->cpus;
}

static int add_reading(struct layout *layout, const struct formula *formula,
		       const struct labels *place, const char *pmu)
{
	struct evaluation *evaluation = layout->evaluation;
	const struct cell cell = { formula, evaluation->operands.count, pmu != NULL, NULL };
	struct hwt_reading reading = {
		.name = formula->name,
		.unit = formula->unit,
		.source = "metric",
		.formula = formula,
		.index = formula->index,
		.role = ROLE_METRIC,
		.is_snapshot = true,
		.kinds.is_optional = layout->has_twins,
		.labels = *place,
	};

	reading.labels.present &= ~NOT_A_PLACE;
	labels_set_text(&reading.labels, HWT_LABEL_PMU, pmu ? pmu : formula->pmu);
	labels_set_text(&reading.labels, HWT_LABEL_CGROUP, layout->cgroup);
	for (size_t i = 0; i < formula->input_count; i++) {
		const struct formula_input *input = &formula->inputs[i];
		struct operand operand = layout->here.items[i];

		if (pmu) {
			struct operand own = find_rows(layout, input->index, &reading.labels,
						       layout->place | BY_PMU);

			if (own.count || input->stays_apart ||
			    (operand.count && row_of(layout, operand, 0)->kinds.planned))
				operand = own;
		}
		if (operand.count)
			inherit_labels(&reading, input, row_of(layout, operand, 0));
		if (vec_push(&evaluation->operands, operand))
			return -ENOMEM;
	}
	return vec_push(&evaluation->cells, cell) ? -ENOMEM
						  : vec_push(&evaluation->readings, reading);
}

static int add_place(struct layout *layout, const struct formula *formula,
		     const struct labels *place)
{
	struct operand pmus;
	int err = 0;

	for (size_t i = 0; i < formula->input_count; i++)
		layout->here.items[i] =
			find_rows(layout, formula->inputs[i].index, place, layout->place);
	pmus = find_pmus(layout, formula);
	for (size_t i = 0; !err && i < pmus.count; i++)
		err = add_reading(layout, formula, place,
				  labels_text(&row_of(layout, pmus, i)->labels, HWT_LABEL_PMU));
	return pmus.count ? err : add_reading(layout, formula, place, NULL);
}

static int add_formula(struct layout *layout, const struct formula *formula)
{
	const struct operand own = find_rows(layout, formula->index, &(struct labels){ 0 }, 0);
	int err = vec_reserve(&layout->evaluation->values, formula->node_count);

	layout->cgroup =
		own.count ? labels_text(&row_of(layout, own, 0)->labels, HWT_LABEL_CGROUP) : NULL;
	if (!err)
		err = vec_reserve(&layout->here, formula->input_count);
	if (!err)
		err = find_places(layout, formula);
	for (size_t i = 0; !err && i < layout->places.count; i++)
		err = add_place(layout, formula, &layout->places.items[i]->labels);
	if (!err && !layout->places.count)
		err = add_place(layout, formula, &(struct labels){ 0 });
	return err;
}

int evaluation_prepare(struct evaluation *evaluation, const struct hwt_frame *frame,
		       const formula_vec *formulas)
{
	struct layout layout = { .evaluation = evaluation, .place = ~NOT_A_PLACE };
	int err = vec_reserve(&evaluation->sorted, frame->readings.count);

	if (err)
		return err;
	/* A task's name can change, so it tells places apart only where no id does. */
	if (frame->split & (HWT_BY(HWT_LABEL_PID) | HWT_BY(HWT_LABEL_TID)))
		layout.place &= ~HWT_BY(HWT_LABEL_COMM);
	evaluation->readings.count = evaluation->cells.count = evaluation->operands.count = 0;
	evaluation->sorted.count = frame->readings.count;
	for (size_t i = 0; i < frame->readings.count; i++)
		evaluation->sorted.items[i] = &frame->readings.items[i];
	if (evaluation->sorted.count > 1)
		qsort_r(evaluation->sorted.items, evaluation->sorted.count, sizeof(void *),
			compare_rows, &layout.place);

	vec_for_each(first, formulas) {
		layout.has_twins = (*first)->next;
		for (const struct formula *formula = *first; !err && formula;
		     formula = formula->next)
			err = add_formula(&layout, formula);
	}
	evaluation->inputs.count = 0;
	if (!err && frame->split & (HWT_BY(HWT_LABEL_PID) | HWT_BY(HWT_LABEL_TID))) {
		err = vec_reserve(&evaluation->inputs, evaluation->operands.count);
		evaluation->inputs.count = err ? 0 : evaluation->operands.count;
	}
	vec_free(&layout.places);
	vec_free(&layout.here);
	return err;
}
