/* SPDX-License-Identifier: MIT */
/* Frames as an aligned table for people, with the reasons as footnotes. */
#include <string.h>

#include "format/cell.h"
#include "format/escape.h"
#include "format/footnotes.h"
#include "format/grid.h"
#include "format/perf_style.h"
#include "format/table_listing.h"
#include "format/table_sensors.h"
#include "format/table_threads.h"
#include "frame/join.h"

enum {
	TIME_WIDTH = 8,
	VALUE_WIDTH = 14,
	DERIVED_WIDTH = 7,
	SECONDS_DECIMALS = 6,
};

struct table {
	struct grid grid;
	struct thread_table threads;
	struct sensor_table sensors;
	struct footnotes footnotes;
	struct text
		remarks; /* those of the last frame that had a new one, each ending with a NUL */
	bool has_column_headings;
};

/* What a column is given. */
struct row {
	const struct write_buffer *page;
	const struct hwt_frame *frame;
	const struct place *place;
	const struct hwt_reading *reading;
	bool has_value;
	size_t footnote; /* 0 if there is none */
};

static enum style add_time(struct text *text, const struct row *row)
{
	if (row->frame->span == HWT_SPAN_INTERVAL)
		digits_add_seconds(text, row->frame->time_ns, 3);
	return STYLE_PLAIN;
}

static enum style add_place(struct text *text, const struct row *row)
{
	const struct hwt_reading *reading = row->reading;

	if (!row->place)
		return STYLE_PLAIN;
	place_add(text, place_of_row(row->place, reading), &reading->labels, escape_plain);
	if (row->place->counts_cpus && reading->cpus) {
		text_add(text, " (");
		text_add_u64(text, reading->cpus);
		text_add(text, reading->cpus == 1 ? " CPU)" : " CPUs)");
	}
	return STYLE_PLAIN;
}

static enum style add_value(struct text *text, const struct row *row)
{
	enum hwt_status status = row->reading->status;
	size_t start = text->length;

	if (!row->has_value) {
		bool is_plain = status == HWT_STATUS_NOT_COUNTED || status_has_value(status);

		text_add(text, is_plain ? "not counted" : hwt_status_name(status));
		return STYLE_WARNING;
	}
	perf_add_value(text, row->reading, 2, 0);
	if (!buffer_has_flag(row->page, HWT_WRITER_PLAIN_DIGITS))
		digits_group(text, start);
	return STYLE_PLAIN;
}

static enum style add_unit(struct text *text, const struct row *row)
{
	if (row->has_value)
		escape_plain(text, perf_unit(row->reading));
	return STYLE_PLAIN;
}

static enum style add_event(struct text *text, const struct row *row)
{
	const char *pmu = labels_text(&row->reading->labels, HWT_LABEL_PMU);

	escape_plain(text, row->reading->name);
	if (pmu) {
		text_add(text, " [");
		escape_plain(text, pmu);
		text_add_char(text, ']');
	}
	return STYLE_PLAIN;
}

static enum style add_cgroup(struct text *text, const struct row *row)
{
	const char *cgroup = labels_text(&row->reading->labels, HWT_LABEL_CGROUP);

	if (cgroup)
		escape_plain(text, cgroup);
	return STYLE_PLAIN;
}

static void add_error(struct text *text, double percent)
{
	text_add(text, "+-");
	text_add_fixed(text, percent, 2);
	text_add_char(text, '%');
}

static enum style add_spread(struct text *text, const struct row *row)
{
	if (row->has_value && row->reading->runs > 1)
		add_error(text, perf_reading_error_percent(row->reading));
	return STYLE_PLAIN;
}

static enum style add_derived(struct text *text, const struct row *row)
{
	const struct derived *derived = &row->reading->derived;

	if (perf_has_derived(row->reading)) {
		text_add_fixed(text, derived->value, perf_derived_decimals(row->reading));
		if (derived->is_percent)
			text_add_char(text, '%');
	}
	return STYLE_FAINT;
}

static enum style add_derived_unit(struct text *text, const struct row *row)
{
	if (perf_has_derived(row->reading))
		escape_plain(text, row->reading->derived.unit);
	return STYLE_FAINT;
}

static void start_mark(struct text *text, size_t cell_start)
{
	if (text->length > cell_start)
		text_add_char(text, ' ');
}

/* "scaled 50% user [1]". The share is cut, so that it never reads 100. */
static enum style add_marks(struct text *text, const struct row *row)
{
	const struct hwt_reading *reading = row->reading;
	const char *level = labels_text(&reading->labels, HWT_LABEL_LEVEL);
	double share = perf_running_percent(reading);
	size_t start = text->length;

	if (row->has_value && reading->status != HWT_STATUS_OK) {
		text_add(text, hwt_status_name(reading->status));
		if (share < 100) {
			text_add(text, share < 1 ? " <" : " ");
			text_add_u64(text, share < 1 ? 1 : (uint64_t)share);
			text_add_char(text, '%');
		}
	}
	if (row->has_value && level) {
		start_mark(text, start);
		escape_plain(text, level);
	}
	if (row->footnote) {
		start_mark(text, start);
		text_add_char(text, '[');
		text_add_u64(text, row->footnote);
		text_add_char(text, ']');
	}
	return reading->status == HWT_STATUS_OK ? STYLE_PLAIN : STYLE_WARNING;
}

static const struct column {
	enum style (*add)(struct text *text, const struct row *row);
	const char *heading; /* in a stream */
	struct grid_column shape;
	size_t stream_width; /* room for what later frames are likely to bring */
} columns[] = {
	{ add_time, "time", { .to_right = true }, TIME_WIDTH },
	{ add_place, "", { 0 }, 0 },
	{ add_value, "value", { .to_right = true, .width = VALUE_WIDTH }, VALUE_WIDTH },
	{ add_unit, "", { .is_suffix = true }, 0 },
	{ add_event, "event", { 0 }, 0 },
	{ add_cgroup, "", { 0 }, 0 },
	{ add_spread, "", { .to_right = true }, 0 },
	{ add_derived, "", { .to_right = true }, DERIVED_WIDTH },
	{ add_derived_unit, "", { .is_suffix = true }, 0 },
	{ add_marks, "", { 0 }, 0 },
};

/* An interval keeps the widths of the one before it. */
static int start_grid(struct table *table, const struct hwt_frame *frame)
{
	bool is_interval = frame->span == HWT_SPAN_INTERVAL;
	struct grid *grid = &table->grid;

	if (!is_interval || !table->has_column_headings) {
		grid->columns.count = 0;
		for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
			if (vec_push(&grid->columns, columns[i].shape))
				return -ENOMEM;
			if (is_interval)
				vec_last(&grid->columns)->width = columns[i].stream_width;
		}
	}
	if (grid_start(grid, frame->readings.count + 1))
		return -ENOMEM;

	for (size_t i = 0; is_interval && !table->has_column_headings && i < ARRAY_SIZE(columns);
	     i++) {
		text_add(&grid->text, columns[i].heading);
		grid_end_cell(grid, STYLE_HEADING);
	}
	table->has_column_headings = is_interval;
	return 0;
}

static int add_counts(struct write_buffer *page, const struct hwt_frame *frame)
{
	struct row row = { .page = page, .frame = frame, .place = place_of(frame->split) };
	struct table *table = page->state;
	struct grid *grid = &table->grid;

	if (frame_is_of_tasks(frame))
		return thread_table_add(&table->threads, page, &table->footnotes, frame);
	if (start_grid(table, frame))
		return -ENOMEM;
	for (size_t at = 0; at < frame->readings.count; at++) {
		const struct hwt_reading *reading = &frame->readings.items[at];

		row.reading = reading;
		row.has_value = !perf_missing_value(reading);
		row.footnote = 0;
		if (reading->reason &&
		    footnotes_refer(&table->footnotes, reading->reason, &row.footnote))
			return -ENOMEM;
		for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
			grid_end_cell(grid, columns[i].add(&grid->text, &row));
	}
	if (text_check(&grid->text))
		return -ENOMEM;

	grid_arrange(grid, page->width);
	for (size_t i = 0; i < grid->cells.count / ARRAY_SIZE(columns); i++)
		grid_add_row(page, grid, i);
	return 0;
}

static int add_readings(struct write_buffer *page, const struct hwt_frame *frame)
{
	const struct hwt_frame counts = frame_counts(frame);
	const struct hwt_frame sensors = frame_sensors(frame);
	struct table *table = page->state;
	int result;

	if (!sensors.readings.count)
		return add_counts(page, frame);
	result = counts.readings.count ? add_counts(page, &counts) : 0;
	if (result)
		return result;
	if (counts.readings.count && frame->span == HWT_SPAN_TOTAL)
		text_add_char(&page->text, '\n');
	table->has_column_headings = false;
	return sensor_table_add(&table->sensors, page, &table->footnotes, &sensors);
}

static const char *title_word(const struct write_buffer *page)
{
	return buffer_has_flag(page, HWT_WRITER_ONLY_SENSORS) ? "Frequency" : "Counts";
}

static void add_title(struct write_buffer *page, const char *kind, unsigned int runs)
{
	struct text *text = &page->text;

	style_set(page, STYLE_HEADING);
	text_add(text, kind);
	if (page->meta.subject) {
		text_add(text, " for ");
		escape_plain(text, page->meta.subject);
	}
	if (runs > 1)
		text_printf(text, " (mean of %u runs)", runs);
	text_add_char(text, ':');
	style_set(page, STYLE_PLAIN);
	text_add(text, "\n\n");
}

static void add_seconds(struct write_buffer *page, const char *what, const struct frame_time *time,
			unsigned int runs)
{
	struct text *text = &page->text;
	size_t width = SECONDS_DECIMALS + 2;

	for (uint64_t rest = time->ns / NS_PER_SECOND; rest > 9 && width < VALUE_WIDTH; rest /= 10)
		width++;
	text_add_repeated(text, ' ', VALUE_WIDTH - width);
	digits_add_seconds(text, time->ns, SECONDS_DECIMALS);
	text_add(text, " seconds ");
	text_add(text, what);
	if (runs > 1) {
		text_add_repeated(text, ' ', sizeof("elapsed ") - strlen(what));
		add_error(text, perf_error_percent((double)time->ns, time->stddev_ns, runs));
	}
	text_add_char(text, '\n');
}

static bool is_new_remark(const struct table *table, const char *remark)
{
	return !memmem(text_string(&table->remarks), table->remarks.length, remark,
		       strlen(remark) + 1);
}

static bool has_new_remark(const struct table *table, const struct hwt_frame *frame)
{
	vec_for_each(remark, &frame->remarks) {
		if (is_new_remark(table, remark->text))
			return true;
	}
	return false;
}

static void add_notes(struct write_buffer *page, const struct hwt_frame *frame)
{
	static const char lead[] = "Note: ";
	struct table *table = page->state;

	sensor_table_add_legend(&table->sensors, page);
	footnotes_add_due(&table->footnotes, page);
	if (!has_new_remark(table, frame))
		return;
	vec_for_each(remark, &frame->remarks) {
		if (!is_new_remark(table, remark->text))
			continue;
		text_add(&page->text, lead);
		wrap_add(&page->text, remark->text, strlen(lead), strlen(lead), page->width);
	}
	text_truncate(&table->remarks, 0);
	vec_for_each(remark, &frame->remarks)
		text_add_bytes(&table->remarks, remark->text, strlen(remark->text) + 1);
}

static void forget_notes(struct table *table)
{
	sensor_table_start_again(&table->sensors);
	footnotes_start_again(&table->footnotes);
	text_truncate(&table->remarks, 0);
}

static int add_total(struct write_buffer *page, const struct hwt_frame *frame)
{
	struct table *table = page->state;
	bool in_stream = buffer_has_flag(page, HWT_WRITER_STREAM);
	int result;

	if (!in_stream)
		forget_notes(table);
	/* The gap sets the table off from what the workload or the stream wrote. */
	if (in_stream || !page->options.path)
		text_add_char(&page->text, '\n');
	add_title(page, in_stream ? "Totals" : title_word(page), frame->runs);
	result = add_readings(page, frame);
	if (result)
		return result;

	if (frame->readings.count)
		text_add_char(&page->text, '\n');
	if (frame->elapsed.ns)
		add_seconds(page, "elapsed", &frame->elapsed, frame->runs);
	if (frame->has_cpu_times) {
		add_seconds(page, "user", &frame->user, frame->runs);
		add_seconds(page, "sys", &frame->system, frame->runs);
	}
	if (table->footnotes.first_due || sensor_table_has_news(&table->sensors) ||
	    has_new_remark(table, frame))
		text_add_char(&page->text, '\n');
	add_notes(page, frame);
	text_add_char(&page->text, '\n');
	return 0;
}

static int table_frame(struct write_buffer *page, const struct hwt_frame *frame)
{
	int result;

	if (frame->span == HWT_SPAN_TOTAL)
		return add_total(page, frame);
	result = add_readings(page, frame);
	if (!result)
		add_notes(page, frame);
	/* Each interval of threads or sensors is a table of its own. */
	if (!result && (frame_is_of_tasks(frame) || frame_sensors(frame).readings.count))
		text_add_char(&page->text, '\n');
	return result;
}

static void table_heading(struct write_buffer *page)
{
	struct table *table = page->state;

	table->has_column_headings = false;
	forget_notes(table);
	perf_add_started(page);
	if (buffer_has_flag(page, HWT_WRITER_STREAM))
		add_title(page, title_word(page), 0);
}

static void table_free(void *state)
{
	struct table *table = state;

	grid_free(&table->grid);
	thread_table_free(&table->threads);
	sensor_table_free(&table->sensors);
	footnotes_free(&table->footnotes);
	text_free(&table->remarks);
}

const struct format table_format = {
	.name = "table",
	.contents = FORMAT_RECORDS & ~FORMAT_TRACE_POINTS,
	.for_people = true,
	.state_size = sizeof(struct table),
	.heading = table_heading,
	.frame = table_frame,
	.listing = table_listing,
	.free_state = table_free,
};
