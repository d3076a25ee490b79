/* SPDX-License-Identifier: MIT */
/* Prints a made-up page with a chart of each kind: draw-sample text|svg|html [NAME] */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "draw/page.h"

enum {
	CPUS = 4,
	THREADS = 6,
	TIMES = 120,
	BINS = 40,
	POINTS = 40,
	SAMPLES = 30
};

static const char *name = "worker";

static struct chart map_with_layers(void)
{
	static const struct heat_entry entries[] = {
		{ 0, 0, 1, 1000 }, { 1, 0, 1, 234 }, { 1, 1, 0, 700 }, { 2, 2, 3, 55 },
		{ 2, 3, 2, 410 },  { 0, 1, 2, 9 },   { 0, 3, 0, NAN },
	};

	return (struct chart){
		.kind = CHART_HEAT_MAP,
		.title = "Migrations",
		.caption = name,
		.heat_map = { .rows = { .axis.label = "from CPU", .count = CPUS },
			      .columns = { .axis.label = "to CPU", .count = CPUS },
			      .layers = { .axis = { "time", "s", false }, .count = 3, .step = 0.1 },
			      .value.label = "migrations",
			      .entries = entries,
			      .entry_count = ARRAY_SIZE(entries) },
	};
}

static struct chart map_over_time(void)
{
	static const char *names[THREADS] = { NULL, "reader", "writer", "gc", "timer", "main" };
	static double cells[THREADS * TIMES];

	names[0] = name;
	for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
		cells[i] = i % TIMES < i / TIMES * 4 ? NAN : (double)(i * (i / TIMES + 1) % 101);
	return (struct chart){
		.kind = CHART_HEAT_MAP,
		.title = "Threads over time",
		.heat_map = { .rows = { .axis.label = "thread", .count = THREADS, .names = names },
			      .columns = { .axis = { "time", "ms", false },
					   .count = TIMES,
					   .step = 5 },
			      .value = { "running", "%", false },
			      .merge = CHART_MEAN,
			      .cells = cells },
	};
}

static struct chart histogram(void)
{
	static const struct histogram_marker markers[] = { { "p50", 410 },
							   { "p90", 1800 },
							   { "p99", 9400 } };
	static double edges[BINS + 1] = { 50 };
	static double counts[BINS];

	for (int i = 0; i < BINS; i++) {
		edges[i + 1] = edges[i] * 1.2;
		counts[i] = i == 33 ? NAN : (double)(int)(500000.0 / (20 + (i - 11) * (i - 11)));
	}
	return (struct chart){
		.kind = CHART_HISTOGRAM,
		.title = "Latency",
		.histogram = { .x = { "latency", "ns", true },
			       .y.label = "points",
			       .bin_count = BINS,
			       .edges = edges,
			       .counts = counts,
			       .markers = markers,
			       .marker_count = ARRAY_SIZE(markers) },
	};
}

static struct chart line_chart(void)
{
	static struct chart_point points[2][POINTS];
	static struct chart_line lines[2];

	for (int i = 0; i < POINTS; i++) {
		double y = i / 3 == 6 ? NAN : (double)(40 + i + i * 7 % 11);

		points[0][i] = (struct chart_point){ i / 4.0, y, y - 8, y + 5, POINT_EXACT };
		points[1][i] = (struct chart_point){ .x = i / 4.0, .y = (i & ~3) - 10 };
	}
	points[0][10].mark = POINT_ESTIMATED;
	points[0][30].mark = POINT_PARTIAL;
	lines[0] = (struct chart_line){ "total", points[0], POINTS, .envelope = true };
	lines[1] = (struct chart_line){ name, points[1], POINTS, .steps = true };
	return (struct chart){
		.kind = CHART_LINES,
		.title = "Queue",
		.line_chart = { { "time", "s", false }, { "length", "tasks", false }, lines, 2 },
	};
}

static struct chart boxes(void)
{
	static double samples[2][SAMPLES];
	static struct distribution rows[2];

	for (int i = 0; i < SAMPLES; i++) {
		samples[0][i] = 10 + i * i / 400.0;
		samples[1][i] = 11.2 + i * i / 300.0;
	}
	rows[0] = (struct distribution){ "before", samples[0], .sample_count = SAMPLES };
	rows[1] = (struct distribution){ name, samples[1], .sample_count = SAMPLES };
	return (struct chart){
		.kind = CHART_DISTRIBUTIONS,
		.title = "Wall time",
		.distributions = { .value = { "time", "ms", false }, .rows = rows, .row_count = 2 },
	};
}

static int draw(struct text *out, const char *format)
{
	const struct chart_bar bars[] = { { name, 1200, name, 0, true },
					  { "gc", 310, NULL, 1, false },
					  { .name = "io", .value = NAN } };
	const struct chart_column columns[] = { { "thread", false }, { "migrations", true } };
	const char *const cells[] = { name, "1,200", "io", NULL };
	const struct distribution ratios[] = {
		{ .name = "time",
		  .estimate = 1.12,
		  .low = 1.08,
		  .high = 1.15,
		  .annotation = "higher" },
		{ .name = "cycles", .estimate = NAN },
	};
	struct chart charts[] = {
		map_with_layers(),
		map_over_time(),
		histogram(),
		line_chart(),
		{ CHART_TABLE, name, .table = { columns, 2, cells, 2 } },
		{ CHART_BARS, "Busiest", .bars = { { .label = "migrations" }, bars, 3 } },
		boxes(),
		{ CHART_DISTRIBUTIONS, "Ratios",
		  .distributions = { { .label = "after / before" }, ratios, 2, true, 1, 0.02 } },
	};
	struct page_fact facts[] = { { "migrations", "2,408" }, { "program", name } };
	/* A terminal has no bars and no distributions. */
	const bool is_text = strcmp(format, "text") == 0;
	const struct chart_page page = {
		.title = name,
		.subtitle = "Made-up numbers",
		.facts = { facts, 2, 0 },
		.warnings = { &name, 1, 0 },
		.charts = { charts, ARRAY_SIZE(charts) - (is_text ? 3 : 0), 0 },
		.notes = { &name, 1, 0 },
	};
	struct terminal_traits terminal = terminal_traits_of(STDOUT_FILENO);

	if (is_text)
		return draw_text(out, &page, &terminal);
	return strcmp(format, "svg") == 0 ? draw_svg(out, &page) : draw_html(out, &page);
}

int main(int argc, char **argv)
{
	struct text out = { 0 };
	int err;

	if (argc > 2)
		name = argv[2];
	err = argc < 2 || draw(&out, argv[1]);
	fputs(text_string(&out), stdout);
	text_free(&out);
	return err;
}
