/* SPDX-License-Identifier: MIT */
/* hwtally compare: decides whether commands, or a command and a saved baseline, differ. */
#include <unistd.h>

#include "commands/compare/settings.h"
#include "draw/comparison.h"
#include "dry_run.h"
#include "measurement.h"
#include "output.h"

static bool has_request(const struct compare_settings *settings)
{
	return settings->request.events.count || settings->request.metrics.count;
}

static int dry_run(struct compare_settings *settings)
{
	struct hwt_events *events = NULL;
	const char *defaults = settings->machine.flags & HWT_EVENTS_SIMULATE
				       ? "instructions"
				       : HWT_COMPARISON_EVENTS;
	int err = has_request(settings) ? 0 : vec_push(&settings->request.events, defaults);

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

	/* A signal from before a script began, which ended the runs, must not reach the cleanup. */
	if (!counters) {
		const bool is_interrupted = measurement_is_interrupted(m);

		/* That may have taken the script's SIGCHLD too. */
		err = hwt_workload_wait(workload, 0, NULL);
		if (err != -ETIMEDOUT)
			return !err && is_interrupted ? -EINTR : err;
	}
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
			  int interrupt_fd, struct hwt_comparison **comparison)
{
	const struct hwt_workload_options workload = { .size = sizeof(workload),
						       .flags = HWT_WORKLOAD_KEEP_SIGNALS,
						       .prepare = process_restore,
						       .prepare_data = &m->process,
						       .interrupt_fd = interrupt_fd < 0
									       ? NULL
									       : &interrupt_fd };
	struct hwt_comparison_options options = settings->options;
	int err;

	if (settings->has_files)
		return hwt_comparison_new(&options, comparison);
	err = has_request(settings) ? hwt_events_new(&settings->machine, &m->events) : 0;
	options.events = m->events;
	options.workload = &workload;
	options.wait = wait_for_command;
	options.wait_data = m;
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
		if (!(options->flags & HWT_COMPARISON_SHOW_OUTPUT))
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

static int compare(struct compare_settings *settings, char **operands)
{
	const struct hwt_meta meta = { .size = sizeof(meta),
				       .command = "compare",
				       .argv = (const char *const *)operands };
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
	/* For the library's own waits, such as that for processes left behind. */
	const int interrupt_fd = process_open_interrupt_fd();
	int status;
	int err;

	output.meta = &meta;
	output.procfs = settings->machine.procfs;
	err = hwt_writer_open(&output, &m.writer);
	if (!err && settings->save)
		err = hwt_writer_open(&save, &saved);
	if (!err)
		err = new_comparison(settings, &m, interrupt_fd, &comparison);
	if (!err)
		err = run_all(&settings->options, &m, comparison);
	status = err ? command_fail(STATUS_ERROR)
		     : write_all(settings, comparison, m.writer, &saved);
	if (hwt_writer_close(m.writer, err) && status != STATUS_ERROR)
		status = command_fail(STATUS_ERROR);
	hwt_writer_close(saved, true);
	hwt_comparison_free(comparison);
	hwt_events_free(m.events);
	if (interrupt_fd >= 0)
		close(interrupt_fd);
	return status;
}

static int compare_main(char **argv)
{
	struct compare_settings settings;
	int result = compare_settings_parse(&compare_command, argv, &settings)
			     ?: process_reserve_standard_fds();

	if (result == OPTIONS_WANT_HELP)
		result = STATUS_DONE;
	else if (result)
		result = command_fail(STATUS_ERROR);
	else
		result = settings.dry_run ? dry_run(&settings) : compare(&settings, argv);
	compare_settings_free(&settings);
	return result;
}

const struct command compare_command = {
	.syntax = {
		.command = "compare",
		.groups = compare_option_groups,
		.lacking = compare_lacking_options,
		.peer = "hyperfine",
	},
	.summary = "Measure commands, and decide whether they or saved results differ",
	.operands = "'COMMAND'... | --saved FILE FILE",
	.examples = "  hwtally compare './old input' './new input'\n"
		    "  hwtally compare -e instructions --fail-above 2 --format markdown ./old ./new\n"
		    "  hwtally compare -P threads 1 8 --format html -o jobs.html 'make -j{threads}'\n"
		    "  hwtally compare --save main.jsonl ./benchmark\n"
		    "  hwtally compare --baseline main.jsonl ./benchmark\n"
		    "  hwtally compare --saved main.jsonl branch.jsonl\n",
	.run = compare_main,
};
