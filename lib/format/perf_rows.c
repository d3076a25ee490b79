/* SPDX-License-Identifier: MIT */
#include "format/perf_rows.h"

#include <string.h>

#include "base/match.h"
#include "format/escape.h"
#include "frame/derive.h"

bool perf_is_only_pmu(const char *pmu)
{
	static const char *const names[] = { "software", "tracepoint", "breakpoint", "tool",
					     "cpu" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcmp(pmu, names[i]) == 0)
			return true;
	return false;
}

/* perf's layouts have no field for a sensor's labels: "power [S0 dram]", "busy_mhz [CPU3]". */
static void add_sensor(struct text *text, const struct hwt_reading *reading,
		       escape_function *escape)
{
	static const enum hwt_label words[] = { HWT_LABEL_PMU, HWT_LABEL_DOMAIN,
						HWT_LABEL_STATISTIC };
	const struct aggregation *mode = aggregation_of(reading->labels.present);
	size_t start;

	escape(text, reading->name);
	text_add(text, " [");
	start = text->length;
	if (mode)
		cell_add_place(text, mode, &reading->labels, escape);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (labels_have(&reading->labels, words[i])) {
			text_add(text, text->length > start ? " " : "");
			escape(text, labels_text(&reading->labels, words[i]));
		}
	}
	if (text->length > start)
		text_add_char(text, ']');
	else if (!text->failed)
		text_truncate(text, start - strlen(" ["));
}

void perf_add_event(struct text *text, const struct hwt_reading *reading, escape_function *escape)
{
	const char *pmu = labels_text(&reading->labels, HWT_LABEL_PMU);
	const char *terms;
	const char *region = labels_text(&reading->labels, HWT_LABEL_REGION);

	if (reading->role == ROLE_SENSOR) {
		add_sensor(text, reading, escape);
		return;
	}
	if (pmu && perf_is_only_pmu(pmu))
		pmu = NULL;
	terms = pmu && reading->role != ROLE_METRIC ? strchr(reading->name, '/') : NULL;
	escape(text, terms ? pmu : reading->name);
	if (terms)
		escape(text, terms);
	cell_add_suffix(text, region, escape);
	cell_add_suffix(text, terms ? NULL : pmu, escape);
}

void perf_add_value(struct text *text, const struct hwt_reading *reading, unsigned int decimals,
		    unsigned int whole_decimals)
{
	if (cell_has_value(reading))
		cell_add_perf_value(text, reading, decimals, whole_decimals);
	else
		text_add(text, reading->status == HWT_STATUS_UNSUPPORTED ? "<not supported>"
									 : "<not counted>");
}

double perf_error_percent(const struct hwt_reading *reading)
{
	return reading_has_value(reading)
		       ? cell_error_percent(reading->value, reading->stddev, reading->runs)
		       : 0;
}

void perf_add_metric_unit(struct text *text, const struct hwt_reading *metric,
			  escape_function *escape)
{
	escape(text, metric->unit);
	text_add(text, *metric->unit ? "  " : "");
	escape(text, metric->name);
	cell_add_suffix(text, labels_text(&metric->labels, HWT_LABEL_REGION), escape);
}

struct perf_rows perf_start_rows(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct perf_rows rows = { .buffer = buffer, .text = &buffer->text, .frame = frame };
	struct perf_state *state = buffer->state;

	if (!(frame->split & BY(REGION)))
		state->split = frame->split;
	rows.split = state->split;
	rows.mode = aggregation_of(rows.split);
	vec_for_each(reading, &frame->readings) {
		/* One reading with a cgroup gives them all the field. */
		rows.has_cgroups |= labels_have(&reading->labels, HWT_LABEL_CGROUP);
		if (!rows.first_place && rows.mode &&
		    labels_have(&reading->labels, rows.mode->label))
			rows.first_place = &reading->labels;
	}
	return rows;
}

bool perf_is_skipped(const struct perf_rows *rows, const struct hwt_reading *reading)
{
	return labels_have(&reading->labels, HWT_LABEL_REGION) &&
	       (reading->labels.present ^ rows->split) & BY(TID);
}

struct perf_place perf_place_of(const struct perf_rows *rows, const struct hwt_reading *reading)
{
	const struct aggregation *mode = aggregation_of_row(rows->mode, reading);
	const struct labels *own = &reading->labels;

	/* A row with only a comm is a task's, and must not be taken for another task. */
	if (labels_have(own, mode->label) || labels_have(own, HWT_LABEL_COMM) || !rows->first_place)
		return (struct perf_place){ mode, own, reading->cpus };
	return (struct perf_place){ mode, rows->first_place, 1 };
}

void perf_end_line(struct perf_rows *rows)
{
	text_add_char(rows->text, '\n');
}

/*
 * --metric-only
 */

typedef VEC(const struct hwt_reading *) reading_refs;

/* The labels that tell columns apart, and not rows. */
#define COLUMN_LABELS (BY(PMU) | BY(CGROUP) | BY(REGION))

/* A column depends on what was asked for and not on its value, so that all lines have the same. */
static bool has_column(const struct hwt_reading *reading)
{
	return reading->role == ROLE_METRIC || role_ratio_unit(reading->role);
}

static bool is_in_column(const struct hwt_reading *reading, const struct hwt_reading *column)
{
	return reading->index == column->index && reading->role == column->role &&
	       !labels_compare(&reading->labels, &column->labels, COLUMN_LABELS);
}

static int compare_places(const void *left, const void *right, void *place_labels)
{
	return labels_compare(&(*(const struct hwt_reading *const *)left)->labels,
			      &(*(const struct hwt_reading *const *)right)->labels,
			      *(label_set *)place_labels);
}

static int find_cells(const struct perf_rows *rows, reading_refs *columns, reading_refs *cells)
{
	vec_for_each(reading, &rows->frame->readings) {
		bool is_known = false;

		if (!has_column(reading) || perf_is_skipped(rows, reading))
			continue;
		vec_for_each(column, columns)
			is_known |= is_in_column(reading, *column);
		if (vec_push(cells, reading) || (!is_known && vec_push(columns, reading)))
			return -ENOMEM;
	}
	return 0;
}

static const char *spell_title(struct text *title, const struct hwt_reading *column)
{
	text_truncate(title, 0);
	if (column->role == ROLE_METRIC) {
		perf_add_metric_unit(title, column, text_add);
	} else {
		/* A percentage needs its event: "branch-misses of all branches". */
		if (match_has_prefix(role_ratio_unit(column->role), "of all "))
			text_printf(title, "%s ", column->name);
		text_add(title, role_ratio_unit(column->role));
		cell_add_suffix(title, labels_text(&column->labels, HWT_LABEL_REGION), text_add);
	}
	cell_add_suffix(title, labels_text(&column->labels, HWT_LABEL_PMU), text_add);
	cell_add_suffix(title, labels_text(&column->labels, HWT_LABEL_CGROUP), text_add);
	return text_string(title);
}

/* The value in @column of the place whose readings are the @count at @cells. */
static const char *spell_cell(struct text *value, const struct hwt_reading *const *cells,
			      size_t count, const struct hwt_reading *column)
{
	text_truncate(value, 0);
	for (size_t i = 0; i < count && !value->length; i++) {
		const struct hwt_reading *cell = cells[i];

		if (!is_in_column(cell, column) || !cell_has_value(cell))
			continue;
		if (cell->role == ROLE_METRIC)
			cell_add_perf_value(value, cell, 2, 0);
		else if (cell_derived_decimals(cell) &&
			 !strcmp(cell->derived.unit, role_ratio_unit(cell->role)))
			text_add_fixed(value, cell->derived.value, cell_derived_decimals(cell));
	}
	return text_string(value);
}

int perf_add_metric_rows(struct perf_rows *rows, const struct perf_metric_layout *layout)
{
	const bool is_interval = rows->frame->span == HWT_SPAN_INTERVAL;
	label_set place_labels = (rows->split | BY_ORIGIN) & ~COLUMN_LABELS;
	struct perf_state *state = rows->buffer->state;
	reading_refs columns = { 0 };
	reading_refs cells = { 0 };
	struct text title = { 0 };
	struct text value = { 0 };
	int err = find_cells(rows, &columns, &cells);

	if (layout->start_titles && !(is_interval && state->has_titles)) {
		layout->start_titles(rows);
		vec_for_each(column, &columns)
			layout->add_title(rows, spell_title(&title, *column));
		layout->end_line(rows);
	}
	state->has_titles = is_interval;
	if (cells.count)
		qsort_r(cells.items, cells.count, sizeof(void *), compare_places, &place_labels);
	for (size_t at = 0, count; at < cells.count; at += count) {
		const struct hwt_reading *const *first = &cells.items[at];

		for (count = 1; at + count < cells.count; count++) {
			if (compare_places(first, first + count, &place_labels))
				break;
		}
		rows->field_start = rows->text->length;
		layout->add_time(rows);
		if (rows->mode)
			layout->add_place(rows, perf_place_of(rows, *first));
		vec_for_each(column, &columns)
			layout->add_cell(rows, spell_title(&title, *column),
					 spell_cell(&value, first, count, *column));
		layout->end_line(rows);
	}
	err = err ?: text_check(&title) ?: text_check(&value);
	vec_free(&columns);
	vec_free(&cells);
	text_free(&title);
	text_free(&value);
	return err;
}
