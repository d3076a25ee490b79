/* SPDX-License-Identifier: MIT */
/* The top level of a trace report: the first pass, the summary, and then each view. */
#include <string.h>
#include <sys/param.h>

#include "base/match.h"
#include "format/writer.h"
#include "output.h"
#include "trace/analysis.h"
#include "trace/merge_index.h"

enum {
	CHOSEN_BINS = 100, /* at most, for a short trace and for ticks of unknown rate */
	TERMINAL_BINS = 56, /* as many as fit beside a name in 80 columns */
};

static const struct listing_column columns[COLUMNS] = {
	[COLUMN_SERIES] = { .name = "series" },
	[COLUMN_SOURCE] = { .name = "source" },
	[COLUMN_PID] = { .name = "pid" },
	[COLUMN_TID] = { .name = "tid" },
	[COLUMN_COMM] = { .name = "comm" },
	[COLUMN_BIN] = { .name = "bin" },
	[COLUMN_TIME] = { .name = "time" },
	[COLUMN_ELAPSED] = { .name = "elapsed" },
	[COLUMN_TIME_TICKS] = { .name = "time_ticks" },
	[COLUMN_ELAPSED_TICKS] = { .name = "elapsed_ticks" },
	[COLUMN_CPU] = { .name = "cpu" },
	[COLUMN_FROM_CPU] = { .name = "from_cpu" },
	[COLUMN_TO_CPU] = { .name = "to_cpu" },
	[COLUMN_LOW] = { .name = "low" },
	[COLUMN_HIGH] = { .name = "high" },
	[COLUMN_NAME] = { .name = "name" },
	[COLUMN_COUNT] = { .name = "count" },
	[COLUMN_VALUE] = { .name = "value" },
	[COLUMN_MIN] = { .name = "min" },
	[COLUMN_MEAN] = { .name = "mean" },
	[COLUMN_MAX] = { .name = "max" },
	[COLUMN_DENSITY] = { .name = "density" },
	[COLUMN_RUN_NS] = { .name = "run_ns" },
	[COLUMN_BUSY] = { .name = "busy" },
	[COLUMN_CROSS_CORE] = { .name = "cross_core" },
	[COLUMN_CROSS_PACKAGE] = { .name = "cross_package" },
	[COLUMN_CROSS_NODE] = { .name = "cross_node" },
	[COLUMN_REASON] = { .name = "reason" },
	[COLUMN_BLOCKED_NS] = { .name = "blocked_ns" },
	[COLUMN_PREEMPTED_NS] = { .name = "preempted_ns" },
	[COLUMN_REGION_NS] = { .name = "region_ns" },
};

static bool has_id(const int_vec *ids, int id)
{
	vec_for_each(item, ids) {
		if (*item == id)
			return true;
	}
	return false;
}

static bool is_wanted(struct trace_report *report, uint32_t source)
{
	const struct analysis_settings *settings = report->settings;
	const struct hwt_merge *merge = report->stream->merge;
	const char *name = hwt_merge_source_name(merge, source);

	if (!settings->pids.count && !settings->tids.count && !settings->comms.count)
		return true;
	if (hwt_merge_source_kind(merge, source) != HWT_SOURCE_THREAD)
		return false;
	vec_for_each(list, &settings->comms) {
		/* A name may hold a comma itself. */
		if (!strcmp(*list, name) || match_list(*list, name, false))
			return true;
	}
	return has_id(&settings->pids, hwt_merge_source_pid(merge, source)) ||
	       has_id(&settings->tids, hwt_merge_source_tid(merge, source));
}

static int make_cpus(struct trace_report *report, size_t known_count)
{
	report->has_topology = known_count;
	report->cpu_count = known_count ? known_count : DEFAULT_CPUS;
	if (report->settings->cpu_count)
		report->cpu_count = (size_t)report->settings->cpu_count;
	report->cpus = page_array(&report->page, report->cpu_count, sizeof(*report->cpus));
	return report->cpus ? 0 : -ENOMEM;
}

static int place_by_sysfs(struct trace_report *report, struct machine *machine)
{
	const struct cpuset *possible;
	const struct cpuset *online;
	int err = topology_online(machine, &online);

	if (!err)
		err = topology_possible(machine, &possible);
	if (!err)
		err = make_cpus(report,
				possible->cpus.count ? (size_t)*vec_last(&possible->cpus) + 1 : 0);
	if (err)
		return err;
	vec_for_each(cpu, &online->cpus) {
		if (err || (size_t)*cpu >= report->cpu_count)
			break;
		err = topology_place(machine, *cpu, &report->cpus[*cpu].place);
		report->cpus[*cpu].is_placed = true;
	}
	return err;
}

static int place_by_recording(struct trace_report *report)
{
	const struct hwt_merge *merge = report->stream->merge;

	if (make_cpus(report, hwt_merge_cpu_count(merge)))
		return -ENOMEM;
	for (int cpu = 0; report->has_topology && cpu < (int)report->cpu_count; cpu++) {
		struct cpu_stats *stats = &report->cpus[cpu];

		stats->place = (struct cpu_place){
			.core = hwt_merge_cpu_place(merge, cpu, HWT_LABEL_CORE),
			.die = hwt_merge_cpu_place(merge, cpu, HWT_LABEL_DIE),
			.package = hwt_merge_cpu_place(merge, cpu, HWT_LABEL_PACKAGE),
			.node = hwt_merge_cpu_place(merge, cpu, HWT_LABEL_NODE),
		};
		stats->is_placed = stats->place.core != -ENODATA;
	}
	return 0;
}

static int place_cpus(struct trace_report *report)
{
	struct machine machine;
	int err;

	if (!report->settings->sysfs)
		return place_by_recording(report);
	err = machine_init(&machine, report->settings->sysfs, NULL);
	if (err)
		return err;
	err = place_by_sysfs(report, &machine);
	machine_release(&machine);
	return err;
}

/* An unused CPU among used ones is worth seeing, if there is room. Returns how many are shown. */
static size_t fill_gaps(struct trace_report *report)
{
	size_t first = 0;
	size_t last = 0;
	size_t seen = 0;

	for (size_t cpu = 0; cpu < report->cpu_count; cpu++) {
		if (report->cpus[cpu].is_seen) {
			first = seen++ ? first : cpu;
			last = cpu;
		}
	}
	if (!seen || last - first >= CHART_MOST_SIDE || last - first >= 4 * seen)
		return seen;
	for (size_t cpu = first; cpu <= last; cpu++)
		report->cpus[cpu].is_seen = true;
	return last - first + 1;
}

static int assign_cpu_rows(struct trace_report *report)
{
	struct chart_page *page = &report->page;
	const size_t shown = fill_gaps(report);
	const size_t group = report->is_drawn && shown ? (shown - 1) / CHART_MOST_SIDE + 1 : 1;
	size_t placed = 0;
	size_t first = 0;

	report->cpu_rows = (shown + group - 1) / group;
	report->cpu_row_names = page_array(page, report->cpu_rows, sizeof(*report->cpu_row_names));
	report->cpu_row_sizes = page_array(page, report->cpu_rows, sizeof(*report->cpu_row_sizes));
	if (!report->cpu_row_names || !report->cpu_row_sizes)
		return -ENOMEM;
	for (size_t cpu = 0; cpu < report->cpu_count; cpu++) {
		const size_t cpu_row = placed / group;

		if (!report->cpus[cpu].is_seen)
			continue;
		placed++;
		report->cpus[cpu].row = (uint32_t)cpu_row;
		first = report->cpu_row_sizes[cpu_row]++ ? first : cpu;
		report->cpu_row_names[cpu_row] = first == cpu
							 ? page_printf(page, "%zu", cpu)
							 : page_printf(page, "%zu-%zu", first, cpu);
	}
	if (group > 1)
		page_add_note(page,
			      page_printf(page,
					  "%s CPUs are drawn in groups of %zu. --format csv has "
					  "each of them.",
					  page_unsigned(page, shown), group));
	return page->err;
}

static int choose_width(struct trace_report *report)
{
	const struct bin_width *asked = &report->settings->bin;
	const double ticks =
		(asked->ms > 0 ? asked->ms : DEFAULT_BIN_MS) * (double)report->hz / 1e3;
	struct time_bins *bins = &report->bins;

	bins->width = 1;
	if (asked->ticks) {
		if (hwt_merge_clock(report->stream->merge) != HWT_CLOCK_TICKS)
			return error_set(EINVAL,
					 "--bin: a recording has no ticks; give milliseconds");
		bins->width = asked->ticks;
	} else if (!report->hz) {
		time_bins_widen(bins, CHOSEN_BINS);
		if (asked->ms > 0)
			report_warn(report,
				    page_printf(&report->page,
						"--bin needs the rate of the ticks, so a bin is %s "
						"instead; add "
						"--tsc-hz, or give ticks as in --bin 5000ticks",
						report_length_text(report, bins->width)));
	} else if (ticks >= 0.5) {
		bins->width = ticks < 0x1p63 ? (uint64_t)(ticks + 0.5) : UINT64_MAX;
	} else if (asked->ms > 0) {
		return error_set(EINVAL,
				 "--bin: %g ms is below the clock's resolution; give %s or more",
				 asked->ms, report_length_text(report, 1));
	}
	return 0;
}

/* A picture of a short trace gets finer bins than the default. Records keep theirs. */
static void refine_bins(struct trace_report *report)
{
	const bool is_text = output_is_format(&report->settings->stream.output, "table");
	struct time_bins finer = report->bins;

	finer.width = MAX(report->hz / (NS_PER_SECOND / NS_PER_US), 1);
	time_bins_widen(&finer, is_text ? TERMINAL_BINS : CHOSEN_BINS);
	report->bins.width = MIN(report->bins.width, finer.width);
}

static int choose_bins(struct trace_report *report)
{
	struct chart_page *page = &report->page;
	struct time_bins *bins = &report->bins;
	uint64_t width;
	int err;

	*bins = report->whole;
	err = choose_width(report);
	if (err || !report->is_drawn)
		return err;

	if (report->hz && !report->settings->bin.ticks && !(report->settings->bin.ms > 0))
		refine_bins(report);
	width = bins->width;
	time_bins_widen(bins, CHART_MOST_COLUMNS);
	if (bins->width != width)
		page_add_note(page,
			      page_printf(page,
					  "Bins of %s are too many to draw, so they are %s here. "
					  "--from and --to look closer, and --format csv has all.",
					  report_length_text(report, width),
					  report_length_text(report, bins->width)));
	if (!report->hz)
		page_add_note(
			page,
			"The rate of the ticks is unknown. --tsc-hz turns them into seconds.");
	return 0;
}

static int scan_point(void *context, const struct hwt_point *point)
{
	struct trace_report *report = context;
	struct series_stats *series = &report->series[point->series];
	const enum decode decode = report->stream->decodes[point->series];
	const int64_t value = report_value(report, point);

	report->points++;
	report->is_active[point->source] = true;
	if (decode == DECODE_MIGRATION) {
		report->cpus[migration_from(value)].is_seen = true;
		report->cpus[migration_to(value)].is_seen = true;
	}
	if (!series->moments.count || value < series->least)
		series->least = value;
	if (!series->moments.count || value > series->most)
		series->most = value;
	if (value > 0 && (!series->least_positive || value < series->least_positive))
		series->least_positive = value;
	moments_add(&series->moments, (double)value);
	return 0;
}

/* A thread may run through the whole selection without a point in it. */
static int scan_run_times(void *context, const struct closed_bin *bin)
{
	struct trace_report *report = context;

	vec_for_each(total, bin) {
		report->cpus[key_first(total->key)].is_seen = true;
		report->is_active[key_second(total->key)] = true;
		report->run_times[key_second(total->key)].weight += (uint64_t)total->sum;
	}
	return 0;
}

static int first_pass(struct trace_report *report)
{
	struct point_stream *stream = report->stream;
	struct chart_page *page = &report->page;
	int err;

	report->is_selected = page_array(page, report->source_count, sizeof(bool));
	report->is_active = page_array(page, report->source_count, sizeof(bool));
	report->run_times = page_array(page, report->source_count, sizeof(*report->run_times));
	report->series = page_array(page, report->series_count, sizeof(*report->series));
	if (page->err)
		return page->err;
	report->has_switches = (report_has_series(report, HWT_SERIES_SWITCH_IN) &&
				report_has_series(report, HWT_SERIES_SWITCH_OUT)) ||
			       (stream->has_sleeps && !stream->settings->series.names.count);
	for (uint32_t source = 0; source < report->source_count; source++) {
		const struct thread_sleep sleep = merge_sleep(stream->merge, source);

		report->is_selected[source] = is_wanted(report, source);
		report->is_active[source] = report->is_selected[source] && report->has_switches &&
					    sleep.first_ns && sleep.last_ns;
		report->run_times[source].index = source;
	}
	stream->selected_sources = report->is_selected;
	if (stream->to < stream->from)
		return 0;

	report->whole = (struct time_bins){ stream->from, stream->to, UINT64_MAX };
	err = report_pass(report, PASS_ALL, scan_point, report)
		      ?: report_run_times(report, &report->whole, scan_run_times, report);
	report->running_count = ranking_sort(report->run_times, report->source_count);
	return err;
}

static bool is_empty(const struct trace_report *report)
{
	return !report->points && !report->running_count;
}

static bool has_source(const struct trace_report *report)
{
	for (size_t i = 0; i < report->source_count; i++)
		if (report->is_selected[i])
			return true;
	return false;
}

static const char *why_empty(const struct trace_report *report)
{
	if (!hwt_merge_size(report->stream->merge))
		return report->stream->settings->series.names.count ? "those series have no points"
								    : "the input has no points";
	if (!has_source(report))
		return hwt_merge_clock(report->stream->merge) == HWT_CLOCK_TICKS
			       ? "--pid, --tid and --comm select threads, and stat arrays have none"
			       : "no thread matches --pid, --tid or --comm";
	return report->impossible ? "every point names an impossible CPU"
				  : "the selection holds no point";
}

static void warn(struct trace_report *report)
{
	const uint64_t damaged = hwt_merge_damaged(report->stream->merge);
	const uint64_t lost = hwt_merge_lost(report->stream->merge);
	struct chart_page *page = &report->page;

	/* The stream reports these two on standard error, but a saved report must say so too. */
	if (damaged)
		report_add_warning(
			report, page_printf(page, "damaged lines or blocks that were left out: %s",
					    page_unsigned(page, damaged)));
	if (lost)
		report_add_warning(report, page_printf(page,
						       "%s %s lost while recording, so counts are "
						       "too low and run times are estimates",
						       page_unsigned(page, lost),
						       lost == 1 ? "record was" : "records were"));
	if (report->impossible)
		report_warn(report,
			    page_printf(page,
					"left out %s point%s whose CPU is not from 0 to %zu; check "
					"--decode and "
					"--cpu-count",
					page_unsigned(page, report->impossible),
					report->impossible == 1 ? "" : "s", report->cpu_count - 1));
}

static int write_summary(struct trace_report *report)
{
	const struct {
		const char *name;
		uint64_t count;
	} counts[] = {
		{ "points", report->points },
		{ "impossible", report->impossible },
		{ "damaged", hwt_merge_damaged(report->stream->merge) },
		{ "lost", hwt_merge_lost(report->stream->merge) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		struct field row[COLUMNS] = { [COLUMN_NAME] = field_text(counts[i].name),
					      [COLUMN_COUNT] = field_whole(counts[i].count) };

		if (report->stream->from <= report->stream->to)
			report_put_span(report, report->whole.first, report->whole.last, row);
		report_record(report, "summary", row);
	}
	return report->page.err;
}

static int draw_summary(struct trace_report *report)
{
	const struct hwt_merge *merge = report->stream->merge;
	const uint64_t migrations = report_size(report, DECODE_MIGRATION);
	const uint64_t span = report->whole.last - report->whole.first;
	struct chart_page *page = &report->page;
	uint64_t sources = 0;
	uint64_t run_ns = 0;

	if (is_empty(report))
		return page->err;
	for (size_t i = 0; i < report->source_count; i++) {
		sources += report->is_active[i];
		run_ns += report->run_times[i].weight;
	}
	page_add_fact(page, "time", report_length_text(report, span));
	page_add_fact(page, "bin", report_length_text(report, report->bins.width));
	page_add_fact(page, hwt_merge_clock(merge) == HWT_CLOCK_TICKS ? "files" : "threads",
		      page_unsigned(page, sources));
	page_add_fact(page, "points", page_unsigned(page, report->points));
	if (migrations || run_ns)
		page_add_fact(page, "migrations",
			      migrations || !report->stream->settings->series.names.count
				      ? page_unsigned(page, migrations)
				      : "none selected");
	if (run_ns) {
		page_add_fact(page, "time on CPUs", report_length_text(report, run_ns));
		page_add_fact(page, "mean busy CPUs",
			      page_number(page, (double)run_ns / (double)span));
	}
	return page->err;
}

static const char *name_inputs(struct trace_report *report, char **operands)
{
	const string_vec *paths = &report->stream->settings->paths;
	size_t count = 0;
	const char *first;

	while (operands[count])
		count++;
	count += paths->count;
	first = paths->count ? paths->items[0] : operands[0];
	return count > 1 ? page_printf(&report->page, "%s and %zu more", first, count - 1) : first;
}

static int draw_page(struct trace_report *report)
{
	const struct hwt_writer_options *output = &report->settings->stream.output;
	const struct terminal_traits traits =
		terminal_traits_of(writer_destination(report->stream->writer)->fd);
	struct text text = { 0 };
	int err;

	if (output_is_format(output, "svg"))
		err = draw_svg(&text, &report->page);
	else if (output_is_format(output, "html"))
		err = draw_html(&text, &report->page);
	else
		err = draw_text(&text, &report->page, &traits);
	err = err ?: writer_text(report->stream->writer, &text);
	text_free(&text);
	return err;
}

int trace_report(struct point_stream *stream, const struct analysis_settings *settings,
		 char **operands)
{
	const struct hwt_writer_options *output = &settings->stream.output;
	struct trace_report report = {
		.settings = settings,
		.stream = stream,
		.is_drawn = !output_is_format(output, "csv") && !output_is_format(output, "jsonl"),
		.page.title = "Trace report",
		.records = { .columns = columns, .column_count = COLUMNS },
		.hz = hwt_merge_clock_hz(stream->merge),
		.source_count = hwt_merge_source_count(stream->merge),
		.series_count = hwt_merge_series_count(stream->merge),
	};
	int err;

	stream->hides_progress &= !report.is_drawn;
	report.page.subtitle = name_inputs(&report, operands);
	err = place_cpus(&report) ?: first_pass(&report);
	err = err ?: choose_bins(&report) ?: assign_cpu_rows(&report);
	if (!err) {
		err = report.is_drawn ? draw_summary(&report) : write_summary(&report);
		warn(&report);
	}
	err = err ?: report_regions(&report) ?: report_occupancy(&report) ?: report_migrations(&report);
	err = err ?: report_values(&report) ?: report_counters(&report);
	/* A selection without a point may still lie within a region, or a thread's sleep. */
	if (!err && is_empty(&report) && !report.has_spans)
		report_warn(&report,
			    page_printf(&report.page, "nothing to report: %s", why_empty(&report)));
	if (!err)
		err = report.is_drawn ? draw_page(&report) : report_record(&report, NULL, NULL);
	listing_free(&report.records);
	page_free(&report.page);
	return err;
}
