/* SPDX-License-Identifier: MIT */
/* The options of compare, and the contenders that they and its operands make. */
#include "commands/compare/settings.h"

#include <string.h>

#include "base/match.h"
#include "base/number.h"
#include "output.h"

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

/* "none" and "default" are hyperfine's words. */
static int set_shell_program(void *field, const char *value)
{
	struct hwt_comparison_options *options = field;
	const bool is_none = !value || !strcmp(value, "none");

	options->flags &= ~(uint64_t)HWT_COMPARISON_SHELL;
	options->flags |= is_none ? 0 : HWT_COMPARISON_SHELL;
	options->shell = is_none || !strcmp(value, "default") ? NULL : value;
	return 0;
}

static int add_input(void *field, const char *value)
{
	return option_add_text(field, strcmp(value, "null") != 0 ? value : "/dev/null");
}

static int add_metrics(void *field, const char *value)
{
	if (*value && !value[strspn(value, "0123456789")])
		return error_set(EINVAL,
				 "this names metrics here; for hyperfine's -M, use --max-runs");
	return option_add_text(field, value);
}

OPTION_FLAG_SETTER(set_shell, HWT_COMPARISON_SHELL)
OPTION_FLAG_SETTER(set_show_output, HWT_COMPARISON_SHOW_OUTPUT)
OPTION_FLAG_SETTER(set_ignore_failure, HWT_COMPARISON_IGNORE_FAILURE)
OPTION_FLAG_SETTER(set_strict, HWT_COMPARISON_STRICT)

static int set_simulate(void *field, const char *value UNUSED)
{
	*(uint32_t *)field |= HWT_EVENTS_SIMULATE;
	return 0;
}

static const struct option command_options[] = {
	{ "name", 'n', "NAME", "what to call a command; give one for each, in order",
	  option_add_text, FIELD(texts[CONTENDER_NAME]) },
	{ "command-name", 0, "NAME", NULL, option_add_text, FIELD(texts[CONTENDER_NAME]) },
	{ "shell", 0, NULL, "run each command through /bin/sh", set_shell, FIELD(options.flags) },
	{ "shell-program", 'S', "PROGRAM",
	  "run commands and scripts through this shell; '--shell bash' means the same",
	  set_shell_program, FIELD(options) },
	{ "no-shell", 'N', NULL, "use no shell, which is the default", set_shell_program,
	  FIELD(options) },
	{ "input", 0, "FILE", "the commands' standard input, in place of /dev/null", add_input,
	  FIELD(texts[CONTENDER_INPUT]) },
	{ "show-output", 0, NULL, "send the commands' output to standard error, not to /dev/null",
	  set_show_output, FIELD(options.flags) },
	{ "ignore-failure", 'i', NULL, "count a run whatever its exit status", set_ignore_failure,
	  FIELD(options.flags) },
	{ "cpu", 'C', "CPUS", "pin the commands to these CPUs", option_set_text,
	  FIELD(options.cpus) },
	{ 0 },
};

static const struct option script_options[] = {
	{ "setup", 's', "COMMAND", "before the first run", option_add_text,
	  FIELD(texts[CONTENDER_SETUP]) },
	{ "prepare", 'p', "COMMAND", "before each run", option_add_text,
	  FIELD(texts[CONTENDER_PREPARATION]) },
	{ "cleanup", 'c', "COMMAND", "after the last run", option_add_text,
	  FIELD(texts[CONTENDER_CLEANUP]) },
	{ 0 },
};

static const struct option reading_options[] = {
	{ "event", 'e', "EVENTS",
	  "compare these; the default is duration_time, task-clock, peak_memory, page-faults, "
	  "instructions and cycles",
	  option_add_text, FIELD(request.events) },
	{ "metrics", 'M', "METRICS", "compare these metrics", add_metrics, FIELD(request.metrics) },
	{ "metric-file", 0, "FILE", "let -M choose among the metrics that FILE defines",
	  option_add_text, FIELD(request.metric_files) },
	{ "simulate", 0, NULL,
	  "count instructions exactly, on a simulated CPU, and list the functions that changed",
	  set_simulate, FIELD(machine.flags) },
	{ "region", 0, "NAME", "compare this region of the commands, and not the whole",
	  option_set_text, FIELD(options.region) },
	{ "dry-run", 0, NULL, "write the plan of groups, and open nothing", option_set_flag,
	  FIELD(dry_run) },
	{ "strict", 0, NULL, "fail if any reading is missing", set_strict, FIELD(options.flags) },
	{ 0 },
};

static const struct option run_options[] = {
	{ "runs", 'r', "N", "run each command N times; the default is until the answer is clear",
	  option_set_positive, FIELD(options.runs) },
	{ "min-runs", 'm', "N", "do not stop before N runs", option_set_positive,
	  FIELD(options.least_runs) },
	{ "max-runs", 0, "N", "stop after N runs", option_set_positive, FIELD(options.most_runs) },
	{ "warmup", 'w', "N",
	  "first run each N times, unmeasured; the default is 1, or 0 with --simulate",
	  option_set_natural, FIELD(options.warmup) },
	{ "max-time", 0, "SECONDS",
	  "stop after this long; the default is 10, or as long as the first verdict needs",
	  set_seconds, FIELD(options.max_time_ns) },
	{ "seed", 0, "N", "repeat the same random order", set_seed, FIELD(options) },
	{ 0 },
};

static const struct option verdict_options[] = {
	{ "tolerance", 0, "PERCENT",
	  "a change within this is 'same'; the default is 1, or 0.1 with --simulate", set_percent,
	  FIELD(options.tolerance) },
	{ "confidence", 0, "PERCENT", "of all the intervals together; the default is 95",
	  set_confidence, FIELD(options.confidence) },
	{ "fail-above", 0, "PERCENT",
	  "exit 1 if anything surely rose by more, 0 if surely nothing did, and 3 if that is "
	  "unclear",
	  set_gate, FIELD(options) },
	{ "save", 0, "FILE", "keep the runs, as JSON Lines", option_set_text, FIELD(save) },
	{ "baseline", 0, "FILE",
	  "compare with the runs that --save, stat or hyperfine's --export-json kept",
	  option_set_text, FIELD(options.baseline) },
	{ "saved", 0, NULL, "run nothing, and compare two such files", option_set_flag,
	  FIELD(has_files) },
	{ 0 },
};

const struct option_group compare_option_groups[] = {
	{ "Commands", command_options, 0 },
	{ "Scripts, which a shell runs unmeasured; give one, or one for each command",
	  script_options, 0 },
	{ "Sweeps", sweep_option_table, FIELD(sweep) },
	{ "Readings", reading_options, 0 },
	{ NULL, verbose_option_table, FIELD(verbose) },
	{ "Runs", run_options, 0 },
	{ "Verdicts", verdict_options, 0 },
	{ "Output, to standard output by default", comparison_output_options, FIELD(output) },
	{ "Machine", machine_option_table, FIELD(machine) },
	{ 0 },
};

const struct lacking_option compare_lacking_options[] = {
	{ "conclude", 0, "do that work in --prepare, and once more in --cleanup" },
	{ "reference", 0, "give that command first" },
	{ "sort", 0, "the commands keep their order" },
	{ "style", 0, "leave it out, and set NO_COLOR if you like" },
	{ "time-unit", 'u', "the table chooses the units, and records have nanoseconds" },
	{ "export-json", 0, "use --format jsonl -o FILE, or --save FILE for every run" },
	{ "export-csv", 0, "use --format csv -o FILE" },
	{ "export-markdown", 0, "use --format markdown -o FILE" },
	{ "" },
};

/* Whether @word is a shell with nothing to run, such as "bash" or "/bin/zsh -f". */
static bool is_bare_shell(const char *word)
{
	char program[256];
	const size_t length = word ? strcspn(word, " ") : 0;

	if (!length || length >= sizeof(program))
		return false;
	for (const char *at = word; (at = strchr(at, ' ')); at++) {
		if (at[1] && at[1] != ' ' && at[1] != '-')
			return false;
	}
	memcpy(program, word, length);
	program[length] = '\0';
	return match_list("none,default,sh,ash,bash,dash,zsh,ksh,mksh,csh,tcsh,fish,nu,pwsh",
			  basename(program), false);
}

/*
 * Our --shell takes no value, and hyperfine's takes the shell. A bare shell would only be measured
 * against another, so anywhere else it is that value.
 */
static int respell_shell(struct compare_settings *settings, char **argv)
{
	for (; *argv && strcmp(*argv, "--") != 0; argv++) {
		if (match_has_prefix(*argv, "--shell="))
			*argv = arena_printf(&settings->arena, "--shell-program%s",
					     strchr(*argv, '='));
		else if (!strcmp(*argv, "--shell") && is_bare_shell(argv[1]) &&
			 !is_bare_shell(argv[2]))
			*argv = arena_strdup(&settings->arena, "--shell-program");
		if (!*argv)
			return -ENOMEM;
	}
	return 0;
}

static int check_output(const struct compare_settings *settings)
{
	const struct hwt_comparison_options *options = &settings->options;
	const bool is_html = output_is_format(&settings->output, "html");
	const char *path = settings->output.path;

	if (settings->dry_run && (is_html || output_is_format(&settings->output, "markdown")))
		return error_set(EINVAL,
				 "--dry-run writes a plan; use --format table, jsonl or csv");
	if (path && (match_equal(path, settings->save) || match_equal(path, options->baseline) ||
		     match_equal(path, options->saved)))
		return error_set(EINVAL,
				 "the results would replace the runs in '%s'; give -o another file",
				 path);
	if (is_html && (settings->output.flags & HWT_WRITER_APPEND))
		return error_set(EINVAL, "a page cannot be added to another; leave out --append");
	if (path && match_list("null,pipe,inherit", path, false))
		command_say(
			"the results go to the file './%s'; unlike in hyperfine, --output is not "
			"for the commands' output",
			path);
	return 0;
}

static int take_files(struct compare_settings *settings, char **files)
{
	struct hwt_comparison_options *options = &settings->options;
	string_vec *names = &settings->request.events;
	bool would_run = settings->save || settings->dry_run || settings->sweep.parameters.count ||
			 options->runs || options->least_runs || options->most_runs ||
			 options->cpus;

	for (size_t i = 0; i < CONTENDER_TEXT_COUNT; i++)
		would_run |= settings->texts[i].count > 0;
	if (!files[0] || !files[1] || files[2] || options->baseline)
		return error_set(EINVAL, "--saved takes two files, the older first, and no "
					 "--baseline; 'hwtally report --history' follows more");
	if (would_run)
		return error_set(EINVAL, "--saved runs nothing, so leave out the options for "
					 "commands, scripts, sweeps and runs, and --save");
	vec_for_each(metrics, &settings->request.metrics) {
		if (vec_push(names, *metrics))
			return -ENOMEM;
	}
	options->baseline = files[0];
	options->saved = files[1];
	options->value_names = names->items;
	options->value_count = names->count;
	return 0;
}

/* Gives *@texts one for each contender. The commands vary fastest, as in hyperfine. */
static int expand_texts(struct compare_settings *settings, enum contender_text which,
			const char *option, const char *const **texts)
{
	const size_t commands = settings->texts[CONTENDER_COMMAND].count;
	const size_t count = settings->options.count;
	const string_vec *given = &settings->texts[which];
	const bool is_name = which == CONTENDER_NAME;
	const size_t period = given->count == count	      ? count
			      : given->count == 1 && !is_name ? 1
							      : commands;
	const char **expanded;
	int err = 0;

	if (!given->count)
		return 0;
	if (is_name ? given->count > period : given->count != period)
		return error_set(EINVAL,
				 "give %s %sonce for each of the %zu commands, not %zu times",
				 option, is_name ? "" : "once, or ", commands, given->count);
	*texts = expanded = arena_alloc(&settings->arena, (count + 1) * sizeof(*expanded));
	if (!expanded)
		return -ENOMEM;
	for (size_t i = 0; !err && i < count; i++) {
		expanded[i] = i % period < given->count ? given->items[i % period] : NULL;
		err = sweep_expand(&settings->sweep, i / commands, &expanded[i]);
	}
	return err;
}

static int label_contenders(struct compare_settings *settings)
{
	const size_t count = settings->options.count;
	const char **labels = arena_alloc(&settings->arena, count * sizeof(*labels));
	int err = labels ? 0 : -ENOMEM;

	settings->options.parameters = labels;
	for (size_t i = 0; !err && i < count; i++)
		err = sweep_label(&settings->sweep, i / settings->texts[CONTENDER_COMMAND].count,
				  &labels[i]);
	return err;
}

static int take_commands(struct compare_settings *settings, char **commands)
{
	struct hwt_comparison_options *options = &settings->options;
	const struct {
		const char *option;
		const char *const **texts;
	} fields[CONTENDER_TEXT_COUNT] = {
		[CONTENDER_COMMAND] = { "", &options->commands },
		[CONTENDER_NAME] = { "--name", &options->names },
		[CONTENDER_PREPARATION] = { "--prepare", &options->preparations },
		[CONTENDER_SETUP] = { "--setup", &options->setups },
		[CONTENDER_CLEANUP] = { "--cleanup", &options->cleanups },
		[CONTENDER_INPUT] = { "--input", &options->inputs },
	};
	int err = 0;

	for (; !err && *commands; commands++)
		err = vec_push(&settings->texts[CONTENDER_COMMAND], *commands);
	options->count = settings->texts[CONTENDER_COMMAND].count * settings->sweep.point_count;
	if (err || settings->dry_run)
		return err;
	if (!options->count)
		return error_set(EINVAL, "compare needs one or more commands, each in quotes; see "
					 "'hwtally compare --help'");
	if (options->count == 1 && !options->baseline && (options->flags & HWT_COMPARISON_GATE))
		return error_set(EINVAL, "--fail-above has nothing to compare with; add a second "
					 "command or --baseline FILE");
	if (options->runs && (options->least_runs || options->most_runs))
		return error_set(EINVAL, "--runs is exact; leave out --min-runs and --max-runs");
	for (size_t i = 0; !err && i < CONTENDER_TEXT_COUNT; i++)
		err = expand_texts(settings, (enum contender_text)i, fields[i].option,
				   fields[i].texts);
	if (!err && settings->sweep.parameters.count)
		err = sweep_check_used(&settings->sweep) ?: label_contenders(settings);
	return err;
}

int compare_settings_parse(const struct command *command, char **argv,
			   struct compare_settings *settings)
{
	struct hwt_comparison_options *options = &settings->options;
	int result;

	*settings = (struct compare_settings){
		.options = { .size = sizeof(*options), .warmup = -1, .tolerance = -1 },
		.output.size = sizeof(settings->output),
		.machine = { .size = sizeof(settings->machine), .flags = HWT_EVENTS_HIDE_INPUTS },
	};
	result = respell_shell(settings, argv) ?: command_parse(command, argv, settings);
	result = result ?: sweep_resolve(&settings->sweep);
	if (result)
		return result;
	/* To the library, 0 means the default, and a negative number none. */
	options->warmup = options->warmup < 0 ? 0 : options->warmup ?: -1;
	if (options->tolerance <= 0)
		options->tolerance = options->tolerance < 0 ? 0 : -1;
	options->machine = &settings->machine;
	options->log = settings->verbose ? command_log : NULL;
	result = settings->has_files ? take_files(settings, argv) : take_commands(settings, argv);
	return result ?: check_output(settings);
}

void compare_settings_free(struct compare_settings *settings)
{
	for (size_t i = 0; i < CONTENDER_TEXT_COUNT; i++)
		vec_free(&settings->texts[i]);
	sweep_free(&settings->sweep);
	event_options_free(&settings->request);
	arena_free(&settings->arena);
}
