/* SPDX-License-Identifier: MIT */
/*
 * Counters over time. Each source logs its own running count, and a total is the sum of their
 * latest. All stat arrays share one total; each series of trace points has its own.
 */
#include "commands/trace/report/report.h"

/* In a key, it stands for the total, and sorts after every source. */
#define TOTAL UINT32_MAX

struct drawn_line {
	struct chart_line *line;
	struct chart_point *points;
};

struct counters {
	struct report *report;
	struct bin_cells cells;
	uint32_t *groups; /* of each series: the series whose total it adds to */
	struct idmap latest; /* the value under each key */
	struct idmap lines; /* of the keys that are drawn */
};

static int64_t key_of(uint32_t group, uint32_t source)
{
	return (int64_t)group << 32 | source;
}

static const char *name_of(const struct counters *counters, uint32_t group)
{
	const struct hwt_merge *merge = counters->report->stream.merge;

	if (hwt_merge_series_kind(merge, group) == HWT_SERIES_STAT_ARRAY)
		return NULL;
	return hwt_merge_series_name(merge, group);
}

/* The stream's own totals would count the threads that are not selected. */
static int add_count(void *context, const struct hwt_point *point)
{
	struct counters *counters = context;
	const uint32_t group = counters->groups[point->series];
	const int64_t key = key_of(group, point->source);
	int64_t former;
	int64_t *latest;

	if (!counters->report->sources[point->source].is_selected)
		return 0;
	latest = idmap_add(&counters->latest, key);
	if (!latest)
		return error_no_memory();
	former = *latest;
	*latest = point->value;
	latest = idmap_add(&counters->latest, key_of(group, TOTAL));
	if (!latest)
		return error_no_memory();
	if (__builtin_add_overflow((__int128)point->value - former, *latest, latest))
		return error_set(ERANGE, "the selected counters' total does not fit in 64 bits; if "
					 "these are no counters, choose another --decode");
	if (point->time < counters->report->whole.first)
		return 0;
	return bin_cells_add(&counters->cells, point->time, key, point->value)
		       ?: bin_cells_add(&counters->cells, point->time, key_of(group, TOTAL),
					*latest);
}

static int count(struct counters *counters, const struct time_bins *bins, bin_taker *take)
{
	idmap_clear(&counters->latest);
	bin_cells_init(&counters->cells, bins, take, counters);
	return bin_cells_finish(&counters->cells,
				report_walk(counters->report,
					    DECODED_AS(DECODE_COUNTER) | WALK_CONTEXT, add_count,
					    counters));
}

static int write_cells(struct counters *counters, const struct closed_bin *bin, bool by_bin)
{
	static const char *const kinds[2][2] = { { "counter", "counter_bin" },
						 { "total", "total_bin" } };
	struct report *report = counters->report;

	for (const struct bin_cell *cell = bin->cells; cell < bin->cells + bin->cell_count;
	     cell++) {
		const uint32_t source = (uint32_t)cell->key;
		struct field row[COLUMNS] = {
			[COLUMN_SERIES] =
				field_text(name_of(counters, (uint32_t)(cell->key >> 32))),
			[COLUMN_COUNT] = field_whole(cell->count),
			[COLUMN_VALUE] = field_signed(cell->last),
			[COLUMN_MIN] = field_signed(cell->least),
			[COLUMN_MAX] = field_signed(cell->most),
		};

		if (by_bin)
			report_put_bin(report, bin, row);
		if (source != TOTAL)
			report_put_source(report, source, row);
		sheet_record(&report->sheet, kinds[source == TOTAL][by_bin], row);
	}
	return report->sheet.err;
}

static int write_whole(void *context, const struct closed_bin *bin)
{
	return write_cells(context, bin, false);
}

static int write_bin(void *context, const struct closed_bin *bin)
{
	return write_cells(context, bin, true);
}

/* The line gets its points in the next pass. */
static int begin_line(struct counters *counters, struct chart_line *line, int64_t key)
{
	struct report *report = counters->report;
	struct drawn_line *drawn = idmap_add(&counters->lines, key);
	const bool is_total = (uint32_t)key == TOTAL;

	if (!drawn)
		return error_no_memory();
	drawn->line = line;
	drawn->points = sheet_array(&report->sheet, CHART_MOST_COLUMNS + 1, sizeof(*drawn->points));
	*line = (struct chart_line){
		.name = is_total ? "total" : report_source_text(report, (uint32_t)key),
		.points = drawn->points,
		.steps = true,
		.envelope = is_total,
	};
	return report->sheet.err;
}

/* @cells are those of a group's @count sources, and then that of its total. */
static int add_charts(struct counters *counters, const struct bin_cell *cells, size_t count)
{
	struct sheet *sheet = &counters->report->sheet;
	const struct bin_cell *total = &cells[count];
	const char *name = name_of(counters, (uint32_t)(total->key >> 32)) ?: "Counters";
	const size_t shown = count < CHART_MOST_LINES ? count : CHART_MOST_LINES;
	struct chart_line *lines = sheet_array(sheet, 1 + shown, sizeof(*lines));
	struct ranked *ranking = sheet_array(sheet, count, sizeof(*ranking));
	struct chart chart = {
		CHART_LINES, sheet_text(sheet, "%s: the total", name),
		sheet_text(sheet, "It stays between %s and %s, and ends at %s.",
			   sheet_whole(sheet, total->least), sheet_whole(sheet, total->most),
			   sheet_whole(sheet, total->last)),
		.line_chart = { report_time_axis(counters->report), { .label = "value" }, lines, 1 }
	};
	int err = sheet->err ?: begin_line(counters, lines, total->key) ?: sheet_chart(sheet, &chart);

	if (err || count == 1)
		return err;
	for (uint32_t i = 0; i < count; i++)
		ranking[i] = (struct ranked){ i, cells[i].count };
	ranking_sort(ranking, count);
	for (size_t i = 0; !err && i < shown; i++)
		err = begin_line(counters, &lines[1 + i], cells[ranking[i].index].key);
	chart.title = sheet_text(sheet, "%s: each one", name);
	chart.caption = shown == count ? NULL
				       : sheet_text(sheet, "The %zu of %s with the most points.",
						    shown, sheet_count(sheet, count));
	chart.line_chart.lines = lines + 1;
	chart.line_chart.line_count = shown;
	return err ?: sheet_chart(sheet, &chart);
}

static int choose_lines(void *context, const struct closed_bin *bin)
{
	struct counters *counters = context;
	struct ranked *totals =
		sheet_array(&counters->report->sheet, bin->cell_count, sizeof(*totals));
	size_t count = 0;
	int err = 0;

	if (!totals)
		return -ENOMEM;
	for (uint32_t i = 0; i < bin->cell_count; i++)
		if ((uint32_t)bin->cells[i].key == TOTAL)
			totals[count++] = (struct ranked){ i, bin->cells[i].count };
	count = ranking_top(counters->report, ranking_sort(totals, count), "series");
	for (size_t i = 0; !err && i < count; i++) {
		size_t first = totals[i].index;

		while (first && (uint32_t)bin->cells[first - 1].key != TOTAL)
			first--;
		err = add_charts(counters, bin->cells + first, totals[i].index - first);
	}
	return err;
}

static int keep_bin(void *context, const struct closed_bin *bin)
{
	const struct counters *counters = context;
	const struct report *report = counters->report;

	for (const struct bin_cell *cell = bin->cells; cell < bin->cells + bin->cell_count;
	     cell++) {
		const struct drawn_line *drawn = idmap_find(&counters->lines, cell->key);

		if (drawn)
			drawn->points[drawn->line->point_count++] = (struct chart_point){
				.x = report_length(report, cell->last_time - report->stream.start),
				.y = (double)cell->last,
				.low = (double)cell->least,
				.high = (double)cell->most,
			};
	}
	return 0;
}

/* A counter keeps its last value. */
static void extend_lines(const struct counters *counters)
{
	const struct report *report = counters->report;
	const double end = report_length(report, report->whole.last - report->stream.start);
	const struct drawn_line *drawn;
	size_t cursor = 0;

	while ((drawn = idmap_next(&counters->lines, &cursor))) {
		const struct chart_point last = drawn->points[drawn->line->point_count - 1];

		if (last.x < end)
			drawn->points[drawn->line->point_count++] =
				(struct chart_point){ end, last.y, last.y, last.y, POINT_EXACT };
	}
}

int report_counters(struct report *report)
{
	const bool is_drawn = report->sheet.is_drawn;
	struct counters counters = { .report = report,
				     .latest = IDMAP_OF(int64_t),
				     .lines = IDMAP_OF(struct drawn_line) };
	uint32_t stat_arrays = 0;
	int err;

	if (!report_size(report, DECODE_COUNTER))
		return 0;
	counters.groups = sheet_array(&report->sheet, report->series_count, sizeof(uint32_t));
	if (!counters.groups)
		return -ENOMEM;
	while (stat_arrays < report->series_count && name_of(&counters, stat_arrays))
		stat_arrays++;
	for (uint32_t i = 0; i < report->series_count; i++)
		counters.groups[i] = name_of(&counters, i) ? i : stat_arrays;

	err = count(&counters, &report->whole, is_drawn ? choose_lines : write_whole)
		      ?: count(&counters, &report->bins, is_drawn ? keep_bin : write_bin);
	if (!err)
		extend_lines(&counters);
	idmap_free(&counters.latest);
	idmap_free(&counters.lines);
	return err;
}
