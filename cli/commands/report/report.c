/* SPDX-License-Identifier: MIT */
/* hwtally report: prints, adds up and combines saved results. */
#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/match.h"
#include "base/number.h"
#include "base/numeral.h"
#include "command.h"
#include "event_request.h"
#include "history.h"
#include "output.h"

enum {
	MAX_MESSAGES = 10 /* about one file's lines */
};

struct report_time {
	bool is_given;
	bool is_unix_time; /* otherwise it is since each measurement's start */
	uint64_t ns;
};

struct report_options {
	struct event_options events;
	string_vec conditions;
	struct report_time from;
	struct report_time to;
	struct hwt_accumulator_options sums;
	bool total;
	bool strict;
	bool verbose;
	int ranks;
	bool combine;
	bool each;
	bool history;
	struct hwt_events_options machine;
	struct hwt_writer_options output;
};

struct report_job {
	struct report_options settings;
	struct stat output_file; /* zeroed if the output is no regular file */
	string_vec paths;
	struct arena arena;
	bool has_several_files;

	struct event_request request;
	string_vec names;
	struct hwt_events *events;
	const char *file_name;
	struct hwt_reader *reader;
	struct hwt_accumulator *accumulator;
	struct hwt_writer *writer;
	bool is_stream;

	size_t read_count; /* of frames and verdicts */
	size_t missing_values;
	bool has_named_missing_ranks;
	bool is_incomplete; /* something was left out, and a message said so */
};

/* Options */

static int add_label(uint64_t *labels, const char *name, size_t length)
{
	const char *known;

	for (enum hwt_label label = 0; (known = hwt_label_name(label)); label++) {
		if (!strncmp(known, name, length) && !known[length]) {
			*labels |= HWT_BY(label);
			return 0;
		}
	}
	error_describe("there is no label '%.*s'; choose from", (int)length, name);
	for (enum hwt_label label = 0; (known = hwt_label_name(label)); label++)
		error_describe("%s%s %s", error_message(), label ? "," : "", known);
	return -EINVAL;
}

static int set_by(void *field, const char *value)
{
	struct hwt_accumulator_options *sums = field;

	sums->flags |= HWT_ACCUMULATOR_GROUP;
	if (!strcmp(value, "none"))
		return 0;
	do {
		const size_t length = strcspn(value, ",");

		if (add_label(&sums->by, value, length))
			return -EINVAL;
		value += length;
	} while (*value++);
	return 0;
}

static bool parse_duration(const char *text, uint64_t *ns)
{
	return !number_parse_duration(text, NS_PER_SECOND, ns) && *ns < INT64_MAX;
}

static int set_every(void *field, const char *value)
{
	if (!parse_duration(value, field) || !*(uint64_t *)field)
		return error_set(
			EINVAL, "'%s' is no length of time; write 500ms, 10s, 5m, 1h or 1d", value);
	return 0;
}

static int set_time(void *field, const char *value)
{
	/* No log is thirty years long, so such a number is a Unix time. */
	const uint64_t least_unix_ns = 1000000000 * NS_PER_SECOND;
	struct report_time *time = field;
	struct numeral numeral;

	*time = (struct report_time){ .is_given = true, .is_unix_time = true };
	if (numeral_date(value, &time->ns) ||
	    (numeral_read(value + (*value == '@'), '.', &numeral) && !strchr(value, ',') &&
	     numeral_seconds(&numeral, &time->ns) && (*value == '@' || time->ns >= least_unix_ns)))
		return 0;
	time->is_unix_time = false;
	if (parse_duration(value + (*value == '+'), &time->ns))
		return 0;
	return error_set(EINVAL,
			 "'%s' is no time; write 2026-01-05T10:00:00Z, a Unix time, or 90s for "
			 "that long after the start",
			 value);
}

#define FIELD(name) offsetof(struct report_options, name)

static const struct option selection_options[] = {
	{ "event", 'e', "NAMES",
	  "only readings of these names, which may hold wildcards; @FILE has one on each line",
	  option_add_text, FIELD(events.events) },
	{ "where", 0, "LABEL=VALUES", "only readings with such a label; != leaves them out",
	  option_add_text, FIELD(conditions) },
	{ "from", 0, "TIME",
	  "only intervals from TIME on: a date, a Unix time, or 90s after the start", set_time,
	  FIELD(from) },
	{ "to", 0, "TIME", "only intervals before TIME", set_time, FIELD(to) },
	{ "strict", 0, NULL, "fail if any reading that is left has no value", option_set_flag,
	  FIELD(strict) },
	{ "verbose", 'v', NULL, "name each file that is read", option_set_flag, FIELD(verbose) },
	{ 0 },
};

static const struct option sum_options[] = {
	{ "by", 0, "LABELS", "add up the counts that agree in these labels; 'none' adds up all",
	  set_by, FIELD(sums) },
	{ "every", 0, "SPAN", "add intervals up into spans of the wall clock, such as 10s or 1h",
	  set_every, FIELD(sums.bin_ns) },
	{ "total", 0, NULL, "add all intervals up", option_set_flag, FIELD(total) },
	{ "metrics", 'M', "METRICS",
	  "compute these from the sums: names, NAME=EXPRESSION or a JSON file", option_add_text,
	  FIELD(events.metrics) },
	{ "metric-file", 0, "FILE", "let -M choose among the metrics that FILE defines",
	  option_add_text, FIELD(events.metric_files) },
	{ 0 },
};

static const struct option rank_options[] = {
	{ "combine", 0, NULL, "combine ranks even if they are in one file", option_set_flag,
	  FIELD(combine) },
	{ "ranks", 0, "N", "the same, and expect N ranks; CSV does not say how many there were",
	  option_set_positive, FIELD(ranks) },
	{ "each", 0, NULL, "do not combine ranks", option_set_flag, FIELD(each) },
	{ 0 },
};

static const struct option history_options[] = {
	{ "history", 0, NULL,
	  "a row for each file, the oldest first, with a chart and the files at which a reading "
	  "stepped",
	  option_set_flag, FIELD(history) },
	{ 0 },
};

static const struct option_group option_groups[] = {
	{ "Choosing", selection_options, 0 },
	{ "Adding up", sum_options, 0 },
	{ "Following many results", history_options, 0 },
	{ "Ranks; the files of a job are combined by default", rank_options, 0 },
	{ "Output, to standard output by default", report_output_options, FIELD(output) },
	{ NULL, tree_output_options, FIELD(output) },
	{ "The machine whose imported metrics -M knows", machine_option_table, FIELD(machine) },
	{ 0 },
};

static int check_settings(const struct report_options *settings)
{
	const uint64_t by_origin = HWT_BY(HWT_LABEL_HOST) | HWT_BY(HWT_LABEL_RANK);
	const struct report_time *from = &settings->from;
	const struct report_time *to = &settings->to;

	if (settings->total && settings->sums.bin_ns)
		return error_set(EINVAL,
				 "--total and --every contradict each other; leave one out");
	if ((settings->combine || settings->ranks) &&
	    (settings->each || settings->sums.by & by_origin))
		return error_set(EINVAL, "--combine and --ranks contradict --each, --by rank and "
					 "--by host; leave one out");
	if (settings->history &&
	    (settings->sums.flags || settings->sums.bin_ns || from->is_given || to->is_given ||
	     settings->combine || settings->ranks || settings->each))
		return error_set(EINVAL,
				 "--history adds up each file as a whole; of the options that "
				 "choose and add, it takes -e, -M and --where");
	if (from->is_given && to->is_given && from->is_unix_time == to->is_unix_time &&
	    from->ns >= to->ns)
		return error_set(EINVAL, "--from must be before --to");
	return 0;
}

/* Operands */

static bool is_output(const struct report_job *job, const struct stat *status)
{
	return S_ISREG(job->output_file.st_mode) && status->st_dev == job->output_file.st_dev &&
	       status->st_ino == job->output_file.st_ino;
}

/* Its files that are not hidden, in the order of their names and numbers. */
static int add_directory(struct report_job *job, const char *path)
{
	const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
	const size_t first = job->paths.count;
	struct dirent **entries;
	const int count = scandir(path, &entries, NULL, versionsort);
	int err = 0;

	if (count < 0)
		return error_from_errno("cannot read '%s'", path);
	job->has_several_files = true;
	for (int i = 0; i < count; i++) {
		const char *file =
			arena_printf(&job->arena, "%s%s%s", path, slash, entries[i]->d_name);
		struct stat status;

		if (!file)
			err = -ENOMEM;
		else if (*entries[i]->d_name != '.' &&
			 (stat(file, &status) ||
			  (S_ISREG(status.st_mode) && !is_output(job, &status))))
			err = err ?: vec_push(&job->paths, file);
		free(entries[i]);
	}
	free(entries);
	if (!err && job->paths.count == first)
		return error_set(ENOENT, "the directory '%s' holds no files", path);
	return err;
}

static int find_files(struct report_job *job, char **operands)
{
	const char *output = job->settings.output.path;
	int err = 0;

	if (!*operands)
		return error_set(EINVAL,
				 "name the files or directories to read, or - for standard input");
	if (output ? stat(output, &job->output_file) : fstat(STDOUT_FILENO, &job->output_file))
		job->output_file.st_mode = 0;
	for (; !err && *operands; operands++) {
		struct stat status;

		if (strcmp(*operands, "-") != 0 ? stat(*operands, &status)
						: fstat(STDIN_FILENO, &status))
			return error_from_errno("cannot read '%s'", *operands);
		if (is_output(job, &status))
			return error_set(EINVAL,
					 "'%s' is both read and written; write to another file",
					 *operands);
		err = S_ISDIR(status.st_mode) ? add_directory(job, *operands)
					      : vec_push(&job->paths, *operands);
	}
	job->has_several_files |= job->paths.count > 1;
	return err;
}

/* Writing */

/* Opens the writer for the first result, which is NULL for a verdict. */
static int open_writer(struct report_job *job, const struct hwt_frame *first, bool is_sum)
{
	struct hwt_writer_options options = job->settings.output;
	struct hwt_reader_info file = { .size = sizeof(file) };
	struct hwt_frame_info info = { .size = sizeof(info) };
	struct hwt_meta meta = { .size = sizeof(meta), .flags = HWT_META_SAVED };
	char ranks[32];

	if (hwt_reader_get_info(job->reader, &file) || (first && hwt_frame_get_info(first, &info)))
		return -EINVAL;
	if (!job->has_several_files && !info.ranks)
		meta = *file.meta;
	meta.flags = HWT_META_SAVED;
	meta.command = meta.command ? meta.command : "report";
	meta.started_unix_ns = is_sum && info.unix_ns ? info.unix_ns - hwt_frame_time_ns(first)
						      : file.meta->started_unix_ns;
	(void)snprintf(ranks, sizeof(ranks), "%zu rank%s", (size_t)info.ranks,
		       info.ranks == 1 ? "" : "s");
	meta.subject = info.ranks ? ranks : job->has_several_files ? "several files" : file.name;
	if (job->settings.sums.bin_ns || (first && !is_sum && file.is_stream))
		options.flags |= HWT_WRITER_STREAM;
	options.meta = &meta;
	job->is_stream = options.flags & HWT_WRITER_STREAM;
	return output_open(&options, &job->writer);
}

static void count_missing(struct report_job *job, const struct hwt_frame *frame)
{
	for (size_t i = 0; job->settings.strict && i < hwt_frame_size(frame); i++)
		job->missing_values +=
			hwt_reading_value(hwt_frame_reading(frame, i), &(double){ 0 }) != 0;
}

/* Writes the accumulator's next result. Returns 1, or 0 if there is none. */
static int write_next(struct report_job *job, bool is_sum)
{
	struct hwt_frame_info info = { .size = sizeof(info) };
	const struct hwt_frame *frame;
	const char *remark;
	const char *code;
	int err = hwt_accumulator_next(job->accumulator, &frame);

	if (err <= 0)
		return err;
	/* Findings come last, and are left out if no reading was selected. */
	if (!job->writer && !hwt_frame_size(frame) && hwt_frame_finding(frame, 0, NULL))
		return 1;
	err = job->writer ? 0 : open_writer(job, frame, is_sum);
	if (err || hwt_frame_get_info(frame, &info))
		return err ? err : -EINVAL;
	if (info.span == HWT_SPAN_INTERVAL && !job->is_stream)
		return error_set(EINVAL,
				 "%s holds intervals, which cannot follow totals; add --total, or "
				 "report it by itself",
				 job->file_name);
	count_missing(job, frame);
	for (size_t i = 0; info.ranks && (remark = hwt_frame_remark(frame, i, &code)); i++) {
		if (strcmp(code, "ranks_missing") != 0 || job->has_named_missing_ranks)
			continue;
		command_say("%s, so the statistics are partial", remark);
		job->has_named_missing_ranks = job->is_incomplete = true;
	}
	err = hwt_writer_write(job->writer, frame);
	return err ? err : 1;
}

static int write_verdict(void *data, const char *type, const struct hwt_saved_field *fields,
			 size_t count)
{
	struct report_job *job = data;
	const char *name = NULL;
	bool is_selected;
	int err;

	if (strcmp(type, "verdict") != 0)
		return 0;
	job->read_count++;
	for (size_t i = 0; i < count; i++)
		name = strcmp(fields[i].name, "name") != 0 ? name : fields[i].value;
	is_selected = !name || !job->names.count;
	vec_for_each(list, &job->names)
		is_selected = is_selected || match_list(*list, name, true);
	if (!is_selected)
		return 0;
	err = job->writer ? 0 : open_writer(job, NULL, false);
	return err ? err : hwt_writer_add_record(job->writer, type, fields, count);
}

/* Reading */

static void warn_of_error(struct report_job *job)
{
	command_say("%s", hwt_error_message());
	job->is_incomplete = true;
}

static int read_file(struct report_job *job, const char *path)
{
	const struct hwt_reader_options options = { .size = sizeof(options),
						    .record = write_verdict,
						    .record_data = job };
	const struct hwt_frame *frame;
	size_t damaged = 0;
	int result;

	hwt_reader_close(job->reader);
	job->reader = NULL;
	job->file_name = strcmp(path, "-") != 0 ? path : "standard input";
	result = hwt_reader_open(path, &options, &job->reader);
	if (!result && job->settings.verbose)
		command_say("read %s", job->file_name);
	while (result >= 0 && (result = hwt_reader_next(job->reader, &frame))) {
		job->read_count += result > 0;
		if (result > 0)
			result = hwt_accumulator_add(job->accumulator, frame, job->reader);
		if (result > 0)
			result = write_next(job, false);
		if (result == -EEXIST || (result == -EBADMSG && damaged++ < MAX_MESSAGES))
			warn_of_error(job);
		if (result == -EEXIST || result == -EBADMSG)
			result = 0;
	}
	if (damaged > MAX_MESSAGES)
		command_say("%s: %zu damaged lines in all were left out", job->file_name, damaged);
	/* A rank that was killed leaves an empty file, which must not hide the others. */
	if (result == -ENODATA && job->has_several_files) {
		warn_of_error(job);
		result = 0;
	}
	return result ? result : hwt_accumulator_add(job->accumulator, NULL, job->reader);
}

/* A simulated baseline has hundreds of functions. Records keep them, so that a copy is whole. */
static int hide_functions(struct report_options *settings)
{
	bool are_wanted = settings->sums.by & HWT_BY(HWT_LABEL_FUNCTION) ||
			  output_is_format(&settings->output, "jsonl") ||
			  output_is_format(&settings->output, "csv");

	vec_for_each(condition, &settings->conditions)
		are_wanted |= match_has_prefix(*condition, "function");
	return are_wanted ? 0 : vec_push(&settings->conditions, "function!=*");
}

static int make_accumulator(struct report_job *job)
{
	const struct report_options *settings = &job->settings;
	struct hwt_accumulator_options options = settings->sums;
	/* These show the last value of each reading, which would be that of the last run. */
	const bool shows_last = output_is_format(&settings->output, "html") ||
				output_is_format(&settings->output, "prometheus");
	int err = hwt_events_new(&settings->machine, &job->events);

	err = err ? err : event_request_read(&job->request, &settings->events, job->events);
	vec_for_each(line, &job->request.lines)
		err = err ? err : vec_push(&job->names, line->text);
	options.size = sizeof(options);
	options.mode =
		settings->total || options.bin_ns ? HWT_ACCUMULATE_TOTAL : HWT_ACCUMULATE_AUTO;
	options.flags |= HWT_ACCUMULATOR_THROTTLING |
			 (settings->combine ? HWT_ACCUMULATOR_RANKS : 0) |
			 (settings->each ? HWT_ACCUMULATOR_EACH_RANK : 0) |
			 (job->has_several_files ? HWT_ACCUMULATOR_SEVERAL_FILES : 0) |
			 (shows_last ? HWT_ACCUMULATOR_MEDIANS : 0) |
			 (settings->from.is_unix_time ? HWT_ACCUMULATOR_FROM_UNIX_TIME : 0) |
			 (settings->to.is_unix_time ? HWT_ACCUMULATOR_TO_UNIX_TIME : 0);
	if (settings->history) {
		options.mode = HWT_ACCUMULATE_FRAMES;
		options.flags = 0;
	}
	options.from_ns = settings->from.ns;
	options.to_ns = settings->to.is_given && !settings->to.ns ? 1 : settings->to.ns;
	options.conditions = settings->conditions.items;
	options.condition_count = settings->conditions.count;
	options.names = job->names.items;
	options.name_count = job->names.count;
	options.metrics = text_string(&job->request.metric_names);
	options.events = job->events;
	options.ranks = (uint64_t)settings->ranks;
	return err ? err : hwt_accumulator_new(&options, &job->accumulator);
}

static int report(struct report_job *job)
{
	struct hwt_writer *unused = NULL;
	/*
	 * The real writer needs the first result's meta record. This one checks the output before
	 * any file is read, and stays open so that a FIFO's reader sees no early end.
	 */
	int err = hwt_writer_open(&job->settings.output, &unused) ?: make_accumulator(job);
	int close_err;

	for (size_t i = 0; !err && i < job->paths.count; i++)
		err = read_file(job, job->paths.items[i]);
	if (!err && !job->read_count)
		err = error_set(ENODATA, "there are no readings in %s",
				job->has_several_files ? "these files" : job->paths.items[0]);
	while (!err && (err = write_next(job, true)) > 0)
		err = 0;
	if (!err && !job->writer) {
		command_say("no reading is left; see what the files hold without -e, --where, "
			    "--from and --to");
		job->is_incomplete = true;
	}
	close_err = hwt_writer_close(job->writer, err);
	hwt_writer_close(unused, true);
	return err ? err : close_err;
}

/* A comparison of saved runs has the medians of any kind of file. The accumulator chooses. */
static int add_to_history(struct report_job *job, struct history *history, size_t position)
{
	const struct hwt_comparison_options options = { .size = sizeof(options),
							.saved = job->paths.items[position] };
	struct hwt_comparison_result result = { .size = sizeof(result) };
	struct hwt_comparison *comparison = NULL;
	const struct hwt_frame *frame;
	int err = hwt_comparison_new(&options, &comparison)
			  ?: hwt_comparison_finish(comparison, &result);

	if (!err && job->settings.verbose)
		command_say("read %s", options.saved);
	if (result.damaged_lines)
		command_say("%s", result.warnings[0]);
	job->is_incomplete |= result.damaged_lines > 0;
	for (size_t i = 0; err >= 0 && hwt_comparison_frame(comparison, i, 0, &frame) == 1; i++) {
		err = hwt_accumulator_add(job->accumulator, frame, NULL);
		if (err > 0)
			err = hwt_accumulator_next(job->accumulator, &frame);
		if (err <= 0)
			continue;
		count_missing(job, frame);
		err = history_add(history, position, frame, result.contender_count > 1);
	}
	hwt_comparison_free(comparison);
	/* A job that failed leaves an empty file, which must not hide the others. */
	if (err != -ENODATA)
		return err;
	warn_of_error(job);
	return 0;
}

static int report_history(struct report_job *job)
{
	struct history *history = history_new(job->paths.items, job->paths.count);
	int err;

	if (!history)
		return error_no_memory();
	err = output_open_writer(&job->settings.output, "report", &job->settings.machine,
				 &job->writer)
		      ?: make_accumulator(job);
	for (size_t i = 0; !err && i < job->paths.count; i++)
		err = add_to_history(job, history, i);
	err = err ?: history_write(history, job->writer);
	history_free(history);
	return hwt_writer_close(job->writer, err) ?: err;
}

static int report_main(char **argv)
{
	struct report_job job = { .settings = { .machine.size = sizeof(job.settings.machine),
						.output.size = sizeof(job.settings.output) } };
	int result = command_parse(&report_command, argv, &job.settings);

	result = result ? result : check_settings(&job.settings);
	result = result ? result : hide_functions(&job.settings);
	result = result ? result : find_files(&job, argv);
	if (!result)
		result = job.settings.history ? report_history(&job) : report(&job);
	if (!result && job.missing_values)
		result = error_set(ENODATA,
				   "--strict: readings without a value: %zu; their rows say why",
				   job.missing_values);
	if (result < 0)
		result = command_fail(STATUS_ERROR);
	else
		result = job.is_incomplete ? STATUS_NO : STATUS_DONE;
	hwt_accumulator_free(job.accumulator);
	hwt_reader_close(job.reader);
	hwt_events_free(job.events);
	event_request_free(&job.request);
	event_options_free(&job.settings.events);
	vec_free(&job.settings.conditions);
	vec_free(&job.names);
	vec_free(&job.paths);
	arena_free(&job.arena);
	return result;
}

const struct command report_command = {
	.syntax = { .command = "report", .groups = option_groups },
	.summary = "Print, add up or combine saved results, hwtally's or perf's",
	.operands = "FILE|DIR|-...",
	.examples = "  hwtally report counts.jsonl\n"
		    "  hwtally report --by comm --total -M ipc top.csv\n"
		    "  hwtally report --every 1m --by none --from 2026-01-05T10:00Z logs/\n"
		    "  hwtally report job/rank-*.jsonl\n"
		    "  hwtally report --history -e instructions results/\n",
	.run = report_main,
};
