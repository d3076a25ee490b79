/* SPDX-License-Identifier: MIT */
#include "commands/compare/settings.h"

#include <string.h>

#include "base/number.h"
#include "shared_options.h"

#define FIELD(name) offsetof(struct compare_settings, name)

static int parse_percent(const char *value, double *share)
{
	const char *end = value;

	if (number_scan_double(&end, share) || (*end && strcmp(end, "%") != 0))
		return error_set(EINVAL, "'%s' is no percentage; write one as 5 or 0.5", value);
	*share /= 100;
	return 0;
}

static int set_percent(void *field, const char *value)
{
	const int err = parse_percent(value, field);

	if (!err && *(double *)field < 0)
		return error_set(ERANGE, "'%s' is negative; give 0 or more percent", value);
	return err;
}

static int set_confidence(void *field, const char *value)
{
	double share;
	const int err = parse_percent(value, &share);

	if (err)
		return err;
	if (share < 0.5 || share > 0.99999)
		return error_set(ERANGE, "'%s' is out of range; give 50 to 99.999 percent", value);
	*(double *)field = 1 - share;
	return 0;
}

static int set_seconds(void *field, const char *value)
{
	const int err = option_parse_duration(value, NS_PER_SECOND, field);

	if (!err && *(uint64_t *)field < NS_PER_MS)
		return error_set(ERANGE, "'%s' is no time; give seconds from 0.001, as in 30",
				 value);
	return err;
}

static int set_seed(void *field, const char *value)
{
	if (number_parse_u64(value, NUMBER_DECIMAL_OR_HEX, field))
		return error_set(EINVAL, "'%s' is no seed; give a whole number from 0", value);
	return 0;
}

static int set_format(void *field, const char *value)
{
	struct compare_settings *settings = field;
	enum output_format *format = &settings->output.format;

	settings->document = !strcmp(value, "markdown") ? DOCUMENT_MARKDOWN
			     : !strcmp(value, "html")	? DOCUMENT_HTML
							: DOCUMENT_NONE;
	if (settings->document == DOCUMENT_NONE &&
	    (output_parse_format(value, format) || *format > OUTPUT_CSV))
		return error_set(EINVAL,
				 "compare has no format '%s'; choose table, markdown, html, jsonl "
				 "or csv",
				 value);
	return 0;
}

static const struct option command_options[] = {
	{ "name", 'n', "NAME", "what to call a command; give one for each, in order",
	  option_add_text, FIELD(names) },
	{ "shell", 0, NULL, "run each command through /bin/sh", option_set_flag, FIELD(shell) },
	{ "prepare", 0, "COMMAND",
	  "run this through /bin/sh before each run, unmeasured; give one, or one for each command",
	  option_add_text, FIELD(preparations) },
	{ "show-output", 0, NULL, "send the commands' output to standard error, not to /dev/null",
	  option_set_flag, FIELD(show_output) },
	{ 0 },
};

static const struct option event_options[] = {
	{ "event", 'e', "EVENTS",
	  "compare these; the default is duration_time, task-clock, peak_memory, page-faults, "
	  "instructions and cycles",
	  option_add_text, FIELD(events) },
	{ "metrics", 'M', "METRICS", "compare these metrics", option_add_text, FIELD(metrics) },
	{ "metric-file", 0, "FILE", "let -M choose among the metrics that FILE defines",
	  option_add_text, FIELD(metric_files) },
	{ "dry-run", 0, NULL, "write the plan of groups, and open nothing", option_set_flag,
	  FIELD(dry_run) },
	{ "strict", 0, NULL, "fail if any reading is missing", option_set_flag, FIELD(strict) },
	{ 0 },
};

static const struct option run_options[] = {
	{ "runs", 'r', "N", "run each command N times; the default is until the answer is clear",
	  option_set_positive, FIELD(runs) },
	{ "warmup", 'w', "N", "first run each N times, unmeasured; the default is 1",
	  option_set_natural, FIELD(warmup) },
	{ "max-time", 0, "SECONDS",
	  "stop after this long; the default is 10, or as long as the first verdict needs",
	  set_seconds, FIELD(max_time_ns) },
	{ "seed", 0, "N", "repeat the same random order", set_seed, FIELD(seed) },
	{ 0 },
};

static const struct option verdict_options[] = {
	{ "tolerance", 0, "PERCENT", "a change within this is 'same'; the default is 1",
	  set_percent, FIELD(tolerance) },
	{ "confidence", 0, "PERCENT", "of all the intervals together; the default is 95",
	  set_confidence, FIELD(risk) },
	{ "fail-above", 0, "PERCENT",
	  "exit 1 if anything surely rose by more, 0 if surely nothing did, and 3 if that is "
	  "unclear",
	  set_percent, FIELD(fail_above) },
	{ "save", 0, "FILE", "keep the runs, as JSON Lines", option_set_text, FIELD(save) },
	{ "baseline", 0, "FILE", "compare with the runs that --save kept", option_set_text,
	  FIELD(baseline) },
	{ 0 },
};

static const struct option result_options[] = {
	{ "format", 0, "FORMAT", "table, markdown, html, jsonl or csv", set_format, 0 },
	{ "output", 'o', "FILE", "write to FILE; %h, %p and %r are the host, pid and MPI rank",
	  option_set_text, FIELD(output.path) },
	{ "append", 0, NULL, "add to FILE instead of replacing it", option_set_flag,
	  FIELD(output.append) },
	{ "verbose", 'v', NULL, "say what is opened, and why", option_count, FIELD(verbose) },
	{ 0 },
};

const struct option_group compare_option_groups[] = {
	{ "Commands", command_options, 0 },
	{ "Readings", event_options, 0 },
	{ "Runs", run_options, 0 },
	{ "Verdicts", verdict_options, 0 },
	{ "Output, to standard output by default", result_options, 0 },
	{ "Machine", machine_option_table, FIELD(machine) },
	{ 0 },
};

static bool is_same_path(const char *a, const char *b)
{
	return a && b && !strcmp(a, b);
}

int settings_check_commands(const struct compare_settings *settings)
{
	const size_t count = settings->commands.count;
	const char *path = settings->output.path;

	if (settings->dry_run && settings->document != DOCUMENT_NONE)
		return error_set(EINVAL,
				 "--dry-run writes a plan; use --format table, jsonl or csv");
	if (settings->dry_run)
		return 0;
	if (!count || (count == 1 && !settings->save && !settings->baseline))
		return error_set(EINVAL, "compare needs two commands, each in quotes, or one with "
					 "--save or --baseline; see 'hwtally compare --help'");
	if (count == 1 && !settings->baseline && settings_have_gate(settings))
		return error_set(EINVAL, "--fail-above has nothing to compare with; add a second "
					 "command or --baseline FILE");
	if (settings->names.count > count)
		return error_set(EINVAL, "there are more names than commands; give one for each");
	if (settings->preparations.count > 1 && settings->preparations.count != count)
		return error_set(
			EINVAL, "give --prepare once, or once for each of the %zu commands", count);
	if (is_same_path(path, settings->save) || is_same_path(path, settings->baseline))
		return error_set(EINVAL,
				 "the results would replace the runs in '%s'; give -o "
				 "another file",
				 path);
	if (settings->document == DOCUMENT_HTML && settings->output.append)
		return error_set(EINVAL, "a page cannot be added to another; leave out --append");
	return 0;
}
