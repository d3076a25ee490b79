/* SPDX-License-Identifier: MIT */
/* hwtally trace merge: stat arrays and recordings as one stream in time order. */
#include <signal.h>
#include <unistd.h>

#include "commands/trace/merge_writer.h"
#include "commands/trace/trace.h"

struct format {
	const char *name;
	int (*write)(struct merge_job *job);
	bool can_append;
};

static const struct format formats[] = {
	{ "cfa", write_cfa, false },
	{ "csv", write_csv, true },
	{ "jsonl", write_jsonl, true },
	{ "chrome", write_chrome, false },
};

struct settings {
	struct stream_settings stream;
	const struct format *format;
	const char *path;
	bool append;
};

static int set_format(void *field, const char *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!strcmp(value, formats[i].name)) {
			*(const struct format **)field = &formats[i];
			return 0;
		}
	}
	return error_set(EINVAL, "expected cfa, csv, jsonl or chrome, not '%s'", value);
}

static const struct option output_options[] = {
	{ "format", 0, "FORMAT",
	  "cfa (the default: Cforall's JSON), csv, jsonl, or chrome for Perfetto", set_format,
	  offsetof(struct settings, format) },
	{ "output", 'o', "FILE", "write to FILE; %h, %p and %r are the host, pid and MPI rank",
	  option_set_text, offsetof(struct settings, path) },
	{ "out", 0, "FILE", "the same", option_set_text, offsetof(struct settings, path) },
	{ "append", 0, NULL, "add to FILE instead of replacing it (csv and jsonl)", option_set_flag,
	  offsetof(struct settings, append) },
	{ 0 },
};

static const struct option_group option_groups[] = {
	{ "Input", stream_option_table, offsetof(struct settings, stream) },
	{ "Output", output_options, 0 },
	{ 0 },
};

static int write_merge(struct merge_job *job, const struct settings *settings, char **operands)
{
	const struct destination *destination = &job->out.destination;
	int err = stream_open(&job->stream, &settings->stream, operands);

	if (!err && destination->is_file)
		err = stream_check_output(&job->stream, text_string(&destination->name));
	if (err)
		return err;
	job->series_were_named = settings->stream.series.count;
	job->stream.hides_progress = isatty(destination->fd);
	return settings->format->write(job) ?: bulk_finish(&job->out);
}

static int merge(const struct settings *settings, char **operands)
{
	struct merge_job job;
	int status;

	if (settings->append && !settings->format->can_append) {
		command_say(
			"--append would spoil the one JSON value of %s; use --format csv or jsonl",
			settings->format->name);
		return STATUS_ERROR;
	}
	/* A limit on the size of files is an error to report. */
	signal(SIGXFSZ, SIG_IGN);
	if (bulk_open(&job.out, settings->path, STDOUT_FILENO, settings->append))
		status = command_fail(STATUS_ERROR);
	else
		status = stream_close(&job.stream, write_merge(&job, settings, operands));
	bulk_close(&job.out);
	return status;
}

static int run(char **argv)
{
	struct settings settings = { .format = formats };
	int result = command_parse(&trace_merge_command, argv, &settings);
	int status = STATUS_DONE;

	if (result < 0)
		status = command_fail(STATUS_ERROR);
	else if (!result)
		status = merge(&settings, argv);
	stream_settings_free(&settings.stream);
	return status;
}

const struct command trace_merge_command = {
	.syntax = { .command = "trace merge", .groups = option_groups },
	.summary = "Merge stat arrays and recordings into one stream in time order",
	.operands = "[PATH...]",
	.examples = "  hwtally trace merge --path .cfadata --out merged.json\n"
		    "  hwtally trace merge --format chrome -o run.json run.hwt\n"
		    "  hwtally trace merge --format csv --decode counter --tsc-hz 2.5GHz --to 1s\n",
	.run = run,
};
