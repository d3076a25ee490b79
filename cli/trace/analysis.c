/* SPDX-License-Identifier: MIT */
#include "trace/analysis.h"

#include <sys/param.h>

#include "format/writer.h"
#include "output.h"

enum {
	ROWS_PER_WRITE = 2048,
};

int report_record(struct trace_report *report, const char *kind, const struct field row[COLUMNS])
{
	struct listing *records = &report->records;
	int *err = &report->page.err;

	if (kind != records->record || records->fields.count >= (size_t)ROWS_PER_WRITE * COLUMNS) {
		if (!*err && records->fields.count)
			*err = writer_listing(report->stream->writer, records);
		records->fields.count = 0;
		arena_free(&records->texts);
	}
	records->record = kind;
	if (!*err && kind)
		*err = listing_add(records, row);
	return *err;
}

int report_bin_record(struct trace_report *report, const struct closed_bin *bin, const char *kind,
		      const char *bin_kind, struct field row[COLUMNS])
{
	if (bin->bins == &report->whole)
		return report_record(report, kind, row);
	row[COLUMN_BIN] = field_whole(bin->index);
	report_put_span(report, bin->start, bin->end, row);
	return report_record(report, bin_kind, row);
}

void report_add_warning(struct trace_report *report, const char *warning)
{
	if (report->is_drawn)
		page_add_warning(&report->page, warning);
	else
		report_record(report, "warning",
			      (struct field[COLUMNS]){ [COLUMN_REASON] = field_text(warning) });
}

void report_warn(struct trace_report *report, const char *warning)
{
	const struct hwt_writer_options *output = &report->settings->stream.output;

	if (output->path || !output_is_format(output, "table"))
		command_say("%s", warning);
	report_add_warning(report, warning);
}

double report_length(const struct trace_report *report, uint64_t length)
{
	return (double)length / (report->hz ? (double)report->hz : 1);
}

const char *report_length_text(struct trace_report *report, uint64_t length)
{
	static const char *const units[] = { "s", "ms", "us", "ns" };
	struct chart_page *page = &report->page;
	double number = report_length(report, length);
	size_t unit = 0;

	if (!report->hz)
		return page_printf(page, "%s tick%s", page_unsigned(page, length),
				   length == 1 ? "" : "s");
	for (; length && number < 1 && unit + 1 < ARRAY_SIZE(units); unit++)
		number *= 1000;
	return page_printf(page, "%s %s", page_number(page, number), units[unit]);
}

const char *report_share_text(struct trace_report *report, uint64_t part, uint64_t whole)
{
	struct text text = { 0 };

	text_add_fixed(&text, 100 * (double)part / (double)whole, 1);
	text_add_char(&text, '%');
	return page_take_text(&report->page, &text);
}

struct heat_side report_time_side(const struct trace_report *report, const struct time_bins *bins)
{
	return (struct heat_side){
		.axis = { .label = "time", .unit = report->hz ? "s" : "ticks" },
		.count = time_bins_index(bins, bins->last) + 1,
		.start = report_length(report, bins->first - report->stream->start),
		.step = report_length(report, bins->width),
	};
}

struct heat_side report_cpu_side(const struct trace_report *report, const char *label)
{
	return (struct heat_side){ .axis.label = label,
				   .count = report->cpu_rows,
				   .names = report->cpu_row_names };
}

void report_put_span(const struct trace_report *report, uint64_t start, uint64_t end,
		     struct field *row)
{
	const uint64_t time = end - report->stream->start;

	if (report->hz) {
		row[COLUMN_TIME] = field_number(report_length(report, time));
		row[COLUMN_ELAPSED] = field_number(report_length(report, end - start));
	}
	if (hwt_merge_clock(report->stream->merge) == HWT_CLOCK_TICKS) {
		row[COLUMN_TIME_TICKS] = field_whole(time);
		row[COLUMN_ELAPSED_TICKS] = field_whole(end - start);
	}
}

void report_put_source(const struct trace_report *report, uint32_t source, struct field *row)
{
	const struct hwt_merge *merge = report->stream->merge;
	const struct field name = field_text(hwt_merge_source_name(merge, source));

	if (hwt_merge_source_kind(merge, source) != HWT_SOURCE_THREAD) {
		row[COLUMN_SOURCE] = name;
		return;
	}
	row[COLUMN_PID] = field_signed(hwt_merge_source_pid(merge, source));
	row[COLUMN_TID] = field_signed(hwt_merge_source_tid(merge, source));
	row[COLUMN_COMM] = name;
}

const char *report_source_text(struct trace_report *report, uint32_t source)
{
	const char *name = hwt_merge_source_name(report->stream->merge, source);
	const int tid = hwt_merge_source_tid(report->stream->merge, source);

	return tid < 0 ? name : page_printf(&report->page, "%s %d", name, tid);
}

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left;
	const struct ranked *b = right;

	if (a->weight != b->weight)
		return a->weight < b->weight ? 1 : -1;
	return (a->index > b->index) - (a->index < b->index);
}

size_t ranking_sort(struct ranked *ranking, size_t count)
{
	qsort(ranking, count, sizeof(*ranking), compare_ranked);
	while (count && !ranking[count - 1].weight)
		count--;
	return count;
}

size_t ranking_top(struct trace_report *report, size_t count, const char *what)
{
	struct chart_page *page = &report->page;
	size_t top = report->settings->top ? (size_t)report->settings->top : DEFAULT_TOP;

	/* A table needs a row for the sum. */
	if (top >= CHART_MOST_ROWS)
		top = CHART_MOST_ROWS - 1;
	if (count <= top || !what)
		return MIN(count, top);
	page_add_note(page, page_printf(page,
					"Of %s %s, the top %zu %s drawn. --top draws up to %d, and "
					"--format csv lists all.",
					page_unsigned(page, count), what, top,
					top == 1 ? "is" : "are", CHART_MOST_ROWS - 1));
	return top;
}

static bool is_possible(const struct trace_report *report, enum decode decode, int64_t value)
{
	const int64_t count = (int64_t)report->cpu_count;

	switch (decode) {
	case DECODE_MIGRATION:
		return value >= 0 && migration_from(value) < count && migration_to(value) < count;
	case DECODE_NUMBER:
		return number_cpu(value) < count;
	case DECODE_SWITCH:
		return switch_cpu(value) < count;
	default:
		return true;
	}
}

int report_pass(struct trace_report *report, unsigned int which, point_visitor *visit,
		void *context)
{
	struct point_stream *stream = report->stream;
	const bool with_context = which & PASS_CONTEXT;
	uint64_t impossible = 0;
	int count;

	stream->includes_earlier = with_context;
	count = stream_rewind(stream);
	while (count >= 0 && (count = stream_next(stream)) > 0) {
		for (const struct hwt_point *point = stream->points; point < stream->points + count;
		     point++) {
			const enum decode decode = stream->decodes[point->series];
			int err = 0;

			if (!(which & DECODED_AS(decode)) ||
			    !(with_context || report->is_selected[point->source]))
				continue;
			if (is_possible(report, decode, point->value))
				err = visit(context, point);
			else
				impossible++;
			if (err)
				return err;
		}
	}
	if (which == PASS_ALL)
		report->impossible = impossible;
	return count;
}

int report_binned_pass(struct trace_report *report, unsigned int which, point_visitor *visit,
		       const struct time_bins *bins, bin_visitor *on_bin, void *context)
{
	bin_totals_init(&report->totals, bins, on_bin, context);
	return bin_totals_finish(&report->totals, report_pass(report, which, visit, context));
}

uint64_t report_size(const struct trace_report *report, enum decode decode)
{
	uint64_t size = 0;

	for (size_t i = 0; i < report->series_count; i++)
		if (report->stream->decodes[i] == decode)
			size += report->series[i].moments.count;
	return size;
}

/* The thread that runs on a CPU. */
struct current_task {
	bool is_running; /* and selected */
	uint32_t source;
	uint64_t since; /* the time before this has been added */
};

/* Turns switches into run times, which are split at the edges of the bins. */
struct run_timer {
	struct trace_report *report;
	uint64_t bin; /* of the last switch */
	struct current_task *tasks; /* of each CPU */
	uint32_t *last_cpus; /* of each source */
	size_t running;
};

static int add_time(struct run_timer *timer, uint32_t cpu, uint64_t until)
{
	struct current_task *task = &timer->tasks[cpu];
	const uint64_t since = task->since;

	if (!task->is_running || until <= since)
		return 0;
	task->since = until;
	return bin_totals_add(&timer->report->totals, since, pair_key(cpu, task->source),
			      (int64_t)(until - since));
}

static int end_bin(struct run_timer *timer)
{
	const uint64_t end = time_bins_end(timer->report->totals.bins, timer->bin++);
	int err = 0;

	for (uint32_t cpu = 0; !err && cpu < timer->report->cpu_count; cpu++)
		err = add_time(timer, cpu, end);
	return err;
}

static int advance(struct run_timer *timer, uint64_t time)
{
	const uint64_t bin = time_bins_index(timer->report->totals.bins, time);
	int err = 0;

	while (!err && timer->running && timer->bin < bin)
		err = end_bin(timer);
	timer->bin = bin;
	return err;
}

static int switch_out(struct run_timer *timer, uint32_t cpu, uint64_t time)
{
	const int err = add_time(timer, cpu, time);

	timer->running -= timer->tasks[cpu].is_running;
	timer->tasks[cpu].is_running = false;
	return err;
}

/* If a switch-out was lost, the run ends at the next switch of its thread or on its CPU. */
static int add_switch(void *context, const struct hwt_point *point)
{
	struct run_timer *timer = context;
	const struct trace_report *report = timer->report;
	const uint64_t time = MAX(point->time, report->whole.first);
	const uint32_t former = timer->last_cpus[point->source];
	const uint32_t cpu = (uint32_t)switch_cpu(point->value);
	int err = advance(timer, time);

	if (!err && timer->tasks[former].source == point->source)
		err = switch_out(timer, former, time);
	if (err ||
	    hwt_merge_series_kind(report->stream->merge, point->series) != HWT_SERIES_SWITCH_IN)
		return err;
	err = switch_out(timer, cpu, time);
	timer->tasks[cpu] =
		(struct current_task){ report->is_selected[point->source], point->source, time };
	timer->last_cpus[point->source] = cpu;
	timer->running += timer->tasks[cpu].is_running;
	return err;
}

bool report_has_series(const struct trace_report *report, enum hwt_series_kind kind)
{
	const struct hwt_merge *merge = report->stream->merge;

	for (uint32_t series = 0; series < report->series_count; series++)
		if (hwt_merge_series_kind(merge, series) == (int)kind &&
		    hwt_merge_series_size(merge, series))
			return true;
	return false;
}

int report_run_times(struct trace_report *report, const struct time_bins *bins, bin_visitor *on_bin,
		     void *context)
{
	struct run_timer timer = { .report = report };
	int err;

	if (!report->has_switches)
		return 0;
	timer.tasks = page_array(&report->page, report->cpu_count, sizeof(*timer.tasks));
	timer.last_cpus = page_array(&report->page, report->source_count, sizeof(*timer.last_cpus));
	if (!timer.tasks || !timer.last_cpus)
		return -ENOMEM;

	bin_totals_init(&report->totals, bins, on_bin, context);
	err = report_pass(report, DECODED_AS(DECODE_SWITCH) | PASS_CONTEXT, add_switch, &timer);
	err = err ?: advance(&timer, bins->last) ?: end_bin(&timer);
	return bin_totals_finish(&report->totals, err);
}
