/* SPDX-License-Identifier: MIT */
/* Which thread ran on which CPU, and how busy the threads kept each CPU. */
#include "commands/trace/report/report.h"

struct writing {
	struct report *report;
	bool by_bin;
};

struct drawing {
	struct report *report;
	size_t bin_count;
	size_t *rows; /* of each source, from 1; 0 if it is not drawn */
	double *cpus_by_time;
	double *threads_by_time;
	double *threads_by_cpu;
};

static int write_run(const struct writing *writing, const char *kind, const struct closed_bin *bin,
		     double ns, struct field *row)
{
	if (writing->by_bin)
		report_put_bin(writing->report, bin, row);
	row[COLUMN_RUN_NS] = field_whole((uint64_t)ns);
	row[COLUMN_BUSY] = field_ratio(ns / (double)(bin->end - bin->start));
	return sheet_record(&writing->report->sheet, kind, row);
}

static int write_runs(void *context, const struct closed_bin *bin)
{
	const struct writing *writing = context;
	const struct bin_cell *end = bin->cells + bin->cell_count;
	double ns = 0;
	int err = 0;

	for (const struct bin_cell *cell = bin->cells; !err && cell < end; cell++) {
		struct field row[COLUMNS] = { [COLUMN_CPU] = field_whole(run_cpu(cell->key)) };

		ns += cell->sum;
		if (cell + 1 < end && run_cpu(cell[1].key) == run_cpu(cell->key))
			continue;
		err = write_run(writing, writing->by_bin ? "cpu_bin" : "cpu", bin, ns, row);
		ns = 0;
	}
	for (const struct bin_cell *cell = bin->cells; !err && cell < end; cell++) {
		struct field row[COLUMNS] = { [COLUMN_CPU] = field_whole(run_cpu(cell->key)) };

		report_put_source(writing->report, run_source(cell->key), row);
		err = write_run(writing, writing->by_bin ? "run_bin" : "run", bin, cell->sum, row);
	}
	return err;
}

static int keep_runs(void *context, const struct closed_bin *bin)
{
	const struct drawing *drawing = context;
	const struct report *report = drawing->report;

	for (const struct bin_cell *cell = bin->cells; cell < bin->cells + bin->cell_count;
	     cell++) {
		const size_t lane = report->cpus[run_cpu(cell->key)].lane;
		const size_t row = drawing->rows[run_source(cell->key)];
		const double percent = 100 * cell->sum / (double)(bin->end - bin->start);

		drawing->cpus_by_time[lane * drawing->bin_count + bin->index] +=
			percent / report->lane_sizes[lane];
		if (!row)
			continue;
		drawing->threads_by_time[(row - 1) * drawing->bin_count + bin->index] += percent;
		drawing->threads_by_cpu[(row - 1) * report->lane_count + lane] +=
			cell->sum / NS_PER_MS;
	}
	return 0;
}

static int add_charts(const struct drawing *drawing, const struct heat_side *threads)
{
	struct report *report = drawing->report;
	const struct heat_side time = report_time_side(report, &report->bins);
	const struct heat_side cpus = report_cpu_side(report, "CPU");
	const struct chart charts[] = {
		{ CHART_HEAT_MAP, "How busy each CPU was",
		  "Only the recorded threads that are selected count.",
		  .heat_map = { cpus, time, .value = { .label = "busy", .unit = "%" },
				.merge = CHART_MEAN, .cells = drawing->cpus_by_time } },
		{ CHART_HEAT_MAP, "Where each thread ran",
		  .heat_map = { *threads, cpus,
				.value = { .label = "time on the CPU", .unit = "ms" },
				.cells = drawing->threads_by_cpu } },
		{ CHART_HEAT_MAP, "When each thread ran",
		  .heat_map = { *threads, time, .value = { .label = "on a CPU", .unit = "%" },
				.merge = CHART_MEAN, .cells = drawing->threads_by_time } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(charts); i++)
		sheet_chart(&report->sheet, &charts[i]);
	return report->sheet.err;
}

static int draw_runs(struct report *report)
{
	struct sheet *sheet = &report->sheet;
	const size_t top = ranking_top(report, report->runner_count, "threads that ran");
	const size_t bin_count = report_time_side(report, &report->bins).count;
	const char **names = sheet_array(sheet, top, sizeof(*names));
	struct drawing drawing = {
		.report = report,
		.bin_count = bin_count,
		.rows = sheet_array(sheet, report->source_count, sizeof(size_t)),
		.cpus_by_time = sheet_array(sheet, report->lane_count * bin_count, sizeof(double)),
		.threads_by_time = sheet_array(sheet, top * bin_count, sizeof(double)),
		.threads_by_cpu = sheet_array(sheet, top * report->lane_count, sizeof(double)),
	};
	int err = sheet->err;

	if (err)
		return err;
	for (size_t i = 0; i < top; i++) {
		names[i] = report_source_text(report, report->runners[i].index);
		drawing.rows[report->runners[i].index] = i + 1;
	}
	err = report_runs(report, &report->bins, keep_runs, &drawing);
	if (err)
		return err;
	return add_charts(&drawing, &(struct heat_side){
					    .axis.label = "thread", .count = top, .names = names });
}

int report_occupancy(struct report *report)
{
	int err;

	if (!report->runner_count)
		return 0;
	if (report->sheet.is_drawn)
		return draw_runs(report);
	err = report_runs(report, &report->whole, write_runs, &(struct writing){ report, false });
	if (err)
		return err;
	return report_runs(report, &report->bins, write_runs, &(struct writing){ report, true });
}
