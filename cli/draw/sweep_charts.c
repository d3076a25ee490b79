/* SPDX-License-Identifier: MIT */
#include "draw/sweep_charts.h"

#include <string.h>

#include "base/match.h"
#include "base/number.h"
#include "draw/scale.h"
#include "format/cell.h"

enum {
	LEAST_LOG_RANGE = 30, /* the greatest value of a log axis over its least */
	MOST_SWEEP_CHARTS = 40,
};

struct sweep_reading {
	size_t chart;
	/* Commands or snippets come in the same order at each point, so this tells them apart. */
	size_t repeat;
	const char *title;
	const char *unit;
	const char *benchmark;
	const char *label;
	enum hwt_status status;
	struct chart_point point;

	/* The parts of the label: the parameter on the x axis, and the others. */
	const char *x_name;
	const char *x_value;
	const char *others;
};

int sweep_charts_add(struct sweep_charts *charts, struct chart_page *page,
		     const struct hwt_frame *frame)
{
	vec_for_each(reading, &frame->readings) {
		const char *label = labels_text(&reading->labels, HWT_LABEL_PARAMETER);
		const char *benchmark = labels_text(&reading->labels, HWT_LABEL_BENCHMARK);
		struct sweep_reading kept = { .status = reading->status };
		const size_t known = charts->quantities.entries.count;
		struct strmap_entry *entry;
		struct text title = { 0 };

		if (!label || frame->run)
			continue;
		text_add(&title, reading->name);
		cell_add_bracketed(&title, &reading->labels, BY(REGION) | BY(PMU) | BY(LEVEL));
		kept.title = page_take_text(page, &title);
		kept.unit = page_printf(page, "%s", reading->unit);
		kept.benchmark = page_printf(page, "%s", benchmark ?: "");
		kept.label = page_printf(page, "%s", label);
		kept.point.y = reading_has_value(reading) ? reading->value : NAN;
		kept.point.low = reading->has_bounds ? reading->low : kept.point.y;
		kept.point.high = reading->has_bounds ? reading->high : kept.point.y;
		kept.point.mark = page_mark(reading->status);

		if (!(entry = strmap_add(&charts->quantities, kept.title)))
			return -ENOMEM;
		if (charts->quantities.entries.count > known)
			entry->number = known;
		kept.chart = entry->number;
		entry = strmap_add(&charts->repeats,
				   page_printf(page, "%zu %s", kept.chart, label));
		if (!entry)
			return -ENOMEM;
		kept.repeat = entry->number++;
		if (vec_push(&charts->readings, kept))
			return -ENOMEM;
	}
	return page->err;
}

/* The end of the "name=value" that starts at @at. A comma within a value has a backslash. */
static const char *parameter_end(const char *at)
{
	for (; *at && *at != ','; at++)
		at += *at == '\\' && at[1];
	return at;
}

/* Puts the parameter at @position on the x axis. Returns false if the label has no such. */
static bool split_label(struct chart_page *page, struct sweep_reading *reading, size_t position)
{
	const char *start = reading->label;
	const char *end = parameter_end(start);
	int before;
	int name;

	for (; position && *end; position--) {
		start = end + 1;
		end = parameter_end(start);
	}
	name = (int)strcspn(start, "=");
	if (position || start + name >= end)
		return false;
	before = (int)(start - reading->label);
	reading->x_name = page_printf(page, "%.*s", name, start);
	reading->x_value =
		page_printf(page, "%.*s", (int)(end - start) - name - 1, start + name + 1);
	reading->others = page_printf(page, "%.*s%s", before - (before && !*end), reading->label,
				      *end ? end + 1 : "");
	return true;
}

/* Finds the first parameter that varies, and that is a number in every label. */
static bool choose_x(struct sweep_charts *charts, struct chart_page *page)
{
	for (size_t position = 0;; position++) {
		const struct sweep_reading *first = charts->readings.items;
		bool is_number = true;
		bool varies = false;

		vec_for_each(reading, &charts->readings) {
			if (!split_label(page, reading, position))
				return false;
			is_number &= !strcmp(reading->x_name, first->x_name) &&
				     !number_parse_size(reading->x_value, &reading->point.x);
			varies |= reading->point.x != first->point.x;
		}
		if (is_number && varies)
			return true;
	}
}

static int compare_lines(const struct sweep_reading *a, const struct sweep_reading *b)
{
	if (a->repeat != b->repeat)
		return a->repeat < b->repeat ? -1 : 1;
	return strverscmp(a->others, b->others);
}

static int compare_points(const void *first, const void *second)
{
	const struct sweep_reading *a = first;
	const struct sweep_reading *b = second;

	return compare_lines(a, b) ?: (a->point.x > b->point.x) - (a->point.x < b->point.x);
}

/* "gzip -{level}", from the benchmarks at both ends of a line, which differ in the value alone. */
static const char *line_name(struct chart_page *page, const struct sweep_reading *first,
			     const struct sweep_reading *last)
{
	const char *a = first->benchmark;
	const char *b = last->benchmark;
	struct text name = { 0 };

	while (*a) {
		if (first != last && *first->x_value && match_has_prefix(a, first->x_value) &&
		    match_has_prefix(b, last->x_value)) {
			text_printf(&name, "{%s}", first->x_name);
			a += strlen(first->x_value);
			b += strlen(last->x_value);
		} else {
			b += *b == *a;
			text_add_char(&name, *a++);
		}
	}
	if (*first->others)
		text_printf(&name, name.length ? " (%s)" : "%s", first->others);
	return page_take_text(page, &name);
}

static bool is_power_of_two(double value)
{
	return value >= 1 && value <= 0x1p62 && (double)(uint64_t)value == value &&
	       __builtin_popcountll((uint64_t)value) == 1;
}

static void add_lines(struct chart_page *page, struct sweep_reading *readings, size_t count,
		      struct chart_axis y)
{
	struct chart_point *points = page_array(page, count, sizeof(*points));
	struct chart_line *lines = page_array(page, count, sizeof(*lines));
	struct chart chart = { CHART_LINES, .line_chart = { .y = y, .lines = lines } };
	struct scale x = scale_empty(false);
	struct scale values = scale_empty(false);
	size_t lowest_quarter = 0;
	bool doubles = true;

	qsort(readings, count, sizeof(*readings), compare_points);
	for (size_t first = 0, i = 0; points && lines && i < count; i++) {
		points[i] = readings[i].point;
		scale_include(&x, points[i].x);
		scale_include(&values, points[i].low);
		if (points[i].low < points[i].high)
			chart.caption = "A band spans the low and the high of each value.";
		if (i + 1 < count && !compare_lines(&readings[i], &readings[i + 1]))
			continue;
		lines[chart.line_chart.line_count++] = (struct chart_line){
			.name = line_name(page, &readings[first], &readings[i]),
			.points = points + first,
			.point_count = i + 1 - first,
			.envelope = true,
		};
		first = i + 1;
	}
	/* A log axis is for values that a linear one would crowd at its start. */
	for (size_t i = 0; i < count; i++) {
		lowest_quarter += readings[i].point.x <= x.high / 4;
		doubles &= is_power_of_two(readings[i].point.x);
	}
	chart.line_chart.x = (struct chart_axis){
		.label = readings->x_name,
		.log = x.low > 0 && x.high >= LEAST_LOG_RANGE * x.low &&
		       2 * lowest_quarter >= count,
	};
	chart.x_is_binary = doubles;
	/* Otherwise the steps between the first caches would vanish beside the step to memory. */
	chart.line_chart.y.log = chart.line_chart.x.log && values.low > 0 &&
				 values.high >= LEAST_LOG_RANGE * values.low;
	chart.y_starts_at_zero = !chart.line_chart.y.log;
	chart.title = page_printf(page, "%s by %s", readings->title, readings->x_name);
	page_add_chart(page, &chart);
}

static void add_bars(struct chart_page *page, const struct sweep_reading *readings, size_t count,
		     struct chart_axis value)
{
	struct chart_bar *bars = page_array(page, count, sizeof(*bars));

	for (size_t i = 0; bars && i < count; i++) {
		const struct sweep_reading *reading = &readings[i];

		bars[i] = (struct chart_bar){
			.name = page_printf(page, "%s%s%s", reading->label,
					    *reading->benchmark ? ": " : "", reading->benchmark),
			.value = reading->point.y,
			.annotation = reading->status ? hwt_status_name(reading->status) : NULL,
		};
	}
	page_add_chart(page, &(struct chart){ CHART_BARS, readings->title,
					      .bars = { value, bars, count } });
}

/* Copies the readings of @chart to @readings, in the unit that suits the greatest. */
static size_t gather(const struct sweep_charts *charts, size_t chart,
		     struct sweep_reading *readings, struct chart_axis *axis)
{
	struct scale values = scale_empty(false);
	double divisor = 1;
	size_t count = 0;

	vec_for_each(reading, &charts->readings) {
		if (reading->chart == chart) {
			readings[count++] = *reading;
			scale_include(&values, reading->point.y);
		}
	}
	if (values.low > values.high || (values.low == 0 && values.high == 0))
		return 0;
	axis->unit =
		*readings->unit ? cell_scale_unit(readings->unit, values.high, &divisor) : NULL;
	for (size_t i = 0; i < count; i++) {
		readings[i].point.y /= divisor;
		readings[i].point.low /= divisor;
		readings[i].point.high /= divisor;
	}
	return count;
}

int sweep_charts_draw(struct sweep_charts *charts, struct chart_page *page, const char *lead)
{
	struct sweep_reading *readings =
		page_array(page, charts->readings.count, sizeof(*readings));
	const bool has_x = charts->readings.count && choose_x(charts, page);
	size_t first = 0;

	vec_for_each(reading, &charts->readings) {
		if (*lead && match_has_prefix(reading->title, lead)) {
			first = reading->chart;
			break;
		}
	}
	for (size_t i = 0;
	     readings && i < at_most(charts->quantities.entries.count, MOST_SWEEP_CHARTS); i++) {
		struct chart_axis axis = { 0 };
		const size_t count = gather(charts, i ? i - (i <= first) : first, readings, &axis);

		if (count && has_x)
			add_lines(page, readings, count, axis);
		else if (count)
			add_bars(page, readings, count, axis);
	}
	if (charts->quantities.entries.count > MOST_SWEEP_CHARTS)
		page_add_note(page, page_printf(page, "Only the first %d readings have a chart.",
						MOST_SWEEP_CHARTS));
	return page->err;
}

void sweep_charts_free(struct sweep_charts *charts)
{
	vec_free(&charts->readings);
	strmap_free(&charts->quantities);
	strmap_free(&charts->repeats);
}
