/* SPDX-License-Identifier: MIT */
#include "draw/reduce.h"

#include "base/statistics.h"
#include "draw/label.h"

static double sum_of_known(const double *values, size_t count)
{
	double sum = NAN;

	for (size_t i = 0; i < count; i++) {
		if (is_known(values[i]))
			sum = isnan(sum) ? values[i] : sum + values[i];
	}
	return sum;
}

int reduce_histogram(const struct histogram *histogram, size_t most, struct bins *bins,
		     struct text *remarks)
{
	size_t count = histogram->bin_count;
	size_t group = group_size(count, most);
	double total = sum_of_known(histogram->counts, count);

	*bins = (struct bins){ .x = scale_empty(histogram->x.log),
			       .y = scale_empty(histogram->y.log) };
	scale_include(&bins->y, 0);
	for (size_t first = 0; first < count; first += group) {
		size_t end = at_most(first + group, count);
		struct bin bin = { .from = histogram->edges[first], .to = histogram->edges[end] };

		bin.height = bin.count = sum_of_known(histogram->counts + first, end - first);
		if (histogram->density && bin.count != 0)
			bin.height /= total * (bin.to - bin.from);
		/* A log scale has no place for the edge of such a bin. */
		if (bins->x.log && bin.from <= 0)
			scale_include(&bins->x, bin.to / 2);
		scale_include(&bins->x, bin.from);
		scale_include(&bins->x, bin.to);
		scale_include(&bins->y, bin.height);
		if (vec_push(&bins->list, bin))
			return -ENOMEM;
	}
	/* Even the lowest bar must rise from the axis. */
	if (bins->y.log)
		scale_include(&bins->y, bins->y.low * 0.9);
	scale_settle(&bins->x);
	label_remark_merged(remarks, group, count, "bins", CHART_SUM);
	return 0;
}

/* One point for those from @first up to @end. Steps keep their last value, and lines the mean. */
static struct curve_point merge_points(const struct series_line *line, size_t first, size_t end)
{
	struct curve_point merged = { .x = line->points[first].x, .y = NAN };
	struct scale range = scale_empty(false);
	struct moments values = { 0 };

	for (size_t i = first; i < end; i++) {
		const struct series_point *point = &line->points[i];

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

static int reduce_line(struct curves *curves, struct curve *curve, size_t most)
{
	const struct series_line *line = curve->line;
	size_t end;

	for (size_t first = 0; first < line->point_count; first = end) {
		size_t part = scale_part(&curves->x, line->points[first].x, most);
		struct curve_point point;

		end = first + 1;
		if (!is_known(line->points[first].x))
			continue;
		while (line->point_count > most && end < line->point_count &&
		       scale_part(&curves->x, line->points[end].x, most) <= part)
			end++;
		point = merge_points(line, first, end);
		if (vec_push(&curve->points, point))
			return -ENOMEM;
		if (!is_known(point.y))
			continue;
		scale_include(&curve->y, point.low);
		scale_include(&curve->y, point.y);
		scale_include(&curve->y, point.high);
		curves->has_estimates |= point.mark == POINT_ESTIMATED;
		curves->has_partials |= point.mark == POINT_PARTIAL;
	}
	return 0;
}

int reduce_series(const struct series *series, size_t most_points, struct curves *curves,
		  struct text *remarks)
{
	bool is_merged = false;
	int err = 0;

	*curves = (struct curves){ .count = at_most(series->line_count, CHART_MOST_LINES),
				   .x = scale_empty(false) };
	for (size_t i = 0; i < curves->count; i++) {
		const struct series_line *line = &series->lines[i];

		curves->at[i] = (struct curve){ .line = line, .y = scale_empty(false) };
		for (size_t j = 0; j < line->point_count; j++)
			scale_include(&curves->x, line->points[j].x);
		is_merged |= line->point_count > most_points;
	}
	scale_settle(&curves->x);
	for (size_t i = 0; !err && i < curves->count; i++)
		err = reduce_line(curves, &curves->at[i], most_points);

	label_remark_cut(remarks, curves->count, series->line_count, "lines");
	if (is_merged)
		text_printf(remarks, "%sClose points are merged; the band spans their values.",
			    remarks->length ? " " : "");
	return err;
}

void curves_free(struct curves *curves)
{
	for (size_t i = 0; i < curves->count; i++)
		vec_free(&curves->at[i].points);
}

/* Between the two nearest samples, as R and NumPy do. */
static double quantile(const struct box *box, double share)
{
	double place = share * (double)(box->samples.count - 1);
	size_t below = (size_t)place;
	const double *at = &box->samples.items[below];

	return place > (double)below ? at[0] + (at[1] - at[0]) * (place - (double)below) : at[0];
}

int reduce_distribution(const struct distribution *row, struct box *box)
{
	if (!row->sample_count) {
		*box = (struct box){ .least = row->low,
				     .low = row->low,
				     .middle = row->estimate,
				     .high = row->high,
				     .most = row->high };
		return 0;
	}
	*box = (struct box){ .middle = NAN };
	for (size_t i = 0; i < row->sample_count; i++) {
		if (is_known(row->samples[i]) && vec_push(&box->samples, row->samples[i]))
			return -ENOMEM;
	}
	if (!box->samples.count)
		return 0;
	values_sort(box->samples.items, box->samples.count);
	box->least = quantile(box, 0);
	box->low = quantile(box, 0.25);
	box->middle = quantile(box, 0.5);
	box->high = quantile(box, 0.75);
	box->most = quantile(box, 1);
	return 0;
}

void box_describe(struct text *text, const struct box *box, const char *unit)
{
	text_add(text, box->samples.count ? "median " : "");
	label_add_value(text, box->middle, unit);
	if (!is_known(box->middle))
		return;
	text_add(text, box->samples.count ? " (quartiles " : " (");
	label_add_span(text, box->low, box->high, NULL);
	if (box->samples.count)
		text_printf(text, ", n = %zu", box->samples.count);
	text_add_char(text, ')');
}

struct scale distributions_scale(const struct distributions *chart, size_t count)
{
	struct scale scale = scale_empty(false);

	if (chart->has_reference) {
		scale_include(&scale, chart->reference - chart->tolerance);
		scale_include(&scale, chart->reference + chart->tolerance);
	}
	for (size_t i = 0; i < count; i++) {
		const struct distribution *row = &chart->rows[i];

		for (size_t j = 0; j < row->sample_count; j++)
			scale_include(&scale, row->samples[j]);
		if (!row->sample_count && is_known(row->estimate)) {
			scale_include(&scale, row->low);
			scale_include(&scale, row->estimate);
			scale_include(&scale, row->high);
		}
	}
	scale_round(&scale, 9);
	return scale;
}

struct scale bars_scale(const struct bar_list *chart, size_t count)
{
	struct scale scale = scale_empty(false);

	scale_include(&scale, 0);
	for (size_t i = 0; i < count; i++)
		scale_include(&scale, chart->bars[i].value);
	scale_settle(&scale);
	return scale;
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
static void narrow_table(const struct chart_table *table, struct table_layout *layout)
{
	const size_t least = 12;
	size_t *widest = NULL;

	for (size_t i = 0; i < layout->count; i++) {
		if ((!table->columns[i].numeric &&
		     layout->widths[i] > (widest ? *widest : least)) ||
		    layout->count == 1)
			widest = &layout->widths[i];
	}
	if (widest) {
		--*widest;
		layout->width--;
	} else {
		layout->width -= layout->widths[--layout->count] + TABLE_GAP;
	}
}

void reduce_table(const struct chart_table *table, size_t rows, size_t room,
		  struct table_layout *layout, struct text *remarks)
{
	*layout = (struct table_layout){ .count = at_most(table->column_count,
							  CHART_MOST_TABLE_COLUMNS) };
	for (size_t column = 0; column < layout->count; column++) {
		size_t widest = 1;

		for (size_t row = 0; row <= rows; row++) {
			size_t width = label_width(table_text(table, row, column), LABEL_WIDTH);

			if (width > widest)
				widest = width;
		}
		layout->widths[column] = widest;
		layout->width += widest + (column ? TABLE_GAP : 0);
	}
	while (layout->width > room)
		narrow_table(table, layout);
	label_remark_cut(remarks, layout->count, table->column_count, "columns");
}
