/* SPDX-License-Identifier: MIT */
/* Turns switches into the time that each thread ran on each CPU, cut at the edges of the bins. */
#include "commands/trace/report/report.h"

struct seat {
	bool is_taken;
	uint32_t source;
	uint64_t since; /* the time before this has been added */
};

struct runs {
	struct report *report;
	struct bin_cells cells;
	uint64_t bin; /* which the last switch fell in */
	struct seat *seats; /* of each CPU */
	uint32_t *last_cpus; /* of each source */
	size_t taken;
};

static int add_time(struct runs *runs, uint32_t cpu, uint64_t until)
{
	struct seat *seat = &runs->seats[cpu];
	const uint64_t since = seat->since;

	if (!seat->is_taken || until <= since || !runs->report->sources[seat->source].is_selected)
		return 0;
	seat->since = until;
	return bin_cells_add(&runs->cells, since, run_key(cpu, seat->source),
			     (int64_t)(until - since));
}

static int end_bin(struct runs *runs)
{
	const uint64_t end = time_bins_end(&runs->cells.bins, runs->bin++);
	int err = 0;

	for (uint32_t cpu = 0; !err && cpu < runs->report->cpu_count; cpu++)
		err = add_time(runs, cpu, end);
	return err;
}

static int advance(struct runs *runs, uint64_t time)
{
	const uint64_t bin = time_bins_index(&runs->cells.bins, time);
	int err = 0;

	while (!err && runs->taken && runs->bin < bin)
		err = end_bin(runs);
	runs->bin = bin;
	return err;
}

static int vacate(struct runs *runs, uint32_t cpu, uint64_t time)
{
	struct seat *seat = &runs->seats[cpu];
	const int err = add_time(runs, cpu, time);

	runs->taken -= seat->is_taken && runs->report->sources[seat->source].is_selected;
	seat->is_taken = false;
	return err;
}

/* Where a switch-out was lost, a run ends when its thread or its CPU is next heard of. */
static int add_switch(void *context, const struct hwt_point *point)
{
	struct runs *runs = context;
	const struct report *report = runs->report;
	const uint64_t time = point->time < report->whole.first ? report->whole.first : point->time;
	const uint32_t former = runs->last_cpus[point->source];
	const uint32_t cpu = (uint32_t)switch_cpu(point->value);
	int err = advance(runs, time);

	if (!err && runs->seats[former].source == point->source)
		err = vacate(runs, former, time);
	if (err ||
	    hwt_merge_series_kind(report->stream.merge, point->series) != HWT_SERIES_SWITCH_IN)
		return err;
	err = vacate(runs, cpu, time);
	runs->seats[cpu] = (struct seat){ true, point->source, time };
	runs->last_cpus[point->source] = cpu;
	runs->taken += report->sources[point->source].is_selected;
	return err;
}

static bool has_series(const struct report *report, enum hwt_series_kind kind)
{
	const struct hwt_merge *merge = report->stream.merge;

	for (uint32_t series = 0; series < report->series_count; series++)
		if (hwt_merge_series_kind(merge, series) == (int)kind &&
		    hwt_merge_series_size(merge, series))
			return true;
	return false;
}

int report_runs(struct report *report, const struct time_bins *bins, bin_taker *take, void *context)
{
	struct runs runs = { .report = report };
	int err;

	if (!has_series(report, HWT_SERIES_SWITCH_IN) || !has_series(report, HWT_SERIES_SWITCH_OUT))
		return 0;
	runs.seats = sheet_array(&report->sheet, report->cpu_count, sizeof(*runs.seats));
	runs.last_cpus = sheet_array(&report->sheet, report->source_count, sizeof(*runs.last_cpus));
	if (!runs.seats || !runs.last_cpus)
		return -ENOMEM;

	bin_cells_init(&runs.cells, bins, take, context);
	err = report_walk(report, DECODED_AS(DECODE_SWITCH) | WALK_CONTEXT, add_switch, &runs);
	if (!err)
		err = advance(&runs, bins->last);
	if (!err)
		err = end_bin(&runs);
	return bin_cells_finish(&runs.cells, err);
}
