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

/* Adds the modifier for the mode that was counted, unless the name has one. */
static void add_level(const struct perf_rows *rows, const struct hwt_reading *reading)
{
	const char *level = labels_text(&reading->labels, HWT_LABEL_LEVEL) ?: rows->default_level;
	const char *slash = strrchr(reading->name, '/');
	const char *colon = strrchr(slash ?: reading->name, ':');
	const char *last = colon ?: slash;
	const bool has_modifiers = last && !last[1 + strspn(last + 1, "ukhGHIpPDSWeb")];

	if (!level || reading->role == ROLE_METRIC || reading->role == ROLE_REGION ||
	    (has_modifiers && strpbrk(last, "ukh")))
		return;
	text_add(rows->text, has_modifiers ? "" : ":");
	text_add_char(rows->text, *level);
}

void perf_add_event(const struct perf_rows *rows, const struct hwt_reading *reading,
		    escape_function *escape)
{
	struct text *text = rows->text;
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
	if (rows->names_levels)
		add_level(rows, reading);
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

	rows.names_levels = buffer_has_flag(buffer, HWT_WRITER_USER_SUFFIX);
	rows.default_level = rows.names_levels ? "user" : NULL;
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

/* Of a region's sums and its threads, only one kind is written, or a script would add both. */
static bool is_skipped(const struct perf_rows *rows, const struct hwt_reading *reading)
{
	return labels_have(&reading->labels, HWT_LABEL_REGION) &&
	       (reading->labels.present ^ rows->split) & BY(TID);
}

/* perf gives every row a place: one of the whole run, such as duration_time, gets the first. */
static struct perf_place place_of(const struct perf_rows *rows, const struct hwt_reading *reading)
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

/* Bytes of the buffer that later lines repeat, since copying is faster than formatting. */
struct byte_range {
	size_t start;
	size_t end;
};

/* Whether two rows of an event differ only in their place, as those of idle threads do. */
static bool has_same_values(const struct hwt_reading *a, const struct hwt_reading *b)
{
	const label_set shown = BY(PMU) | BY(CGROUP) | BY(REGION);

	return a->role != ROLE_SENSOR && a->name == b->name && a->index == b->index &&
	       a->status == b->status && a->is_whole && b->is_whole && a->whole == b->whole &&
	       !a->runs && !b->runs && a->has_count == b->has_count &&
	       a->count.enabled_ns == b->count.enabled_ns &&
	       a->count.running_ns == b->count.running_ns && a->derived.unit == b->derived.unit &&
	       a->derived.value == b->derived.value &&
	       !((a->labels.present | b->labels.present) & shown) &&
	       labels_text(&a->labels, HWT_LABEL_LEVEL) == labels_text(&b->labels, HWT_LABEL_LEVEL);
}

static void add_count_rows(struct perf_rows *rows, const struct perf_line_ops *layout)
{
	const struct hwt_reading *last = NULL;
	struct text *text = rows->text;
	struct byte_range time = { text->length, 0 };
	struct byte_range values = { 0 };

	vec_for_each(reading, &rows->frame->readings) {
		if (is_skipped(rows, reading))
			continue;
		if (last) {
			text_add_again(text, time.start, time.end);
		} else {
			rows->field_start = time.start;
			layout->add_time(rows);
			time.end = text->length;
		}
		rows->field_start = text->length;
		if (rows->mode)
			layout->add_place(rows, place_of(rows, reading));
		if (last && has_same_values(reading, last)) {
			text_add_again(text, values.start, values.end);
		} else {
			values.start = text->length;
			layout->add_values(rows, reading);
			values.end = text->length;
		}
		last = reading;
	}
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

		if (!has_column(reading) || is_skipped(rows, reading))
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

static int add_metric_rows(struct perf_rows *rows, const struct perf_line_ops *layout)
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
			layout->add_place(rows, place_of(rows, *first));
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

int perf_add_rows(struct perf_rows *rows, const struct perf_line_ops *layout)
{
	if (buffer_has_flag(rows->buffer, HWT_WRITER_METRIC_ONLY))
		return add_metric_rows(rows, layout);
	add_count_rows(rows, layout);
	return 0;
}
