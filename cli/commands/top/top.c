/* SPDX-License-Identifier: MIT */
/* hwtally top: live counters for each process and thread. */
#include "commands/top/top.h"

#include "command.h"
#include "commands/top/request.h"
#include "run/dry_run.h"
#include "run/ticker.h"

/* While the screen is up, lines wait until it is gone. Only so many, for memory to stay flat. */
struct journal {
	bool is_deferred;
	string_vec lines;
	size_t dropped;
	struct arena arena;
};

enum {
	MOST_DEFERRED_LINES = 1000
};

static void note(void *data, const char *line)
{
	struct journal *journal = data;
	const char *copy = NULL;

	if (!journal->is_deferred) {
		command_say("%s", line);
		return;
	}
	if (journal->lines.count < MOST_DEFERRED_LINES)
		copy = arena_strdup(&journal->arena, line);
	if (!copy || vec_push(&journal->lines, copy))
		journal->dropped++;
}

static void close_journal(struct journal *journal)
{
	vec_for_each(line, &journal->lines)
		command_say("%s", *line);
	if (journal->dropped)
		command_say("and %zu more lines; a stream has them all", journal->dropped);
	vec_free(&journal->lines);
	arena_free(&journal->arena);
}

/* Without @output, it runs on @terminal. */
static int count(const struct top_settings *settings, struct hwt_events *events,
		 struct output *output, struct terminal *terminal, struct journal *journal)
{
	struct top top = { .settings = settings, .intervals_left = settings->interval_count };
	struct process process;
	int err = process_set_up(&process);

	if (!err)
		err = request_counters(settings, events, note, journal, &top.counters);
	if (err)
		return err;
	journal->is_deferred = !output;
	top_settings_describe(settings, &top.subject);
	loop_init(&top.loop, &process, NULL, top.counters);
	if (settings->timeout_ms)
		top.loop.timeout_at_ns =
			ticker_now_ns() + (uint64_t)settings->timeout_ms * NS_PER_MS;
	err = text_check(&top.subject);
	if (!err)
		err = loop_start_ticks(&top.loop, ticker_now_ns(),
				       (uint64_t)settings->interval_ms * NS_PER_MS);
	if (!err)
		err = output ? top_stream(&top, output) : top_show(&top, terminal);

	/* First, since closing counters can take a while. */
	terminal_close(terminal);
	if (!err && !output && top.loop.ended && !top.loop.interruption &&
	    (!settings->timeout_ms || top.loop.timeout_at_ns))
		command_say("%s ended", text_string(&top.subject));
	loop_release(&top.loop);
	hwt_counters_close(top.counters);
	text_free(&top.subject);
	return err;
}

static int run(const struct top_settings *settings)
{
	struct terminal terminal = TERMINAL_NONE;
	struct journal journal = { 0 };
	struct hwt_events *events = NULL;
	struct output *output = NULL;
	int err = process_reserve_standard_fds();

	if (!err)
		err = request_events(settings, &events);
	if (!err && !settings->wants_stream)
		err = terminal_open(&terminal);
	if (!err)
		err = output_open(&settings->output, &output);
	if (err >= 0)
		err = count(settings, events, output, &terminal, &journal);

	terminal_close(&terminal);
	close_journal(&journal);
	if (err)
		command_fail(STATUS_ERROR);
	if (output && output_close(output) && !err)
		err = command_fail(STATUS_ERROR);
	hwt_events_free(events);
	return err ? STATUS_ERROR : STATUS_DONE;
}

static int dry_run(const struct top_settings *settings)
{
	struct hwt_events *events = NULL;
	int err = request_events(settings, &events);

	if (!err)
		err = dry_run_command("top", events, &settings->machine, &settings->output);
	hwt_events_free(events);
	return err ? command_fail(STATUS_ERROR) : STATUS_DONE;
}

static int top_main(char **argv)
{
	struct top_settings settings;
	int status = STATUS_DONE;
	int result;

	top_settings_init(&settings);
	result = command_parse(&top_command, argv, &settings);
	if (!result && argv[0])
		result = error_set(EINVAL,
				   "top runs no command, so '%s' is too much; watch a program "
				   "with --name, or run one with 'hwtally stat --per-thread'",
				   argv[0]);
	if (!result)
		result = top_settings_resolve(&settings);
	if (result < 0)
		status = command_fail(STATUS_ERROR);
	else if (result != OPTIONS_WANT_HELP)
		status = settings.dry_run ? dry_run(&settings) : run(&settings);
	top_settings_free(&settings);
	return status;
}

const struct command top_command = {
	.syntax = { .command = "top", .groups = top_option_groups },
	.summary = "Show live counters for each process and thread",
	.operands = "",
	.examples = "  hwtally top\n"
		    "  hwtally top --name postgres --sort page-faults\n"
		    "  hwtally top -p 1234 -H -e task-clock,cache-misses -M ipc\n"
		    "  hwtally top -I 5000 --format jsonl -o threads.jsonl\n",
	.run = top_main,
};
