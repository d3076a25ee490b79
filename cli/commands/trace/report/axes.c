/* SPDX-License-Identifier: MIT */
/* Times and sources, as records and pictures name them. */
#include "commands/trace/report/report.h"

enum {
	CHOSEN_BINS = 100, /* at most, where no rate says what 0.1 s is */
	FEW_BINS = 5,
};

static int choose_width(struct report *report)
{
	const struct bin_width *asked = &report->settings->bin;
	const double ticks =
		(asked->ms > 0 ? asked->ms : DEFAULT_BIN_MS) * (double)report->hz / 1e3;
	struct time_bins *bins = &report->bins;

	bins->width = 1;
	if (asked->ticks) {
		if (hwt_merge_clock(report->stream.merge) != HWT_CLOCK_TICKS)
			return error_set(EINVAL,
					 "--bin: a recording has no ticks; give milliseconds");
		bins->width = asked->ticks;
	} else if (!report->hz) {
		time_bins_widen(bins, CHOSEN_BINS);
		if (asked->ms > 0)
			sheet_warn(&report->sheet,
				   "--bin needs the rate of the ticks, so a bin is %s instead; add "
				   "--tsc-hz, or give ticks as in --bin 5000ticks",
				   report_length_text(report, bins->width));
	} else if (ticks >= 0.5) {
		bins->width = ticks < 0x1p63 ? (uint64_t)(ticks + 0.5) : UINT64_MAX;
	} else if (asked->ms > 0) {
		return error_set(EINVAL,
				 "--bin: %g ms is less than the clock can tell; give %s or more",
				 asked->ms, report_length_text(report, 1));
	}
	return 0;
}

int report_choose_bins(struct report *report)
{
	struct sheet *sheet = &report->sheet;
	struct time_bins *bins = &report->bins;
	uint64_t width;
	int err;

	*bins = report->whole;
	err = choose_width(report);
	if (err || !sheet->is_drawn)
		return err;

	width = bins->width;
	time_bins_widen(bins, CHART_MOST_COLUMNS);
	if (bins->width != width)
		sheet_note(sheet,
			   sheet_text(sheet,
				      "Bins of %s are too many to draw, so they are %s here. "
				      "--from and --to look closer, and --format csv has all.",
				      report_length_text(report, width),
				      report_length_text(report, bins->width)));
	if (!report->hz)
		sheet_note(sheet,
			   "The rate of the ticks is unknown. --tsc-hz turns them into seconds.");
	else if (!(report->settings->bin.ms > 0) && bins->last > bins->first &&
		 time_bins_index(bins, bins->last) < FEW_BINS)
		sheet_note(sheet, "The time fills only a few bins. --bin MS makes them finer.");
	return 0;
}

double report_length(const struct report *report, uint64_t length)
{
	return (double)length / (report->hz ? (double)report->hz : 1);
}

const char *report_length_text(struct report *report, uint64_t length)
{
	static const char *const units[] = { "s", "ms", "us", "ns" };
	struct sheet *sheet = &report->sheet;
	double number = report_length(report, length);
	size_t unit = 0;

	if (!report->hz)
		return sheet_text(sheet, "%s tick%s", sheet_count(sheet, length),
				  length == 1 ? "" : "s");
	for (; length && number < 1 && unit + 1 < ARRAY_SIZE(units); unit++)
		number *= 1000;
	return sheet_text(sheet, "%s %s", sheet_number(sheet, number), units[unit]);
}

struct chart_axis report_time_axis(const struct report *report)
{
	return (struct chart_axis){ .label = "time", .unit = report->hz ? "s" : "ticks" };
}

struct heat_side report_time_side(const struct report *report, const struct time_bins *bins)
{
	return (struct heat_side){
		.axis = report_time_axis(report),
		.count = time_bins_index(bins, bins->last) + 1,
		.start = report_length(report, bins->first - report->stream.start),
		.step = report_length(report, bins->width),
	};
}

void report_put_span(const struct report *report, uint64_t start, uint64_t end, struct field *row)
{
	const uint64_t time = end - report->stream.start;

	if (report->hz) {
		row[COLUMN_TIME] = field_number(report_length(report, time));
		row[COLUMN_ELAPSED] = field_number(report_length(report, end - start));
	}
	if (hwt_merge_clock(report->stream.merge) == HWT_CLOCK_TICKS) {
		row[COLUMN_TIME_TICKS] = field_whole(time);
		row[COLUMN_ELAPSED_TICKS] = field_whole(end - start);
	}
}

void report_put_bin(const struct report *report, const struct closed_bin *bin, struct field *row)
{
	row[COLUMN_BIN] = field_whole(bin->index);
	report_put_span(report, bin->start, bin->end, row);
}

void report_put_source(const struct report *report, uint32_t source, struct field *row)
{
	const struct hwt_merge *merge = report->stream.merge;
	const struct field name = field_text(hwt_merge_source_name(merge, source));

	if (hwt_merge_source_kind(merge, source) != HWT_SOURCE_THREAD) {
		row[COLUMN_SOURCE] = name;
		return;
	}
	row[COLUMN_PID] = field_signed(hwt_merge_source_pid(merge, source));
	row[COLUMN_TID] = field_signed(hwt_merge_source_tid(merge, source));
	row[COLUMN_COMM] = name;
}

const char *report_source_text(struct report *report, uint32_t source)
{
	const char *name = hwt_merge_source_name(report->stream.merge, source);
	const int tid = hwt_merge_source_tid(report->stream.merge, source);

	return tid < 0 ? name : sheet_text(&report->sheet, "%s %d", name, tid);
}
