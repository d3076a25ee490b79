/* SPDX-License-Identifier: MIT */
/* hwtally trace report: what a trace shows, as pictures or as the numbers behind them. */
#include "commands/trace/report/report.h"

#include <signal.h>
#include <unistd.h>

#include "commands/trace/trace.h"

static bool is_empty(const struct report *report)
{
	return !report->points && !report->runner_count;
}

static bool has_source(const struct report *report)
{
	for (size_t i = 0; i < report->source_count; i++)
		if (report->sources[i].is_selected)
			return true;
	return false;
}

static const char *why_empty(const struct report *report)
{
	if (!hwt_merge_size(report->stream.merge))
		return report->settings->stream.series.count ? "those series have no points"
							     : "the input has no points";
	if (!has_source(report))
		return hwt_merge_clock(report->stream.merge) == HWT_CLOCK_TICKS
			       ? "--pid, --tid and --comm select threads, and stat arrays have none"
			       : "no thread matches --pid, --tid or --comm";
	return report->impossible ? "every point names an impossible CPU"
				  : "the selection holds no point";
}

static void warn(struct report *report)
{
	const uint64_t damaged = hwt_merge_damaged(report->stream.merge);
	const uint64_t lost = hwt_merge_lost(report->stream.merge);
	struct sheet *sheet = &report->sheet;

	/* The stream tells of these two on standard error, but a saved report must say so too. */
	if (damaged)
		sheet_caveat(sheet,
			     sheet_text(sheet, "damaged lines or blocks that were left out: %s",
					sheet_count(sheet, damaged)));
	if (lost)
		sheet_caveat(sheet, sheet_text(sheet,
					       "%s %s lost while recording, so counts are "
					       "too low and run times are estimates",
					       sheet_count(sheet, lost),
					       lost == 1 ? "record was" : "records were"));
	if (report->impossible)
		sheet_warn(sheet,
			   "left out %s point%s whose CPU is not from 0 to %zu; check --decode and "
			   "--cpu-count",
			   sheet_count(sheet, report->impossible),
			   report->impossible == 1 ? "" : "s", report->cpu_count - 1);
	if (is_empty(report))
		sheet_warn(sheet, "nothing to report: %s", why_empty(report));
}

static int write_summary(struct report *report)
{
	const struct {
		const char *name;
		uint64_t count;
	} counts[] = {
		{ "points", report->points },
		{ "impossible", report->impossible },
		{ "damaged", hwt_merge_damaged(report->stream.merge) },
		{ "lost", hwt_merge_lost(report->stream.merge) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		struct field row[COLUMNS] = { [COLUMN_NAME] = field_text(counts[i].name),
					      [COLUMN_COUNT] = field_whole(counts[i].count) };

		if (report->stream.from <= report->stream.to)
			report_put_span(report, report->whole.first, report->whole.last, row);
		sheet_record(&report->sheet, "summary", row);
	}
	return report->sheet.err;
}

static int draw_summary(struct report *report)
{
	const struct hwt_merge *merge = report->stream.merge;
	const uint64_t migrations = report_size(report, DECODE_MIGRATION);
	const uint64_t span = report->whole.last - report->whole.first;
	struct sheet *sheet = &report->sheet;
	uint64_t sources = 0;
	uint64_t run_ns = 0;

	if (is_empty(report))
		return sheet->err;
	for (size_t i = 0; i < report->source_count; i++) {
		sources += report->sources[i].is_active;
		run_ns += report->runners[i].weight;
	}
	sheet_fact(sheet, "time", report_length_text(report, span));
	sheet_fact(sheet, "bin", report_length_text(report, report->bins.width));
	sheet_fact(sheet, hwt_merge_clock(merge) == HWT_CLOCK_TICKS ? "files" : "threads",
		   sheet_count(sheet, sources));
	sheet_fact(sheet, "points", sheet_count(sheet, report->points));
	if (migrations || run_ns)
		sheet_fact(sheet, "migrations",
			   migrations || !report->settings->stream.series.count
				   ? sheet_count(sheet, migrations)
				   : "none selected");
	if (run_ns) {
		sheet_fact(sheet, "time on CPUs", report_length_text(report, run_ns));
		sheet_fact(sheet, "mean busy CPUs",
			   sheet_number(sheet, (double)run_ns / (double)span));
	}
	if (report_size(report, DECODE_SWITCH) && !run_ns && report->settings->stream.series.count)
		sheet_note(sheet, "Run times need both series, switch-in and switch-out.");
	return sheet->err;
}

static const char *name_inputs(struct report *report, char **operands)
{
	const string_vec *paths = &report->settings->stream.paths;
	size_t count = 0;
	const char *first;

	while (operands[count])
		count++;
	count += paths->count;
	first = paths->count ? paths->items[0] : operands[0];
	return count > 1 ? sheet_text(&report->sheet, "%s and %zu more", first, count - 1) : first;
}

static int make_report(struct report *report, char **operands)
{
	static int (*const views[])(struct report * report) = {
		report_migrations, report_migrants, report_occupancy,
		report_values,	   report_counters,
	};
	const struct destination *destination = &report->sheet.out.destination;
	int err = stream_open(&report->stream, &report->settings->stream, operands);

	if (!err && destination->is_file)
		err = stream_check_output(&report->stream, text_string(&destination->name));
	report->stream.hides_progress = !report->sheet.is_drawn && isatty(destination->fd);
	err = err ?: report_survey(report) ?: report_choose_bins(report) ?: report_lay_lanes(report);
	if (err)
		return err;

	report->sheet.subtitle = name_inputs(report, operands);
	err = report->sheet.is_drawn ? draw_summary(report) : write_summary(report);
	warn(report);
	for (size_t i = 0; !err && i < ARRAY_SIZE(views); i++)
		err = views[i](report);
	return err;
}

static int report_on(const struct report_settings *settings, char **operands)
{
	struct report report = { .settings = settings };
	int err;

	/* A limit on the size of files is an error to report. */
	signal(SIGXFSZ, SIG_IGN);
	err = sheet_open(&report.sheet, settings) ?: make_report(&report, operands);
	return stream_close(&report.stream, sheet_close(&report.sheet, err));
}

static int run(char **argv)
{
	struct report_settings settings = { 0 };
	int result = command_parse(&trace_report_command, argv, &settings)
			     ?: report_settings_check(&settings);
	int status = STATUS_DONE;

	if (result < 0)
		status = command_fail(STATUS_ERROR);
	else if (!result)
		status = report_on(&settings, argv);
	report_settings_free(&settings);
	return status;
}

const struct command trace_report_command = {
	.syntax = { .command = "trace report", .groups = report_option_groups },
	.summary = "Draw migrations, run times, histograms and counters of a trace",
	.operands = "[PATH...]",
	.examples = "  hwtally trace report --bin 10 --comm 'worker*' run.hwt\n"
		    "  hwtally trace report --format html -o run.html run.hwt\n"
		    "  hwtally trace report --decode number --log --trim 0,0.1 .cfadata\n",
	.run = run,
};
