/* SPDX-License-Identifier: MIT */
/* Each measure over time, and over its places. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "html/layout.h"

enum {
	MOST_CHARTS = 80,
	MOST_TASK_ROWS = 30,
};

static const struct chart_axis time_axis = { "time", "s", false };

static double bin_seconds(const struct digest *digest)
{
	return (double)digest->bin_ns / NS_PER_SECOND;
}

static double origin_seconds(const struct digest *digest)
{
	return (double)digest->origin_ns / NS_PER_SECOND;
}

static void add_chart(struct layout *layout, const struct measure *measure, struct chart *chart)
{
	layout_add_name(layout, measure);
	if (chart->kind != CHART_SERIES)
		text_printf(&layout->scratch, " by %s", measure->noun);
	else if (measure->noun && measure->places.count == 1 && *measure->places.items[0]->name)
		text_printf(&layout->scratch, " of %s", measure->places.items[0]->name);
	chart->title = layout_keep(layout);
	layout->failed |= vec_push(&layout->charts, *chart) != 0;
}

/* The rate of a count, or the mean of a level. */
static double value_in(const struct measure *measure, size_t bin, struct share share)
{
	const double seconds = measure->moments[bin].seconds;

	if (measure->is_level)
		return measure_value(measure, share);
	return seconds > 0 ? measure_value(measure, share) / seconds : NAN;
}

static enum point_mark mark_of(enum hwt_status status)
{
	if (status == HWT_STATUS_OK)
		return POINT_EXACT;
	return status_is_worse(status, HWT_STATUS_CONTENDED) ? POINT_PARTIAL : POINT_ESTIMATED;
}

static void add_series(struct layout *layout, const struct measure *measure)
{
	const struct digest *digest = layout->digest;
	const struct shown_unit unit = layout_interval_unit(layout, measure);
	struct series_point *points = layout_array(layout, digest->bin_count, sizeof(*points));
	struct series_line *line = layout_array(layout, 1, sizeof(*line));
	struct chart chart = { .kind = CHART_SERIES };

	if (!points || !line)
		return;
	*line = (struct series_line){ measure->name, points, digest->bin_count, false, false };
	for (size_t i = 0; i < digest->bin_count; i++) {
		const struct moment *moment = &measure->moments[i];
		const double end = origin_seconds(digest) + (double)(i + 1) * bin_seconds(digest);

		points[i] = (struct series_point){
			.x = i + 1 < digest->bin_count
				     ? end
				     : MAX(end - bin_seconds(digest),
					   MIN(end, (double)digest->end_ns / NS_PER_SECOND)),
			.y = value_in(measure, i, moment->share) * unit.factor,
			.low = moment->low * unit.factor,
			.high = moment->high * unit.factor,
			.mark = mark_of(moment->status),
		};
		line->envelope |= measure->is_level && moment->low < moment->high;
	}
	if (line->envelope)
		chart.caption = "The mean, between the least and the greatest reading.";
	chart.series = (struct series){ time_axis, { NULL, unit.name, false }, line, 1 };
	add_chart(layout, measure, &chart);
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp((*(struct place *const *)a)->name, (*(struct place *const *)b)->name);
}

static int compare_sums(const void *a, const void *b)
{
	const double first = (*(struct place *const *)a)->total.sum;
	const double second = (*(struct place *const *)b)->total.sum;

	return first == second ? compare_names(a, b) : first < second ? 1 : -1;
}

/* The places that get a row of their own come first, and the rest share the last. */
struct rows {
	size_t own;
	size_t count;
	const char **names;
	const char *caption;
};

static struct rows choose_rows(struct layout *layout, struct measure *measure, size_t most)
{
	struct rows rows = { .own = MIN(measure->places.count, most) };

	vec_sort(&measure->places, measure->is_of_tasks || rows.own < measure->places.count
					   ? compare_sums
					   : compare_names);
	rows.count =
		rows.own + (rows.own < measure->places.count || measure->others.total.weight > 0);
	rows.names = layout_array(layout, rows.count, sizeof(*rows.names));
	for (size_t i = 0; rows.names && i < rows.count; i++)
		rows.names[i] = i < rows.own ? measure->places.items[i]->name : "all others";
	if (measure->others.total.weight > 0)
		rows.caption =
			"There were too many to follow. What one had before it was among the "
			"greatest is in the last row.";
	return rows;
}

/* The place at @position, where the one after the last holds those that had no room. */
static const struct place *place_at(const struct measure *measure, size_t position)
{
	return position < measure->places.count ? measure->places.items[position]
						: &measure->others;
}

static size_t end_of_row(const struct measure *measure, const struct rows *rows, size_t row)
{
	return row < rows->own ? row + 1 : measure->places.count + 1;
}

static double cell_value(const struct measure *measure, size_t from, size_t to, size_t bin)
{
	struct share share = { 0 };
	bool lacks_value = false;

	for (size_t i = from; i < to; i++) {
		const struct cell *cells = place_at(measure, i)->cells;

		if (cells) {
			share.sum += cells[bin].sum;
			share.weight += cells[bin].weight;
			lacks_value |= cells[bin].lacks_value;
		}
	}
	/* A task that has no reading did not run. */
	if (share.weight <= 0 && !lacks_value && measure->is_of_tasks && !measure->is_level)
		return 0;
	return value_in(measure, bin, share);
}

static void add_heat_map(struct layout *layout, struct measure *measure)
{
	const struct digest *digest = layout->digest;
	const struct shown_unit unit = layout_interval_unit(layout, measure);
	const struct rows rows =
		choose_rows(layout, measure, measure->is_of_tasks ? MOST_TASK_ROWS : SIZE_MAX);
	const size_t bins = digest->bin_count;
	double *cells = layout_array(layout, rows.count * bins, sizeof(*cells));
	struct chart chart = { .kind = CHART_HEAT_MAP, .caption = rows.caption };

	for (size_t i = 0; cells && i < rows.count * bins; i++)
		cells[i] = unit.factor * cell_value(measure, i / bins,
						    end_of_row(measure, &rows, i / bins), i % bins);
	chart.heat_map = (struct heat_map){
		.rows = { .axis.label = measure->is_of_tasks ? measure->noun : NULL,
			  .count = rows.count,
			  .names = rows.names },
		.columns = { time_axis, bins, NULL, origin_seconds(digest), bin_seconds(digest) },
		.value.unit = unit.name,
		.merge = CHART_MEAN,
		.cells = cells,
	};
	add_chart(layout, measure, &chart);
}

static void add_bars(struct layout *layout, struct measure *measure)
{
	const struct shown_unit unit = layout_unit(measure);
	const struct rows rows = choose_rows(
		layout, measure, measure->is_of_tasks ? MOST_TASK_ROWS : CHART_MOST_ROWS - 1);
	struct bar *bars = layout_array(layout, rows.count, sizeof(*bars));
	struct chart chart = { .kind = CHART_BARS, .caption = rows.caption };

	for (size_t row = 0; bars && rows.names && row < rows.count; row++) {
		struct share share = { 0 };

		for (size_t i = row; i < end_of_row(measure, &rows, row); i++) {
			const struct place *place = place_at(measure, i);

			share.sum += place->total.sum;
			share.weight += place->total.weight;
			if (place->status != HWT_STATUS_OK)
				bars[row].remark = hwt_status_name(place->status);
		}
		bars[row].name = rows.names[row];
		bars[row].value = measure_value(measure, share) * unit.factor;
	}
	chart.bars = (struct bar_list){ { NULL, unit.name, false }, bars, rows.count };
	add_chart(layout, measure, &chart);
}

/* As a package's frequency does its CPUs', whose own charts show the mean and the spread. */
static bool sums_up_another(const struct digest *digest, const struct measure *measure)
{
	vec_for_each(other, &digest->measures) {
		if (measure->is_level && measure->places.count == 1 && (*other)->places.count > 1 &&
		    !*(*other)->detail && !strcmp((*other)->name, measure->name))
			return true;
	}
	return false;
}

void layout_charts(struct layout *layout)
{
	const size_t most = layout->charts.count + MOST_CHARTS;
	size_t left_out = 0;

	vec_for_each(each, &layout->digest->measures) {
		struct measure *measure = *each;
		const bool has_times = measure->moments && layout->digest->bin_count > 1;
		const bool has_places = measure->noun && measure->places.count > 1;

		/* The table says all there is to say of these. */
		if (measure->total.weight <= 0 || (measure->low == 0 && measure->high == 0) ||
		    (!has_times && !has_places) || sums_up_another(layout->digest, measure))
			continue;
		if (layout->charts.count >= most) {
			left_out++;
			continue;
		}
		if (has_times)
			add_series(layout, measure);
		if (has_places)
			(has_times ? add_heat_map : add_bars)(layout, measure);
	}
	if (!left_out)
		return;
	text_printf(&layout->scratch, "%zu more readings have no chart, for lack of room.",
		    left_out);
	layout->failed |= vec_push(&layout->notes, layout_keep(layout)) != 0;
}
