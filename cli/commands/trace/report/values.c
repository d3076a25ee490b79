/* SPDX-License-Identifier: MIT */
/* Numbers and raw values: each series' statistics and histogram, and raw values over time. */
#include <string.h>

#include "commands/trace/report/spread.h"

enum {
	STATISTICS = 3 + PERCENTILES + 2
};

struct statistic {
	const char *name;
	struct field value;
};

struct course {
	struct chart_point *points;
	size_t count;
};

struct values {
	struct report *report;
	struct spread *spreads; /* of each series */
	struct course *courses; /* of each series, in a picture */
	struct bin_cells cells;
};

static const char *name_of(const struct values *values, size_t series)
{
	return hwt_merge_series_name(values->report->stream.merge, (uint32_t)series);
}

static void list_statistics(const struct values *values, size_t series, struct statistic *list)
{
	const struct series_facts *facts = &values->report->series[series];
	const struct moments *moments = &facts->moments;

	*list++ = (struct statistic){ "count", field_whole(moments->count) };
	*list++ = (struct statistic){ "mean", field_number(moments->mean) };
	*list++ = (struct statistic){
		"stddev", field_number(moments->count > 1 ? moments_stddev(moments) : NAN)
	};
	*list++ = (struct statistic){ "min", field_signed(facts->least) };
	for (size_t i = 0; i < PERCENTILES; i++)
		*list++ = (struct statistic){ percentiles[i].name,
					      field_signed(values->spreads[series].ranks[i].low) };
	*list = (struct statistic){ "max", field_signed(facts->most) };
}

static int write_spread(const struct values *values, size_t series)
{
	const struct value_bins *bins = &values->spreads[series].bins;
	const struct field name = field_text(name_of(values, series));
	struct sheet *sheet = &values->report->sheet;
	struct statistic list[STATISTICS + 2] = {
		[STATISTICS] = { "below", field_whole(bins->below) },
		{ "above", field_whole(bins->above) },
	};

	list_statistics(values, series, list);
	for (size_t i = 0; i < ARRAY_SIZE(list); i++)
		sheet_record(sheet, "statistic",
			     (struct field[COLUMNS]){ [COLUMN_SERIES] = name,
						      [COLUMN_NAME] = field_text(list[i].name),
						      [COLUMN_VALUE] = list[i].value });
	for (size_t i = 0; i < bins->bin_count; i++)
		sheet_record(sheet, "histogram",
			     (struct field[COLUMNS]){
				     [COLUMN_SERIES] = name,
				     [COLUMN_LOW] = field_number(bins->edges[i]),
				     [COLUMN_HIGH] = field_number(bins->edges[i + 1]),
				     [COLUMN_COUNT] = field_whole(bins->counts[i]),
				     [COLUMN_DENSITY] = field_number(value_bins_density(bins, i)),
			     });
	return sheet->err;
}

static const char *describe_spread(const struct values *values, size_t series)
{
	const struct value_bins *bins = &values->spreads[series].bins;
	struct sheet *sheet = &values->report->sheet;
	struct statistic list[STATISTICS];
	const char *text = "";

	list_statistics(values, series, list);
	for (const struct statistic *item = list; item < list + STATISTICS; item++) {
		if (item->value.type != FIELD_NULL)
			text = sheet_text(sheet, "%s%s%s=%s", text, *text ? "; " : "", item->name,
					  item->value.type == FIELD_NUMBER
						  ? sheet_number(sheet, item->value.number)
						  : sheet_whole(sheet, item->value.integer));
	}
	if (bins->below || bins->above)
		text = sheet_text(sheet,
				  "%s. Left out of the bars, but not of these figures:", text);
	if (bins->below)
		text = sheet_text(sheet, "%s %s below %s%s", text, sheet_count(sheet, bins->below),
				  sheet_whole(sheet, bins->firsts[0]), bins->above ? " and" : "");
	if (bins->above)
		text = sheet_text(sheet, "%s %s above %s", text, sheet_count(sheet, bins->above),
				  sheet_whole(sheet, bins->last));
	return sheet_text(sheet, "%s.", text);
}

static int draw_spread(const struct values *values, size_t series)
{
	const struct report_settings *settings = values->report->settings;
	const struct spread *spread = &values->spreads[series];
	const size_t count = spread->bins.bin_count;
	struct sheet *sheet = &values->report->sheet;
	struct histogram_marker *markers = sheet_array(sheet, PERCENTILES, sizeof(*markers));
	double *edges = sheet_array(sheet, count + 1, sizeof(*edges));
	double *counts = sheet_array(sheet, count, sizeof(*counts));
	struct chart chart = { CHART_HISTOGRAM,
			       sheet_text(sheet, "%s: histogram", name_of(values, series)),
			       describe_spread(values, series),
			       .histogram = { { .label = "value", .log = spread->is_log },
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
	memcpy(edges, spread->bins.edges, (count + 1) * sizeof(*edges));
	for (size_t i = 0; i < count; i++)
		counts[i] = (double)spread->bins.counts[i];
	for (size_t i = 0; i < PERCENTILES; i++) {
		const int64_t value = spread->ranks[i].low;

		if (percentiles[i].is_marked && value >= spread->bins.firsts[0] &&
		    value <= spread->bins.last)
			markers[chart.histogram.marker_count++] =
				(struct histogram_marker){ percentiles[i].name, (double)value };
	}
	return sheet_chart(sheet, &chart);
}

static int draw_course(const struct values *values, size_t series)
{
	const struct course *course = &values->courses[series];
	struct sheet *sheet = &values->report->sheet;
	struct chart_line *line = sheet_array(sheet, 1, sizeof(*line));
	const struct chart chart = {
		CHART_LINES, sheet_text(sheet, "%s: over time", name_of(values, series)),
		"The mean of each bin that has points, between its least and greatest value.",
		.line_chart = { report_time_axis(values->report), { .label = "value" }, line, 1 }
	};

	if (!line)
		return -ENOMEM;
	*line = (struct chart_line){ "mean", course->points, course->count, .envelope = true };
	return sheet_chart(sheet, &chart);
}

static int write_bin(void *context, const struct closed_bin *bin)
{
	const struct values *values = context;
	struct field row[COLUMNS] = { 0 };

	report_put_bin(values->report, bin, row);
	for (const struct bin_cell *cell = bin->cells; cell < bin->cells + bin->cell_count;
	     cell++) {
		row[COLUMN_SERIES] = field_text(name_of(values, (size_t)cell->key));
		row[COLUMN_COUNT] = field_whole(cell->count);
		row[COLUMN_MIN] = field_signed(cell->least);
		row[COLUMN_MEAN] = field_number(cell->sum / (double)cell->count);
		row[COLUMN_MAX] = field_signed(cell->most);
		sheet_record(&values->report->sheet, "value_bin", row);
	}
	return values->report->sheet.err;
}

static int keep_bin(void *context, const struct closed_bin *bin)
{
	const struct values *values = context;
	struct report *report = values->report;
	const uint64_t middle = bin->start + (bin->end - bin->start) / 2;

	for (const struct bin_cell *cell = bin->cells; cell < bin->cells + bin->cell_count;
	     cell++) {
		struct course *course = &values->courses[cell->key];

		if (!course->points)
			course->points = sheet_array(&report->sheet, CHART_MOST_COLUMNS,
						     sizeof(*course->points));
		if (!course->points)
			return -ENOMEM;
		course->points[course->count++] = (struct chart_point){
			.x = report_length(report, middle - report->stream.start),
			.y = cell->sum / (double)cell->count,
			.low = (double)cell->least,
			.high = (double)cell->most,
		};
	}
	return 0;
}

static int add_value(void *context, const struct hwt_point *point)
{
	struct values *values = context;

	if (!values->spreads[point->series].is_wanted)
		return 0;
	return bin_cells_add(&values->cells, point->time, point->series, point->value);
}

static int bin_values(struct values *values, bin_taker *take)
{
	struct report *report = values->report;

	if (!report_size(report, DECODE_RAW))
		return 0;
	bin_cells_init(&values->cells, &report->bins, take, values);
	return bin_cells_finish(&values->cells,
				report_walk(report, DECODED_AS(DECODE_RAW), add_value, values));
}

static int choose_series(struct values *values)
{
	struct report *report = values->report;
	struct ranked *ranking =
		sheet_array(&report->sheet, report->series_count, sizeof(*ranking));
	size_t count;

	if (!ranking)
		return -ENOMEM;
	for (uint32_t i = 0; i < report->series_count; i++)
		if (SPREAD_DECODES & DECODED_AS(report->stream.decodes[i]))
			ranking[i] = (struct ranked){ i, report->series[i].moments.count };
	count = ranking_sort(ranking, report->series_count);
	if (report->sheet.is_drawn)
		count = ranking_top(report, count, "series");
	while (count--)
		values->spreads[ranking[count].index].is_wanted = true;
	return 0;
}

int report_values(struct report *report)
{
	struct sheet *sheet = &report->sheet;
	struct values values = { .report = report };
	int err;

	if (!report_size(report, DECODE_NUMBER) && !report_size(report, DECODE_RAW))
		return 0;
	values.spreads = sheet_array(sheet, report->series_count, sizeof(*values.spreads));
	values.courses = sheet_array(sheet, report->series_count, sizeof(*values.courses));
	if (!values.spreads || !values.courses || choose_series(&values))
		return -ENOMEM;

	err = spreads_measure(report, values.spreads);
	if (!err && sheet->is_drawn)
		err = bin_values(&values, keep_bin);
	for (size_t i = 0; !err && i < report->series_count; i++) {
		if (!values.spreads[i].is_wanted)
			continue;
		if (report->settings->log && !values.spreads[i].is_log)
			sheet_warn(sheet,
				   "'%s' has no value above 0 to draw, so its scale is linear",
				   name_of(&values, i));
		err = sheet->is_drawn ? draw_spread(&values, i) : write_spread(&values, i);
		if (!err && values.courses[i].count)
			err = draw_course(&values, i);
	}
	if (!err && !sheet->is_drawn)
		err = bin_values(&values, write_bin);
	spreads_release(report, values.spreads);
	return err;
}
