/* SPDX-License-Identifier: MIT */
#include <string.h>

#include "draw/reduce.h"
#include "draw/spans.h"
#include "format/escape.h"
#include "unit.h"

TEST(merged_cells_keep_their_sum_and_missing_ones_stay_missing)
{
	const double cells[] = { 1, 2, NAN, 4, NAN, NAN, 0, 0, 9 };
	struct heat_map map = { .rows.count = 3, .columns.count = 3, .cells = cells };
	const struct heat_limits limits = { .rows = 2, .columns = 2 };
	struct text omissions = { 0 };
	struct arena arena = { 0 };
	struct heat_grid grid;

	assert_ok(heat_merge(&map, &limits, &grid, &arena, &omissions));
	assert_true(grid.values[0] == 7 && isnan(grid.values[1]));
	assert_true(grid.values[2] == 0 && grid.values[3] == 9);
	assert_contains(text_string(&omissions),
			"3 rows are summed in groups of 2 (the last has 1)");
	arena_free(&arena);

	map.merge = CHART_MEAN;
	assert_ok(heat_merge(&map, &limits, &grid, &arena, &omissions));
	assert_near(grid.values[0], 7.0 / 3, 1e-12);
	arena_free(&arena);
	text_free(&omissions);
}

TEST(percentages_are_coloured_from_0_to_100)
{
	const struct heat_map map = {
		.rows.count = 1,
		.columns.count = 2,
		.value.unit = "%",
		.merge = CHART_MEAN,
		.cells = (const double[]){ 3, 11 },
	};
	const struct heat_limits limits = { .rows = 1, .columns = 2 };
	struct text omissions = { 0 };
	struct arena arena = { 0 };
	struct heat_grid grid;

	assert_ok(heat_merge(&map, &limits, &grid, &arena, &omissions));
	assert_true(grid.scale.low == 0 && grid.scale.high == 100);
	arena_free(&arena);
	text_free(&omissions);
}

TEST(merged_rows_are_named_by_their_ends)
{
	const char *const names[] = { "0-7", "8-15", "gc-1", "gc-2", "main" };
	const struct heat_side side = { .count = 5, .names = names };
	struct merged_side merged = heat_merge_side(&side, 3);
	struct text text = { 0 };

	for (size_t i = 0; i < merged.count; i++) {
		heat_add_name(&text, &merged, i, 20);
		text_add_char(&text, ';');
	}
	assert_string_equal(text_string(&text), "0-15;gc-1 to gc-2;main;");
	text_free(&text);
}

TEST(a_density_has_an_area_of_one)
{
	const double edges[] = { 0, 1, 2, 4, 8, 16 };
	const double counts[] = { 5, 0, 7, 1, 3 };
	const struct chart chart = {
		CHART_HISTOGRAM,
		.histogram = { .bin_count = 5, .edges = edges, .counts = counts, .density = true }
	};
	struct text omissions = { 0 };
	struct reduced_chart reduced;
	double area = 0;

	assert_ok(chart_reduce(&chart, &(struct chart_limits){ .bins = 3 }, &reduced, &omissions));
	assert_int_equal(reduced.count, 3);
	for (const struct histogram_bar *bin = reduced.bars; bin < reduced.bars + 3; bin++)
		area += bin->height * (bin->to - bin->from);
	assert_near(area, 1, 1e-12);
	arena_free(&reduced.arena);
	text_free(&omissions);
}

TEST(a_merged_line_keeps_its_spike_its_gap_and_its_marks)
{
	static struct chart_point points[1000];
	const struct chart_line line = { .points = points, .point_count = ARRAY_SIZE(points) };
	const struct chart chart = { CHART_LINES,
				     .line_chart = { .lines = &line, .line_count = 1 } };
	const struct curve_point *merged;
	struct text omissions = { 0 };
	struct reduced_chart reduced;

	for (int i = 0; i < 1000; i++)
		points[i] = (struct chart_point){ .x = i, .y = i >= 500 && i < 650 ? NAN : 1 };
	points[150].y = 101;
	points[250].mark = POINT_ESTIMATED;
	assert_ok(
		chart_reduce(&chart, &(struct chart_limits){ .points = 10 }, &reduced, &omissions));
	assert_int_equal(reduced.curves[0].count, 10);
	merged = reduced.curves[0].points;
	assert_near(merged[1].y, 2, 1e-12);
	assert_true(merged[1].high == 101 && isnan(merged[5].y));
	assert_int_equal(merged[2].mark, POINT_ESTIMATED);
	assert_int_equal(merged[6].mark, POINT_PARTIAL);
	arena_free(&reduced.arena);
	text_free(&omissions);
}

TEST(a_box_has_the_quartiles)
{
	const double samples[] = { 4, NAN, 1, 3, 2 };
	const struct distribution row = { .samples = samples, .sample_count = 5 };
	const struct chart chart = { CHART_DISTRIBUTIONS,
				     .distributions = { .rows = &row, .row_count = 1 } };
	struct text omissions = { 0 };
	struct reduced_chart reduced;
	struct box_plot box;

	assert_ok(chart_reduce(&chart, &(struct chart_limits){ .rows = 1 }, &reduced, &omissions));
	box = reduced.boxes[0];
	assert_true(box.low == 1.75 && box.middle == 2.5 && box.high == 3.25 && box.most == 4);
	arena_free(&reduced.arena);
}

static void assert_bounded(const struct chart_page *page, const char *warning)
{
	struct text out = { 0 };

	assert_ok(draw_html(&out, page));
	assert_in_range(out.length, 1, PAGE_MOST_BYTES - 1);
	assert_non_null(strstr(text_string(&out), warning));
	text_truncate(&out, 0);
	assert_ok(draw_svg(&out, page));
	assert_in_range(out.length, 1, PAGE_MOST_BYTES - 1);
	text_free(&out);
}

TEST(a_large_machine_over_a_long_time_fits)
{
	static struct heat_entry entries[1000000];
	struct chart chart = { .heat_map = { .rows.count = 1024,
					     .columns.count = 1024,
					     .layers = { .count = 10000, .step = 1 },
					     .entries = entries,
					     .entry_count = ARRAY_SIZE(entries) } };
	uint64_t seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		entries[i] = (struct heat_entry){ (uint32_t)random_below(&seed, 10000),
						  (uint32_t)random_below(&seed, 1024),
						  (uint32_t)random_below(&seed, 1024), (double)i };
	assert_bounded(&(struct chart_page){ .charts = { &chart, 1, 0 } },
		       "The 10,000 time bins are summed in groups of");
}

TEST(endless_text_and_charts_fit)
{
	static char quotes[10000];
	static const char *texts[2000];
	static struct page_fact facts[ARRAY_SIZE(texts)];
	static struct chart charts[ARRAY_SIZE(texts)];
	const size_t count = ARRAY_SIZE(texts);

	memset(quotes, '"', sizeof(quotes) - 1);
	for (size_t i = 0; i < count; i++) {
		texts[i] = quotes;
		facts[i] = (struct page_fact){ quotes, quotes };
		charts[i] = (struct chart){ .title = quotes, .caption = quotes };
	}
	assert_bounded(&(struct chart_page){ quotes, quotes, .facts = { facts, count, 0 },
					     .warnings = { texts, count, 0 },
					     .charts = { charts, count, 0 },
					     .notes = { texts, count, 0 } },
		       "of 2,000 charts are shown");
}

static double odd_value(uint64_t *seed)
{
	static const double odd[] = { NAN, INFINITY, 0, -1, 1e308, -1e299, 1e-310, 0x1p64, 0.1 };

	return random_below(seed, 3) ? (double)random_below(seed, 1000)
				     : odd[random_below(seed, ARRAY_SIZE(odd))];
}

static void assert_drawable(const struct chart_page *page, size_t width)
{
	struct terminal_traits terminal = { .width = width, .unicode = width % 2 };
	struct chart_page for_terminal = *page;
	struct text out = { 0 };

	assert_int_equal(draw_text(&out, page, &terminal), -ENOTSUP);
	text_truncate(&out, 0);
	for_terminal.charts.count -= 2;
	assert_ok(draw_text(&out, &for_terminal, &terminal));
	for (const char *line = text_string(&out); *line; line = strchr(line, '\n') + 1)
		assert_in_range(utf8_width(line, strcspn(line, "\n")), 0, width);
	assert_ok(draw_svg(&out, page));
	assert_ok(draw_html(&out, page));
	assert_null(strchr(text_string(&out), '\033'));
	assert_null(strstr(text_string(&out), "nan"));
	assert_null(strstr(text_string(&out), "\"inf"));
	text_free(&out);
}

TEST(a_timeline_shows_each_state_where_it_was)
{
	static const struct {
		size_t row;
		enum span_kind kind;
		double from, to;
	} spans[] = {
		{ 0, SPAN_RUNNING, 0, 8 },     { 0, SPAN_PREEMPTED, 8, 16 },
		{ 0, SPAN_BLOCKED, 16, 24 },   { 1, SPAN_REGION, 4, 12 },
		{ 1, SPAN_REGION, 20, 20.25 },
	};
	struct span_row rows[] = { { .name = "main" }, { .name = "sum", .depth = 1 } };
	const struct timeline_chart timeline = { .to = 32, .rows = rows, .row_count = 2 };
	struct chart_page page = { 0 };
	struct text out = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(spans); i++)
		assert_ok(span_track_add(&rows[spans[i].row].tracks[spans[i].kind],
					 (struct chart_span){ spans[i].from, spans[i].to,
							      spans[i].to - spans[i].from, 1 },
					 &timeline, CHART_MOST_COLUMNS, &page.arena));
	page_add_chart(&page, &(struct chart){ CHART_TIMELINE, .timeline = timeline });
	assert_ok(draw_text(&out, &page, &(struct terminal_traits){ .width = 40 }));
	assert_contains(text_string(&out), "  main  ########wwwwwwww........\n"
					   "    sum     ========        -\n");
	assert_ok(draw_svg(&out, &page));
	assert_contains(text_string(&out), "class=\"span fill1\" x=\"25%\" width=\"25%\"");
	text_free(&out);
	page_free(&page);
}

TEST(any_number_of_spans_keeps_its_time_and_fits)
{
	static struct span_row rows[CHART_MOST_ROWS];
	const struct timeline_chart timeline = { .to = 1e6,
						 .rows = rows,
						 .row_count = CHART_MOST_ROWS };
	struct chart_page page = { 0 };
	struct text out = { 0 };

	for (uint64_t seed = 1, i = 0; i < CHART_MOST_ROWS; i++) {
		struct span_track *track = &rows[i].tracks[SPAN_REGION];
		const uint64_t longest = i ? 50 * i : 2;
		double time = 0;
		double length = 0;

		while (time < timeline.to - 2 * (double)longest) {
			const double from = time + (double)random_below(&seed, longest);

			time = from + 1 + (double)random_below(&seed, longest);
			length += time - from;
			assert_ok(span_track_add(track,
						 (struct chart_span){ from, time, time - from, 1 },
						 &timeline, CHART_MOST_COLUMNS, &page.arena));
		}
		assert_in_range(track->count, 100, 2 * CHART_MOST_COLUMNS);
		assert_near(span_track_share(track, 0, timeline.to), length / timeline.to, 1e-9);
	}
	page_add_chart(&page, &(struct chart){ CHART_TIMELINE, .timeline = timeline });
	assert_ok(draw_html(&out, &page));
	assert_contains(text_string(&out), "Short spans are merged");
	assert_in_range(out.length, 1, PAGE_MOST_BYTES / 2);
	text_free(&out);
	page_free(&page);
}

TEST(any_values_can_be_drawn_at_any_width)
{
	static double values[1600];
	static struct chart_point points[40];
	const char *name = "a long name \033[2J with 日本語 that goes on and on and on";

	for (uint64_t seed = 1, round = 0; round < 150; round++) {
		size_t count = random_below(&seed, round % 2 ? 40 : 4);
		const struct chart_axis axis = { "label", "unit", round % 3 == 0 };
		const struct heat_side side = { axis, count, .step = (double)(round % 4) };
		const struct chart_line line = { "line", points, count, round % 2, round % 3 };
		const struct chart_bar bars[] = {
			{ name, odd_value(&seed), name, round % 20, round % 2 }, { 0 }
		};
		const struct histogram_marker marker = { name, odd_value(&seed) };
		const struct distribution rows[] = {
			{ name, values, .sample_count = count },
			{ .estimate = values[0], .low = values[1], .high = values[2] },
		};
		const struct chart_column columns[] = { { name, false }, { name, true } };
		const char *const cells[] = { name, NULL };
		struct chart charts[] = {
			{ CHART_HEAT_MAP,
			  .heat_map = { side, side, .value = axis, .cells = values } },
			{ CHART_HISTOGRAM, .histogram = { axis, axis, count, values, values + 50,
							  round % 2, &marker, 1 } },
			{ CHART_LINES, .line_chart = { axis, axis, &line, 1 } },
			{ CHART_TABLE, .table = { columns, 2, cells, 1 } },
			{ CHART_BARS, .bars = { axis, bars, 2 } },
			{ CHART_DISTRIBUTIONS, .distributions = { axis, rows, 2, true, 1, 0.1 } },
		};

		for (size_t i = 0; i < ARRAY_SIZE(values); i++)
			values[i] = odd_value(&seed);
		for (size_t i = 0; i < count; i++)
			points[i] = (struct chart_point){ (double)i, values[i], values[i + 1],
							  values[i + 2], (enum point_mark)(i % 3) };
		assert_drawable(&(struct chart_page){ .charts = { charts, 6, 0 } }, 40 + round);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(merged_cells_keep_their_sum_and_missing_ones_stay_missing),
		cmocka_unit_test(percentages_are_coloured_from_0_to_100),
		cmocka_unit_test(merged_rows_are_named_by_their_ends),
		cmocka_unit_test(a_density_has_an_area_of_one),
		cmocka_unit_test(a_merged_line_keeps_its_spike_its_gap_and_its_marks),
		cmocka_unit_test(a_box_has_the_quartiles),
		cmocka_unit_test(a_large_machine_over_a_long_time_fits),
		cmocka_unit_test(endless_text_and_charts_fit),
		cmocka_unit_test(a_timeline_shows_each_state_where_it_was),
		cmocka_unit_test(any_number_of_spans_keeps_its_time_and_fits),
		cmocka_unit_test(any_values_can_be_drawn_at_any_width),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
