/* SPDX-License-Identifier: MIT */
/*
 * The layouts of perf stat -x and -j, field for field. Unlike perf's, a field that holds the
 * separator is quoted, and the JSON is always valid.
 */
#include <string.h>

#include "format/cell.h"
#include "format/escape.h"
#include "format/record.h"

enum {
	SECONDS_WIDTH = 6, /* perf pads the seconds of an interval */
	JSON_DECIMALS = 6,
};

struct perf_state {
	label_set
		split; /* of the last frame of counts, whose fields a frame of regions must have */
};

/* A place, and how many CPUs it has. */
struct perf_place {
	const struct aggregation *mode;
	const struct labels *labels;
	unsigned int cpus;
};

/* Bytes of the buffer that later lines repeat, since copying is faster than formatting. */
struct byte_range {
	size_t start;
	size_t end;
};

/* The rows of one frame. */
struct perf_rows {
	const struct hwt_frame *frame;
	label_set split;
	const struct aggregation *mode; /* NULL if the rows have no place */
	const struct labels *first_place; /* or NULL */
	bool has_cgroups;
	const struct hwt_reading *last; /* that was written, or NULL */
	struct byte_range values; /* of that one, from its value to its newline */
};

struct csv_line {
	struct text *text;
	const char *separator;
	size_t separator_length;
	bool splits_numbers; /* the separator could be found inside a number */
	size_t field_start;
};

/* perf names no PMU for an event that only one PMU has. */
static bool is_only_pmu(const char *pmu)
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

static void add_suffix(struct text *text, const char *suffix, escape_function *escape)
{
	if (!suffix)
		return;
	text_add(text, " [");
	escape(text, suffix);
	text_add_char(text, ']');
}

/* The name, made distinct for each PMU and each region. */
static void add_event(struct text *text, const struct hwt_reading *reading, escape_function *escape)
{
	const char *pmu = labels_text(&reading->labels, HWT_LABEL_PMU);
	const char *terms;
	const char *region = labels_text(&reading->labels, HWT_LABEL_REGION);

	if (reading->role == ROLE_SENSOR) {
		add_sensor(text, reading, escape);
		return;
	}
	if (pmu && is_only_pmu(pmu))
		pmu = NULL;
	terms = pmu && reading->role != ROLE_METRIC ? strchr(reading->name, '/') : NULL;
	escape(text, terms ? pmu : reading->name);
	if (terms)
		escape(text, terms);
	add_suffix(text, region, escape);
	add_suffix(text, terms ? NULL : pmu, escape);
}

static const char *missing_value(const struct hwt_reading *reading)
{
	if (cell_has_value(reading))
		return NULL;
	return reading->status == HWT_STATUS_UNSUPPORTED ? "<not supported>" : "<not counted>";
}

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
	       !((a->labels.present | b->labels.present) & shown);
}

/* One reading with a cgroup gives them all the field. */
static bool has_cgroups(const struct hwt_frame *frame)
{
	for (size_t i = 0; i < frame->readings.count; i++)
		if (labels_have(&frame->readings.items[i].labels, HWT_LABEL_CGROUP))
			return true;
	return false;
}

static uint64_t running_ns(const struct hwt_frame *frame, const struct hwt_reading *reading)
{
	if (reading->has_count)
		return reading->count.running_ns;
	return reading_has_value(reading) ? frame->elapsed.ns : 0;
}

static double error_percent(const struct hwt_reading *reading)
{
	return reading_has_value(reading)
		       ? cell_error_percent(reading->value, reading->stddev, reading->runs)
		       : 0;
}

/* What perf writes after a metric's value: "%  retiring". */
static void add_metric_unit(struct text *text, const struct hwt_reading *metric,
			    escape_function *escape)
{
	escape(text, metric->unit);
	text_add(text, *metric->unit ? "  " : "");
	escape(text, metric->name);
	add_suffix(text, labels_text(&metric->labels, HWT_LABEL_REGION), escape);
}

static struct perf_rows start_rows(struct perf_state *state, const struct hwt_frame *frame)
{
	struct perf_rows rows = { .frame = frame, .has_cgroups = has_cgroups(frame) };

	if (!(frame->split & BY(REGION)))
		state->split = frame->split;
	rows.split = state->split;
	rows.mode = aggregation_of(rows.split);
	for (size_t i = 0; rows.mode && !rows.first_place && i < frame->readings.count; i++) {
		if (labels_have(&frame->readings.items[i].labels, rows.mode->label))
			rows.first_place = &frame->readings.items[i].labels;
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

/* Ends the row as the last one ended, if that is right. Otherwise the caller sets `values.end`. */
static bool repeat_values(struct perf_rows *rows, struct text *text,
			  const struct hwt_reading *reading)
{
	const bool is_same = rows->last && has_same_values(reading, rows->last);

	rows->last = reading;
	if (is_same)
		text_add_again(text, rows->values.start, rows->values.end);
	else
		rows->values.start = text->length;
	return is_same;
}

static void end_number(struct csv_line *line)
{
	if (line->splits_numbers)
		escape_quote_field(line->text, line->field_start, line->separator);
	text_add_bytes(line->text, line->separator, line->separator_length);
	line->field_start = line->text->length;
}

static void end_text(struct csv_line *line)
{
	if (!line->splits_numbers)
		escape_quote_field(line->text, line->field_start, line->separator);
	end_number(line);
}

static void csv_add_time(struct csv_line *line, const struct write_buffer *buffer,
			 const struct hwt_frame *frame)
{
	/* Spaces that pad would be taken for separators. */
	bool pads = line->separator[0] != ' ';
	size_t padding = SECONDS_WIDTH - 1;

	if (frame->span == HWT_SPAN_INTERVAL) {
		for (uint64_t rest = frame->time_ns / NS_PER_SECOND; rest > 9 && padding;
		     rest /= 10)
			padding--;
		text_add_repeated(line->text, ' ', pads ? padding : 0);
		digits_add_seconds(line->text, frame->time_ns, 9);
		end_number(line);
	} else if (buffer_has_flag(buffer, HWT_WRITER_STREAM) &&
		   !buffer_has_flag(buffer, HWT_WRITER_NO_CSV_SUMMARY)) {
		text_add(line->text, pads ? "         summary" : "summary");
		end_text(line);
	}
}

static void csv_add_place(struct csv_line *line, struct perf_place place)
{
	cell_add_place(line->text, place.mode, place.labels, escape_plain);
	end_text(line);
	if (place.mode->counts_cpus) {
		text_add_u64(line->text, place.cpus);
		end_number(line);
	}
}

static void csv_add_count(struct csv_line *line, const struct hwt_reading *reading)
{
	const char *missing = missing_value(reading);

	if (missing)
		text_add(line->text, missing);
	else
		cell_add_perf_value(line->text, reading, 2, 0);
	end_text(line);
	escape_plain(line->text, cell_unit(reading));
	end_text(line);
	add_event(line->text, reading, escape_plain);
	end_text(line);
}

static void csv_add_cgroup(struct csv_line *line, const struct hwt_reading *reading)
{
	const char *cgroup = labels_text(&reading->labels, HWT_LABEL_CGROUP);

	escape_plain(line->text, cgroup ? cgroup : "");
	end_text(line);
}

static void csv_add_figures(struct csv_line *line, const struct hwt_frame *frame,
			    const struct hwt_reading *reading)
{
	bool has_derived = cell_derived_decimals(reading);
	struct text *text = line->text;

	if (frame->runs > 1) {
		text_add_fixed(text, error_percent(reading), 2);
		text_add_char(text, '%');
		end_number(line);
	}
	text_add_u64(text, running_ns(frame, reading));
	end_number(line);
	text_add_fixed(text, cell_running_percent(reading), 2);
	end_number(line);

	if (has_derived)
		text_add_fixed(text, reading->derived.value, cell_derived_decimals(reading));
	else if (reading->role == ROLE_METRIC && reading_has_value(reading))
		cell_add_perf_value(text, reading, 2, 0);
	end_number(line);
	if (has_derived)
		escape_plain(text, reading->derived.unit);
	else if (reading->role == ROLE_METRIC && reading_has_value(reading))
		add_metric_unit(text, reading, escape_plain);
	escape_quote_field(text, line->field_start, line->separator);
	text_add_char(text, '\n');
}

static int perf_csv_frame(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	const char *separator = buffer->options.separator ? buffer->options.separator : ",";
	struct perf_rows rows = start_rows(buffer->state, frame);
	struct text *text = &buffer->text;
	struct csv_line line = {
		.text = text,
		.separator = separator,
		.separator_length = strlen(separator),
		.splits_numbers = strpbrk(separator, "0123456789.-%") != NULL,
	};
	struct byte_range time = { 0 };

	vec_for_each(reading, &frame->readings) {
		if (is_skipped(&rows, reading))
			continue;
		if (rows.last) {
			text_add_again(text, time.start, time.end);
		} else {
			time.start = line.field_start = text->length;
			csv_add_time(&line, buffer, frame);
			time.end = text->length;
		}
		line.field_start = text->length;
		if (rows.mode)
			csv_add_place(&line, place_of(&rows, reading));
		if (repeat_values(&rows, text, reading))
			continue;
		csv_add_count(&line, reading);
		if (rows.has_cgroups)
			csv_add_cgroup(&line, reading);
		csv_add_figures(&line, frame, reading);
		rows.values.end = text->length;
	}
	return 0;
}

const struct format perf_csv_format = {
	.name = "perf-csv",
	.state_size = sizeof(struct perf_state),
	.heading = meta_add_started,
	.frame = perf_csv_frame,
};

static void json_add_place(struct text *text, struct perf_place place)
{
	const struct aggregation *mode = place.mode;
	const struct labels *labels = place.labels;

	escape_json_quoted(text, mode->key);
	text_add(text, " : \"");
	if (mode->label == HWT_LABEL_CPU && labels_have(labels, HWT_LABEL_CPU))
		text_add_i64(text, labels->values[HWT_LABEL_CPU].number);
	else
		cell_add_place(text, mode, labels, escape_json);
	text_add(text, "\", ");
	if (mode->counts_cpus) {
		text_add(text, "\"aggregate-number\" : ");
		text_add_u64(text, place.cpus);
		text_add(text, ", ");
	}
}

static void json_add_count(struct text *text, const struct hwt_reading *reading)
{
	const char *missing = missing_value(reading);

	text_add(text, "\"counter-value\" : \"");
	if (missing)
		text_add(text, missing);
	else
		cell_add_perf_value(text, reading, JSON_DECIMALS, JSON_DECIMALS);
	text_add(text, "\", \"unit\" : \"");
	escape_json(text, cell_unit(reading));
	text_add(text, "\", \"event\" : \"");
	add_event(text, reading, escape_json);
	text_add_char(text, '"');
}

static void json_add_figures(struct text *text, const struct hwt_frame *frame,
			     const struct hwt_reading *reading)
{
	bool has_derived = cell_derived_decimals(reading);

	if (frame->runs > 1) {
		text_add(text, ", \"variance\" : ");
		text_add_fixed(text, error_percent(reading), 2);
	}
	text_add(text, ", \"event-runtime\" : ");
	text_add_u64(text, running_ns(frame, reading));
	text_add(text, ", \"pcnt-running\" : ");
	text_add_fixed(text, cell_running_percent(reading), 2);
	text_add(text, ", \"metric-value\" : ");
	if (reading->role == ROLE_METRIC && reading_has_value(reading)) {
		cell_add_perf_value(text, reading, JSON_DECIMALS, JSON_DECIMALS);
		text_add(text, ", \"metric-unit\" : \"");
		add_metric_unit(text, reading, escape_json);
		text_add_char(text, '"');
		return;
	}
	text_add_fixed(text, has_derived ? reading->derived.value : 0, JSON_DECIMALS);
	text_add(text, ", \"metric-unit\" : ");
	escape_json_quoted(text, has_derived ? reading->derived.unit : "");
}

static int perf_json_frame(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct perf_rows rows = start_rows(buffer->state, frame);
	struct text *text = &buffer->text;

	vec_for_each(reading, &frame->readings) {
		if (is_skipped(&rows, reading))
			continue;
		text_add_char(text, '{');
		if (frame->span == HWT_SPAN_INTERVAL) {
			text_add(text, "\"interval\" : ");
			digits_add_seconds(text, frame->time_ns, 9);
			text_add(text, ", ");
		}
		if (rows.mode)
			json_add_place(text, place_of(&rows, reading));
		if (repeat_values(&rows, text, reading))
			continue;
		json_add_count(text, reading);
		if (rows.has_cgroups) {
			text_add(text, ", \"cgroup\" : ");
			escape_json_quoted(text,
					   labels_text(&reading->labels, HWT_LABEL_CGROUP) ?: "");
		}
		json_add_figures(text, frame, reading);
		text_add(text, "}\n");
		rows.values.end = text->length;
	}
	return 0;
}

const struct format perf_json_format = {
	.name = "perf-json",
	.state_size = sizeof(struct perf_state),
	.frame = perf_json_frame,
};
