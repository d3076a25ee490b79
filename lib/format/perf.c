/* SPDX-License-Identifier: MIT */
/*
 * The layouts of perf stat -x and -j, field for field. Unlike perf's, a field that holds the
 * separator is quoted, and the JSON is always valid.
 */
#include <string.h>

#include "format/escape.h"
#include "format/perf_rows.h"
#include "format/record.h"

enum {
	SECONDS_WIDTH = 6, /* perf pads the seconds of an interval */
	JSON_DECIMALS = 6,
};

static uint64_t running_ns(const struct hwt_frame *frame, const struct hwt_reading *reading)
{
	if (reading->has_count)
		return reading->count.running_ns;
	return reading_has_value(reading) ? frame->elapsed.ns : 0;
}

static void end_number(struct perf_rows *rows)
{
	if (rows->splits_numbers)
		escape_quote_field(rows->text, rows->field_start, rows->separator);
	text_add_bytes(rows->text, rows->separator, rows->separator_length);
	rows->field_start = rows->text->length;
}

static void end_text(struct perf_rows *rows)
{
	if (!rows->splits_numbers)
		escape_quote_field(rows->text, rows->field_start, rows->separator);
	end_number(rows);
}

static bool shows_summary(const struct perf_rows *rows)
{
	return buffer_has_flag(rows->buffer, HWT_WRITER_STREAM) &&
	       !buffer_has_flag(rows->buffer, HWT_WRITER_NO_CSV_SUMMARY);
}

static void csv_add_time(struct perf_rows *rows)
{
	const struct hwt_frame *frame = rows->frame;
	/* Spaces that pad would be taken for separators. */
	bool pads = rows->separator[0] != ' ';
	size_t padding = SECONDS_WIDTH - 1;

	if (frame->span == HWT_SPAN_INTERVAL) {
		for (uint64_t rest = frame->time_ns / NS_PER_SECOND; rest > 9 && padding;
		     rest /= 10)
			padding--;
		text_add_repeated(rows->text, ' ', pads ? padding : 0);
		digits_add_seconds(rows->text, frame->time_ns, 9);
		end_number(rows);
	} else if (shows_summary(rows)) {
		text_add(rows->text, pads ? "         summary" : "summary");
		end_text(rows);
	}
}

static void csv_add_place(struct perf_rows *rows, struct perf_place place)
{
	cell_add_place(rows->text, place.mode, place.labels, escape_plain);
	end_text(rows);
	if (place.mode->counts_cpus) {
		text_add_u64(rows->text, place.cpus);
		end_number(rows);
	}
}

static void csv_add_values(struct perf_rows *rows, const struct hwt_reading *reading)
{
	const unsigned int derived_decimals = cell_derived_decimals(reading);
	struct text *text = rows->text;

	perf_add_value(text, reading, 2, 0);
	end_text(rows);
	escape_plain(text, cell_unit(reading));
	end_text(rows);
	perf_add_event(rows, reading, escape_plain);
	end_text(rows);
	if (rows->has_cgroups) {
		escape_plain(text, labels_text(&reading->labels, HWT_LABEL_CGROUP) ?: "");
		end_text(rows);
	}
	if (rows->frame->runs > 1) {
		text_add_fixed(text, perf_error_percent(reading), 2);
		text_add_char(text, '%');
		end_number(rows);
	}
	text_add_u64(text, running_ns(rows->frame, reading));
	end_number(rows);
	text_add_fixed(text, cell_running_percent(reading), 2);
	end_number(rows);

	if (derived_decimals) {
		text_add_fixed(text, reading->derived.value, derived_decimals);
		end_number(rows);
		escape_plain(text, reading->derived.unit);
	} else if (reading->role == ROLE_METRIC && cell_has_value(reading)) {
		cell_add_perf_value(text, reading, 2, 0);
		end_number(rows);
		perf_add_metric_unit(text, reading, escape_plain);
	} else {
		end_number(rows);
	}
	escape_quote_field(text, rows->field_start, rows->separator);
	text_add_char(text, '\n');
}

static void csv_add_word(struct perf_rows *rows, const char *word)
{
	escape_plain(rows->text, word);
	end_text(rows);
}

static void csv_start_titles(struct perf_rows *rows)
{
	const struct aggregation *mode = rows->mode;

	rows->field_start = rows->text->length;
	if (rows->frame->span == HWT_SPAN_INTERVAL || shows_summary(rows))
		csv_add_word(rows, "time");
	if (mode)
		csv_add_word(rows, strcmp(mode->key, "thread") != 0 ? mode->key : "comm-pid");
	if (mode && mode->counts_cpus)
		csv_add_word(rows, "cpus");
}

static void csv_add_cell(struct perf_rows *rows, const char *title UNUSED, const char *value)
{
	csv_add_word(rows, value);
}

static const struct perf_line_ops csv_line_ops = {
	.add_time = csv_add_time,
	.add_place = csv_add_place,
	.add_values = csv_add_values,
	.start_titles = csv_start_titles,
	.add_title = csv_add_word,
	.add_cell = csv_add_cell,
	.end_line = perf_end_line,
};

static int perf_csv_frame(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct perf_rows rows = perf_start_rows(buffer, frame);

	rows.separator = buffer->options.separator ?: ",";
	rows.separator_length = strlen(rows.separator);
	rows.splits_numbers = strpbrk(rows.separator, "0123456789.-%");
	return perf_add_rows(&rows, &csv_line_ops);
}

const struct format perf_csv_format = {
	.name = "perf-csv",
	.state_size = sizeof(struct perf_state),
	.heading = meta_add_started,
	.frame = perf_csv_frame,
};

static void json_add_time(struct perf_rows *rows)
{
	text_add_char(rows->text, '{');
	if (rows->frame->span == HWT_SPAN_INTERVAL) {
		text_add(rows->text, "\"interval\" : ");
		digits_add_seconds(rows->text, rows->frame->time_ns, 9);
		text_add(rows->text, ", ");
	}
}

static void json_add_place(struct perf_rows *rows, struct perf_place place)
{
	struct text *text = rows->text;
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

static void json_add_values(struct perf_rows *rows, const struct hwt_reading *reading)
{
	const bool has_derived = cell_derived_decimals(reading);
	struct text *text = rows->text;

	text_add(text, "\"counter-value\" : \"");
	perf_add_value(text, reading, JSON_DECIMALS, JSON_DECIMALS);
	text_add(text, "\", \"unit\" : \"");
	escape_json(text, cell_unit(reading));
	text_add(text, "\", \"event\" : \"");
	perf_add_event(rows, reading, escape_json);
	text_add_char(text, '"');
	if (rows->has_cgroups) {
		text_add(text, ", \"cgroup\" : ");
		escape_json_quoted(text, labels_text(&reading->labels, HWT_LABEL_CGROUP) ?: "");
	}
	if (rows->frame->runs > 1) {
		text_add(text, ", \"variance\" : ");
		text_add_fixed(text, perf_error_percent(reading), 2);
	}
	text_add(text, ", \"event-runtime\" : ");
	text_add_u64(text, running_ns(rows->frame, reading));
	text_add(text, ", \"pcnt-running\" : ");
	text_add_fixed(text, cell_running_percent(reading), 2);

	text_add(text, ", \"metric-value\" : ");
	if (reading->role == ROLE_METRIC && cell_has_value(reading)) {
		cell_add_perf_value(text, reading, JSON_DECIMALS, JSON_DECIMALS);
		text_add(text, ", \"metric-unit\" : \"");
		perf_add_metric_unit(text, reading, escape_json);
	} else {
		text_add_fixed(text, has_derived ? reading->derived.value : 0, JSON_DECIMALS);
		text_add(text, ", \"metric-unit\" : \"");
		escape_json(text, has_derived ? reading->derived.unit : "");
	}
	text_add(text, "\"}\n");
}

/* As in perf, a value that is missing has no member. */
static void json_add_cell(struct perf_rows *rows, const char *title, const char *value)
{
	if (!*value)
		return;
	escape_json_quoted(rows->text, title);
	text_printf(rows->text, " : \"%s\", ", value);
}

static void json_end_line(struct perf_rows *rows)
{
	struct text *text = rows->text;

	if (!text->failed && text->bytes[text->length - 1] == ' ')
		text_truncate(text, text->length - strlen(", "));
	text_add(text, "}\n");
}

static const struct perf_line_ops json_line_ops = {
	.add_time = json_add_time,
	.add_place = json_add_place,
	.add_values = json_add_values,
	.add_cell = json_add_cell,
	.end_line = json_end_line,
};

static int perf_json_frame(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct perf_rows rows = perf_start_rows(buffer, frame);

	return perf_add_rows(&rows, &json_line_ops);
}

const struct format perf_json_format = {
	.name = "perf-json",
	.state_size = sizeof(struct perf_state),
	.frame = perf_json_frame,
};
