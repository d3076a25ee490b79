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

/* Bytes of the buffer that later lines repeat, since copying is faster than formatting. */
struct byte_range {
	size_t start;
	size_t end;
};

/* The three parts of a line. */
struct perf_format_state {
	void (*add_time)(struct perf_rows *rows);
	void (*add_place)(struct perf_rows *rows, struct perf_place place);
	void (*add_values)(struct perf_rows *rows, const struct hwt_reading *reading);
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
	       !((a->labels.present | b->labels.present) & shown);
}

static uint64_t running_ns(const struct hwt_frame *frame, const struct hwt_reading *reading)
{
	if (reading->has_count)
		return reading->count.running_ns;
	return reading_has_value(reading) ? frame->elapsed.ns : 0;
}

static ALWAYS_INLINE void add_rows(struct perf_rows *rows, const struct perf_format_state *layout)
{
	const struct hwt_reading *last = NULL;
	struct text *text = rows->text;
	struct byte_range time = { text->length, 0 };
	struct byte_range values = { 0 };

	vec_for_each(reading, &rows->frame->readings) {
		if (perf_is_skipped(rows, reading))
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
			layout->add_place(rows, perf_place_of(rows, reading));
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
	perf_add_event(text, reading, escape_plain);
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

static int perf_csv_frame(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct perf_rows rows = perf_start_rows(buffer, frame);

	rows.separator = buffer->options.separator ?: ",";
	rows.separator_length = strlen(rows.separator);
	rows.splits_numbers = strpbrk(rows.separator, "0123456789.-%");
	if (buffer_has_flag(buffer, HWT_WRITER_METRIC_ONLY))
		return perf_add_metric_rows(
			&rows, &(const struct perf_metric_layout){ csv_start_titles, csv_add_word,
								   csv_add_time, csv_add_place,
								   csv_add_cell, perf_end_line });
	add_rows(&rows,
		 &(const struct perf_format_state){ csv_add_time, csv_add_place, csv_add_values });
	return 0;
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
	perf_add_event(text, reading, escape_json);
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

static int perf_json_frame(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct perf_rows rows = perf_start_rows(buffer, frame);

	if (buffer_has_flag(buffer, HWT_WRITER_METRIC_ONLY))
		return perf_add_metric_rows(
			&rows, &(const struct perf_metric_layout){ NULL, NULL, json_add_time,
								   json_add_place, json_add_cell,
								   json_end_line });
	add_rows(&rows, &(const struct perf_format_state){ json_add_time, json_add_place,
							   json_add_values });
	return 0;
}

const struct format perf_json_format = {
	.name = "perf-json",
	.state_size = sizeof(struct perf_state),
	.frame = perf_json_frame,
};
