/* SPDX-License-Identifier: MIT */
/* hwtally bench: the cycles and events of an assembly snippet. */
#include <string.h>

#include "command.h"
#include "commands/bench/bench.h"
#include "dry_run.h"
#include "output.h"
#include "process.h"

enum {
	LONGEST_NAME = 32
};

static bool names_standard_input(const string_vec *values)
{
	vec_for_each(value, values) {
		if (!strcmp(*value, "@-"))
			return true;
	}
	return false;
}

static int read_settings(char **argv, struct bench_settings *settings)
{
	const struct bench_request *request = &settings->request;
	int result;

	if (!argv[0])
		return error_set(EINVAL,
				 "give a snippet, as in: hwtally bench -asm 'imul rax, rax'");
	result = command_parse(&bench_command, argv, settings);
	if (result)
		return result;
	if (argv[0])
		return error_set(EINVAL,
				 "'%s' belongs to no flag; put the code in quotes, as in "
				 "-asm 'add rax, rbx'",
				 argv[0]);
	if (settings->batch && settings->dry_run)
		return error_set(EINVAL,
				 "--dry-run shows the events of one snippet; leave out --batch");
	if (settings->batch && !strcmp(settings->batch, "-") &&
	    (names_standard_input(&request->events.events) ||
	     names_standard_input(&request->events.metrics)))
		return error_set(EINVAL,
				 "--batch - and @- both read standard input; put one in a file");
	if (settings->dry_run && output_is_format(&settings->output, "nanobench"))
		settings->output.format = "table";
	return sweep_resolve(&settings->sweep);
}

/* A snippet without a name is called by its code, if that is short. */
static const char *name_of_code(const struct bench_request *request)
{
	const char *code = request->pieces[HWT_BENCH_CODE].source;

	return code && *code && strlen(code) <= LONGEST_NAME && !strchr(code, '\n') ? code
										    : "snippet";
}

static int measure(struct bench_runner *runner)
{
	struct bench_settings *settings = runner->settings;
	struct bench_request *request = &settings->request;
	const bool sweeps = settings->sweep.parameters.count;
	const struct hwt_frame *frame;
	struct bench_request first;
	int err = sweep_points_expand(&settings->sweep, 0, request, &first);

	if (!err && !settings->batch)
		err = sweep_check_used(&settings->sweep);
	if (!err)
		err = runner_prepare(runner, &first);
	if (err)
		return err;
	if (settings->dry_run)
		return dry_run_write_bench(runner->bench, runner->writer);
	if (settings->batch)
		return batch_run(runner);
	/* A page is read without the command line, so it has to say what was measured. */
	if (!request->name && (sweeps || output_is_format(&settings->output, "html")))
		request->name = name_of_code(request);
	if (sweeps)
		return sweep_points_run(runner, request, NULL);
	err = runner_run(runner, request, &frame);
	return err ? err : runner_write(runner, request, frame);
}

static int bench_main(char **argv)
{
	struct bench_settings settings = {
		.output = { .format = "nanobench" },
		.machine.size = sizeof(settings.machine),
	};
	struct bench_runner runner = { 0 };
	int result = process_reserve_standard_fds();
	int status;

	if (!result)
		result = runner_open(&runner, &settings);
	if (!result)
		result = read_settings(argv, &settings);
	if (!result)
		result = measure(&runner);
	status = runner_close(&runner, result == OPTIONS_WANT_HELP ? 0 : result);
	sweep_free(&settings.sweep);
	event_options_free(&settings.request.events);
	return status;
}

const struct command bench_command = {
	.syntax = {
		.command = "bench",
		.groups = bench_option_groups,
		.one_dash_groups = BENCH_ONE_DASH_GROUPS,
	},
	.summary = "Measure the cycles and events of an assembly snippet",
	.operands = "-asm TEXT | -code FILE | --batch FILE",
	.examples = "  hwtally bench -asm 'imul rax, rax'\n"
		    "  hwtally bench -asm_init 'mov [r14], r14' -asm 'mov r14, [r14]'\n"
		    "  hwtally bench -asm 'add rax, rbx' -config events.txt -median\n"
		    "  hwtally bench -P n 1 8 -asm '{n}*|nop|' --format table\n"
		    "  hwtally bench --batch snippets.tsv --format csv -o cycles.csv\n",
	.run = bench_main,
};
