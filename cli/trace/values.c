/* SPDX-License-Identifier: MIT */
/* Numbers and raw values: each series' statistics and histogram, and raw values over time. */
#include <string.h>
#include <sys/param.h>

#include "trace/analysis.h"

#define VALUE_DECODES (DECODED_AS(DECODE_NUMBER) | DECODED_AS(DECODE_RAW))

enum {
	PERCENTILES = 8,
	LOWEST_KEPT = PERCENTILES, /* by --trim */
	HIGHEST_KEPT,
	RANKS,
	STATISTICS = 3 + PERCENTILES + 2,
	ALL_BUCKETS = 1 << 19,
	MOST_BUCKETS = 4096, /* of one search: 64 bits then take at most six passes */
	LEAST_BUCKETS = 4,
	SHORT_RANGE = 20 * DEFAULT_VALUE_BINS,
};

static const struct {
	const char *name;
	uint32_t ppm;
	bool is_marked; /* in the histogram */
} percentiles[PERCENTILES] = {
	{ "p1", 10000, false },	  { "p25", 250000, false },   { "p50", 500000, true },
	{ "p75", 750000, false }, { "p90", 900000, true },    { "p95", 950000, false },
	{ "p99", 990000, true },  { "p99.9", 999000, false },
};

struct named_statistic {
	const char *name;
	struct field value;
};

struct series_values {
	bool is_wanted;
	struct rank_search ranks[RANKS]; /* each one's answer is its `low` */
	struct value_bins bins;
	bool is_log;
	struct chart_point *points; /* over time, if it is drawn */
	size_t point_count;
};

struct value_view {
	struct trace_report *report;
	struct series_values *series; /* of each series */
};

/* Trimming rounds down, so it never takes more than was asked for. */
static uint64_t trimmed(uint64_t count, uint32_t ppm)
{
	return count - 1 - rank_of_share(count, 100 * PPM_PER_PERCENT - ppm);
}

static int begin_searches(struct series_values *own, const struct series_stats *stats,
			  const struct trim *trim, size_t buckets)
{
	const uint64_t count = stats->moments.count;
	uint64_t ranks[RANKS] = {
		[LOWEST_KEPT] = trimmed(count, trim->low_ppm),
		[HIGHEST_KEPT] = count - 1 - trimmed(count, trim->high_ppm),
	};
	int err = 0;

	for (size_t i = 0; i < PERCENTILES; i++)
		ranks[i] = rank_of_share(count, percentiles[i].ppm);
	for (size_t i = 0; !err && i < RANKS; i++)
		err = rank_search_begin(&own->ranks[i], ranks[i],
					ranks[i] == count - 1 ? stats->most : stats->least,
					ranks[i] == 0 ? stats->least : stats->most, buckets);
	return err;
}

static int add_to_searches(void *context, const struct hwt_point *point)
{
	const struct value_view *values = context;
	const int64_t value = report_value(values->report, point);

	for (size_t i = 0; i < RANKS; i++)
		rank_search_add(&values->series[point->series].ranks[i], value);
	return 0;
}

static int find_ranks(struct value_view *values)
{
	struct trace_report *report = values->report;
	bool is_done = false;

	while (!is_done) {
		const int err = report_pass(report, VALUE_DECODES, add_to_searches, values);

		if (err)
			return err;
		is_done = true;
		for (size_t i = 0; i < report->series_count * RANKS; i++) {
			struct rank_search *search = &values->series[i / RANKS].ranks[i % RANKS];

			rank_search_end_pass(search);
			is_done &= rank_search_is_done(search);
		}
	}
	return 0;
}

static int choose_bins(struct series_values *own, const struct series_stats *stats,
		       const struct report_settings *settings)
{
	const size_t count =
		settings->value_bins ? (size_t)settings->value_bins : DEFAULT_VALUE_BINS;
	const int64_t high = own->ranks[HIGHEST_KEPT].low;
	int64_t low = own->ranks[LOWEST_KEPT].low;

	own->is_log = settings->log && (settings->edges.count || high > 0);
	if (settings->edges.count)
		return value_bins_init_edges(&own->bins, settings->edges.items,
					     settings->edges.count);
	if (own->is_log && low <= 0)
		low = stats->least_positive;
	if (own->is_log && low < high)
		return value_bins_init_log(&own->bins, low, high, count);
	/* Bins that alternately hold two and three whole numbers would show false peaks. */
	if (low == high || (!settings->value_bins && (uint64_t)high - (uint64_t)low < SHORT_RANGE))
		return value_bins_init_whole(&own->bins, low, high, count);
	return value_bins_init_linear(&own->bins, low, high, count);
}

static int add_to_bins(void *context, const struct hwt_point *point)
{
	const struct value_view *values = context;
	struct series_values *own = &values->series[point->series];

	if (own->is_wanted)
		value_bins_add(&own->bins, report_value(values->report, point));
	return 0;
}

/* Finds the exact percentiles of the wanted series, and fills their histograms. */
static int measure(struct value_view *values)
{
	struct trace_report *report = values->report;
	struct series_values *series = values->series;
	size_t buckets = ALL_BUCKETS / RANKS / report->series_count;
	int err = 0;

	buckets = MAX(MIN(buckets, MOST_BUCKETS), LEAST_BUCKETS);
	for (size_t i = 0; !err && i < report->series_count; i++)
		if (series[i].is_wanted)
			err = begin_searches(&series[i], &report->series[i],
					     &report->settings->trim, buckets);
	if (!err)
		err = find_ranks(values);
	for (size_t i = 0; !err && i < report->series_count; i++)
		if (series[i].is_wanted)
			err = choose_bins(&series[i], &report->series[i], report->settings);
	return err ? err : report_pass(report, VALUE_DECODES, add_to_bins, values);
}

static const char *name_of(const struct value_view *values, size_t series)
{
	return hwt_merge_series_name(values->report->stream->merge, (uint32_t)series);
}

static void list_statistics(const struct value_view *values, size_t series,
			    struct named_statistic *list)
{
	const struct series_stats *stats = &values->report->series[series];
	const struct moments *moments = &stats->moments;

	*list++ = (struct named_statistic){ "count", field_whole(moments->count) };
	*list++ = (struct named_statistic){ "mean", field_number(moments->mean) };
	*list++ = (struct named_statistic){
		"stddev", field_number(moments->count > 1 ? moments_stddev(moments) : NAN)
	};
	*list++ = (struct named_statistic){ "min", field_signed(stats->least) };
	for (size_t i = 0; i < PERCENTILES; i++)
		*list++ = (struct named_statistic){
			percentiles[i].name, field_signed(values->series[series].ranks[i].low)
		};
	*list = (struct named_statistic){ "max", field_signed(stats->most) };
}

static int write_histogram(const struct value_view *values, size_t series)
{
	const struct value_bins *bins = &values->series[series].bins;
	const struct field name = field_text(name_of(values, series));
	struct named_statistic list[STATISTICS + 2] = {
		[STATISTICS] = { "below", field_whole(bins->below) },
		{ "above", field_whole(bins->above) },
	};

	list_statistics(values, series, list);
	for (size_t i = 0; i < ARRAY_SIZE(list); i++)
		report_record(values->report, "statistic",
			      (struct field[COLUMNS]){ [COLUMN_SERIES] = name,
						       [COLUMN_NAME] = field_text(list[i].name),
						       [COLUMN_VALUE] = list[i].value });
	for (size_t i = 0; i < bins->bin_count; i++)
		report_record(values->report, "histogram",
			      (struct field[COLUMNS]){
				      [COLUMN_SERIES] = name,
				      [COLUMN_LOW] = field_number(bins->edges[i]),
				      [COLUMN_HIGH] = field_number(bins->edges[i + 1]),
				      [COLUMN_COUNT] = field_whole(bins->counts[i]),
				      [COLUMN_DENSITY] = field_number(value_bins_density(bins, i)),
			      });
	return values->report->page.err;
}

static const char *describe_values(const struct value_view *values, size_t series)
{
	const struct value_bins *bins = &values->series[series].bins;
	struct chart_page *page = &values->report->page;
	struct named_statistic list[STATISTICS];
	const char *text = "";

	list_statistics(values, series, list);
	for (const struct named_statistic *item = list; item < list + STATISTICS; item++) {
		if (item->value.type != FIELD_NULL)
			text = page_printf(page, "%s%s%s=%s", text, *text ? "; " : "", item->name,
					   item->value.type == FIELD_NUMBER
						   ? page_number(page, item->value.number)
						   : page_signed(page, item->value.integer));
	}
	if (bins->below || bins->above)
		text = page_printf(page,
				   "%s. Left out of the bars, but not of these figures:", text);
	if (bins->below)
		text = page_printf(page, "%s %s below %s%s", text, page_unsigned(page, bins->below),
				   page_signed(page, bins->firsts[0]), bins->above ? " and" : "");
	if (bins->above)
		text = page_printf(page, "%s %s above %s", text, page_unsigned(page, bins->above),
				   page_signed(page, bins->last));
	return page_printf(page, "%s.", text);
}

static int draw_histogram(const struct value_view *values, size_t series)
{
	const struct report_settings *settings = values->report->settings;
	const struct series_values *own = &values->series[series];
	const size_t count = own->bins.bin_count;
	struct chart_page *page = &values->report->page;
	struct histogram_marker *markers = page_array(page, PERCENTILES, sizeof(*markers));
	double *edges = page_array(page, count + 1, sizeof(*edges));
	double *counts = page_array(page, count, sizeof(*counts));
	struct chart chart = { CHART_HISTOGRAM,
			       page_printf(page, "%s: histogram", name_of(values, series)),
			       describe_values(values, series),
			       .histogram = { { .label = "value", .log = own->is_log },
					      { .label = settings->density ? "density" : "points",
						.log = settings->log_counts },
					      count,
					      edges,
					      counts,
					      settings->density,
					      markers,
					      0 } };

	if (!markers || !edges || !counts)
		return -ENOMEM;
	memcpy(edges, own->bins.edges, (count + 1) * sizeof(*edges));
	for (size_t i = 0; i < count; i++)
		counts[i] = (double)own->bins.counts[i];
	for (size_t i = 0; i < PERCENTILES; i++) {
		const int64_t value = own->ranks[i].low;

		if (percentiles[i].is_marked && value >= own->bins.firsts[0] &&
		    value <= own->bins.last)
			markers[chart.histogram.marker_count++] =
				(struct histogram_marker){ percentiles[i].name, (double)value };
	}
	return page_add_chart(page, &chart);
}

static int draw_over_time(const struct value_view *values, size_t series)
{
	const struct series_values *own = &values->series[series];
	struct chart_page *page = &values->report->page;
	struct chart_line *line = page_array(page, 1, sizeof(*line));
	const struct chart chart = {
		CHART_LINES, page_printf(page, "%s: over time", name_of(values, series)),
		"The mean of each bin that has points, between its least and greatest value.",
		.line_chart = { report_time_side(values->report, &values->report->bins).axis,
				{ .label = "value" },
				line,
				1 }
	};

	if (!line)
		return -ENOMEM;
	*line = (struct chart_line){ "mean", own->points, own->point_count, .envelope = true };
	return page_add_chart(page, &chart);
}

static int write_bin(void *context, const struct closed_bin *bin)
{
	const struct value_view *values = context;
	struct field row[COLUMNS] = { 0 };

	vec_for_each(total, bin) {
		row[COLUMN_SERIES] = field_text(name_of(values, (size_t)total->key));
		row[COLUMN_COUNT] = field_whole(total->count);
		row[COLUMN_MIN] = field_signed(total->least);
		row[COLUMN_MEAN] = field_number(total->sum / (double)total->count);
		row[COLUMN_MAX] = field_signed(total->most);
		report_bin_record(values->report, bin, NULL, "value_bin", row);
	}
	return values->report->page.err;
}

static int keep_bin(void *context, const struct closed_bin *bin)
{
	const struct value_view *values = context;
	struct trace_report *report = values->report;
	const uint64_t middle = bin->start + (bin->end - bin->start) / 2;

	vec_for_each(total, bin) {
		struct series_values *own = &values->series[total->key];

		if (!own->points)
			own->points =
				page_array(&report->page, CHART_MOST_COLUMNS, sizeof(*own->points));
		if (!own->points)
			return -ENOMEM;
		own->points[own->point_count++] = (struct chart_point){
			.x = report_length(report, middle - report->stream->start),
			.y = total->sum / (double)total->count,
			.low = (double)total->least,
			.high = (double)total->most,
		};
	}
	return 0;
}

static int add_value(void *context, const struct hwt_point *point)
{
	struct value_view *values = context;

	if (!values->series[point->series].is_wanted)
		return 0;
	return bin_totals_add(&values->report->totals, point->time, point->series, point->value);
}

static int bin_over_time(struct value_view *values, bin_visitor *on_bin)
{
	struct trace_report *report = values->report;

	if (!report_size(report, DECODE_RAW))
		return 0;
	return report_binned_pass(report, DECODED_AS(DECODE_RAW), add_value, &report->bins, on_bin,
				  values);
}

static int choose_series(struct value_view *values)
{
	struct trace_report *report = values->report;
	struct ranked *ranking = page_array(&report->page, report->series_count, sizeof(*ranking));
	size_t count;

	if (!ranking)
		return -ENOMEM;
	for (uint32_t i = 0; i < report->series_count; i++)
		if (VALUE_DECODES & DECODED_AS(report->stream->decodes[i]))
			ranking[i] = (struct ranked){ i, report->series[i].moments.count };
	count = ranking_sort(ranking, report->series_count);
	if (report->is_drawn)
		count = ranking_top(report, count, "series");
	while (count--)
		values->series[ranking[count].index].is_wanted = true;
	return 0;
}

int report_values(struct trace_report *report)
{
	struct chart_page *page = &report->page;
	struct value_view values = { .report = report };
	int err;

	if (!report_size(report, DECODE_NUMBER) && !report_size(report, DECODE_RAW))
		return 0;
	values.series = page_array(page, report->series_count, sizeof(*values.series));
	if (!values.series || choose_series(&values))
		return -ENOMEM;

	err = measure(&values);
	if (!err && report->is_drawn)
		err = bin_over_time(&values, keep_bin);
	for (size_t i = 0; !err && i < report->series_count; i++) {
		if (!values.series[i].is_wanted)
			continue;
		if (report->settings->log && !values.series[i].is_log)
			report_warn(
				report,
				page_printf(
					page,
					"'%s' has no value above 0 to draw, so its scale is linear",
					name_of(&values, i)));
		err = report->is_drawn ? draw_histogram(&values, i) : write_histogram(&values, i);
		if (!err && values.series[i].point_count)
			err = draw_over_time(&values, i);
	}
	if (!err && !report->is_drawn)
		err = bin_over_time(&values, write_bin);
	for (size_t i = 0; i < report->series_count; i++) {
		for (size_t rank = 0; rank < RANKS; rank++)
			rank_search_release(&values.series[i].ranks[rank]);
		value_bins_free(&values.series[i].bins);
	}
	return err;
}
