/* SPDX-License-Identifier: MIT */
#include "output.h"

#include <string.h>
#include <unistd.h>

#include "draw/page.h"
#include "format/writer.h"
#include "frame/pivot.h"

/* Our own formats can only be chosen through --format, so a run without it registers none. */
static const char *format_name(unsigned int contents, size_t position)
{
	static const struct format *const own_formats[] = { &html_writer, NULL };
	const struct format *format;

	format_register(own_formats);
	format = format_at(contents, position);
	return format ? format->name : NULL;
}

OPTION_FLAG_SETTER(set_append, HWT_WRITER_APPEND)

#define FIELD(name) offsetof(struct hwt_writer_options, name)

#define OUTPUT_OPTIONS(table, contents)                                                           \
	static const char *table##_format(size_t position)                                        \
	{                                                                                         \
		return format_name(contents, position);                                           \
	}                                                                                         \
	const struct option table[] = {                                                           \
		{ "format", 0, "FORMAT", "", option_set_text, FIELD(format), table##_format },    \
		{ "output", 'o', "FILE",                                                          \
		  "write to FILE; %h, %p and %r are the host, pid and MPI rank", option_set_text, \
		  FIELD(path) },                                                                  \
		{ "append", 0, NULL, "add to FILE instead of replacing it", set_append,           \
		  FIELD(flags) },                                                                 \
		{ 0 },                                                                            \
	}

OUTPUT_OPTIONS(count_output_options, FORMAT_COUNTS);
OUTPUT_OPTIONS(sensor_output_options, FORMAT_SENSORS);
OUTPUT_OPTIONS(report_output_options, FORMAT_COUNTS | FORMAT_SENSORS);
OUTPUT_OPTIONS(bench_output_options, FORMAT_BENCHMARKS);
OUTPUT_OPTIONS(listing_output_options, FORMAT_LISTINGS);
OUTPUT_OPTIONS(comparison_output_options, FORMAT_COMPARISON);
OUTPUT_OPTIONS(trace_point_output_options, FORMAT_TRACE_POINTS);
OUTPUT_OPTIONS(trace_report_output_options, FORMAT_TRACE_REPORT);

OPTION_FLAG_SETTER(set_all_nodes, HWT_WRITER_ALL_NODES)

const struct option tree_output_options[] = {
	{ "all-nodes", 0, NULL,
	  "show the nodes of a top-down tree that are under their thresholds too", set_all_nodes,
	  offsetof(struct hwt_writer_options, flags) },
	{ 0 },
};

bool output_is_format(const struct hwt_writer_options *options, const char *name)
{
	return !strcmp(options->format ? options->format : "table", name);
}

int output_open(const struct hwt_writer_options *options, struct hwt_writer **writer)
{
	const int err = hwt_writer_open(options, writer);

	if (!err)
		writer_hold_snippets(*writer);
	return err;
}

int output_open_writer(const struct hwt_writer_options *options, const char *command,
		       const struct hwt_events_options *machine, struct hwt_writer **writer)
{
	const struct hwt_meta meta = { .size = sizeof(meta), .command = command };
	struct hwt_writer_options own = *options;

	own.size = sizeof(own);
	own.meta = &meta;
	own.procfs = machine->procfs;
	return output_open(&own, writer);
}

static void describe_ids(const int *ids, size_t count, const char *one, const char *several,
			 struct text *subject)
{
	if (count)
		text_add(subject, count == 1 ? one : several);
	for (size_t i = 0; i < count; i++)
		text_printf(subject, "%c%d", i ? ',' : ' ', ids[i]);
}

static void describe_words(const char *const *argv, struct text *subject)
{
	for (const char *const *word = argv; *word; word++) {
		text_add_char(subject, word == argv ? '\'' : ' ');
		text_add(subject, *word);
	}
	text_add_char(subject, '\'');
}

void output_describe_target(const struct hwt_counters_options *counters, const char *const *argv,
			    struct text *subject)
{
	const char *cpus = counters->cpus;

	if (counters->program_count) {
		text_add(subject, counters->program_count == 1 ? "program " : "programs ");
		for (size_t i = 0; i < counters->program_count; i++)
			text_printf(subject, "%s%s", i ? ", " : "", counters->programs[i]);
	} else if (counters->pid_count || counters->tid_count) {
		describe_ids(counters->pids, counters->pid_count, "process", "processes", subject);
		text_add(subject, counters->pid_count && counters->tid_count ? " and " : "");
		describe_ids(counters->tids, counters->tid_count, "thread", "threads", subject);
	} else if (cpus && !strcmp(cpus, "all")) {
		text_add(subject, "all CPUs");
	} else if (cpus) {
		text_printf(subject, "CPU%s %s", strpbrk(cpus, ",-") ? "s" : "", cpus);
	} else if (argv) {
		describe_words(argv, subject);
	} else {
		text_add(subject, counters->flags & HWT_COUNTERS_ALL_PROGRAMS ? "all processes"
									      : "this host");
	}
}

bool output_is_rank(void)
{
	return rank_from_environment().is_launched;
}

bool output_is_first_rank(void)
{
	const struct job_rank rank = rank_from_environment();

	return rank_leads_host(&rank);
}

void output_add_rank(struct hwt_writer_options *options, bool is_idle, struct text *subject)
{
	const struct job_rank rank = rank_from_environment();

	if (!rank.is_launched)
		return;
	options->flags |= HWT_WRITER_RANK;
	text_printf(subject, ", rank %d", rank.number);
	if (rank.count)
		text_printf(subject, " of %d", rank.count);
	if (is_idle) {
		text_add(subject, " (its host's first rank has the readings)");
		options->path = rank_path_without_readings(&rank, options->path);
	}
}

const struct hwt_meta *output_get_meta(const struct hwt_writer *writer)
{
	return writer_meta(writer);
}

int output_write_bytes(void *writer, const void *bytes, size_t size)
{
	return destination_write(writer_destination(writer), bytes, size);
}

const char *output_name(struct hwt_writer *writer)
{
	return text_string(&writer_destination(writer)->name);
}

bool output_is_terminal(struct hwt_writer *writer)
{
	const int fd = writer_destination(writer)->fd;

	return fd >= 0 && isatty(fd);
}

int output_check_sort_key(const char *sort_key, struct hwt_counters *counters)
{
	const struct hwt_frame *frame;
	struct pivot pivot = { 0 };
	struct pivot_key key;
	int err = hwt_counters_read(counters, HWT_SPAN_TOTAL, &frame);

	if (!err)
		err = pivot_build(&pivot, frame) ?: pivot_find_key(&pivot, sort_key, &key);
	pivot_free(&pivot);
	return err;
}

int output_write_benchmark(struct hwt_writer *writer, const char *name, const char *parameter,
			   bool shows_bounds, const struct hwt_frame *frame)
{
	struct text subject = { 0 };
	int err;

	if (parameter)
		text_printf(&subject, "%s %s", name, parameter);
	writer_set_bounds(writer, shows_bounds);
	err = text_check(&subject) ?: hwt_writer_begin(writer, parameter ? subject.bytes : name);
	text_free(&subject);
	return err ? err : hwt_writer_write(writer, frame);
}

int output_write_failed_benchmark(struct hwt_writer *writer, const char *name,
				  const char *parameter)
{
	struct hwt_reading reading = { .name = "error",
				       .unit = "",
				       .kind = HWT_READING_RATIO,
				       .status = HWT_STATUS_NOT_COUNTED,
				       .reason = error_message() };
	const struct hwt_frame frame = { .readings = { .items = &reading, .count = 1 } };

	labels_set_text(&reading.labels, HWT_LABEL_BENCHMARK, name);
	labels_set_text(&reading.labels, HWT_LABEL_PARAMETER, parameter);
	return output_write_benchmark(writer, name, parameter, false, &frame);
}
