/* SPDX-License-Identifier: MIT */
#include "draw/reduce.h"

#include <sys/param.h>

#include "base/match.h"
#include "base/statistics.h"
#include "draw/label.h"
#include "draw/spans.h"

static double sum_of_known(const double *values, size_t count)
{
	double sum = NAN;

	for (size_t i = 0; i < count; i++) {
		if (is_known(values[i]))
			sum = isnan(sum) ? values[i] : sum + values[i];
	}
	return sum;
}

static int reduce_histogram(struct reduced_chart *reduced, size_t most, struct text *omissions)
{
	const struct histogram *histogram = &reduced->chart->histogram;
	size_t count = histogram->bin_count;
	size_t group = group_size(count, most);
	double total = sum_of_known(histogram->counts, count);

	reduced->bars = arena_alloc(&reduced->arena, most * sizeof(*reduced->bars));
	if (!reduced->bars)
		return -ENOMEM;
	reduced->x.log = histogram->x.log;
	reduced->y.log = histogram->y.log;
	scale_include(&reduced->y, 0);
	for (size_t first = 0; first < count; first += group) {
		size_t end = at_most(first + group, count);
		struct histogram_bar bar = { .from = histogram->edges[first],
					     .to = histogram->edges[end] };

		bar.height = bar.count = sum_of_known(histogram->counts + first, end - first);
		if (histogram->density && bar.count != 0)
			bar.height /= total * (bar.to - bar.from);
		/* A log scale cannot show the lower edge of such a bin. */
		if (reduced->x.log && bar.from <= 0)
			scale_include(&reduced->x, bar.to / 2);
		scale_include(&reduced->x, bar.from);
		scale_include(&reduced->x, bar.to);
		scale_include(&reduced->y, bar.height);
		reduced->bars[reduced->count++] = bar;
	}
	/* Even the lowest bar must rise from the axis. */
	if (reduced->y.log)
		scale_include(&reduced->y, reduced->y.low * 0.9);
	scale_ensure_extent(&reduced->x);
	label_note_merged(omissions, group, count, "bins", CHART_SUM);
	reduced->marker_count =
		label_limit(omissions, histogram->marker_count, LABEL_MOST_ITEMS, "markers");
	return 0;
}

/* One point for those from @first up to @end. Steps keep their last value, and lines the mean. */
static struct curve_point merge_points(const struct chart_line *line, size_t first, size_t end)
{
	struct curve_point merged = { .x = line->points[first].x, .y = NAN };
	struct scale range = scale_empty(false);
	struct moments values = { 0 };

	for (size_t i = first; i < end; i++) {
		const struct chart_point *point = &line->points[i];

		if (!is_known(point->y)) {
			merged.mark = POINT_PARTIAL;
			continue;
		}
		moments_add(&values, point->y);
		merged.y = line->steps ? point->y : values.mean;
		scale_include(&range, point->y);
		if (line->envelope) {
			scale_include(&range, point->low);
			scale_include(&range, point->high);
		}
		if (point->mark > merged.mark)
			merged.mark = point->mark;
	}
	merged.low = range.low;
	merged.high = range.high;
	merged.until = line->points[line->envelope && end < line->point_count ? end : end - 1].x;
	return merged;
}

static int reduce_line(struct reduced_chart *reduced, struct curve *curve, size_t most)
{
	const struct chart_line *line = curve->line;
	size_t end;

	curve->points = arena_alloc(&reduced->arena, most * sizeof(*curve->points));
	if (!curve->points)
		return -ENOMEM;
	for (size_t first = 0; first < line->point_count && curve->count < most; first = end) {
		size_t part = scale_part(&reduced->x, line->points[first].x, most);
		struct curve_point point;

		end = first + 1;
		if (!is_known(line->points[first].x))
			continue;
		while (line->point_count > most && end < line->point_count &&
		       scale_part(&reduced->x, line->points[end].x, most) <= part)
			end++;
		point = curve->points[curve->count++] = merge_points(line, first, end);
		if (!is_known(point.y))
			continue;
		scale_include(&curve->y, point.low);
		scale_include(&curve->y, point.y);
		scale_include(&curve->y, point.high);
		reduced->has_estimates |= point.mark == POINT_ESTIMATED;
		reduced->has_partials |= point.mark == POINT_PARTIAL;
	}
	return 0;
}

static int reduce_lines(struct reduced_chart *reduced, size_t most, struct text *omissions)
{
	const struct line_chart *chart = &reduced->chart->line_chart;
	size_t longest = 0;
	int err = 0;

	reduced->curves = arena_alloc(&reduced->arena, CHART_MOST_LINES * sizeof(struct curve));
	if (!reduced->curves)
		return -ENOMEM;
	reduced->x.log = chart->x.log;
	reduced->x.binary = chart->x.log && reduced->chart->x_is_binary;
	for (size_t i = 0; i < at_most(chart->line_count, CHART_MOST_LINES); i++) {
		const struct chart_line *line = &chart->lines[i];

		reduced->curves[i] = (struct curve){ .line = line, .y = scale_empty(chart->y.log) };
		for (size_t j = 0; j < line->point_count; j++)
			scale_include(&reduced->x, line->points[j].x);
		longest = MAX(longest, line->point_count);
	}
	scale_ensure_extent(&reduced->x);
	if (longest)
		reduced->count =
			label_limit(omissions, chart->line_count, CHART_MOST_LINES, "lines");
	for (size_t i = 0; !err && i < reduced->count; i++)
		err = reduce_line(reduced, &reduced->curves[i], most);
	if (longest > most)
		text_add(label_sentence(omissions),
			 "Close points are merged; the band spans their values.");
	return err;
}

/* Interpolates between the two nearest samples, as R and NumPy do. */
static double quantile(const struct box_plot *box, double share)
{
	double place = share * (double)(box->count - 1);
	size_t below = (size_t)place;
	const double *at = &box->samples[below];

	return place > (double)below ? at[0] + (at[1] - at[0]) * (place - (double)below) : at[0];
}

static int reduce_samples(struct reduced_chart *reduced, const struct distribution *row,
			  struct box_plot *box)
{
	box->middle = NAN;
	box->samples = arena_alloc(&reduced->arena, row->sample_count * sizeof(double));
	if (!box->samples)
		return -ENOMEM;
	for (size_t i = 0; i < row->sample_count; i++) {
		scale_include(&reduced->x, row->samples[i]);
		if (is_known(row->samples[i]))
			box->samples[box->count++] = row->samples[i];
	}
	if (!box->count)
		return 0;
	values_sort(box->samples, box->count);
	box->least = quantile(box, 0);
	box->low = quantile(box, 0.25);
	box->middle = quantile(box, 0.5);
	box->high = quantile(box, 0.75);
	box->most = quantile(box, 1);
	return 0;
}

static int reduce_distributions(struct reduced_chart *reduced)
{
	const struct distributions *chart = &reduced->chart->distributions;
	int err = 0;

	reduced->boxes = arena_alloc(&reduced->arena, CHART_MOST_ROWS * sizeof(struct box_plot));
	if (!reduced->boxes)
		return -ENOMEM;
	if (chart->has_reference) {
		scale_include(&reduced->x, chart->reference - chart->tolerance);
		scale_include(&reduced->x, chart->reference + chart->tolerance);
	}
	for (size_t i = 0; !err && i < reduced->count; i++) {
		const struct distribution *row = &chart->rows[i];

		if (row->sample_count) {
			err = reduce_samples(reduced, row, &reduced->boxes[i]);
			continue;
		}
		reduced->boxes[i] =
			(struct box_plot){ row->low, row->low, row->estimate, row->high, row->high,
					   NULL,     0 };
		if (is_known(row->estimate)) {
			scale_include(&reduced->x, row->low);
			scale_include(&reduced->x, row->estimate);
			scale_include(&reduced->x, row->high);
		}
	}
	scale_round(&reduced->x, 9);
	return err;
}

void box_describe(struct text *text, const struct box_plot *box, const char *unit)
{
	text_add(text, box->count ? "median " : "");
	label_add_rounded(text, box->middle, unit);
	if (!is_known(box->middle))
		return;
	text_add(text, box->count ? " (quartiles " : " (");
	label_add_span(text, box->low, box->high, NULL);
	if (box->count)
		text_printf(text, ", n = %zu", box->count);
	text_add_char(text, ')');
}

const char *table_text(const struct chart_table *table, size_t row, size_t column)
{
	const char *text;

	if (!row)
		return table->columns[column].name;
	text = table->cells[(row - 1) * table->column_count + column];
	return text ? text : LABEL_MISSING;
}

/* Takes a character from the widest column of names, or else drops the last column. */
static void narrow_table(const struct chart_table *table, struct table_widths *widths)
{
	const size_t least = 12;
	size_t *widest = NULL;

	for (size_t i = 0; i < widths->count; i++) {
		if ((!table->columns[i].numeric &&
		     widths->columns[i] > (widest ? *widest : least)) ||
		    widths->count == 1)
			widest = &widths->columns[i];
	}
	if (widest) {
		--*widest;
		widths->total--;
	} else {
		widths->total -= widths->columns[--widths->count] + TABLE_GAP;
	}
}

static void reduce_table(struct reduced_chart *reduced, size_t room, struct text *omissions)
{
	const struct chart_table *table = &reduced->chart->table;
	struct table_widths *widths = &reduced->widths;

	*widths = (struct table_widths){ .count = at_most(table->column_count,
							  CHART_MOST_TABLE_COLUMNS) };
	for (size_t column = 0; column < widths->count; column++) {
		size_t widest = 1;

		for (size_t row = 0; row <= reduced->count; row++) {
			size_t width = label_width(table_text(table, row, column), LABEL_WIDTH);

			widest = MAX(widest, width);
		}
		widths->columns[column] = widest;
		widths->total += widest + (column ? TABLE_GAP : 0);
	}
	while (widths->total > room)
		narrow_table(table, widths);
	label_limit(omissions, table->column_count, widths->count, "columns");
}

static int reduce_timeline(struct reduced_chart *reduced, size_t most, struct text *omissions)
{
	const struct timeline_chart *timeline = &reduced->chart->timeline;
	size_t columns = CHART_MOST_COLUMNS;
	size_t tracks = 0;
	size_t spans = 0;
	bool is_merged = false;

	reduced->span_rows =
		arena_alloc(&reduced->arena, CHART_MOST_ROWS * sizeof(struct span_row));
	if (!reduced->span_rows)
		return -ENOMEM;
	scale_include(&reduced->x, timeline->from);
	scale_include(&reduced->x, timeline->to);
	scale_ensure_extent(&reduced->x);
	for (size_t i = 0; i < reduced->count * SPAN_KINDS; i++) {
		const size_t count = timeline->rows[i / SPAN_KINDS].tracks[i % SPAN_KINDS].count;

		reduced->has_span_kind[i % SPAN_KINDS] |= count > 0;
		tracks += count > 0;
		spans += count;
	}
	if (spans > most)
		columns = at_most(most / tracks / 2 + 1, columns);
	for (size_t i = 0; i < reduced->count * SPAN_KINDS; i++) {
		const struct span_row *given = &timeline->rows[i / SPAN_KINDS];
		const struct span_track *track = &given->tracks[i % SPAN_KINDS];
		struct span_row *row = &reduced->span_rows[i / SPAN_KINDS];

		row->name = given->name;
		row->depth = given->depth;
		for (size_t j = 0; j < track->count; j++) {
			if (span_track_add(&row->tracks[i % SPAN_KINDS], track->spans[j], timeline,
					   columns, &reduced->arena))
				return -ENOMEM;
			is_merged |= track->spans[j].count > 1;
		}
	}
	if (is_merged || spans > most)
		text_add(label_sentence(omissions),
			 "Short spans are merged, and fill only their share of the time.");
	return 0;
}

int chart_reduce(const struct chart *chart, const struct chart_limits *limits,
		 struct reduced_chart *reduced, struct text *omissions)
{
	*reduced =
		(struct reduced_chart){ chart, .x = scale_empty(false), .y = scale_empty(false) };
	switch (chart->kind) {
	case CHART_HEAT_MAP:
		reduced->count = chart->heat_map.rows.count && chart->heat_map.columns.count;
		return reduced->count ? heat_merge(&chart->heat_map, &limits->heat, &reduced->grid,
						   &reduced->arena, omissions)
				      : 0;
	case CHART_HISTOGRAM:
		return chart->histogram.bin_count
			       ? reduce_histogram(reduced, limits->bins, omissions)
			       : 0;
	case CHART_LINES:
		return reduce_lines(reduced, limits->points, omissions);
	case CHART_BARS:
		reduced->count =
			label_limit(omissions, chart->bars.bar_count, limits->rows, "rows");
		scale_include(&reduced->x, 0);
		/* Otherwise the greatest share would look like the whole. */
		if (match_equal(chart->bars.value.unit, "%"))
			scale_include(&reduced->x, 100);
		for (size_t i = 0; i < reduced->count; i++)
			scale_include(&reduced->x, chart->bars.bars[i].value);
		scale_ensure_extent(&reduced->x);
		break;
	case CHART_TABLE:
		if (chart->table.column_count)
			reduced->count = label_limit(omissions, chart->table.row_count,
						     limits->rows, "rows");
		if (reduced->count)
			reduce_table(reduced, limits->table_width, omissions);
		break;
	case CHART_TIMELINE:
		reduced->count =
			label_limit(omissions, chart->timeline.row_count, limits->rows, "rows");
		return reduce_timeline(reduced, limits->spans, omissions);
	case CHART_DISTRIBUTIONS:
		reduced->count = label_limit(omissions, chart->distributions.row_count,
					     limits->rows, "rows");
		return reduce_distributions(reduced);
	}
	return 0;
}
