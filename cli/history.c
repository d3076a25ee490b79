/* SPDX-License-Identifier: MIT */
#include "history.h"

#include <string.h>
#include <sys/param.h>

#include "base/change_points.h"
#include "base/strmap.h"
#include "draw/page.h"
#include "format/cell.h"
#include "format/writer.h"

/* The chance that noise is called a step, in any of the series. */
#define RISK 0.01
/* A time moves by this much with the layout of its code alone. */
#define LEAST_TIME_CHANGE 0.01
#define LEAST_COUNT_CHANGE 0.0001

#define SERIES_LABELS (BY(REGION) | BY(PMU) | BY(LEVEL) | BY(CGROUP) | BY(DOMAIN) | BY(PARAMETER))

enum {
	DIGITS = 4,
	TABLE_SERIES = 4, /* more get another table */
	MOST_CHARTS = 40,
	MOST_TERMINAL_CHARTS = 3,
	/* The kernel updates a process's resident size in batches of pages. */
	PEAK_RESOLUTION = 128 << 10,
};

struct history_series {
	const char *title;
	const char *unit;
	struct hwt_reading *readings; /* for each file; without a name where the file has none */
	change_point_vec steps; /* their positions are those of files */
};

struct history {
	const char *const *files; /* the oldest first */
	size_t file_count;

	VEC(struct history_series) series;
	struct strmap positions; /* in `series`, from 1 */
	bool has_partial; /* some value is, and so was not searched for steps */
	struct chart_page page; /* its arena holds all the texts */
};

struct history *history_new(const char *const *files, size_t count)
{
	struct history *history = calloc(1, sizeof(*history));

	if (history)
		*history = (struct history){ .files = files, .file_count = count };
	return history;
}

static struct history_series *find_series(struct history *history,
					  const struct hwt_reading *reading, label_set labels)
{
	struct chart_page *page = &history->page;
	struct history_series new = { .unit = reading->unit };
	struct strmap_entry *entry;
	struct text title = { 0 };

	text_add(&title, reading->name);
	cell_add_bracketed(&title, &reading->labels, labels);
	text_add(&title, reading_is_simulated(reading) ? " (simulated)" : "");
	new.title = page_take_text(page, &title);
	entry = strmap_add(&history->positions, page_printf(page, "%s\n%s", new.title, new.unit));
	if (entry && !entry->number) {
		new.readings = page_array(page, history->file_count, sizeof(*new.readings));
		if (!new.readings || vec_push(&history->series, new))
			return NULL;
		entry->number = history->series.count;
	}
	return entry ? &history->series.items[entry->number - 1] : NULL;
}

int history_add(struct history *history, size_t position, const struct hwt_frame *medians,
		bool is_one_of_several)
{
	vec_for_each(reading, &medians->readings) {
		struct hwt_reading copy = *reading;
		struct history_series *series;

		copy.elapsed_ns = frame_span_ns(medians, reading);
		copy.formula = NULL;
		copy.inputs = NULL;
		if (reading_copy_texts(&copy, &history->page.arena))
			return -ENOMEM;
		series = find_series(history, &copy,
				     SERIES_LABELS | (is_one_of_several ? BY(BENCHMARK) : 0));
		if (!series)
			return -ENOMEM;
		series->readings[position] = copy;
	}
	return history->page.err;
}

/* Steps */

static bool has_value(const struct hwt_reading *reading)
{
	return reading->name && reading_has_value(reading);
}

/* The noise that the file itself shows, or that the value's resolution implies. */
static double known_deviation(const struct hwt_reading *reading)
{
	const double error = reading->runs > 1 ? reading->stddev / sqrt(reading->runs) : 0;

	if (!strcmp(reading->name, "peak_memory"))
		return MAX(error, PEAK_RESOLUTION);
	return reading->kind == HWT_READING_COUNT && !*reading->unit ? MAX(error, 0.5) : error;
}

static int find_steps(struct history *history, struct history_series *kept)
{
	struct chart_page *page = &history->page;
	double *values = page_array(page, history->file_count, sizeof(*values));
	size_t *files = page_array(page, history->file_count, sizeof(*files));
	struct series series = { .values = values };
	int err;

	if (!values || !files)
		return -ENOMEM;
	for (size_t i = 0; i < history->file_count; i++) {
		const struct hwt_reading *reading = &kept->readings[i];

		history->has_partial |= reading->status == HWT_STATUS_PARTIAL;
		if (!has_value(reading) || reading->status == HWT_STATUS_PARTIAL)
			continue;
		series.least_deviation += known_deviation(reading);
		series.has_outliers |= reading->kind != HWT_READING_COUNT || *reading->unit ||
				       reading->role == ROLE_CYCLES;
		values[series.count] = reading->value;
		files[series.count++] = i;
	}
	series.least_deviation /= (double)MAX(series.count, 1);
	series.least_change = series.has_outliers ? LEAST_TIME_CHANGE : LEAST_COUNT_CHANGE;
	err = change_points_find(&series, RISK / (double)history->series.count, &kept->steps);
	vec_for_each(step, &kept->steps)
		step->position = files[step->position];
	return err;
}

static void add_change(struct text *text, const struct change_point *step)
{
	if (step->before > 0)
		cell_add_change(text, step->after / step->before);
	else
		text_add(text, step->after > step->before ? "up" : "down");
}

/* Enough for the two levels to look different. */
static unsigned int digits_for(const struct change_point *step)
{
	return fabs(step->after - step->before) < 0.01 * fabs(step->before) ? DIGITS + 2 : DIGITS;
}

static const char *describe_step(struct history *history, const struct history_series *series,
				 const struct change_point *step)
{
	struct text text = { 0 };

	text_printf(&text, "%s %s at %s, from ", series->title,
		    step->after > step->before ? "rose" : "fell", history->files[step->position]);
	cell_add_scaled(&text, step->before, digits_for(step), series->unit);
	text_add(&text, " to ");
	cell_add_scaled(&text, step->after, digits_for(step), series->unit);
	text_add(&text, " (");
	add_change(&text, step);
	text_add(&text, ").");
	return page_take_text(&history->page, &text);
}

/* Records */

/* The file is a parameter, as if the files were the points of a sweep. */
static void label_with_file(struct history *history, size_t position, struct labels *labels)
{
	const char *own = labels_text(labels, HWT_LABEL_PARAMETER);
	struct text text = { 0 };

	text_add(&text, "file=");
	cell_add_parameter(&text, history->files[position]);
	text_printf(&text, "%s%s", own ? "," : "", own ?: "");
	labels_set_text(labels, HWT_LABEL_PARAMETER, page_take_text(&history->page, &text));
}

static int write_file(struct history *history, size_t position, struct hwt_writer *writer)
{
	VEC(struct finding) findings = { 0 };
	struct hwt_frame frame = { .split = BY(BENCHMARK) | BY(PARAMETER) };
	int err = 0;

	vec_for_each(series, &history->series) {
		struct hwt_reading reading = series->readings[position];

		if (err || !reading.name)
			continue;
		label_with_file(history, position, &reading.labels);
		err = vec_push(&frame.readings, reading);
		vec_for_each(step, &series->steps) {
			if (!err && step->position == position)
				err = vec_push(
					&findings,
					(struct finding){ reading.name,
							  describe_step(history, series, step),
							  reading.labels });
		}
	}
	frame.findings = (struct findings){ findings.items, findings.count };
	if (!err && frame.readings.count)
		err = history->page.err ?: hwt_writer_write(writer, &frame);
	vec_free(&frame.readings);
	vec_free(&findings);
	return err;
}

/* For people */

/* Moves the series that have no value in any file to a note. */
static void drop_empty_series(struct history *history)
{
	struct text names = { 0 };
	size_t count = 0;

	vec_for_each(series, &history->series) {
		bool is_empty = true;

		for (size_t i = 0; i < history->file_count; i++)
			is_empty &= !has_value(&series->readings[i]);
		if (is_empty)
			text_printf(&names, "%s%s", names.length ? ", " : "No file has a value of ",
				    series->title);
		else
			history->series.items[count++] = *series;
	}
	history->series.count = count;
	if (names.length) {
		text_add_char(&names, '.');
		page_add_note(&history->page, page_take_text(&history->page, &names));
	}
}

static const char *cell_of(struct history *history, const struct history_series *series,
			   size_t position)
{
	const struct hwt_reading *reading = &series->readings[position];
	struct text text = { 0 };

	if (!has_value(reading))
		return reading->name ? cell_short_status(reading->status) : "-";
	text_add(&text, cell_mark(reading->status));
	cell_add_scaled(&text, reading->value, DIGITS, reading->unit);
	vec_for_each(step, &series->steps) {
		if (step->position == position) {
			text_add(&text, " (");
			add_change(&text, step);
			text_add_char(&text, ')');
		}
	}
	return page_take_text(&history->page, &text);
}

/* A row for each file, of the series from @first on. */
static struct chart_table make_table(struct history *history, size_t first)
{
	struct chart_page *page = &history->page;
	const size_t width = 2 + MIN(history->series.count - first, TABLE_SERIES);
	struct chart_column *columns = page_array(page, width, sizeof(*columns));
	const char **cells = page_array(page, width * history->file_count, sizeof(*cells));

	if (!columns || !cells)
		return (struct chart_table){ 0 };
	columns[0].name = "#";
	columns[1].name = "file";
	for (size_t i = 2; i < width; i++)
		columns[i] =
			(struct chart_column){ history->series.items[first + i - 2].title, true };
	for (size_t row = 0; row < history->file_count; row++) {
		cells[row * width] = page_unsigned(page, row + 1);
		cells[row * width + 1] = history->files[row];
		for (size_t i = 2; i < width; i++)
			cells[row * width + i] =
				cell_of(history, &history->series.items[first + i - 2], row);
	}
	return (struct chart_table){ columns, width, cells, history->file_count };
}

static void add_chart(struct history *history, const struct history_series *series)
{
	struct chart_page *page = &history->page;
	struct chart_point *points = page_array(page, history->file_count, sizeof(*points));
	struct chart_line *line = page_array(page, 1, sizeof(*line));
	struct chart chart = { CHART_LINES, series->title,
			       .line_chart = {
				       .x.label = "file", .lines = line, .line_count = 1 } };
	double greatest = 0;
	double divisor = 1;

	if (!points || !line)
		return;
	for (size_t i = 0; i < history->file_count; i++) {
		if (has_value(&series->readings[i]))
			greatest = MAX(greatest, series->readings[i].value);
	}
	if (*series->unit)
		chart.line_chart.y.unit = cell_scale_unit(series->unit, greatest, &divisor);
	for (size_t i = 0; i < history->file_count; i++) {
		const struct hwt_reading *reading = &series->readings[i];

		points[i] = (struct chart_point){
			.x = (double)(i + 1),
			.y = has_value(reading) ? reading->value / divisor : NAN,
			.mark = page_mark(reading->status),
		};
	}
	*line = (struct chart_line){ .points = points, .point_count = history->file_count };
	page_add_chart(page, &chart);
}

/* The series with a step come first. If there is none, a terminal gets one other. */
static void add_charts(struct history *history, bool is_html)
{
	const size_t most = is_html ? MOST_CHARTS : MOST_TERMINAL_CHARTS;
	const struct chart_page *page = &history->page;

	vec_for_each(series, &history->series) {
		if (series->steps.count && page->charts.count < most)
			add_chart(history, series);
	}
	vec_for_each(series, &history->series) {
		if (!series->steps.count && page->charts.count < (is_html ? most : 1))
			add_chart(history, series);
	}
}

static void add_findings(struct history *history)
{
	struct chart_page *page = &history->page;

	vec_for_each(series, &history->series) {
		vec_for_each(step, &series->steps)
			page_add_finding(page, describe_step(history, series, step));
	}
	if (!page->findings.count)
		page_add_finding(
			page,
			page_printf(page,
				    "No reading shows a step that is clear of the noise in "
				    "%zu file%s. 'hwtally compare --saved' judges any two.",
				    history->file_count, history->file_count == 1 ? "" : "s"));
	if (history->has_partial)
		page_add_finding(page,
				 "Values marked * are partial, and were left out of the search "
				 "for steps.");
}

static int write_page(struct history *history, struct hwt_writer *writer)
{
	struct chart_page *page = &history->page;
	struct text html = { 0 };
	int err;

	page->title = "hwtally report --history";
	for (size_t i = 0; i < history->series.count; i += TABLE_SERIES)
		page_add_table(page, "Files", make_table(history, i));
	err = page->err ?: draw_html(&html, page) ?: writer_text(writer, &html);
	text_free(&html);
	return err;
}

/* draw_text() shortens a long table, so this one is written as a listing. */
static int write_rows(const struct chart_table *table, struct hwt_writer *writer)
{
	struct listing_column columns[2 + TABLE_SERIES] = { 0 };
	struct listing listing = { .columns = columns,
				   .column_count = table->column_count,
				   .never_wraps = true };
	int err = table->column_count ? writer_note(writer, "") : -ENOMEM;

	for (size_t i = 0; i < table->column_count; i++)
		columns[i].heading = table->columns[i].name;
	for (size_t i = 0; !err && i < table->row_count * table->column_count; i++)
		err = vec_push(&listing.fields, field_text(table->cells[i]));
	err = err ?: writer_listing(writer, &listing);
	listing_free(&listing);
	return err;
}

static int write_text(struct history *history, struct hwt_writer *writer)
{
	const struct terminal_traits traits = terminal_traits_of(writer_destination(writer)->fd);
	struct chart_page *page = &history->page;
	struct text text = { 0 };
	int err = 0;

	vec_for_each(finding, &page->findings)
		err = err ?: writer_note(writer, *finding);
	page->findings.count = 0;
	err = err ?: draw_text(&text, page, &traits) ?: writer_text(writer, &text);
	for (size_t i = 0; !err && i < history->series.count; i += TABLE_SERIES) {
		const struct chart_table table = make_table(history, i);

		err = write_rows(&table, writer);
	}
	text_free(&text);
	return err ?: page->err;
}

int history_write(struct history *history, struct hwt_writer *writer)
{
	const struct format *format = writer_format(writer);
	int err = 0;

	if (!history->series.count)
		return error_set(ENODATA, "no reading is left; see what the files hold without "
					  "--history, -e and --where");
	vec_for_each(series, &history->series)
		err = err ?: find_steps(history, series);
	if (format != &html_writer && format != &table_format) {
		for (size_t i = 0; !err && i < history->file_count; i++)
			err = write_file(history, i, writer);
		return err;
	}
	drop_empty_series(history);
	add_findings(history);
	add_charts(history, format == &html_writer);
	return err
		       ?: format == &html_writer ? write_page(history, writer)
						 : write_text(history, writer);
}

void history_free(struct history *history)
{
	vec_for_each(series, &history->series)
		vec_free(&series->steps);
	vec_free(&history->series);
	strmap_free(&history->positions);
	page_free(&history->page);
	free(history);
}
