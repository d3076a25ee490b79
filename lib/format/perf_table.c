/* SPDX-License-Identifier: MIT */
/* The table of perf stat, column for column as perf 6.1 writes it. */
#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <string.h>

#include "format/escape.h"
#include "format/perf_rows.h"
#include "format/record.h"

/* In columns */
enum {
	TIME_WIDTH = 16,
	COUNT_WIDTH = 18,
	EVENT_WIDTH = 32,
	MISSING_EVENT_WIDTH = 25,
	COMMENT_WIDTH = 35,
	COMM_WIDTH = 16,
	METRIC_WIDTH = 20,
};

enum {
	INTERVALS_PER_HEADING = 25,
	MOST_BARS = 100,
};

struct perf_table {
	struct perf_state shared;
	bool knows_locale;
	bool locale_has_commas;
	unsigned int intervals;
	struct text notes; /* of the last frame */
	VEC(uint64_t) run_ns; /* of --table, by the run's number */
};

/* How a kind of place is laid out. perf 6.1 has no caches and clusters, so theirs are 6.12's. */
static const struct place_column {
	enum hwt_label label;
	unsigned char width;
	unsigned char digits; /* of the last number, which is padded to them on its right */
	char heading[40];
} place_columns[] = {
	{ HWT_LABEL_CPU, 3, 7, " CPU       " },
	{ HWT_LABEL_CORE, 0, 8, " core            cpus" },
	{ HWT_LABEL_DIE, 0, 8, " die          cpus" },
	{ HWT_LABEL_PACKAGE, 0, 5, " socket cpus" },
	{ HWT_LABEL_NODE, 0, 5, " node   cpus" },
	{ HWT_LABEL_CLUSTER, 20, 0, " cluster              cpus" },
	{ HWT_LABEL_CACHE, 22, 0, " cache                  cpus" },
	{ HWT_LABEL_TID, 0, 8, "             comm-pid     " },
};

/* Any other place is laid out as a thread. */
static const struct place_column *column_of(const struct aggregation *mode)
{
	size_t i = 0;

	while (i + 1 < ARRAY_SIZE(place_columns) && place_columns[i].label != mode->label)
		i++;
	return &place_columns[i];
}

static size_t room_left(const struct text *text, size_t start, size_t width)
{
	const size_t used =
		text->failed ? 0 : utf8_width(text_string(text) + start, text->length - start);

	return used < width ? width - used : 0;
}

/* These pad what was added since @start to @width. */
static void align_left(struct text *text, size_t start, size_t width)
{
	text_add_repeated(text, ' ', room_left(text, start, width));
}

static void align_right(struct text *text, size_t start, size_t width)
{
	const size_t count = room_left(text, start, width);

	text_add_repeated(text, ' ', count);
	if (text->failed || !count)
		return;
	memmove(text->bytes + start + count, text->bytes + start, text->length - start - count);
	memset(text->bytes + start, ' ', count);
}

static void add_time(struct perf_rows *rows)
{
	const size_t start = rows->text->length;

	if (rows->frame->span != HWT_SPAN_INTERVAL)
		return;
	digits_add_seconds(rows->text, rows->frame->time_ns, 9);
	align_right(rows->text, start, TIME_WIDTH);
	text_add_char(rows->text, ' ');
}

static void add_place(struct perf_rows *rows, struct perf_place place)
{
	const struct place_column *column = column_of(place.mode);
	struct text *text = rows->text;
	const size_t start = text->length;
	size_t number;

	cell_add_place(text, place.mode, place.labels, escape_plain);
	for (number = text->length;
	     number > start && strchr("0123456789", text->bytes[number - 1]);)
		number--;
	align_left(text, number, column->digits);
	align_left(text, start, column->width);
	if (column->label == HWT_LABEL_TID)
		align_right(text, start, COMM_WIDTH + strlen("-") + column->digits);
	if (place.mode->counts_cpus)
		text_printf(text, " %4u ", place.cpus);
	else
		text_add_char(text, ' ');
}

static void add_comment(struct text *text, const struct hwt_reading *reading)
{
	const unsigned int decimals = cell_derived_decimals(reading);
	const size_t start = text->length;
	const size_t value = start + strlen(" # ");

	if (decimals) {
		const bool is_percent = reading->derived.is_percent;

		text_printf(text, " # %*.*f%s ", decimals == 2 ? 7 : 8, (int)decimals,
			    reading->derived.value,
			    is_percent	    ? "%"
			    : decimals == 2 ? " "
					    : "");
		escape_plain(text, reading->derived.unit);
	} else if (reading->role == ROLE_METRIC && cell_has_value(reading)) {
		text_add(text, " # ");
		cell_add_perf_value(text, reading, 2, 0);
		align_right(text, value, 8);
		text_add_char(text, ' ');
		perf_add_metric_unit(text, reading, escape_plain);
	}
	align_left(text, start, COMMENT_WIDTH);
}

static void add_noise(struct text *text, double percent)
{
	if (percent > 0)
		text_printf(text, "  ( +-%6.2f%% )", percent);
}

static void add_values(struct perf_rows *rows, const struct hwt_reading *reading)
{
	const char *cgroup = labels_text(&reading->labels, HWT_LABEL_CGROUP);
	const bool has_value = cell_has_value(reading);
	struct text *text = rows->text;
	size_t start = text->length;

	perf_add_value(text, reading, 2, 0);
	if (has_value && rows->groups_digits)
		digits_group(text, start);
	align_right(text, start, COUNT_WIDTH);
	text_add_char(text, ' ');

	start = text->length;
	escape_plain(text, cell_unit(reading));
	align_left(text, start, rows->unit_width);
	text_add_char(text, ' ');

	start = text->length;
	perf_add_event(rows, reading, escape_plain);
	align_left(text, start, has_value ? EVENT_WIDTH : MISSING_EVENT_WIDTH);
	if (rows->has_cgroups) {
		text_add_char(text, ' ');
		escape_plain(text, cgroup ?: "");
	}
	add_comment(text, reading);
	add_noise(text, perf_error_percent(reading));
	if (cell_running_percent(reading) < 100)
		text_printf(text, "  (%.2f%%)", cell_running_percent(reading));
	perf_end_line(rows);
}

static void start_heading(struct perf_rows *rows)
{
	const char *place = rows->mode ? column_of(rows->mode)->heading : "";

	if (rows->frame->span == HWT_SPAN_INTERVAL)
		text_printf(rows->text, "#%*s%s ", TIME_WIDTH - 1, "time", place);
	else
		text_add_repeated(rows->text, ' ', strlen(place));
}

/* perf groups digits as the locale does. Only commas are written, so any other has none. */
static bool locale_has_commas(struct perf_table *table)
{
	const locale_t locale = table->knows_locale ? NULL : newlocale(LC_NUMERIC_MASK, "", NULL);

	table->knows_locale = true;
	if (locale) {
		table->locale_has_commas = !strcmp(nl_langinfo_l(THOUSEP, locale), ",");
		freelocale(locale);
	}
	return table->locale_has_commas;
}

/* Saved results may have rows that differ only in a label which perf's table cannot show. */
static int measure_rows(struct perf_rows *rows)
{
	const struct hwt_reading *first = rows->frame->readings.items;

	rows->unit_width = strlen("unit");
	vec_for_each(reading, &rows->frame->readings) {
		const label_set hidden = labels_compare(&reading->labels, &first->labels, BY_ORIGIN)
						 ? BY_ORIGIN
						 : BY(BENCHMARK) | BY(FUNCTION) | BY(STATISTIC);
		const label_set found = reading->labels.present & hidden;

		if (found && reading->role != ROLE_SENSOR)
			return error_set(EINVAL,
					 "perf's table has no column for the label '%s'; choose "
					 "another --format",
					 hwt_label_name((enum hwt_label)__builtin_ctzll(found)));
		if (strlen(cell_unit(reading)) > rows->unit_width)
			rows->unit_width = strlen(cell_unit(reading));
	}
	return 0;
}

static void add_metric_cell(struct perf_rows *rows, const char *title, const char *value)
{
	const size_t start = rows->text->length;

	escape_plain(rows->text, value);
	align_right(rows->text, start, strlen(title) > METRIC_WIDTH ? strlen(title) : METRIC_WIDTH);
	text_add_char(rows->text, ' ');
}

static void add_metric_title(struct perf_rows *rows, const char *title)
{
	add_metric_cell(rows, title, title);
}

static double seconds(double ns)
{
	return ns / (double)NS_PER_SECOND;
}

/* A bar has one mark, and one more for each 5% that the mean is off its run. */
static void add_runs(struct text *text, const struct perf_table *table, double mean, int decimals)
{
	const size_t start = text->length;
	int indent;

	text_printf(text, " %17.*f", decimals, mean);
	indent = (int)strspn(text_string(text) + (text->failed ? 0 : start), " ");
	text_truncate(text, start);
	text_printf(text, "%*s# Table of individual measurements:\n", indent, "");
	vec_for_each(ns, &table->run_ns) {
		const double run = seconds((double)*ns);
		const double marks = run > 0 ? 1 + 20 * fabs(run - mean) / run : 1;

		text_printf(text, " %17.*f (%+.*f) ", decimals, run, decimals, run - mean);
		text_add_repeated(text, '#', marks < MOST_BARS ? (size_t)marks : MOST_BARS);
		text_add_char(text, '\n');
	}
	text_printf(text, "\n%*s# Final result:\n", indent, "");
}

/* The mean has two more decimals than it takes to show its standard error. */
static void add_mean_time(struct text *text, const struct perf_table *table,
			  const struct hwt_frame *frame)
{
	const double mean = seconds((double)frame->elapsed.ns);
	const double percent =
		cell_error_percent(mean, seconds(frame->elapsed.stddev_ns), frame->runs);
	const double error = mean * percent / 100;
	int decimals = 2;

	for (uint64_t scale = 1; error * (double)scale < 1 && decimals < 9; scale *= 10)
		decimals++;
	if (table->run_ns.count)
		add_runs(text, table, mean, decimals);
	text_printf(text, " %17.*f", decimals, mean);
	/* A saved mean does not say how much its time varied. */
	if (error > 0)
		text_printf(text, " +- %.*f", decimals, error);
	text_add(text, " seconds time elapsed");
	add_noise(text, percent);
}

static void add_times(struct text *text, const struct perf_table *table,
		      const struct hwt_frame *frame)
{
	if (frame->runs > 1) {
		add_mean_time(text, table, frame);
	} else {
		text_printf(text, " %17.9f seconds time elapsed",
			    seconds((double)frame->elapsed.ns));
		if (frame->has_cpu_times)
			text_printf(text, "\n\n %17.9f seconds user\n %17.9f seconds sys\n",
				    seconds((double)frame->user.ns),
				    seconds((double)frame->system.ns));
	}
	text_add(text, "\n\n");
}

/* Each line of a note starts with '#', so that a script can leave it out. */
static void add_note(struct text *text, const char *status, const char *name, const char *note)
{
	do {
		const size_t length = strcspn(note, "\n");

		text_add(text, "# ");
		if (name) {
			escape_plain(text, name);
			text_printf(text, " is %s: ", status);
		}
		escape_plain_bytes(text, note, length);
		text_add_char(text, '\n');
		note += length;
		name = NULL;
	} while (*note++);
}

/* Whether "<not supported>" or the share of the time in the row says all. */
static bool row_shows_status(const struct hwt_reading *reading)
{
	return reading->status == HWT_STATUS_OK || reading->status == HWT_STATUS_UNSUPPORTED ||
	       (reading->status == HWT_STATUS_SCALED && cell_running_percent(reading) < 100);
}

/*
 * What perf's columns cannot say goes where perf has its hints: once for each event. An interval
 * does not repeat the notes of the one before it.
 */
static void add_notes(const struct perf_rows *rows, struct perf_table *table)
{
	/* A script that looks for a column's title must not find it in a finding. */
	const bool has_findings = !buffer_has_flag(rows->buffer, HWT_WRITER_METRIC_ONLY);
	const struct hwt_frame *frame = rows->frame;
	struct text *text = rows->text;
	const struct hwt_reading *last = NULL;
	const size_t start = text->length;

	vec_for_each(reading, &frame->readings) {
		if (row_shows_status(reading) || !reading->reason ||
		    (last && reading->index <= last->index))
			continue;
		add_note(text, cell_status(reading->status), reading->name, reading->reason);
		last = reading;
	}
	for (size_t i = 0; i < frame->remarks.count; i++)
		add_note(text, NULL, NULL, frame->remarks.items[i].text);
	for (size_t i = 0; has_findings && i < frame->findings.count; i++)
		add_note(text, NULL, NULL, frame->findings.items[i].text);
	if (frame->span == HWT_SPAN_TOTAL || text->failed)
		return;
	if (!strcmp(text_string(text) + start, text_string(&table->notes))) {
		text_truncate(text, start);
	} else {
		text_truncate(&table->notes, 0);
		text_add(&table->notes, text_string(text) + start);
	}
}

/* A run's last total replaces one that was asked for while it went on. */
static int keep_run(struct perf_table *table, const struct hwt_frame *frame)
{
	if (frame->run <= table->run_ns.count) {
		table->run_ns.items[frame->run - 1] = frame->elapsed.ns;
		return 0;
	}
	return vec_push(&table->run_ns, frame->elapsed.ns);
}

static const struct perf_line_ops table_line_ops = {
	.add_time = add_time,
	.add_place = add_place,
	.add_values = add_values,
	.start_titles = start_heading,
	.add_title = add_metric_title,
	.add_cell = add_metric_cell,
	.end_line = perf_end_line,
};

static int perf_table_frame(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	const bool is_total = frame->span == HWT_SPAN_TOTAL;
	struct perf_rows rows = perf_start_rows(buffer, frame);
	struct perf_table *table = buffer->state;
	struct text *text = &buffer->text;
	int err = measure_rows(&rows);

	if (err)
		return err;
	rows.names_levels = true;
	rows.groups_digits =
		!buffer_has_flag(buffer, HWT_WRITER_PLAIN_DIGITS) && locale_has_commas(table);
	if (is_total && frame->run && buffer_has_flag(buffer, HWT_WRITER_RUN_TABLE))
		return keep_run(table, frame);
	if (is_total) {
		text_add(text, "\n Performance counter stats for ");
		escape_plain(text, buffer->meta.subject ?: "'unknown'");
		if (frame->runs > 1)
			text_printf(text, " (%u runs)", frame->runs);
		text_add(text, frame->readings.count ? ":\n\n" : ":\n");
	} else if (!buffer_has_flag(buffer, HWT_WRITER_METRIC_ONLY) &&
		   table->intervals++ % INTERVALS_PER_HEADING == 0) {
		start_heading(&rows);
		text_printf(text, "%*s %*s events\n", COUNT_WIDTH, "counts", (int)rows.unit_width,
			    "unit");
	}
	err = perf_add_rows(&rows, &table_line_ops);
	text_add(text, is_total ? "\n" : "");
	/* A simulated run has no times. */
	if (is_total && frame->elapsed.ns)
		add_times(text, table, frame);
	add_notes(&rows, table);
	return err ?: text_check(&table->notes);
}

static void free_table(void *state)
{
	struct perf_table *table = state;

	vec_free(&table->run_ns);
	text_free(&table->notes);
}

const struct format perf_table_format = {
	.name = "perf",
	.contents = FORMAT_COUNTS,
	.for_people = true,
	.state_size = sizeof(struct perf_table),
	.heading = meta_add_started,
	.frame = perf_table_frame,
	.free_state = free_table,
};
