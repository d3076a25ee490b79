/* SPDX-License-Identifier: MIT */
/*
 * Counters over time. Each source logs its own running count, and a total is the sum of their
 * latest. All stat arrays share one total; each series of trace points has its own.
 */
#include "trace/analysis.h"

/* In place of the source in a key. It sorts after every source. */
#define TOTAL UINT32_MAX

struct drawn_line {
	struct chart_line *line;
	struct chart_point *points;
};

struct counter_view {
	struct trace_report *report;
	uint32_t *groups; /* of each series: the series whose total it adds to */
	struct idmap lines; /* of the keys that are drawn */
};

static const char *name_of(const struct counter_view *counters, uint32_t group)
{
	const struct hwt_merge *merge = counters->report->stream->merge;

	if (hwt_merge_series_kind(merge, group) == HWT_SERIES_STAT_ARRAY)
		return NULL;
	return hwt_merge_series_name(merge, group);
}

static int add_count(void *context, const struct hwt_point *point)
{
	const struct counter_view *counters = context;
	struct trace_report *report = counters->report;
	const uint32_t group = counters->groups[point->series];
	const int64_t total = report->stream->totals[point - report->stream->points];

	return bin_totals_add(&report->totals, point->time, pair_key(group, point->source),
			      point->value)
		       ?: bin_totals_add(&report->totals, point->time, pair_key(group, TOTAL),
					 total);
}

static int count(struct counter_view *counters, const struct time_bins *bins, bin_visitor *on_bin)
{
	return report_binned_pass(counters->report, DECODED_AS(DECODE_COUNTER), add_count, bins,
				  on_bin, counters);
}

static int write_bin(void *context, const struct closed_bin *bin)
{
	const struct counter_view *counters = context;
	struct trace_report *report = counters->report;

	vec_for_each(item, bin) {
		const bool is_total = key_second(item->key) == TOTAL;
		struct field row[COLUMNS] = {
			[COLUMN_SERIES] = field_text(name_of(counters, key_first(item->key))),
			[COLUMN_COUNT] = field_whole(item->count),
			[COLUMN_VALUE] = field_signed(item->last),
			[COLUMN_MIN] = field_signed(item->least),
			[COLUMN_MAX] = field_signed(item->most),
		};

		if (!is_total)
			report_put_source(report, key_second(item->key), row);
		report_bin_record(report, bin, is_total ? "total" : "counter",
				  is_total ? "total_bin" : "counter_bin", row);
	}
	return report->page.err;
}

/* The line gets its points in the next pass. */
static int begin_line(struct counter_view *counters, struct chart_line *line, int64_t key)
{
	struct trace_report *report = counters->report;
	struct drawn_line *drawn = idmap_add(&counters->lines, key);
	const bool is_total = key_second(key) == TOTAL;

	if (!drawn)
		return error_no_memory();
	drawn->line = line;
	drawn->points = page_array(&report->page, CHART_MOST_COLUMNS + 1, sizeof(*drawn->points));
	*line = (struct chart_line){
		.name = is_total ? "total" : report_source_text(report, key_second(key)),
		.points = drawn->points,
		.steps = true,
		.envelope = is_total,
	};
	return report->page.err;
}

/* @items are those of a group's @count sources, and then that of its total. */
static int add_charts(struct counter_view *counters, const struct bin_total *items, size_t count)
{
	struct chart_page *page = &counters->report->page;
	const struct bin_total *total = &items[count];
	const char *name = name_of(counters, key_first(total->key)) ?: "Counters";
	const size_t shown = count < CHART_MOST_LINES ? count : CHART_MOST_LINES;
	struct chart_line *lines = page_array(page, 1 + shown, sizeof(*lines));
	struct ranked *ranking = page_array(page, count, sizeof(*ranking));
	struct chart chart = {
		CHART_LINES, page_printf(page, "%s: the total", name),
		page_printf(page, "It stays between %s and %s, and ends at %s.",
			    page_signed(page, total->least), page_signed(page, total->most),
			    page_signed(page, total->last)),
		.line_chart = { report_time_side(counters->report, &counters->report->bins).axis,
				{ .label = "value" },
				lines,
				1 }
	};
	int err = page->err ?: begin_line(counters, lines, total->key) ?: page_add_chart(page, &chart);

	if (!page->findings.count)
		page_add_finding(page,
				 page_printf(page, "%s: the total peaks at %s, and ends at %s.",
					     name, page_signed(page, total->most),
					     page_signed(page, total->last)));
	if (err || count == 1)
		return err;
	for (uint32_t i = 0; i < count; i++)
		ranking[i] = (struct ranked){ i, items[i].count };
	ranking_sort(ranking, count);
	for (size_t i = 0; !err && i < shown; i++)
		err = begin_line(counters, &lines[1 + i], items[ranking[i].index].key);
	chart.title = page_printf(page, "%s: each one", name);
	chart.caption = shown == count ? NULL
				       : page_printf(page, "The %zu of %s with the most points.",
						     shown, page_unsigned(page, count));
	chart.line_chart.lines = lines + 1;
	chart.line_chart.line_count = shown;
	return err ?: page_add_chart(page, &chart);
}

static int choose_lines(void *context, const struct closed_bin *bin)
{
	struct counter_view *counters = context;
	struct ranked *totals = page_array(&counters->report->page, bin->count, sizeof(*totals));
	size_t count = 0;
	int err = 0;

	if (!totals)
		return -ENOMEM;
	for (uint32_t i = 0; i < bin->count; i++)
		if (key_second(bin->items[i].key) == TOTAL)
			totals[count++] = (struct ranked){ i, bin->items[i].count };
	count = ranking_top(counters->report, ranking_sort(totals, count), "series");
	for (size_t i = 0; !err && i < count; i++) {
		size_t first = totals[i].index;

		while (first && key_second(bin->items[first - 1].key) != TOTAL)
			first--;
		err = add_charts(counters, bin->items + first, totals[i].index - first);
	}
	return err;
}

static int keep_bin(void *context, const struct closed_bin *bin)
{
	const struct counter_view *counters = context;
	const struct trace_report *report = counters->report;

	vec_for_each(item, bin) {
		const struct drawn_line *drawn = idmap_find(&counters->lines, item->key);

		if (drawn)
			drawn->points[drawn->line->point_count++] = (struct chart_point){
				.x = report_length(report, item->last_time - report->stream->start),
				.y = (double)item->last,
				.low = (double)item->least,
				.high = (double)item->most,
			};
	}
	return 0;
}

/* A counter keeps its last value. */
static void extend_lines(const struct counter_view *counters)
{
	const struct trace_report *report = counters->report;
	const double end = report_length(report, report->whole.last - report->stream->start);
	const struct drawn_line *drawn;
	size_t cursor = 0;

	while ((drawn = idmap_next(&counters->lines, &cursor))) {
		const struct chart_point last = drawn->points[drawn->line->point_count - 1];

		if (last.x < end)
			drawn->points[drawn->line->point_count++] =
				(struct chart_point){ end, last.y, last.y, last.y, POINT_EXACT };
	}
}

int report_counters(struct trace_report *report)
{
	const bool is_drawn = report->is_drawn;
	struct counter_view counters = { .report = report, .lines = IDMAP_OF(struct drawn_line) };
	uint32_t stat_arrays = 0;
	int err;

	if (!report_size(report, DECODE_COUNTER))
		return 0;
	counters.groups = page_array(&report->page, report->series_count, sizeof(uint32_t));
	if (!counters.groups)
		return -ENOMEM;
	while (stat_arrays < report->series_count && name_of(&counters, stat_arrays))
		stat_arrays++;
	for (uint32_t i = 0; i < report->series_count; i++)
		counters.groups[i] = name_of(&counters, i) ? i : stat_arrays;

	err = count(&counters, &report->whole, is_drawn ? choose_lines : write_bin)
		      ?: count(&counters, &report->bins, is_drawn ? keep_bin : write_bin);
	if (!err)
		extend_lines(&counters);
	idmap_free(&counters.lines);
	return err;
}
