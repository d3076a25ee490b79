/* SPDX-License-Identifier: MIT */
#include "commands/top/settings.h"

#include <unistd.h>

#include "shared_options.h"

#define FIELD(name) offsetof(struct top_settings, name)

/* Even "--format table" asks for a stream. */
#define FORMAT_NOT_GIVEN ((enum output_format) ~0U)

static const struct option column_options[] = {
	{ "event", 'e', "EVENTS", "a column for each; @FILE reads one from each line",
	  option_add_text, FIELD(events) },
	{ "metrics", 'M', "METRICS", "a column for each metric; NAME=EXPRESSION defines one",
	  option_add_text, FIELD(metrics) },
	{ "metric-file", 0, "FILE", "let -M choose among the metrics that FILE defines",
	  option_add_text, FIELD(metric_files) },
	{ "dry-run", 0, NULL, "write the plan of groups, and open nothing", option_set_flag,
	  FIELD(dry_run) },
	{ 0 },
};

static const struct option row_options[] = {
	{ "pid", 'p', "PIDS", "only these processes, and those that they start", option_add_ids,
	  FIELD(pids) },
	{ "name", 0, "NAMES", "only the processes of these programs, now or later", option_add_text,
	  FIELD(name_lists) },
	{ "sort", 0, "KEY", "by an event, a metric, pid or comm; by default the first column",
	  option_set_text, FIELD(sort) },
	{ "per-thread", 'H', NULL, "start with every process opened into its threads",
	  option_set_flag, FIELD(opens_threads) },
	{ 0 },
};

static const struct option time_options[] = {
	{ "interval-print", 'I', "MS", "read the counters every MS milliseconds; by default 1000",
	  option_set_ms, FIELD(interval_ms) },
	{ "interval-count", 0, "N", "end after N intervals", option_set_positive,
	  FIELD(interval_count) },
	{ "timeout", 0, "MS", "end after MS milliseconds", option_set_ms, FIELD(timeout_ms) },
	{ "totals", 0, NULL, "show totals since the start, in place of rates", option_set_flag,
	  FIELD(shows_totals) },
	{ 0 },
};

static const struct option stream_options[] = {
	{ "strict", 0, NULL, "fail at the end if any reading was missing", option_set_flag,
	  FIELD(strict) },
	{ 0 },
};

static const struct option log_options[] = {
	{ "verbose", 'v', NULL, "say what is opened, and why", option_set_flag, FIELD(verbose) },
	{ 0 },
};

const struct option_group top_option_groups[] = {
	{ "Columns", column_options, 0 },
	{ "Rows", row_options, 0 },
	{ "Time", time_options, 0 },
	{ "A stream of frames in place of the screen, as off a terminal", output_option_table,
	  FIELD(output) },
	{ NULL, stream_options, 0 },
	{ "Machine", machine_option_table, FIELD(machine) },
	{ NULL, log_options, 0 },
	{ 0 },
};

void top_settings_init(struct top_settings *settings)
{
	*settings = (struct top_settings){
		.interval_ms = 1000,
		.output = { .format = FORMAT_NOT_GIVEN, .fd = STDOUT_FILENO, .stream = true },
		.machine = { .size = sizeof(settings->machine) },
	};
}

int top_settings_resolve(struct top_settings *settings)
{
	struct output_options *output = &settings->output;

	if (settings->pids.count && settings->name_lists.count)
		return error_set(EINVAL, "-p and --name contradict each other; leave one out");
	if (settings->metric_files.count && !settings->metrics.count)
		return error_set(EINVAL, "--metric-file only defines metrics; choose among them "
					 "with -M NAME, or take them all with -M @FILE");
	if (output->append && !output->path)
		return error_set(EINVAL, "--append needs a file; add -o FILE");

	settings->wants_stream =
		output->path || settings->strict || output->format != FORMAT_NOT_GIVEN;
	if (output->format == FORMAT_NOT_GIVEN)
		output->format = OUTPUT_TABLE;
	return options_split_programs(&settings->name_lists, &settings->arena, &settings->programs);
}

void top_settings_describe(const struct top_settings *settings, struct text *out)
{
	if (settings->pids.count)
		text_add(out, settings->pids.count == 1 ? "process" : "processes");
	else if (settings->programs.count)
		text_add(out, settings->programs.count == 1 ? "program" : "programs");
	else
		text_add(out, "all processes");
	for (size_t i = 0; i < settings->pids.count; i++)
		text_printf(out, "%c%d", i ? ',' : ' ', settings->pids.items[i]);
	for (size_t i = 0; i < settings->programs.count; i++)
		text_printf(out, "%c%s", i ? ',' : ' ', settings->programs.items[i]);
}

void top_settings_free(struct top_settings *settings)
{
	vec_free(&settings->events);
	vec_free(&settings->metrics);
	vec_free(&settings->metric_files);
	vec_free(&settings->pids);
	vec_free(&settings->name_lists);
	vec_free(&settings->programs);
	arena_free(&settings->arena);
}
