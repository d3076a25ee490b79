/* SPDX-License-Identifier: MIT */
/* hwtally stat: counts events for a command, processes, threads, cgroups or CPUs. */
#include <string.h>

#include "command.h"
#include "commands/stat/series.h"
#include "run/dry_run.h"

static const char *word_after_dashes(char **argv)
{
	while (*argv && strcmp(*argv, "--") != 0)
		argv++;
	return *argv ? argv[1] : NULL;
}

static int refuse_subcommand(const char *word)
{
	if (strcmp(word, "record") != 0 && strcmp(word, "report") != 0)
		return 0;
	return error_set(EINVAL,
			 "stat does not have perf's 'stat %s'; save counts with --format jsonl "
			 "-o FILE\nto count a program named %s, put -- before it",
			 word, word);
}

static int read_settings(char **argv, struct stat_settings *settings)
{
	const char *surely_a_program = word_after_dashes(argv);
	int result = command_parse(&stat_command, argv, settings);

	if (!result && argv[0]) {
		settings->argv = (const char *const *)argv;
		if (argv[0] != surely_a_program)
			result = refuse_subcommand(argv[0]);
	}
	return result ? result : settings_resolve(settings);
}

static void dry_run(struct job *job)
{
	const struct dry_run request = {
		.events = job->events,
		.cpus = job->settings->cpus,
		.format = job->settings->output.format,
		.meta = &job->meta,
	};

	if (dry_run_write(&request, job->output))
		job_fail(job);
}

static int measure(const struct stat_settings *settings)
{
	struct job job;

	if (job_prepare(&job, settings))
		job_fail(&job);
	else if (settings->dry_run)
		dry_run(&job);
	else
		series_run(&job);
	return job_finish(&job);
}

static int stat_main(char **argv)
{
	struct stat_settings settings;
	int status = STATUS_DONE;
	int result;

	settings_init(&settings);
	result = read_settings(argv, &settings);
	if (result < 0)
		status = command_fail(STATUS_TOOL_FAILED);
	else if (result != OPTIONS_WANT_HELP)
		status = measure(&settings);
	settings_free(&settings);
	return status;
}

const struct command stat_command = {
	.syntax = {
		.command = "stat",
		.groups = stat_option_groups,
		.lacking = stat_lacking_options,
		.operands_end_options = true,
	},
	.summary = "Count events for a command, processes, a program, a cgroup or CPUs",
	.operands = "[--] [COMMAND [ARGUMENT...]]",
	.examples = "  hwtally stat -- make -j8\n"
		    "  hwtally stat -r 10 -e task-clock,page-faults -- ./program\n"
		    "  hwtally stat -p 1234 --per-thread --timeout 5s\n"
		    "  hwtally stat --name chrome --sort task-clock -- ./benchmark\n"
		    "  hwtally stat -a -I 1000 --format jsonl -o counts.jsonl\n",
	.run = stat_main,
};
