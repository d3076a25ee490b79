/* SPDX-License-Identifier: MIT */
#include "model/ledger.h"

#define BY_CORE (HWT_BY(HWT_LABEL_CORE) | HWT_BY(HWT_LABEL_DIE) | HWT_BY(HWT_LABEL_PACKAGE))
#define BY_DOMAIN (BY_CORE | HWT_BY(HWT_LABEL_NODE))

int ledger_init(struct ledger *ledger, size_t series_count, label_set split)
{
	*ledger = (struct ledger){ .series_count = series_count, .frame.split = split };
	ledger->series = calloc(series_count + 1, sizeof(*ledger->series));
	return ledger->series ? 0 : error_no_memory();
}

struct sheet *ledger_add_sheet(struct ledger *ledger, const struct labels *labels,
			       bool (*wants)(const void *context, size_t series),
			       const void *context)
{
	struct sheet *sheet;
	size_t count = 0;

	for (size_t i = 0; i < ledger->series_count; i++)
		count += wants(context, i);
	sheet = calloc(1, sizeof(*sheet) + count * sizeof(sheet->accounts[0]));
	if (!sheet || vec_push(&ledger->sheets, sheet)) {
		free(sheet);
		(void)error_no_memory();
		return NULL;
	}

	sheet->labels = *labels;
	sheet->position = ledger->sheets.count - 1;
	for (size_t i = 0; sheet->count < count; i++) {
		if (wants(context, i))
			sheet->accounts[sheet->count++].series = &ledger->series[i];
	}
	ledger->laid_out = false;
	return sheet;
}

void ledger_remove_sheet(struct ledger *ledger, struct sheet *sheet)
{
	struct sheet *last = ledger->sheets.items[--ledger->sheets.count];

	ledger->sheets.items[sheet->position] = last;
	last->position = sheet->position;
	ledger->laid_out = false;
	free(sheet);
}

/* The labels of a sheet that tell the rows of @series apart. */
static label_set split_of(label_set split, const struct series *series)
{
	if (series->per_core && split & HWT_BY(HWT_LABEL_CPU))
		return (split & ~HWT_BY(HWT_LABEL_CPU)) | BY_CORE;
	return split;
}

static int compare_sizes(size_t a, size_t b)
{
	return (a > b) - (a < b);
}

static int compare_series(const struct series *a, const struct series *b, label_set split)
{
	int order = compare_sizes(a->index, b->index);

	if (!order)
		order = a->hidden - b->hidden;
	if (!order && (split & HWT_BY(HWT_LABEL_PMU) || a->apart || b->apart))
		order = compare_sizes((size_t)(a - a->addend), (size_t)(b - b->addend));
	return order;
}

/* As in perf: a core's or a socket's events stand together, and so do an event's CPUs or threads.
 */
static int compare_rows(const struct ledger_entry *a, const struct ledger_entry *b, label_set split)
{
	const struct series *first = a->account->series;
	const struct series *second = b->account->series;
	int order = labels_compare(&a->sheet->labels, &b->sheet->labels, split & BY_DOMAIN);

	if (!order)
		order = compare_series(first, second, split);
	if (!order)
		order = labels_compare(&a->sheet->labels, &b->sheet->labels,
				       split_of(split, first));
	return order;
}

static int compare_entries(const void *a, const void *b, void *split)
{
	const struct ledger_entry *first = a;
	const struct ledger_entry *second = b;
	int order = compare_rows(first, second, *(label_set *)split);

	/* Within a row, a CPU's accounts must be neighbours for the CPUs to be counted. */
	if (!order)
		order = labels_compare(&first->sheet->labels, &second->sheet->labels,
				       HWT_BY(HWT_LABEL_CPU));
	return order ? order : compare_sizes((size_t)first->account, (size_t)second->account);
}

static struct hwt_reading describe_row(const struct ledger_entry *entry, label_set split)
{
	const struct series *series = entry->account->series;
	label_set shown = split_of(split, series);
	struct hwt_reading row = {
		.name = series->name,
		.unit = series->unit,
		.source = series->source,
		.index = series->index,
		.role = series->role,
		.is_snapshot = series->snapshot,
		.elapsed_ns = series->elapsed_ns,
		.labels = entry->sheet->labels,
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
	labels_set_text(&row.labels, HWT_LABEL_CGROUP, series->cgroup);
	labels_set_text(&row.labels, HWT_LABEL_LEVEL, series->level);
	if (split & HWT_BY(HWT_LABEL_PMU) || series->apart)
		labels_set_text(&row.labels, HWT_LABEL_PMU, series->pmu);
	return row;
}

static int compare_sheets(const void *a, const void *b, void *split)
{
	const struct sheet *first = *(const struct sheet *const *)a;
	const struct sheet *second = *(const struct sheet *const *)b;
	int order = labels_compare(&first->labels, &second->labels, *(label_set *)split);

	return order ? order : compare_sizes((size_t)first, (size_t)second);
}

/* Sets @run_of to a number for each series, the same for those whose rows stand together. */
static void number_runs(const struct ledger *ledger, size_t *run_of)
{
	for (size_t i = 1; i < ledger->series_count; i++)
		run_of[i] =
			run_of[i - 1] + (compare_series(&ledger->series[i - 1], &ledger->series[i],
							ledger->frame.split) != 0);
}

/*
 * Threads come and go, so their rows are laid out again and again. All events have them in the same
 * order, which is found once. The accounts are then dealt out to their events.
 */
static int deal_entries(struct ledger *ledger)
{
	size_t *run_of = calloc(2 * ledger->series_count + 2, sizeof(*run_of));
	size_t *next = run_of + ledger->series_count;

	if (!run_of)
		return error_no_memory();
	number_runs(ledger, run_of);
	vec_for_each(entry, &ledger->entries)
		next[run_of[entry->account->series - ledger->series] + 1]++;
	for (size_t i = 0; i < ledger->series_count; i++)
		next[i + 1] += next[i];

	qsort_r(ledger->sheets.items, ledger->sheets.count, sizeof(struct sheet *), compare_sheets,
		&ledger->frame.split);
	for (size_t at = 0; at < ledger->sheets.count; at++) {
		struct sheet *sheet = ledger->sheets.items[at];

		sheet->position = at;
		for (size_t i = 0; i < sheet->count && !sheet->is_hidden; i++) {
			const struct account *account = &sheet->accounts[i];

			ledger->entries.items[next[run_of[account->series - ledger->series]]++] =
				(struct ledger_entry){ sheet, account, false };
		}
	}
	free(run_of);
	return 0;
}

static int list_entries(struct ledger *ledger)
{
	const label_set split = ledger->frame.split;
	size_t count = 0;

	vec_for_each(sheet, &ledger->sheets)
		count += (*sheet)->is_hidden ? 0 : (*sheet)->count;
	if (vec_reserve(&ledger->entries, count))
		return -ENOMEM;

	ledger->entries.count = 0;
	vec_for_each(sheet, &ledger->sheets) {
		for (size_t i = 0; i < (*sheet)->count && !(*sheet)->is_hidden; i++) {
			ledger->entries.items[ledger->entries.count++] =
				(struct ledger_entry){ *sheet, &(*sheet)->accounts[i], false };
		}
	}
	if (count < 2)
		return 0;
	if (split & HWT_BY(HWT_LABEL_PID) && !(split & (BY_DOMAIN | HWT_BY(HWT_LABEL_CPU))))
		return deal_entries(ledger);
	qsort_r(ledger->entries.items, count, sizeof(struct ledger_entry), compare_entries,
		&ledger->frame.split);
	return 0;
}

/* The frame that the accounts are added up in. */
static struct hwt_frame *sums_of(struct ledger *ledger)
{
	return ledger->picks_rows ? &ledger->sums : &ledger->frame;
}

/* A PMU that refused the event has no level, and may come first in its row. */
static void add_to_row(struct hwt_reading *row, const struct series *series)
{
	row->kinds.planned |= series->kind;
	if (series->level)
		labels_set_text(&row->labels, HWT_LABEL_LEVEL, series->level);
}

static int list_sums(struct ledger *ledger)
{
	const label_set split = ledger->frame.split;
	const struct ledger_entry *previous = NULL;
	struct hwt_frame *sums = sums_of(ledger);

	sums->split = split;
	sums->readings.count = 0;
	if (vec_reserve(&sums->readings, ledger->series_count))
		return -ENOMEM;
	vec_for_each(entry, &ledger->entries) {
		entry->starts_row = !previous || compare_rows(previous, entry, split);
		if (entry->starts_row && vec_push(&sums->readings, describe_row(entry, split)))
			return -ENOMEM;
		add_to_row(vec_last(&sums->readings), entry->account->series);
		if (labels_have(&entry->sheet->labels, HWT_LABEL_CPU) &&
		    (entry->starts_row || entry->sheet != previous->sheet))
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

static void copy_picked(struct ledger *ledger)
{
	ledger->frame.readings.count = ledger->picked.count;
	for (size_t i = 0; i < ledger->picked.count; i++)
		ledger->frame.readings.items[i] = *ledger->picked.items[i];
}

static int pick_rows(struct ledger *ledger)
{
	struct evaluation *evaluation = &ledger->evaluation;
	formula_vec formulas = { 0 };
	size_t row = 0;
	int err = 0;

	ledger->picked.count = 0;
	vec_for_each(entry, &ledger->entries) {
		const struct series *series = entry->account->series;

		if (!err && entry->starts_row && series->formula)
			err = vec_push(&formulas, series->formula);
		else if (!err && entry->starts_row && !series->hidden)
			err = vec_push(&ledger->picked, &ledger->sums.readings.items[row]);
		row += entry->starts_row;
	}
	if (!err && formulas.count)
		err = evaluation_prepare(evaluation, &ledger->sums, &formulas);
	vec_free(&formulas);
	for (size_t i = 0; !err && i < evaluation->readings.count; i++)
		err = vec_push(&ledger->picked, &evaluation->readings.items[i]);
	if (err || vec_reserve(&ledger->frame.readings, ledger->picked.count))
		return -ENOMEM;

	if (ledger->picked.count > 1)
		qsort_r(ledger->picked.items, ledger->picked.count, sizeof(void *), compare_picked,
			&ledger->frame.split);
	copy_picked(ledger);
	return 0;
}

int ledger_lay_out(struct ledger *ledger)
{
	int err = list_entries(ledger);

	for (size_t i = 0; i < ledger->series_count; i++) {
		struct series *series = &ledger->series[i];

		series->is_merged = !(ledger->frame.split & HWT_BY(HWT_LABEL_PMU));
		ledger->is_hybrid |= series->kind;
		ledger->picks_rows |= series->hidden || series->formula;
	}
	if (!err)
		err = list_sums(ledger);
	if (!err && ledger->picks_rows)
		err = pick_rows(ledger);
	if (!err)
		err = derivation_prepare(&ledger->derivation, &ledger->frame);
	ledger->laid_out = !err;
	return err;
}

/* The status shows that a count was scaled. A remark, as on a group that was cut, tells more. */
static void read_entry(const struct ledger_entry *entry, enum hwt_span span,
		       struct hwt_reading *reading)
{
	const struct doubt *remark = &entry->account->series->doubt;

	account_read(entry->sheet, entry->account, span, reading);
	if (reading->status == HWT_STATUS_SCALED && remark->reason)
		reading->reason = remark->reason;
}

static void add_up_rows(struct ledger *ledger)
{
	struct hwt_reading *sums = sums_of(ledger)->readings.items;
	const enum hwt_span span = ledger->frame.span;
	struct hwt_reading part = { 0 };
	size_t rows = 0;

	vec_for_each(entry, &ledger->entries) {
		if (entry->starts_row) {
			read_entry(entry, span, &sums[rows++]);
		} else {
			read_entry(entry, span, &part);
			reading_add(&sums[rows - 1], &part);
		}
	}
}

/* A row whose counters never saw the target reads 0, which would pass for a count. */
static void withhold_unseen(struct hwt_frame *sums)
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

/* A metric for each kind of core, and the events behind it, need no rows for a kind left unused. */
static void drop_unused_kinds(struct hwt_frame *frame)
{
	size_t kept = 0;

	vec_for_each(row, &frame->readings) {
		if (!reading_is_dispensable(row))
			frame->readings.items[kept++] = *row;
	}
	frame->readings.count = kept;
}

int ledger_read(struct ledger *ledger, struct doubt about_span)
{
	struct hwt_frame *frame = &ledger->frame;
	int err = ledger->laid_out ? 0 : ledger_lay_out(ledger);

	if (err)
		return err;
	add_up_rows(ledger);
	withhold_unseen(sums_of(ledger));
	if (about_span.reason) {
		vec_for_each(row, &sums_of(ledger)->readings)
			reading_degrade(row, about_span.status, about_span.reason);
	}
	if (ledger->picks_rows) {
		ledger->sums.elapsed = frame->elapsed;
		evaluation_apply(&ledger->evaluation, &ledger->sums);
		copy_picked(ledger);
	}
	derivation_apply(&ledger->derivation, frame);
	for (size_t i = 0; ledger->is_hybrid && i < frame->readings.count; i++)
		reading_check_kinds(&frame->readings.items[i]);
	/* The rows of intervals and of tasks are the columns of a table, and must not come and go.
	 */
	if (ledger->is_hybrid && ledger->picks_rows && frame->span == HWT_SPAN_TOTAL &&
	    !(frame->split & HWT_BY(HWT_LABEL_PID)))
		drop_unused_kinds(frame);

	if (frame->span == HWT_SPAN_INTERVAL) {
		vec_for_each(sheet, &ledger->sheets) {
			for (size_t i = 0; i < (*sheet)->count; i++)
				account_mark(&(*sheet)->accounts[i]);
		}
	}
	return 0;
}

void ledger_release(struct ledger *ledger)
{
	vec_for_each(sheet, &ledger->sheets)
		free(*sheet);
	vec_free(&ledger->sheets);
	vec_free(&ledger->entries);
	vec_free(&ledger->frame.readings);
	vec_free(&ledger->sums.readings);
	vec_free(&ledger->picked);
	evaluation_free(&ledger->evaluation);
	derivation_free(&ledger->derivation);
	free(ledger->series);
}
