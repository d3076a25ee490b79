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
	const struct write_buffer *buffer;
	struct text *text;
	const struct hwt_frame *frame;
	label_set split;
	const struct aggregation *mode; /* NULL if the rows have no place */
	const struct labels *first_place; /* or NULL */
	bool has_cgroups;

	/* Of -x */
	const char *separator;
	size_t separator_length;
	bool splits_numbers; /* the separator could be found inside a number */
	size_t field_start;
};

/* The three parts of a line. */
struct perf_format_state {
	void (*add_time)(struct perf_rows *rows);
	void (*add_place)(struct perf_rows *rows, struct perf_place place);
	void (*add_values)(struct perf_rows *rows, const struct hwt_reading *reading);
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
	cell_add_suffix(text, region, escape);
	cell_add_suffix(text, terms ? NULL : pmu, escape);
}

static void add_value(struct text *text, const struct hwt_reading *reading, unsigned int decimals,
		      unsigned int whole_decimals)
{
	if (cell_has_value(reading))
		cell_add_perf_value(text, reading, decimals, whole_decimals);
	else
		text_add(text, reading->status == HWT_STATUS_UNSUPPORTED ? "<not supported>"
									 : "<not counted>");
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
	cell_add_suffix(text, labels_text(&metric->labels, HWT_LABEL_REGION), escape);
}

/* The state is the split of the last frame of counts, whose fields a frame of regions must have. */
static struct perf_rows start_rows(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct perf_rows rows = { .buffer = buffer, .text = &buffer->text, .frame = frame };
	label_set *split = buffer->state;

	if (!(frame->split & BY(REGION)))
		*split = frame->split;
	rows.split = *split;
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

static ALWAYS_INLINE void add_rows(struct perf_rows *rows, const struct perf_format_state *layout)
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
	} else if (buffer_has_flag(rows->buffer, HWT_WRITER_STREAM) &&
		   !buffer_has_flag(rows->buffer, HWT_WRITER_NO_CSV_SUMMARY)) {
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

	add_value(text, reading, 2, 0);
	end_text(rows);
	escape_plain(text, cell_unit(reading));
	end_text(rows);
	add_event(text, reading, escape_plain);
	end_text(rows);
	if (rows->has_cgroups) {
		escape_plain(text, labels_text(&reading->labels, HWT_LABEL_CGROUP) ?: "");
		end_text(rows);
	}
	if (rows->frame->runs > 1) {
		text_add_fixed(text, error_percent(reading), 2);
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
		add_metric_unit(text, reading, escape_plain);
	} else {
		end_number(rows);
	}
	escape_quote_field(text, rows->field_start, rows->separator);
	text_add_char(text, '\n');
}

static int perf_csv_frame(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct perf_rows rows = start_rows(buffer, frame);

	rows.separator = buffer->options.separator ?: ",";
	rows.separator_length = strlen(rows.separator);
	rows.splits_numbers = strpbrk(rows.separator, "0123456789.-%");
	add_rows(&rows,
		 &(const struct perf_format_state){ csv_add_time, csv_add_place, csv_add_values });
	return 0;
}

const struct format perf_csv_format = {
	.name = "perf-csv",
	.state_size = sizeof(label_set),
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
	add_value(text, reading, JSON_DECIMALS, JSON_DECIMALS);
	text_add(text, "\", \"unit\" : \"");
	escape_json(text, cell_unit(reading));
	text_add(text, "\", \"event\" : \"");
	add_event(text, reading, escape_json);
	text_add_char(text, '"');
	if (rows->has_cgroups) {
		text_add(text, ", \"cgroup\" : ");
		escape_json_quoted(text, labels_text(&reading->labels, HWT_LABEL_CGROUP) ?: "");
	}
	if (rows->frame->runs > 1) {
		text_add(text, ", \"variance\" : ");
		text_add_fixed(text, error_percent(reading), 2);
	}
	text_add(text, ", \"event-runtime\" : ");
	text_add_u64(text, running_ns(rows->frame, reading));
	text_add(text, ", \"pcnt-running\" : ");
	text_add_fixed(text, cell_running_percent(reading), 2);

	text_add(text, ", \"metric-value\" : ");
	if (reading->role == ROLE_METRIC && cell_has_value(reading)) {
		cell_add_perf_value(text, reading, JSON_DECIMALS, JSON_DECIMALS);
		text_add(text, ", \"metric-unit\" : \"");
		add_metric_unit(text, reading, escape_json);
	} else {
		text_add_fixed(text, has_derived ? reading->derived.value : 0, JSON_DECIMALS);
		text_add(text, ", \"metric-unit\" : \"");
		escape_json(text, has_derived ? reading->derived.unit : "");
	}
	text_add(text, "\"}\n");
}

static int perf_json_frame(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct perf_rows rows = start_rows(buffer, frame);

	add_rows(&rows, &(const struct perf_format_state){ json_add_time, json_add_place,
							   json_add_values });
	return 0;
}

const struct format perf_json_format = {
	.name = "perf-json",
	.state_size = sizeof(label_set),
	.frame = perf_json_frame,
};
