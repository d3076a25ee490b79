/* SPDX-License-Identifier: MIT */
#include "frame/aggregator.h"

#define BY_CORE (HWT_BY(HWT_LABEL_CORE) | HWT_BY(HWT_LABEL_DIE) | HWT_BY(HWT_LABEL_PACKAGE))
#define BY_DOMAIN (TOPOLOGY_LABELS & ~BY(CPU))

int aggregator_init(struct aggregator *aggregator, size_t info_count, label_set split)
{
	*aggregator = (struct aggregator){ .info_count = info_count, .frame.split = split };
	aggregator->infos = calloc(info_count + 1, sizeof(*aggregator->infos));
	return aggregator->infos ? 0 : error_no_memory();
}

struct place_totals *aggregator_add_place(struct aggregator *aggregator,
					  const struct labels *labels,
					  bool (*wants)(const void *context, size_t info),
					  const void *context)
{
	struct place_totals *totals;
	size_t count = 0;

	for (size_t i = 0; i < aggregator->info_count; i++)
		count += wants(context, i);
	totals = calloc(1, sizeof(*totals) + count * sizeof(totals->counters[0]));
	if (!totals || vec_push(&aggregator->places, totals)) {
		free(totals);
		(void)error_no_memory();
		return NULL;
	}

	totals->labels = *labels;
	totals->position = aggregator->places.count - 1;
	for (size_t i = 0; totals->count < count; i++) {
		if (wants(context, i))
			totals->counters[totals->count++].info = &aggregator->infos[i];
	}
	aggregator->laid_out = false;
	return totals;
}

void aggregator_remove_place(struct aggregator *aggregator, struct place_totals *totals)
{
	struct place_totals *last = aggregator->places.items[--aggregator->places.count];

	aggregator->places.items[totals->position] = last;
	last->position = totals->position;
	aggregator->laid_out = false;
	free(totals);
}

/* The labels of a place that distinguish the rows of @info. */
static label_set split_of(label_set split, const struct counter_info *info)
{
	if (info->per_core && split & HWT_BY(HWT_LABEL_CPU))
		return (split & ~HWT_BY(HWT_LABEL_CPU)) | BY_CORE;
	return split;
}

static int compare_sizes(size_t a, size_t b)
{
	return (a > b) - (a < b);
}

/* Clocks of different PMUs, such as two Arm CMN meshes, are added only on request. */
static bool has_own_row(const struct counter_info *info)
{
	return info->parts_core_kinds ||
	       (info->kind == HWT_READING_CLOCK && info->pmu && !info->adds_clocks);
}

static int compare_infos(const struct counter_info *a, const struct counter_info *b,
			 label_set split)
{
	int order = compare_sizes(a->index, b->index);

	if (!order)
		order = a->hidden - b->hidden;
	if (!order && (split & HWT_BY(HWT_LABEL_PMU) || has_own_row(a) || has_own_row(b)))
		order = compare_sizes((size_t)(a - a->addend), (size_t)(b - b->addend));
	return order;
}

/* As in perf, the rows of a core or socket are adjacent, and so are those of an event. */
static int compare_rows(const struct aggregator_entry *a, const struct aggregator_entry *b,
			label_set split)
{
	const struct counter_info *first = a->total->info;
	const struct counter_info *second = b->total->info;
	int order = labels_compare(&a->totals->labels, &b->totals->labels, split & BY_DOMAIN);

	if (!order)
		order = compare_infos(first, second, split);
	if (!order)
		order = labels_compare(&a->totals->labels, &b->totals->labels,
				       split_of(split, first));
	return order;
}

static int compare_entries(const void *a, const void *b, void *split)
{
	const struct aggregator_entry *first = a;
	const struct aggregator_entry *second = b;
	int order = compare_rows(first, second, *(label_set *)split);

	/* Within a row, a CPU's totals must be adjacent for the CPUs to be counted. */
	if (!order)
		order = labels_compare(&first->totals->labels, &second->totals->labels,
				       HWT_BY(HWT_LABEL_CPU));
	return order ? order : compare_sizes((size_t)first->total, (size_t)second->total);
}

static struct hwt_reading describe_row(const struct aggregator_entry *entry, label_set split)
{
	const struct counter_info *info = entry->total->info;
	label_set shown = split_of(split, info);
	struct hwt_reading row = {
		.name = info->name,
		.unit = info->unit,
		.source = info->source,
		.index = info->index,
		.role = info->role,
		.kind = info->kind,
		.elapsed_ns = info->elapsed_ns,
		.labels = entry->totals->labels,
	};

	if (shown & HWT_BY(HWT_LABEL_TID))
		shown |= HWT_BY(HWT_LABEL_PID);
	if (shown & HWT_BY(HWT_LABEL_PID))
		shown |= HWT_BY(HWT_LABEL_COMM) | HWT_BY(HWT_LABEL_STATE);
	row.labels.present &= shown;
	if (!(shown & HWT_BY(HWT_LABEL_PID)))
		row.labels.pid_generation = 0;
	if (!(shown & HWT_BY(HWT_LABEL_TID)))
		row.labels.tid_generation = 0;
	labels_set_text(&row.labels, HWT_LABEL_CGROUP, info->cgroup);
	labels_set_text(&row.labels, HWT_LABEL_LEVEL, info->level);
	if (split & HWT_BY(HWT_LABEL_PMU) || has_own_row(info))
		labels_set_text(&row.labels, HWT_LABEL_PMU, info->pmu);
	return row;
}

static int compare_places(const void *a, const void *b, void *split)
{
	const struct place_totals *first = *(const struct place_totals *const *)a;
	const struct place_totals *second = *(const struct place_totals *const *)b;
	int order = labels_compare(&first->labels, &second->labels, *(label_set *)split);

	return order ? order : compare_sizes((size_t)first, (size_t)second);
}

/* Sets @block_of to a number for each counter, the same for those whose rows are adjacent. */
static void number_blocks(const struct aggregator *aggregator, size_t *block_of)
{
	for (size_t i = 1; i < aggregator->info_count; i++)
		block_of[i] = block_of[i - 1] +
			      (compare_infos(&aggregator->infos[i - 1], &aggregator->infos[i],
					     aggregator->frame.split) != 0);
}

/*
 * Threads come and go, so their rows are laid out often. All events have the places in the same
 * order, so those are sorted once, and a counting sort then orders the totals by event.
 */
static int sort_entries_by_task(struct aggregator *aggregator)
{
	size_t *block_of = calloc(2 * aggregator->info_count + 2, sizeof(*block_of));
	size_t *next = block_of + aggregator->info_count;

	if (!block_of)
		return error_no_memory();
	number_blocks(aggregator, block_of);
	vec_for_each(entry, &aggregator->entries)
		next[block_of[entry->total->info - aggregator->infos] + 1]++;
	for (size_t i = 0; i < aggregator->info_count; i++)
		next[i + 1] += next[i];

	qsort_r(aggregator->places.items, aggregator->places.count, sizeof(struct place_totals *),
		compare_places, &aggregator->frame.split);
	for (size_t at = 0; at < aggregator->places.count; at++) {
		struct place_totals *totals = aggregator->places.items[at];

		totals->position = at;
		for (size_t i = 0; i < totals->count && !totals->is_hidden; i++) {
			const struct counter_total *total = &totals->counters[i];

			aggregator->entries
				.items[next[block_of[total->info - aggregator->infos]]++] =
				(struct aggregator_entry){ totals, total, false };
		}
	}
	free(block_of);
	return 0;
}

/* Those of a single place usually are. */
static bool are_entries_sorted(struct aggregator *aggregator)
{
	const struct aggregator_entry *entries = aggregator->entries.items;

	for (size_t i = 1; i < aggregator->entries.count; i++) {
		if (compare_entries(&entries[i - 1], &entries[i], &aggregator->frame.split) > 0)
			return false;
	}
	return true;
}

static int list_entries(struct aggregator *aggregator)
{
	const label_set split = aggregator->frame.split;
	size_t count = 0;

	vec_for_each(totals, &aggregator->places)
		count += (*totals)->is_hidden ? 0 : (*totals)->count;
	if (vec_reserve(&aggregator->entries, count))
		return -ENOMEM;

	aggregator->entries.count = 0;
	vec_for_each(totals, &aggregator->places) {
		for (size_t i = 0; i < (*totals)->count && !(*totals)->is_hidden; i++) {
			aggregator->entries.items[aggregator->entries.count++] =
				(struct aggregator_entry){ *totals, &(*totals)->counters[i],
							   false };
		}
	}
	if (count < 2)
		return 0;
	if (split & HWT_BY(HWT_LABEL_PID) && !(split & (BY_DOMAIN | HWT_BY(HWT_LABEL_CPU))))
		return sort_entries_by_task(aggregator);
	if (!are_entries_sorted(aggregator))
		qsort_r(aggregator->entries.items, count, sizeof(struct aggregator_entry),
			compare_entries, &aggregator->frame.split);
	return 0;
}

/* The frame that the totals are added up in. */
static struct hwt_frame *sums_of(struct aggregator *aggregator)
{
	return aggregator->picks_rows ? &aggregator->sums : &aggregator->frame;
}

/* A row's first counter may have been refused, so any of them may supply the privilege level. */
static void add_to_row(struct hwt_reading *row, const struct counter_info *info)
{
	row->kinds.planned |= info->core_kind;
	if (info->level)
		labels_set_text(&row->labels, HWT_LABEL_LEVEL, info->level);
}

static int list_sums(struct aggregator *aggregator)
{
	const label_set split = aggregator->frame.split;
	const struct aggregator_entry *previous = NULL;
	struct hwt_frame *sums = sums_of(aggregator);

	sums->split = split;
	sums->readings.count = 0;
	if (vec_reserve(&sums->readings, aggregator->info_count))
		return -ENOMEM;
	vec_for_each(entry, &aggregator->entries) {
		entry->starts_row = !previous || compare_rows(previous, entry, split);
		if (entry->starts_row && vec_push(&sums->readings, describe_row(entry, split)))
			return -ENOMEM;
		add_to_row(vec_last(&sums->readings), entry->total->info);
		if (labels_have(&entry->totals->labels, HWT_LABEL_CPU) &&
		    (entry->starts_row || entry->totals != previous->totals))
			vec_last(&sums->readings)->cpus++;
		previous = entry;
	}
	return 0;
}

/* The order of compare_rows(). Rows of one index come from one array, and keep its order. */
static int compare_picked(const void *left, const void *right, void *split)
{
	const struct hwt_reading *a = *(const struct hwt_reading *const *)left;
	const struct hwt_reading *b = *(const struct hwt_reading *const *)right;
	int order = labels_compare(&a->labels, &b->labels, *(label_set *)split & BY_DOMAIN);

	if (!order)
		order = compare_sizes(a->index, b->index);
	return order ? order : compare_sizes((size_t)a, (size_t)b);
}

static void copy_picked(struct aggregator *aggregator)
{
	aggregator->frame.readings.count = aggregator->picked.count;
	for (size_t i = 0; i < aggregator->picked.count; i++)
		aggregator->frame.readings.items[i] = *aggregator->picked.items[i];
}

static int pick_rows(struct aggregator *aggregator)
{
	struct evaluation *evaluation = &aggregator->evaluation;
	formula_vec formulas = { 0 };
	size_t row = 0;
	int err = 0;

	aggregator->picked.count = 0;
	vec_for_each(entry, &aggregator->entries) {
		const struct counter_info *info = entry->total->info;

		if (!err && entry->starts_row && info->formula)
			err = vec_push(&formulas, info->formula);
		else if (!err && entry->starts_row && !info->hidden)
			err = vec_push(&aggregator->picked, &aggregator->sums.readings.items[row]);
		row += entry->starts_row;
	}
	if (!err && formulas.count)
		err = evaluation_prepare(evaluation, &aggregator->sums, &formulas);
	vec_free(&formulas);
	for (size_t i = 0; !err && i < evaluation->readings.count; i++)
		err = vec_push(&aggregator->picked, &evaluation->readings.items[i]);
	if (err || vec_reserve(&aggregator->frame.readings, aggregator->picked.count))
		return -ENOMEM;

	if (aggregator->picked.count > 1)
		qsort_r(aggregator->picked.items, aggregator->picked.count, sizeof(void *),
			compare_picked, &aggregator->frame.split);
	copy_picked(aggregator);
	return 0;
}

int aggregator_lay_out(struct aggregator *aggregator)
{
	int err = list_entries(aggregator);

	for (size_t i = 0; i < aggregator->info_count; i++) {
		struct counter_info *info = &aggregator->infos[i];

		info->is_merged = !(aggregator->frame.split & BY(PMU)) && !info->parts_core_kinds;
		aggregator->is_hybrid |= info->core_kind;
		aggregator->picks_rows |= info->hidden || info->formula;
	}
	if (!err)
		err = list_sums(aggregator);
	if (!err && aggregator->picks_rows)
		err = pick_rows(aggregator);
	if (!err)
		err = derivation_prepare(&aggregator->derivation, &aggregator->frame);
	aggregator->laid_out = !err;
	return err;
}

/* A scaled reading takes its counter's reason, such as a split group, over the generic one. */
static void read_entry(const struct aggregator_entry *entry, enum hwt_span span,
		       struct hwt_reading *reading)
{
	const struct caveat *caveat = &entry->total->info->caveat;

	counter_total_read(entry->totals, entry->total, span, reading);
	if (reading->status == HWT_STATUS_SCALED && caveat->reason)
		reading->reason = caveat->reason;
}

static void add_up_rows(struct aggregator *aggregator)
{
	struct hwt_reading *sums = sums_of(aggregator)->readings.items;
	const enum hwt_span span = aggregator->frame.span;
	struct hwt_reading part = { 0 };
	size_t rows = 0;

	vec_for_each(entry, &aggregator->entries) {
		if (entry->starts_row) {
			read_entry(entry, span, &sums[rows++]);
		} else {
			read_entry(entry, span, &part);
			reading_add(&sums[rows - 1], &part);
		}
	}
}

/* A row whose counters never saw the target reads 0, which would pass for a count. */
static void withhold_uncounted(struct hwt_frame *sums)
{
	vec_for_each(row, &sums->readings) {
		if (core_kinds_are_unused(&row->kinds) && row->status == HWT_STATUS_SCALED)
			reading_degrade(
				row, HWT_STATUS_NOT_COUNTED,
				"in this event's turns, the task was never on a kind of core "
				"that counts it; pin it to one with taskset");
		else if (core_kinds_are_unused(&row->kinds))
			reading_degrade(row, HWT_STATUS_NOT_COUNTED,
					"the task never ran on a kind of core that counts this "
					"event; pin it to one with taskset");
		else if (row->status == HWT_STATUS_SCALED && !row->count.enabled_ns)
			reading_degrade(row, HWT_STATUS_NOT_COUNTED,
					"the event had no turn while the cgroup ran, if it ran at "
					"all; count for longer, or fewer events");
	}
}

/* Drops the rows of metrics, and of their inputs, for a kind of core that was never used. */
static void drop_unused_core_kinds(struct hwt_frame *frame)
{
	size_t kept = 0;

	vec_for_each(row, &frame->readings) {
		if (!reading_is_dispensable(row))
			frame->readings.items[kept++] = *row;
	}
	frame->readings.count = kept;
}

int aggregator_read(struct aggregator *aggregator, struct caveat about_span)
{
	struct hwt_frame *frame = &aggregator->frame;
	int err = aggregator->laid_out ? 0 : aggregator_lay_out(aggregator);

	if (err)
		return err;
	add_up_rows(aggregator);
	withhold_uncounted(sums_of(aggregator));
	if (about_span.reason) {
		vec_for_each(row, &sums_of(aggregator)->readings)
			reading_degrade(row, about_span.status, about_span.reason);
	}
	if (aggregator->picks_rows) {
		aggregator->sums.elapsed = frame->elapsed;
		evaluation_apply(&aggregator->evaluation, &aggregator->sums);
		copy_picked(aggregator);
	}
	derivation_apply(&aggregator->derivation, frame);
	for (size_t i = 0; aggregator->is_hybrid && i < frame->readings.count; i++)
		reading_check_kinds(&frame->readings.items[i]);
	/* The rows of intervals and of tasks become a table's columns, so they must stay. */
	if (aggregator->is_hybrid && aggregator->picks_rows && frame->span == HWT_SPAN_TOTAL &&
	    !(frame->split & HWT_BY(HWT_LABEL_PID)))
		drop_unused_core_kinds(frame);

	if (frame->span == HWT_SPAN_INTERVAL) {
		vec_for_each(totals, &aggregator->places) {
			for (size_t i = 0; i < (*totals)->count; i++)
				counter_total_start_interval(&(*totals)->counters[i]);
		}
	}
	return 0;
}

void aggregator_release(struct aggregator *aggregator)
{
	vec_for_each(totals, &aggregator->places)
		free(*totals);
	vec_free(&aggregator->places);
	vec_free(&aggregator->entries);
	vec_free(&aggregator->frame.readings);
	vec_free(&aggregator->sums.readings);
	vec_free(&aggregator->picked);
	evaluation_free(&aggregator->evaluation);
	derivation_free(&aggregator->derivation);
	free(aggregator->infos);
}
