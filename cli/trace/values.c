/* SPDX-License-Identifier: MIT */
/* Numbers and raw values: each series' statistics and histogram, and raw values over time. */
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
	const char *name; /* NULL if the series is left out */
	const struct series_stats *stats;
	struct rank_search ranks[RANKS]; /* each one's answer is its `low` */
	struct value_bins bins;
	bool is_log;
	struct chart_point *points; /* over time, if it is drawn */
	struct chart_line line;
};

struct value_view {
	struct trace_report *report;
	struct series_values *series;
};

/* Trimming rounds down, so it never takes more than was asked for. */
static uint64_t trimmed(uint64_t count, uint32_t ppm)
{
	return count - 1 - rank_of_share(count, 100 * PPM_PER_PERCENT - ppm);
}

static int begin_searches(struct trace_report *report, struct series_values *own, size_t buckets)
{
	const struct series_stats *stats = own->stats;
	const struct trim *trim = &report->settings->trim;
	const uint64_t count = stats->moments.count;
	uint64_t ranks[RANKS] = {
		[LOWEST_KEPT] = trimmed(count, trim->low_ppm),
		[HIGHEST_KEPT] = count - 1 - trimmed(count, trim->high_ppm),
	};
	int err = 0;

	for (size_t i = 0; i < PERCENTILES; i++)
		ranks[i] = rank_of_share(count, percentiles[i].ppm);
	for (size_t i = 0; !err && i < RANKS; i++)
		err = rank_search_begin(&own->ranks[i], &report->page.arena, ranks[i],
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

static int choose_bins(struct series_values *own, const struct analysis_settings *settings,
		       struct arena *arena)
{
	const size_t count =
		settings->value_bins ? (size_t)settings->value_bins : DEFAULT_VALUE_BINS;
	const int64_t high = own->ranks[HIGHEST_KEPT].low;
	int64_t low = own->ranks[LOWEST_KEPT].low;

	own->is_log = settings->log && (settings->edges.count || high > 0);
	if (settings->edges.count)
		return value_bins_init_edges(&own->bins, arena, settings->edges.items,
					     settings->edges.count);
	if (own->is_log && low <= 0)
		low = own->stats->least_positive;
	if (own->is_log && low < high)
		return value_bins_init_log(&own->bins, arena, low, high, count);
	/* Bins that alternately hold two and three whole numbers would show false peaks. */
	if (low == high || (!settings->value_bins && (uint64_t)high - (uint64_t)low < SHORT_RANGE))
		return value_bins_init_whole(&own->bins, arena, low, high, count);
	return value_bins_init_linear(&own->bins, arena, low, high, count);
}

static int add_to_bins(void *context, const struct hwt_point *point)
{
	const struct value_view *values = context;
	struct series_values *own = &values->series[point->series];

	if (own->name)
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
		if (series[i].name)
			err = begin_searches(report, &series[i], buckets);
	if (!err)
		err = find_ranks(values);
	for (size_t i = 0; !err && i < report->series_count; i++)
		if (series[i].name)
			err = choose_bins(&series[i], report->settings, &report->page.arena);
	return err ?: report_pass(report, VALUE_DECODES, add_to_bins, values);
}

static void list_statistics(const struct series_values *own, struct named_statistic *list)
{
	const struct series_stats *stats = own->stats;
	const struct moments *moments = &stats->moments;

	*list++ = (struct named_statistic){ "count", field_whole(moments->count) };
	*list++ = (struct named_statistic){ "mean", field_number(moments->mean) };
	*list++ = (struct named_statistic){
		"stddev", field_number(moments->count > 1 ? moments_stddev(moments) : NAN)
	};
	*list++ = (struct named_statistic){ "min", field_signed(stats->least) };
	for (size_t i = 0; i < PERCENTILES; i++)
		*list++ = (struct named_statistic){ percentiles[i].name,
						    field_signed(own->ranks[i].low) };
	*list = (struct named_statistic){ "max", field_signed(stats->most) };
}

static int write_histogram(struct trace_report *report, const struct series_values *own)
{
	const struct value_bins *bins = &own->bins;
	const struct field name = field_text(own->name);
	struct named_statistic list[STATISTICS + 2] = {
		[STATISTICS] = { "below", field_whole(bins->below) },
		{ "above", field_whole(bins->above) },
	};

	list_statistics(own, list);
	for (size_t i = 0; i < ARRAY_SIZE(list); i++)
		report_record(report, "statistic",
			      (struct field[COLUMNS]){ [COLUMN_SERIES] = name,
						       [COLUMN_NAME] = field_text(list[i].name),
						       [COLUMN_VALUE] = list[i].value });
	for (size_t i = 0; i < bins->bin_count; i++)
		report_record(report, "histogram",
			      (struct field[COLUMNS]){
				      [COLUMN_SERIES] = name,
				      [COLUMN_LOW] = field_number(bins->edges[i]),
				      [COLUMN_HIGH] = field_number(bins->edges[i + 1]),
				      [COLUMN_COUNT] = field_whole(bins->counts[i]),
				      [COLUMN_DENSITY] = field_number(value_bins_density(bins, i)),
			      });
	return report->page.err;
}

static const char *describe_values(struct chart_page *page, const struct series_values *own)
{
	const struct value_bins *bins = &own->bins;
	struct named_statistic list[STATISTICS];
	const char *text = "";

	list_statistics(own, list);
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

static int draw_histogram(struct trace_report *report, const struct series_values *own)
{
	const struct analysis_settings *settings = report->settings;
	const struct value_bins *bins = &own->bins;
	struct chart_page *page = &report->page;
	struct histogram_marker *markers = page_array(page, PERCENTILES, sizeof(*markers));
	double *counts = page_array(page, bins->bin_count, sizeof(*counts));
	struct histogram histogram = {
		.x = { .label = "value", .log = own->is_log },
		.y = { .label = settings->density ? "density" : "points",
		       .log = settings->log_counts },
		.bin_count = bins->bin_count,
		.edges = bins->edges,
		.counts = counts,
		.density = settings->density,
		.markers = markers,
	};

	if (!markers || !counts)
		return -ENOMEM;
	if (!page->findings.count)
		page_add_finding(page,
				 page_printf(page, "%s has a mean of %s, and ranges from %s to %s.",
					     own->name, page_number(page, own->stats->moments.mean),
					     page_signed(page, own->stats->least),
					     page_signed(page, own->stats->most)));
	for (size_t i = 0; i < bins->bin_count; i++)
		counts[i] = (double)bins->counts[i];
	for (size_t i = 0; i < PERCENTILES; i++) {
		const int64_t value = own->ranks[i].low;

		if (percentiles[i].is_marked && value >= bins->firsts[0] && value <= bins->last)
			markers[histogram.marker_count++] =
				(struct histogram_marker){ percentiles[i].name, (double)value };
	}
	return page_add_chart(page, &(struct chart){ CHART_HISTOGRAM,
						     page_printf(page, "%s: histogram", own->name),
						     describe_values(page, own),
						     .histogram = histogram });
}

static int draw_over_time(struct trace_report *report, const struct series_values *own)
{
	const struct chart_axis time = report_time_side(report, &report->bins).axis;
	const struct chart chart = {
		CHART_LINES, page_printf(&report->page, "%s: over time", own->name),
		"The mean of each bin that has points, between its least and greatest value.",
		.line_chart = { time, { .label = "value" }, &own->line, 1 }
	};

	return page_add_chart(&report->page, &chart);
}

static int write_bin(void *context, const struct closed_bin *bin)
{
	const struct value_view *values = context;
	struct field row[COLUMNS] = { 0 };

	vec_for_each(total, bin) {
		row[COLUMN_SERIES] = field_text(values->series[total->key].name);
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

		if (!own->points) {
			own->points =
				page_array(&report->page, CHART_MOST_COLUMNS, sizeof(*own->points));
			own->line = (struct chart_line){ "mean", own->points, .envelope = true };
		}
		if (!own->points)
			return -ENOMEM;
		own->points[own->line.point_count++] = (struct chart_point){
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

	if (!values->series[point->series].name)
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
	while (count--) {
		const uint32_t series = ranking[count].index;

		values->series[series].name = hwt_merge_series_name(report->stream->merge, series);
		values->series[series].stats = &report->series[series];
	}
	return 0;
}

static int add_series(struct trace_report *report, const struct series_values *own)
{
	if (report->settings->log && !own->is_log)
		report_warn(report,
			    page_printf(&report->page,
					"'%s' has no value above 0 to draw, so its scale is linear",
					own->name));
	if (!report->is_drawn)
		return write_histogram(report, own);
	return draw_histogram(report, own) ?: own->points ? draw_over_time(report, own) : 0;
}

int report_values(struct trace_report *report)
{
	struct value_view values = { .report = report };
	int err;

	if (!report_size(report, DECODE_NUMBER) && !report_size(report, DECODE_RAW))
		return 0;
	values.series = page_array(&report->page, report->series_count, sizeof(*values.series));
	err = report->page.err ?: choose_series(&values) ?: measure(&values);
	if (!err && report->is_drawn)
		err = bin_over_time(&values, keep_bin);
	for (size_t i = 0; !err && i < report->series_count; i++)
		err = values.series[i].name ? add_series(report, &values.series[i]) : 0;
	return err || report->is_drawn ? err : bin_over_time(&values, write_bin);
}
