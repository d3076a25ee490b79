/* SPDX-License-Identifier: MIT */
/* hwtally compare: decides whether commands, or a command and a saved baseline, differ. */
#include <string.h>

#include "base/match.h"
#include "base/number.h"
#include "draw/comparison.h"
#include "dry_run.h"
#include "event_request.h"
#include "measurement.h"
#include "output.h"

struct compare_settings {
	struct hwt_comparison_options options;
	string_vec names;
	string_vec preparations;
	struct event_options request;
	bool dry_run;
	bool verbose;
	const char *save;
	struct hwt_writer_options output;
	struct hwt_events_options machine;
};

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
	*(double *)field = share;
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
	struct hwt_comparison_options *options = field;

	options->flags |= HWT_COMPARISON_SEED;
	if (number_parse_u64(value, NUMBER_DECIMAL_OR_HEX, &options->seed))
		return error_set(EINVAL, "'%s' is no seed; give a whole number from 0", value);
	return 0;
}

static int set_gate(void *field, const char *value)
{
	struct hwt_comparison_options *options = field;

	options->flags |= HWT_COMPARISON_GATE;
	return set_percent(&options->fail_above, value);
}

OPTION_FLAG_SETTER(set_shell, HWT_COMPARISON_SHELL)
OPTION_FLAG_SETTER(set_show_output, HWT_COMPARISON_SHOW_OUTPUT)
OPTION_FLAG_SETTER(set_strict, HWT_COMPARISON_STRICT)

static const struct option command_options[] = {
	{ "name", 'n', "NAME", "what to call a command; give one for each, in order",
	  option_add_text, FIELD(names) },
	{ "shell", 0, NULL, "run each command through /bin/sh", set_shell, FIELD(options.flags) },
	{ "prepare", 0, "COMMAND",
	  "run this through /bin/sh before each run, unmeasured; give one, or one for each command",
	  option_add_text, FIELD(preparations) },
	{ "show-output", 0, NULL, "send the commands' output to standard error, not to /dev/null",
	  set_show_output, FIELD(options.flags) },
	{ 0 },
};

static const struct option reading_options[] = {
	{ "event", 'e', "EVENTS",
	  "compare these; the default is duration_time, task-clock, peak_memory, page-faults, "
	  "instructions and cycles",
	  option_add_text, FIELD(request.events) },
	{ "metrics", 'M', "METRICS", "compare these metrics", option_add_text,
	  FIELD(request.metrics) },
	{ "metric-file", 0, "FILE", "let -M choose among the metrics that FILE defines",
	  option_add_text, FIELD(request.metric_files) },
	{ "dry-run", 0, NULL, "write the plan of groups, and open nothing", option_set_flag,
	  FIELD(dry_run) },
	{ "strict", 0, NULL, "fail if any reading is missing", set_strict, FIELD(options.flags) },
	{ 0 },
};

static const struct option run_options[] = {
	{ "runs", 'r', "N", "run each command N times; the default is until the answer is clear",
	  option_set_positive, FIELD(options.runs) },
	{ "warmup", 'w', "N", "first run each N times, unmeasured; the default is 1",
	  option_set_natural, FIELD(options.warmup) },
	{ "max-time", 0, "SECONDS",
	  "stop after this long; the default is 10, or as long as the first verdict needs",
	  set_seconds, FIELD(options.max_time_ns) },
	{ "seed", 0, "N", "repeat the same random order", set_seed, FIELD(options) },
	{ 0 },
};

static const struct option verdict_options[] = {
	{ "tolerance", 0, "PERCENT", "a change within this is 'same'; the default is 1",
	  set_percent, FIELD(options.tolerance) },
	{ "confidence", 0, "PERCENT", "of all the intervals together; the default is 95",
	  set_confidence, FIELD(options.confidence) },
	{ "fail-above", 0, "PERCENT",
	  "exit 1 if anything surely rose by more, 0 if surely nothing did, and 3 if that is "
	  "unclear",
	  set_gate, FIELD(options) },
	{ "save", 0, "FILE", "keep the runs, as JSON Lines", option_set_text, FIELD(save) },
	{ "baseline", 0, "FILE", "compare with the runs that --save kept", option_set_text,
	  FIELD(options.baseline) },
	{ 0 },
};

static const struct option_group option_groups[] = {
	{ "Commands", command_options, 0 },
	{ "Readings", reading_options, 0 },
	{ NULL, verbose_option_table, FIELD(verbose) },
	{ "Runs", run_options, 0 },
	{ "Verdicts", verdict_options, 0 },
	{ "Output, to standard output by default", comparison_output_options, FIELD(output) },
	{ "Machine", machine_option_table, FIELD(machine) },
	{ 0 },
};

static const struct lacking_option hyperfine_options[] = {
	{ "no-shell", 'N', "there is no shell without --shell, so leave it out" },
	{ "min-runs", 'm', "use --runs, or let the verdict decide" },
	{ "max-runs", 0, "use --runs or --max-time" },
	{ "command-name", 0, "use --name" },
	{ "ignore-failure", 'i', "use --shell, and end the command with '|| true'" },
	{ "export-json", 0, "use --format jsonl -o FILE, or --save FILE for every run" },
	{ "export-csv", 0, "use --format csv -o FILE" },
	{ "export-markdown", 0, "use --format markdown -o FILE" },
	{ "" },
};

static int check_settings(const struct compare_settings *settings)
{
	const size_t count = settings->options.count;
	const char *baseline = settings->options.baseline;
	const bool is_html = output_is_format(&settings->output, "html");
	const char *path = settings->output.path;

	if (settings->dry_run && (is_html || output_is_format(&settings->output, "markdown")))
		return error_set(EINVAL,
				 "--dry-run writes a plan; use --format table, jsonl or csv");
	if (settings->dry_run)
		return 0;
	if (!count || (count == 1 && !settings->save && !baseline))
		return error_set(EINVAL, "compare needs two commands, each in quotes, or one with "
					 "--save or --baseline; see 'hwtally compare --help'");
	if (count == 1 && !baseline && (settings->options.flags & HWT_COMPARISON_GATE))
		return error_set(EINVAL, "--fail-above has nothing to compare with; add a second "
					 "command or --baseline FILE");
	if (settings->names.count > count)
		return error_set(EINVAL, "there are more names than commands; give one for each");
	if (settings->preparations.count > 1 && settings->preparations.count != count)
		return error_set(
			EINVAL, "give --prepare once, or once for each of the %zu commands", count);
	if (path && (match_equal(path, settings->save) || match_equal(path, baseline)))
		return error_set(EINVAL,
				 "the results would replace the runs in '%s'; give -o another file",
				 path);
	if (is_html && (settings->output.flags & HWT_WRITER_APPEND))
		return error_set(EINVAL, "a page cannot be added to another; leave out --append");
	return 0;
}

static bool has_request(const struct compare_settings *settings)
{
	return settings->request.events.count || settings->request.metrics.count;
}

static int dry_run(struct compare_settings *settings)
{
	struct hwt_events *events = NULL;
	int err = has_request(settings)
			  ? 0
			  : vec_push(&settings->request.events, HWT_COMPARISON_EVENTS);

	if (!err)
		err = event_options_resolve(&settings->request, &settings->machine, &events);
	if (!err)
		err = dry_run_command("compare", events, &settings->machine, &settings->output);
	hwt_events_free(events);
	return err ? command_fail(STATUS_ERROR) : STATUS_DONE;
}

static int wait_for_command(void *data, struct hwt_workload *workload,
			    struct hwt_counters *counters, uint64_t deadline_ns)
{
	struct measurement *m = data;
	int err;

	m->workload = workload;
	m->counters = counters;
	m->timeout_at_ns = deadline_ns;
	err = measurement_wait(m);
	if (err)
		return err;
	/* Ctrl-C also reaches the command, whose exit may be seen first. */
	if (m->interruption || (m->loop.status && measurement_is_interrupted(m)))
		return -EINTR;
	return m->loop.is_terminating ? -ETIMEDOUT : 0;
}

static int new_comparison(struct compare_settings *settings, struct measurement *m,
			  struct hwt_comparison **comparison)
{
	const struct hwt_workload_options workload = { .size = sizeof(workload),
						       .flags = HWT_WORKLOAD_KEEP_SIGNALS,
						       .prepare = process_restore,
						       .prepare_data = &m->process };
	struct hwt_comparison_options options = settings->options;
	string_vec *preparations = &settings->preparations;
	int err = has_request(settings) ? hwt_events_new(&settings->machine, &m->events) : 0;

	while (!err && settings->names.count < options.count)
		err = vec_push(&settings->names, NULL);
	while (!err && preparations->count && preparations->count < options.count)
		err = vec_push(preparations, preparations->items[0]);
	options.names = settings->names.items;
	options.preparations = preparations->items;
	options.warmup = options.warmup ? options.warmup : -1;
	options.tolerance = options.tolerance > 0 ? options.tolerance : -1;
	options.events = m->events;
	options.machine = &settings->machine;
	options.workload = &workload;
	options.wait = wait_for_command;
	options.wait_data = m;
	options.log = settings->verbose ? command_log : NULL;
	if (!err)
		err = process_set_up(&m->process) ?: hwt_comparison_new(&options, comparison);

	/* Only now, since the tables of events would add to the commands' peak memory. */
	return err || !m->events ? err : event_options_add(&settings->request, m->events);
}

static void show_progress(struct progress *progress, const struct hwt_comparison_step *step)
{
	if (!step->round)
		progress_show(progress, "warming up");
	else if (step->planned_rounds)
		progress_show(progress, "round %zu of %zu; Ctrl-C stops here", step->round,
			      step->planned_rounds);
	else
		progress_show(progress, "round %zu, %zu of %zu verdicts open; Ctrl-C stops here",
			      step->round, step->inconclusive_count, step->verdict_count);
}

static int run_all(const struct hwt_comparison_options *options, struct measurement *m,
		   struct hwt_comparison *comparison)
{
	struct hwt_comparison_step step = { .size = sizeof(step) };
	int err;

	progress_begin(&m->progress);
	while ((err = hwt_comparison_next(comparison, &step)) > 0) {
		if (!step.contender && !(options->flags & HWT_COMPARISON_SHOW_OUTPUT))
			show_progress(&m->progress, &step);
		err = measurement_is_interrupted(m) ? -EINTR : hwt_comparison_run(comparison);
		if (err)
			break;
	}
	progress_erase(&m->progress);
	return err == -EINTR ? 0 : err;
}

static int exit_status(const struct hwt_comparison_result *result)
{
	if (result->error) {
		command_say("%s", result->error);
		return STATUS_ERROR;
	}
	if (result->gate == HWT_GATE_FAIL)
		return STATUS_NO;
	if (result->gate != HWT_GATE_NONE)
		return result->gate == HWT_GATE_PASS ? STATUS_DONE : STATUS_NO_VERDICT;
	if (!result->has_answer)
		return STATUS_NO_VERDICT;
	return result->damaged_lines ? STATUS_NO : STATUS_DONE;
}

/* Returns the exit status. The runs are saved even if the result has nowhere to go. */
static int write_all(const struct compare_settings *settings, struct hwt_comparison *comparison,
		     struct hwt_writer *writer, struct hwt_writer **saved)
{
	struct hwt_comparison_result result = { .size = sizeof(result) };
	int status = STATUS_DONE;
	int err;

	if (hwt_comparison_finish(comparison, &result))
		return command_fail(STATUS_ERROR);
	if (output_is_format(&settings->output, "html")
		    ? draw_comparison(comparison, &result, writer)
		    : hwt_comparison_write(comparison, HWT_COMPARISON_RESULT, writer))
		status = command_fail(STATUS_ERROR);
	err = *saved ? hwt_comparison_write(comparison, HWT_COMPARISON_RUNS, *saved) : 0;
	if (err == -ENODATA)
		error_describe("'%s' is as it was: %s", settings->save, hwt_error_message());
	if (hwt_writer_close(*saved, err) || err)
		status = command_fail(STATUS_ERROR);
	*saved = NULL;
	return status ? status : exit_status(&result);
}

static int compare(struct compare_settings *settings)
{
	const struct hwt_meta meta = { .size = sizeof(meta),
				       .command = "compare",
				       .argv = settings->options.commands };
	const struct hwt_writer_options save = { .size = sizeof(save),
						 .format = "jsonl",
						 .path = settings->save,
						 .flags = HWT_WRITER_ATOMIC,
						 .meta = &meta,
						 .procfs = settings->machine.procfs };
	struct hwt_writer_options output = settings->output;
	struct hwt_comparison *comparison = NULL;
	struct hwt_writer *saved = NULL;
	struct measurement m = { 0 };
	int status;
	int err;

	output.meta = &meta;
	output.procfs = settings->machine.procfs;
	err = hwt_writer_open(&output, &m.writer);
	if (!err && settings->save)
		err = hwt_writer_open(&save, &saved);
	if (!err)
		err = new_comparison(settings, &m, &comparison);
	if (!err)
		err = run_all(&settings->options, &m, comparison);
	status = err ? command_fail(STATUS_ERROR)
		     : write_all(settings, comparison, m.writer, &saved);
	if (hwt_writer_close(m.writer, err) && status != STATUS_ERROR)
		status = command_fail(STATUS_ERROR);
	hwt_writer_close(saved, true);
	hwt_comparison_free(comparison);
	hwt_events_free(m.events);
	return status;
}

static int compare_main(char **argv)
{
	struct compare_settings settings = {
		.options = { .size = sizeof(settings.options),
			     .commands = (const char *const *)argv,
			     .warmup = 1,
			     .tolerance = 0.01 },
		.output.size = sizeof(settings.output),
		.machine = { .size = sizeof(settings.machine), .flags = HWT_EVENTS_HIDE_INPUTS },
	};
	int result = command_parse(&compare_command, argv, &settings);

	while (!result && argv[settings.options.count])
		settings.options.count++;
	if (!result)
		result = check_settings(&settings) ?: process_reserve_standard_fds();
	if (result == OPTIONS_WANT_HELP)
		result = STATUS_DONE;
	else if (result)
		result = command_fail(STATUS_ERROR);
	else
		result = settings.dry_run ? dry_run(&settings) : compare(&settings);
	vec_free(&settings.names);
	vec_free(&settings.preparations);
	event_options_free(&settings.request);
	return result;
}

const struct command compare_command = {
	.syntax = {
		.command = "compare",
		.groups = option_groups,
		.lacking = hyperfine_options,
		.peer = "hyperfine",
	},
	.summary = "Decide whether two commands, or one and a saved baseline, differ",
	.operands = "'COMMAND A' ['COMMAND B'...]",
	.examples = "  hwtally compare './old input' './new input'\n"
		    "  hwtally compare -e instructions --fail-above 2 --format markdown ./old ./new\n"
		    "  hwtally compare --save main.jsonl ./benchmark\n"
		    "  hwtally compare --baseline main.jsonl ./benchmark\n",
	.run = compare_main,
};
