/* SPDX-License-Identifier: MIT */
/* Which thread ran on which CPU, and how busy the threads kept each CPU. */
#include "trace/analysis.h"

struct occupancy {
	struct trace_report *report;
	size_t bin_count;
	size_t *rows; /* of each source, from 1; 0 if it is not drawn */
	double *cpus_by_time;
	double *threads_by_cpu;
};

static void put_run_time(const struct closed_bin *bin, int64_t key, double ns, struct field *row)
{
	row[COLUMN_CPU] = field_whole(key_first(key));
	row[COLUMN_RUN_NS] = field_whole((uint64_t)ns);
	row[COLUMN_BUSY] = field_ratio(ns / (double)(bin->end - bin->start));
}

static int write_runs(void *context, const struct closed_bin *bin)
{
	struct trace_report *report = context;
	struct field cpu[COLUMNS] = { 0 };
	double ns = 0;

	vec_for_each(total, bin) {
		ns += total->sum;
		if (total < vec_last(bin) && key_first(total[1].key) == key_first(total->key))
			continue;
		put_run_time(bin, total->key, ns, cpu);
		report_bin_record(report, bin, "cpu", "cpu_bin", cpu);
		ns = 0;
	}
	vec_for_each(total, bin) {
		struct field row[COLUMNS] = { 0 };

		put_run_time(bin, total->key, total->sum, row);
		report_put_source(report, key_second(total->key), row);
		report_bin_record(report, bin, "run", "run_bin", row);
	}
	return report->page.err;
}

static int keep_runs(void *context, const struct closed_bin *bin)
{
	const struct occupancy *occupancy = context;
	const struct trace_report *report = occupancy->report;

	vec_for_each(total, bin) {
		const size_t cpu = report->cpus[key_first(total->key)].row;
		const size_t row = occupancy->rows[key_second(total->key)];
		const double percent = 100 * total->sum / (double)(bin->end - bin->start);

		occupancy->cpus_by_time[cpu * occupancy->bin_count + bin->index] +=
			percent / report->cpu_row_sizes[cpu];
		if (!row)
			continue;
		occupancy->threads_by_cpu[(row - 1) * report->cpu_rows + cpu] +=
			total->sum / NS_PER_MS;
	}
	return 0;
}

static int add_charts(const struct occupancy *occupancy, const struct heat_side *threads)
{
	struct trace_report *report = occupancy->report;
	const struct heat_side time = report_time_side(report, &report->bins);
	const struct heat_side cpus = report_cpu_side(report, "CPU");
	const struct chart charts[] = {
		{ CHART_HEAT_MAP, "How busy each CPU was",
		  "Only the recorded threads that are selected count.",
		  .heat_map = { cpus, time, .value = { .label = "busy", .unit = "%" },
				.merge = CHART_MEAN, .cells = occupancy->cpus_by_time } },
		{ CHART_HEAT_MAP, "Where each thread ran",
		  .heat_map = { *threads, cpus,
				.value = { .label = "time on the CPU", .unit = "ms" },
				.cells = occupancy->threads_by_cpu } },
	};

	page_add_chart(&report->page, charts);
	return cpus.count > 1 ? page_add_chart(&report->page, charts + 1) : report->page.err;
}

static int draw_runs(struct trace_report *report)
{
	struct chart_page *page = &report->page;
	const size_t top = ranking_top(report, report->running_count, NULL);
	const size_t bin_count = report_time_side(report, &report->bins).count;
	const char **names = page_array(page, top, sizeof(*names));
	struct occupancy occupancy = {
		.report = report,
		.bin_count = bin_count,
		.rows = page_array(page, report->source_count, sizeof(size_t)),
		.cpus_by_time = page_array(page, report->cpu_rows * bin_count, sizeof(double)),
		.threads_by_cpu = page_array(page, top * report->cpu_rows, sizeof(double)),
	};
	const struct heat_side threads = { .axis.label = "thread", .count = top, .names = names };

	if (page->err)
		return page->err;
	for (size_t i = 0; i < top; i++) {
		names[i] = report_source_text(report, report->run_times[i].index);
		occupancy.rows[report->run_times[i].index] = i + 1;
	}
	return report_run_times(report, &report->bins, keep_runs, &occupancy)
		       ?: add_charts(&occupancy, &threads);
}

int report_occupancy(struct trace_report *report)
{
	if (!report->running_count)
		return report_off_cpu(report);
	if (report->is_drawn)
		return report_off_cpu(report) ?: draw_runs(report);
	return report_run_times(report, &report->whole, write_runs, report)
		       ?: report_run_times(report, &report->bins, write_runs, report) ?: report_off_cpu(report);
}
