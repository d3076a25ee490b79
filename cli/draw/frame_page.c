/* SPDX-License-Identifier: MIT */
/* --format html: a finding and its chart, the totals, and each quantity over time and place. */
#include <string.h>
#include <sys/param.h>

#include "base/match.h"
#include "draw/label.h"
#include "draw/page_totals.h"
#include "draw/scale.h"
#include "draw/sensor_charts.h"
#include "draw/sweep_charts.h"
#include "draw/table_charts.h"
#include "draw/totals_finding.h"
#include "format/format.h"
#include "format/rank_rows.h"
#include "format/table.h"

enum {
	DIGITS = 4,
	MOST_NAMES = 12, /* that share a reason */
	MOST_INDENT = 8,
	MOST_CHARTS = 80,
	MOST_TASK_ROWS = 30,
	MOST_TREES = 4, /* more places are better compared in the bars of each reading */
	MOST_REGION_FINDINGS = 3,
};

struct frame_page {
	struct page_totals totals;
	struct sweep_charts sweep;
	frame_vec snippets;
	frame_vec regions;
	bool has_rank_table;
	struct chart_page page;
	const struct quantity *clock; /* that the page opens with, or NULL */
};

struct shown_unit {
	const char *name; /* NULL for a plain count */
	double factor;
};

static struct shown_unit total_unit(const struct quantity *quantity)
{
	if (!strcmp(quantity->unit, "ns") && reading_is_cumulative(&quantity->last))
		return (struct shown_unit){ "ms", 1.0 / NS_PER_MS };
	return (struct shown_unit){ *quantity->unit ? quantity->unit : NULL, 1 };
}

/* Over time, a count is shown as a rate. */
static struct shown_unit interval_unit(struct chart_page *page, const struct quantity *quantity)
{
	struct shown_unit unit = total_unit(quantity);

	if (quantity->is_level)
		return unit;
	if (quantity->last.role == ROLE_CPU_TIME)
		return (struct shown_unit){ "CPUs", 1.0 / NS_PER_SECOND };
	unit.name = page_printf(page, "%s/s", unit.name ?: "");
	return unit;
}

/* "energy (dram)" */
static const char *name_of(struct chart_page *page, const struct quantity *quantity)
{
	return *quantity->detail ? page_printf(page, "%s (%s)", quantity->name, quantity->detail)
				 : quantity->name;
}

/* The sum of a count over @places, or the mean of any other kind. NAN if there is no value. */
static double total_of(const struct quantity *quantity, struct weighted_sum sum, size_t places)
{
	if (sum.weight <= 0)
		return NAN;
	if (quantity->is_level)
		return sum.sum / sum.weight;
	return quantity->adds_over_places ? sum.sum : sum.sum / (double)places;
}

/* The rate of a count over @seconds, the mean rate of a clock, or the mean of a level. */
static double rate_of(const struct quantity *quantity, struct weighted_sum sum, double seconds)
{
	if (!quantity->adds_over_places || quantity->is_level)
		seconds = sum.weight;
	return sum.weight > 0 && seconds > 0 ? sum.sum / seconds : NAN;
}

static uint64_t count_readings(const struct quantity *quantity)
{
	uint64_t count = 0;

	for (size_t i = 0; i < STATUS_COUNT; i++)
		count += quantity->counts[i];
	return count;
}

static const char *total_text(struct chart_page *page, const struct quantity *quantity)
{
	const struct hwt_reading *total = &quantity->total.reading;
	double factor = total_unit(quantity).factor;
	size_t places = quantity->others.total.weight > 0;

	vec_for_each(place, &quantity->places)
		places += (*place)->total.weight > 0;
	if (!places)
		return LABEL_MISSING;
	if (!quantity->is_level && !quantity->adds_over_places)
		factor /= (double)places;
	if (total->is_whole && factor == 1)
		return page_unsigned(page, total->whole);
	return page_number(page, total->value * factor);
}

/* What the total is the sum or the mean of. */
static const char *extent_text(struct frame_page *html, const struct quantity *quantity)
{
	const size_t count = quantity->places.count;
	const char *place = count == 1 ? quantity->places.items[0]->name : "";
	const char *after_place = *place ? "; " : "";

	if (count > 1 && quantity->noun)
		return page_printf(
			&html->page, "%s of %s%zu %s%s",
			quantity->adds_over_places && !quantity->is_level ? "sum" : "mean",
			quantity->others.total.weight > 0 ? "over " : "", count, quantity->noun,
			strcmp(quantity->noun, "process") != 0 ? "s" : "es");
	if (count == 1 && quantity->is_level && count_readings(quantity) > 1)
		return page_printf(&html->page, "%s%smean over time", place, after_place);
	if (quantity->last.runs && quantity->last.runs < html->totals.runs)
		return page_printf(&html->page, "%s%s%u runs", place, after_place,
				   quantity->last.runs);
	return place;
}

static const char *spread_text(struct chart_page *page, const struct quantity *quantity)
{
	const struct shown_unit rate = interval_unit(page, quantity);
	const double factor = total_unit(quantity).factor;
	const bool is_single = count_readings(quantity) == 1;
	const struct hwt_reading *last = &quantity->last;
	const struct weighted_sum sum = { quantity->total.reading.value,
					  quantity->total.weight / NS_PER_SECOND };
	const double seconds = quantity_seconds(quantity);

	if (is_single ? last->has_bounds : quantity->is_level && quantity->low < quantity->high)
		return page_printf(
			page, "%s to %s",
			page_number(page, (is_single ? last->low : quantity->low) * factor),
			page_number(page, (is_single ? last->high : quantity->high) * factor));
	if (is_single && last->runs > 1 && isfinite(last->stddev))
		return page_printf(page, "standard deviation %s",
				   page_number(page, last->stddev * factor));
	if (is_single && last->derived.unit && isfinite(last->derived.value))
		return page_printf(page, "%s%s %s", page_number(page, last->derived.value),
				   last->derived.is_percent ? " %" : "", cell_derived_unit(last));
	if (quantity->is_level || seconds <= 0)
		return "";
	return page_printf(page, "%s %s",
			   page_number(page, rate_of(quantity, sum, seconds) * rate.factor),
			   rate.name);
}

static bool shares_reason(const struct quantity *a, const struct quantity *b,
			  enum hwt_status status)
{
	return a->counts[status] && b->counts[status] &&
	       !strcmp(a->reasons[status] ?: "", b->reasons[status] ?: "");
}

static bool was_named(struct quantity *const *quantities, size_t first, size_t at,
		      enum hwt_status status)
{
	for (size_t i = first; i < at; i++) {
		if (!strcmp(quantities[i]->name, quantities[at]->name) &&
		    shares_reason(quantities[first], quantities[i], status))
			return true;
	}
	return false;
}

/* "cycles, instructions (unsupported): why", once for all the quantities that have this reason. */
static void add_caveat(struct frame_page *html, size_t first, enum hwt_status status)
{
	struct quantity *const *quantities = html->totals.quantities.items;
	struct text text = { 0 };
	unsigned long long some = 0;
	unsigned long long all = 0;
	size_t names = 0;

	for (size_t i = 0; i < html->totals.quantities.count; i++) {
		if (!shares_reason(quantities[first], quantities[i], status))
			continue;
		if (i < first)
			return;
		some += quantities[i]->counts[status];
		all += count_readings(quantities[i]);
		if (!was_named(quantities, first, i, status) && names++ < MOST_NAMES)
			text_printf(&text, "%s%.*s", names > 1 ? ", " : "", LABEL_WIDTH,
				    quantities[i]->name);
	}
	if (names > MOST_NAMES)
		text_printf(&text, " and %zu more", names - MOST_NAMES);
	text_printf(&text, " (%s", hwt_status_name(status));
	if (some < all)
		text_printf(&text, " in %llu of %llu readings", some, all);
	text_add_char(&text, ')');
	if (quantities[first]->reasons[status])
		text_printf(&text, ": %s", quantities[first]->reasons[status]);
	else if (status == HWT_STATUS_SCALED)
		text_add(&text, ": counted for a part of the time, and extrapolated");
	else if (quantities[first]->source)
		text_printf(&text, ": from the source '%s'", quantities[first]->source);
	(status == HWT_STATUS_OK ? page_add_note : page_add_warning)(
		&html->page, page_take_text(&html->page, &text));
}

static void add_caveats(struct frame_page *html)
{
	for (size_t i = 0; i < html->totals.quantities.count; i++) {
		const struct quantity *quantity = html->totals.quantities.items[i];

		for (enum hwt_status status = 0; status < (enum hwt_status)STATUS_COUNT; status++) {
			if (quantity->counts[status] &&
			    (status != HWT_STATUS_OK || quantity->reasons[status]))
				add_caveat(html, i, status);
		}
	}
}

static void add_totals(struct frame_page *html)
{
	static const struct chart_column columns[] = {
		{ "Reading", false }, { "Value", true },	   { "Unit", false },
		{ "Over", false },    { "Rate or spread", false }, { "Status", false },
	};
	struct chart_page *page = &html->page;
	const size_t count = html->totals.quantities.count;
	const char **cells = page_array(page, count * ARRAY_SIZE(columns), sizeof(*cells));
	const char **cell = cells;

	for (size_t i = 0; cells && i < count; i++) {
		const struct quantity *quantity = html->totals.quantities.items[i];

		if (sensor_has_wider(&html->totals, quantity))
			continue;
		*cell++ = page_printf(
			page, "%*s%s",
			2 * (int)MIN(MAX(quantity->last.node.depth, 1) - 1, MOST_INDENT), "",
			name_of(page, quantity));
		*cell++ = total_text(page, quantity);
		*cell++ = total_unit(quantity).name ?: "";
		*cell++ = quantity->total.weight > 0 ? extent_text(html, quantity) : "";
		*cell++ = quantity->total.weight > 0 ? spread_text(page, quantity) : "";
		*cell++ = cell_status(quantity->total.reading.status);
	}
	if (cells)
		page_add_table(
			page, "Totals",
			(struct chart_table){ columns, ARRAY_SIZE(columns), cells,
					      (size_t)(cell - cells) / ARRAY_SIZE(columns) });
}

static struct heat_side time_side(const struct page_totals *totals)
{
	return (struct heat_side){ .axis = { "time", "s", false },
				   .count = totals->bin_count,
				   .start = (double)totals->origin_ns / NS_PER_SECOND,
				   .step = (double)totals->bin_ns / NS_PER_SECOND };
}

static void add_line_chart(struct frame_page *html, const struct quantity *quantity)
{
	struct chart_page *page = &html->page;
	const struct heat_side time = time_side(&html->totals);
	const struct shown_unit unit = interval_unit(page, quantity);
	const double last_end = (double)html->totals.end_ns / NS_PER_SECOND;
	/* A rate is that of a whole interval, so it is a step, and the last needs a point to end
	 * at. */
	const bool steps = !quantity->is_level;
	struct chart_point *points = page_array(page, time.count + 1, sizeof(*points));
	struct chart_line *line = page_array(page, 1, sizeof(*line));
	const struct chart_axis y = { .unit = match_equal(unit.name, "/s") ? "per second"
									   : unit.name };
	struct chart chart = { CHART_LINES, name_of(page, quantity),
			       .line_chart = { time.axis, y, line, 1 }, .y_starts_at_zero = steps };

	if (!points || !line)
		return;
	*line = (struct chart_line){ NULL, points, time.count + steps, steps, false };
	for (size_t i = 0; i < time.count; i++) {
		const struct time_bin *bin = &quantity->bins[i];
		const double end = time.start + (double)(i + 1) * time.step;

		points[i] = (struct chart_point){
			.x = i + 1 < time.count ? end : MAX(end - time.step, MIN(end, last_end)),
			.y = rate_of(quantity, bin->sum, bin->seconds) * unit.factor,
			.low = bin->low * unit.factor,
			.high = bin->high * unit.factor,
			.mark = page_mark(bin->status),
		};
		if (steps) {
			points[i + 1] = points[i];
			points[i].x = end - time.step;
		}
		line->envelope |= quantity->is_level && bin->low < bin->high;
	}
	if (line->envelope)
		chart.caption = "The mean, between the least and the greatest reading.";
	if (quantity->noun && quantity->places.count == 1 && *quantity->places.items[0]->name)
		chart.title =
			page_printf(page, "%s of %s", chart.title, quantity->places.items[0]->name);
	page_add_chart(page, &chart);
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp((*(struct page_place *const *)a)->name,
			  (*(struct page_place *const *)b)->name);
}

static int compare_sums(const void *a, const void *b)
{
	const double first = (*(struct page_place *const *)a)->total.sum;
	const double second = (*(struct page_place *const *)b)->total.sum;

	return first == second ? compare_names(a, b) : first < second ? 1 : -1;
}

/* The first `own` places get a row each, and the rest share the last row. */
struct place_rows {
	const struct quantity *quantity;
	size_t own;
	size_t count;
};

/* Sorts the places, and fills in the title and the caption of their chart. */
static struct place_rows choose_rows(struct chart_page *page, struct quantity *quantity,
				     size_t most, struct chart *chart)
{
	const size_t own =
		MIN(quantity->places.count, quantity->is_of_tasks ? MOST_TASK_ROWS : most);
	const bool is_cut = own < quantity->places.count;

	vec_sort(&quantity->places, quantity->is_of_tasks || is_cut ? compare_sums : compare_names);
	chart->title = page_printf(page, "%s by %s", name_of(page, quantity), quantity->noun);
	if (quantity->others.total.weight > 0)
		chart->caption =
			"There were too many to follow. What one had before it was among the "
			"greatest is in the last row.";
	return (struct place_rows){ quantity, own, own + (is_cut || chart->caption) };
}

static const char *row_name(const struct place_rows *rows, size_t row)
{
	return row < rows->own ? rows->quantity->places.items[row]->name : "all others";
}

/* The places of @row by @position, and NULL after the last. */
static const struct page_place *row_place(const struct place_rows *rows, size_t row,
					  size_t position)
{
	const size_t count = rows->quantity->places.count;

	if (row < rows->own ? position > 0 : row + position > count)
		return NULL;
	return row + position < count ? rows->quantity->places.items[row + position]
				      : &rows->quantity->others;
}

static double cell_value(const struct place_rows *rows, size_t row, size_t bin)
{
	const struct quantity *quantity = rows->quantity;
	const struct page_place *place;
	struct weighted_sum sum = { 0 };
	bool lacks_value = false;

	for (size_t i = 0; (place = row_place(rows, row, i)); i++) {
		if (place->bins) {
			sum.sum += place->bins[bin].sum;
			sum.weight += place->bins[bin].weight;
			lacks_value |= place->bins[bin].lacks_value;
		}
	}
	/* A task that has no reading did not run. */
	if (sum.weight <= 0 && !lacks_value && quantity->is_of_tasks && !quantity->is_level)
		return 0;
	return rate_of(quantity, sum, quantity->bins[bin].seconds);
}

static void add_heat_map(struct frame_page *html, struct quantity *quantity)
{
	struct chart_page *page = &html->page;
	struct chart chart = { .kind = CHART_HEAT_MAP };
	const struct shown_unit unit = interval_unit(page, quantity);
	const struct place_rows rows = choose_rows(page, quantity, SIZE_MAX, &chart);
	const size_t bins = html->totals.bin_count;
	const char **names = page_array(page, rows.count, sizeof(*names));
	double *cells = page_array(page, rows.count * bins, sizeof(*cells));

	for (size_t row = 0; names && cells && row < rows.count; row++) {
		names[row] = row_name(&rows, row);
		for (size_t bin = 0; bin < bins; bin++)
			cells[row * bins + bin] = unit.factor * cell_value(&rows, row, bin);
	}
	chart.heat_map = (struct heat_map){
		.rows = { .axis.label = quantity->is_of_tasks ? quantity->noun : NULL,
			  .count = rows.count,
			  .names = names },
		.columns = time_side(&html->totals),
		.value = { .label = unit.name && *unit.name == '/' ? quantity->name : NULL,
			   .unit = unit.name },
		.merge = CHART_MEAN,
		.starts_at_zero = !quantity->is_level,
		.cells = cells,
	};
	page_add_chart(page, &chart);
}

static void add_bars(struct frame_page *html, struct quantity *quantity)
{
	struct chart chart = { .kind = CHART_BARS };
	const struct shown_unit unit = total_unit(quantity);
	const struct place_rows rows =
		choose_rows(&html->page, quantity, CHART_MOST_ROWS - 1, &chart);
	struct chart_bar *bars = page_array(&html->page, rows.count, sizeof(*bars));

	for (size_t row = 0; bars && row < rows.count; row++) {
		const struct page_place *place;
		struct weighted_sum sum = { 0 };
		size_t places = 0;

		bars[row].name = row_name(&rows, row);
		for (size_t i = 0; (place = row_place(&rows, row, i)); i++) {
			sum.sum += place->total.sum;
			sum.weight += place->total.weight;
			places += place->total.weight > 0;
			if (place->status != HWT_STATUS_OK)
				bars[row].annotation = hwt_status_name(place->status);
		}
		bars[row].value = total_of(quantity, sum, places) * unit.factor;
	}
	chart.bars = (struct bar_chart){ { .unit = unit.name }, bars, rows.count };
	page_add_chart(&html->page, &chart);
}

/* Returns the clock if this is its main chart, which it is not if a heat map is to follow. */
static const struct quantity *add_clock_chart(struct frame_page *html)
{
	struct quantity *clock = sensor_leading_clock(&html->totals);

	if (!clock)
		return NULL;
	html->clock = clock;
	if (html->totals.bin_count > 1)
		add_line_chart(html, clock);
	else
		add_bars(html, clock);
	if (!html->page.err)
		sensor_add_clock_limits(&html->page, &html->totals, vec_last(&html->page.charts));
	return html->totals.bin_count > 1 && clock->places.count > 1 ? NULL : clock;
}

static bool has_times(const struct page_totals *totals, const struct quantity *quantity)
{
	return quantity->bins && totals->bin_count > 1;
}

static bool has_places(const struct quantity *quantity)
{
	return quantity->noun && quantity->places.count > 1;
}

/* Whether a chart would add anything to the table. */
static bool deserves_chart(const struct page_totals *totals, const struct quantity *quantity)
{
	return quantity->total.weight > 0 && (quantity->low != 0 || quantity->high != 0) &&
	       (has_times(totals, quantity) || has_places(quantity)) &&
	       !sensor_needs_no_chart(totals, quantity);
}

/* The one that shows most. */
static void add_main_chart(struct frame_page *html, struct quantity *quantity)
{
	if (!has_places(quantity))
		add_line_chart(html, quantity);
	else
		(has_times(&html->totals, quantity) ? add_heat_map : add_bars)(html, quantity);
}

/* Adds the chart of @lead or of the first quantity that has one, and returns which it was. */
static const struct quantity *add_first_chart(struct frame_page *html, struct quantity *lead)
{
	for (size_t i = 0; !lead || !deserves_chart(&html->totals, lead); i++) {
		if (i == html->totals.quantities.count)
			return NULL;
		lead = html->totals.quantities.items[i];
	}
	add_main_chart(html, lead);
	return lead;
}

/* The main chart of @first is on the page already. */
static void add_charts(struct frame_page *html, const struct quantity *first)
{
	struct chart_page *page = &html->page;
	const size_t most = page->charts.count + MOST_CHARTS;
	size_t left_out = 0;

	vec_for_each(each, &html->totals.quantities) {
		struct quantity *quantity = *each;

		if (!deserves_chart(&html->totals, quantity))
			continue;
		if (page->charts.count >= most) {
			left_out++;
			continue;
		}
		if (has_times(&html->totals, quantity) && has_places(quantity) &&
		    !(html->clock && !strcmp(quantity->name, html->clock->name)))
			add_line_chart(html, quantity);
		if (quantity != first)
			add_main_chart(html, quantity);
	}
	if (left_out)
		page_add_note(page,
			      page_printf(page,
					  "%zu more readings have no chart, for lack of room.",
					  left_out));
}

/* The texts are copied now, since a command may free them before it closes its output. */
static void add_meta(struct chart_page *page, const struct hwt_meta *meta, const char *subject)
{
	struct text command = { 0 };

	page->title = page_printf(page, "hwtally %s", meta->command ?: "");
	page->subtitle = page_printf(page, "%s", subject);
	page_add_meta(page, meta);
	/* A subject in quotes is the command. */
	for (const char *const *word = meta->argv; *subject != '\'' && word && *word; word++)
		text_printf(&command, "%s%s", word == meta->argv ? "" : " ", *word);
	if (command.length)
		page_add_fact(page, "command", page_take_text(page, &command));
	text_free(&command);
}

/* The first line of a finding names the bottleneck. Its advice follows the trees. */
static int add_trees(struct chart_page *page, const struct hwt_frame *frame,
		     const struct forest *forest)
{
	struct table_charts charts;
	const struct pivot_table table = table_charts_begin(&charts, page, NULL, frame);

	vec_for_each(finding, &frame->findings) {
		const char *advice = strchrnul(finding->text, '\n');

		page_add_finding(page, page_printf(page, "%.*s", (int)(advice - finding->text),
						   finding->text));
		text_add(&charts.buffer.text, advice);
	}
	return table_charts_end(&charts, tree_table_add(forest, table));
}

static int add_findings(struct chart_page *page, const struct hwt_frame *frame)
{
	struct forest forest = { 0 };
	int err = forest_build(&forest, frame);

	if (!err && forest.trees.count && forest.trees.count <= MOST_TREES) {
		err = add_trees(page, frame, &forest);
	} else {
		vec_for_each(finding, &frame->findings)
			page_add_findings(page, finding->text);
	}
	forest_free(&forest);
	return err;
}

/* A total is a table. Over time, each row is drawn as its sum or else its mean, and its imbalance.
 */
static int add_ranks(struct frame_page *html, const struct hwt_frame *frame)
{
	struct hwt_frame drawn = { 0 };
	struct table_charts charts;
	int err = 0;

	frame_reset(&drawn, frame);
	if (frame->span == HWT_SPAN_TOTAL) {
		err = rank_table_add(
			table_charts_begin(&charts, &html->page, "Over the ranks", frame),
			&drawn.remarks);
		html->has_rank_table = true;
		return table_charts_end(&charts, err) ?: page_totals_add(&html->totals, &drawn);
	}
	for (struct rank_row row = { 0 }; !err && rank_row_next(frame, &row);) {
		err = vec_push(&drawn.readings, *(row.cells[RANK_SUM] ?: row.cells[RANK_MEAN] ?: row.first));
		if (!err && row.cells[RANK_IMBALANCE])
			err = vec_push(&drawn.readings, *row.cells[RANK_IMBALANCE]);
	}
	err = err ?: page_totals_add(&html->totals, &drawn);
	vec_free(&drawn.readings);
	return err;
}

/* Regions have a table of their own, and the totals get the rest. */
static int keep_regions(struct frame_page *html, const struct hwt_frame *frame)
{
	struct hwt_frame others = { 0 };
	int err = frame_vec_add(&html->regions, frame);

	frame_reset(&others, frame);
	vec_for_each(reading, &frame->readings) {
		if (!err && !labels_have(&reading->labels, HWT_LABEL_REGION))
			err = vec_push(&others.readings, *reading);
	}
	err = err ?: page_totals_add(&html->totals, &others);
	vec_free(&others.readings);
	return err;
}

static int compare_times(const void *first, const void *second)
{
	const uint64_t a = (*(struct hwt_frame *const *)first)->time_ns;
	const uint64_t b = (*(struct hwt_frame *const *)second)->time_ns;

	return (a < b) - (a > b);
}

/* Each process has a frame. Those that ran longest get a finding and bars. */
static int add_region_charts(struct frame_page *html)
{
	struct chart_page *page = &html->page;
	int err = 0;

	vec_sort(&html->regions, compare_times);
	for (size_t i = 0; !err && i < html->regions.count; i++) {
		const struct hwt_frame *frame = html->regions.items[i];
		const struct labels *labels = &vec_last(&frame->readings)->labels;
		const char *prefix = "";
		struct table_charts charts;
		struct pivot_table table;

		if (html->regions.count > 1 && labels_have(labels, HWT_LABEL_PID))
			prefix = page_printf(page, "Process %lld: ",
					     (long long)labels->values[HWT_LABEL_PID].number);
		table = table_charts_begin(&charts, page, page_printf(page, "%sRegions", prefix),
					   frame);
		charts.prefix = i < MOST_REGION_FINDINGS ? prefix : NULL;
		err = table_charts_end(&charts, region_table_add(table));
	}
	return err;
}

/* The table follows the first curve of a sweep. */
static int add_snippets(struct frame_page *html)
{
	const size_t curves = html->page.charts.count;
	struct table_charts charts;
	const int err = snippet_table_add(
		&html->snippets, table_charts_begin(&charts, &html->page, "Results", NULL));
	const int result = table_charts_end(&charts, err);

	for (size_t i = curves; curves && i < html->page.charts.count; i++)
		page_raise_chart(&html->page, i, 1 + i - curves);
	return result;
}

static int html_frame(struct write_buffer *out, const struct hwt_frame *frame)
{
	struct frame_page *html = out->state;
	const bool has_readings = frame->readings.count;
	/* Each benchmark of a batch is a subject, and the page covers them all. */
	const bool is_batch =
		has_readings && labels_have(&frame->readings.items->labels, HWT_LABEL_BENCHMARK);
	int err;

	if (!html->page.title)
		add_meta(&html->page, &out->meta, is_batch ? "" : out->meta.subject ?: "");
	if (frame->ranks)
		return add_ranks(html, frame);
	/* The page is about the whole time, so the findings of an interval do not hold for it. */
	if (frame->span == HWT_SPAN_TOTAL && add_findings(&html->page, frame))
		return -ENOMEM;
	if (has_readings && frame_is_of_snippet(&out->meta, frame))
		err = frame_vec_add(&html->snippets, frame);
	else if (has_readings && frame_is_of_regions(frame))
		err = keep_regions(html, frame);
	else
		err = page_totals_add(&html->totals, frame);
	return err ?: sweep_charts_add(&html->sweep, &html->page, frame);
}

static int html_document(struct write_buffer *out)
{
	struct frame_page *html = out->state;
	const struct page_totals *totals = &html->totals;
	struct chart_page *page = &html->page;
	const struct quantity *first;
	const struct hwt_reading *cost = snippets_lead(&html->snippets);
	const bool has_finding = page->findings.count;
	struct quantity *lead = NULL;
	int err;

	if (totals->end_ns) {
		struct text elapsed = { 0 };

		cell_add_scaled(&elapsed, (double)totals->end_ns, DIGITS, "ns");
		page_add_fact(page, "elapsed", page_take_text(page, &elapsed));
	}
	if (totals->intervals)
		page_add_fact(page, "intervals", page_unsigned(page, totals->intervals));
	if (totals->runs)
		page_add_fact(page, "runs", page_unsigned(page, totals->runs));
	for (size_t i = 0; i < totals->remarks.count; i++)
		page_add_warning(page, totals->remarks.items[i].text);
	if (totals->run > 1 && !totals->intervals)
		page_add_warning(
			page,
			page_printf(
				page,
				"These are the totals of run %u alone; --format csv has every run.",
				totals->run));
	if (totals->left_out)
		page_add_warning(page, page_printf(page,
						   "A page holds %d totals, so %llu readings were "
						   "left out; --format csv has all.",
						   MOST_QUANTITIES,
						   (unsigned long long)totals->left_out));
	add_caveats(html);
	sweep_charts_draw(&html->sweep, page, cost ? cost->name : "");
	first = add_clock_chart(html);
	err = (html->snippets.count ? add_snippets(html) : 0) ?: add_region_charts(html);
	if (err)
		return err;
	if (!has_finding)
		lead = totals_finding_add(page, totals);
	if (!page->charts.count)
		first = add_first_chart(html, lead);
	if (!html->has_rank_table && (totals->quantities.count || !page->charts.count))
		add_totals(html);
	add_charts(html, first);
	return draw_html(&out->text, page);
}

static void html_free(void *state)
{
	struct frame_page *html = state;

	page_free(&html->page);
	page_totals_free(&html->totals);
	sweep_charts_free(&html->sweep);
	frame_vec_free(&html->snippets);
	frame_vec_free(&html->regions);
}

const struct format html_writer = {
	.name = "html",
	.contents = FORMAT_READINGS | FORMAT_COMPARISON | FORMAT_TRACE_REPORT,
	.shows_cpu_model = true,
	.state_size = sizeof(struct frame_page),
	.frame = html_frame,
	.document = html_document,
	.free_state = html_free,
};
