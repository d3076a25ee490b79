/* SPDX-License-Identifier: MIT */
/* hwtally compare: decides whether commands, or a command and a saved baseline, differ. */
#include <unistd.h>

#include "command.h"
#include "commands/compare/judge.h"
#include "commands/compare/launcher.h"
#include "commands/compare/outlet.h"
#include "commands/compare/rounds.h"
#include "run/dry_run.h"
#include "run/meta.h"
#include "run/process.h"
#include "run/ticker.h"

static const struct lacking_option hyperfine_options[] = {
	{ "no-shell", 'N', "there is no shell without --shell, so leave it out" },
	{ "min-runs", 'm', "use --runs, or let the verdict decide" },
	{ "max-runs", 0, "use --runs or --max-time" },
	{ "command-name", 0, "use --name" },
	{ "ignore-failure", 'i', "use --shell, and end the command with '|| true'" },
	{ "export-json", 0, "use --format jsonl -o FILE, or --save FILE for every run" },
	{ "export-csv", 0, "use --format csv -o FILE" },
	{ "export-markdown", 0, "use --format markdown -o FILE" },
	{ 0 },
};

/* Fails if a command lacks a reading that --strict wants, or has none at all. */
static int check_readings(const struct study *study)
{
	for (size_t i = 0; i < study->command_count; i++) {
		const struct hwt_reading *measures = study->sides.items[i].measures;

		for (size_t j = 0, missing = 0; j < study->measure_count; j++) {
			missing += !reading_has_value(&measures[j]);
			if (missing == (study->settings->strict ? 1 : study->measure_count))
				return error_set(ENODATA, "cannot count %s: %s", measures[j].name,
						 measures[j].reason);
		}
	}
	return 0;
}

static int check_findings(const struct study *study)
{
	const struct finding *blamed = judge_worst(study);
	size_t hindered = 0;

	vec_for_each(finding, &study->findings)
		hindered += finding->obstacle != NULL;
	if (!blamed || (judge_gate(study) != GATE_UNMEASURED && hindered < study->findings.count))
		return 0;
	return error_set(ENODATA, "cannot compare %s: %s",
			 study->sides.items[blamed->b].measures[blamed->measure].name,
			 blamed->obstacle);
}

static int exit_status(const struct study *study)
{
	const enum gate gate = judge_gate(study);
	bool has_answer = !study->findings.count && study->sides.items[0].run_count;

	if (check_findings(study) || check_readings(study))
		return command_fail(STATUS_ERROR);
	if (gate == GATE_FAIL)
		return STATUS_NO;
	if (gate != GATE_NONE)
		return gate == GATE_PASS ? STATUS_DONE : STATUS_NO_VERDICT;
	vec_for_each(finding, &study->findings)
		has_answer |= finding->verdict != RATIO_INCONCLUSIVE;
	if (!has_answer)
		return STATUS_NO_VERDICT;
	return study->has_damage ? STATUS_NO : STATUS_DONE;
}

static int compare(const struct compare_settings *settings, char **argv)
{
	struct meta_texts texts = { 0 };
	struct outlet outlet = { 0 };
	struct study study;
	int err = study_init(&study, settings);
	int status;

	study.meta =
		(struct output_meta){ .command = "compare", .argv = (const char *const *)argv };
	if (!err)
		err = meta_describe(&study.meta, &texts, OUTPUT_JSONL, &settings->machine);
	if (!err)
		err = outlet_open(&outlet, settings);
	if (!err)
		err = rounds_run(&study);
	if (!err)
		err = outlet_write(&outlet, &study);
	status = err ? command_fail(STATUS_ERROR) : exit_status(&study);
	if (outlet_close(&outlet) && !err)
		status = command_fail(STATUS_ERROR);
	study_release(&study);
	meta_texts_release(&texts);
	return status;
}

static int dry_run(const struct compare_settings *settings)
{
	struct hwt_events *events = NULL;
	int err = hwt_events_new(&settings->machine, &events);

	if (!err)
		err = launcher_add_request(settings, events);
	if (!err)
		err = dry_run_command("compare", events, &settings->machine, &settings->output);
	hwt_events_free(events);
	return err ? command_fail(STATUS_ERROR) : STATUS_DONE;
}

static int compare_main(char **argv)
{
	struct compare_settings settings = {
		.warmup = 1,
		.seed = ticker_now_ns(),
		.risk = 0.05,
		.tolerance = 0.01,
		.fail_above = NAN,
		.output.fd = STDOUT_FILENO,
		.machine = { .size = sizeof(settings.machine), .flags = HWT_EVENTS_HIDE_INPUTS },
	};
	int result = command_parse(&compare_command, argv, &settings);

	for (size_t i = 0; !result && argv[i]; i++)
		result = vec_push(&settings.commands, argv[i]);
	if (!result)
		result = settings_check_commands(&settings);
	if (!result)
		result = process_reserve_standard_fds();
	if (result == OPTIONS_WANT_HELP)
		result = STATUS_DONE;
	else if (result)
		result = command_fail(STATUS_ERROR);
	else
		result = settings.dry_run ? dry_run(&settings) : compare(&settings, argv);
	vec_free(&settings.commands);
	vec_free(&settings.names);
	vec_free(&settings.preparations);
	vec_free(&settings.events);
	vec_free(&settings.metrics);
	vec_free(&settings.metric_files);
	return result;
}

const struct command compare_command = {
	.syntax = {
		.command = "compare",
		.groups = compare_option_groups,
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
