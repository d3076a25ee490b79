/* SPDX-License-Identifier: MIT */
/* Runs the commands of a comparison under counters. */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/options.h"
#include "compare/comparison.h"
#include "count/workload.h"
#include "kernel/perf.h"

enum {
	MOST_REPEATS = 3
};

struct command_runner {
	struct hwt_workload_options options;
	int null_fd;
	/* `options` points to these, since the caller's need not outlive hwt_comparison_new(). */
	int stdio[3];
	int interrupt_fd;
	struct hwt_events *events;
	struct hwt_events *default_events;
	/* A spawner serves all the runs, where it can. Otherwise these are of the latest run. */
	struct hwt_workload *workload;
	struct hwt_counters *counters;
	bool has_spawner;
	struct hwt_counters *name_counters; /* never started; they only name the readings */
	unsigned int repeats; /* of runs whose counts were partial */
};

static const char blanks[] = " \t\r\n";

/*
 * Copies the word at *@cursor to *@out, and moves both. Returns a quote left open, or NULL.
 * *@special gets the first unquoted character that a shell would have acted on.
 */
static const char *take_word(const char **cursor, char **out, char *special)
{
	const char *quote = NULL;
	const char *at = *cursor;

	for (; *at && (quote || !strchr(blanks, *at)); at++) {
		if (quote && *at == *quote) {
			quote = NULL;
		} else if (!quote && (*at == '\'' || *at == '"')) {
			quote = at;
		} else if (*at == '\\' && at[1] &&
			   (!quote || (*quote == '"' && strchr("\"\\$`\n", at[1])))) {
			if (*++at != '\n')
				*(*out)++ = *at;
		} else {
			if (!quote && !*special && strchr("|&;<>$`*", *at))
				*special = *at;
			*(*out)++ = *at;
		}
	}
	*(*out)++ = '\0';
	*cursor = at;
	return quote;
}

static const char *skip_blanks(const char *at)
{
	for (at += strspn(at, blanks); at[0] == '\\' && at[1] == '\n';)
		at += 2 + strspn(at + 2, blanks);
	return at;
}

/* Splits @command with the quoting of a shell, and none of its expansions. */
static int split_words(struct hwt_comparison *c, struct contender *contender, const char *command)
{
	char *out = arena_alloc(&c->arena, strlen(command) + 1);
	char special = '\0';

	if (!out)
		return -ENOMEM;
	for (const char *at = skip_blanks(command); *at; at = skip_blanks(at)) {
		const char *quote;

		if (vec_push(&contender->argv, out))
			return -ENOMEM;
		quote = take_word(&at, &out, &special);
		if (quote)
			return error_at(EINVAL, command, (size_t)(quote - command),
					"this quote is not closed");
	}
	if (special && comparison_warn(c, "%s got its '%c' as plain text; for a shell, add --shell",
				       contender->tag, special))
		return -ENOMEM;
	return vec_push(&contender->argv, NULL);
}

static int set_argv(struct hwt_comparison *c, struct contender *contender, const char *command)
{
	const char *const shell[] = { "/bin/sh", "-c", command, NULL };
	int err = 0;

	if (!command || !*skip_blanks(command))
		return error_set(EINVAL, "command %s is empty; name a program", contender->tag);
	if (!comparison_has_flag(c, HWT_COMPARISON_SHELL))
		return split_words(c, contender, command);
	for (size_t i = 0; !err && i < ARRAY_SIZE(shell); i++)
		err = vec_push(&contender->argv, shell[i]);
	return err;
}

int commands_open(struct hwt_comparison *c)
{
	struct command_runner *runner = arena_alloc(&c->arena, sizeof(*runner));
	int err = runner ? options_copy(&runner->options, sizeof(runner->options),
					c->options.workload)
			 : -ENOMEM;

	for (size_t i = 0; !err && i < c->options.count; i++)
		err = set_argv(c, &c->contenders.items[i], c->options.commands[i]);
	if (err)
		return err;
	/* Input would be used up by the first run, and standard output belongs to the results. */
	runner->null_fd = runner->stdio[0] = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (runner->null_fd < 0)
		return error_from_errno("cannot open /dev/null for the commands");
	runner->stdio[1] = runner->stdio[2] = comparison_has_flag(c, HWT_COMPARISON_SHOW_OUTPUT)
						      ? STDERR_FILENO
						      : runner->null_fd;
	if (runner->options.stdio)
		memcpy(runner->stdio, runner->options.stdio, sizeof(runner->stdio));
	runner->interrupt_fd = runner->options.interrupt_fd ? *runner->options.interrupt_fd : -1;
	runner->options.size = sizeof(runner->options);
	runner->options.stdio = runner->stdio;
	runner->options.interrupt_fd = runner->options.interrupt_fd ? &runner->interrupt_fd : NULL;
	c->runner = runner;
	return hwt_workload_new_spawner(&runner->options, &runner->workload);
}

static void close_workload(struct command_runner *runner)
{
	hwt_counters_close(runner->counters);
	hwt_workload_free(runner->workload);
	runner->counters = NULL;
	runner->workload = NULL;
	runner->has_spawner = false;
}

static int open_counters(struct command_runner *runner)
{
	const struct hwt_counters_options options = { .size = sizeof(options),
						      .workload = runner->workload };

	return hwt_counters_open(runner->events, &options, &runner->counters);
}

/* Adds the readings of @frame that can be counted here to the events, and warns of the others. */
static int add_countable(struct hwt_comparison *c, const struct hwt_frame *frame)
{
	struct text names = { 0 };
	const char *reason = NULL;
	int err = hwt_events_new(&c->machine, &c->runner->default_events);

	vec_for_each(reading, &frame->readings) {
		if (reading->status == HWT_STATUS_UNSUPPORTED ||
		    reading->status == HWT_STATUS_DENIED) {
			text_printf(&names, "%s%s", names.length ? ", " : "", reading->name);
			reason = reason ? reason : reading->reason;
		} else if (!err) {
			err = hwt_events_add(c->runner->default_events, reading->name);
		}
	}
	if (!err && reason)
		err = comparison_warn(c, "left out %s: %s", text_string(&names), reason);
	text_free(&names);
	return err;
}

static int make_default_events(struct hwt_comparison *c)
{
	const struct hwt_counters_options options = { .size = sizeof(options),
						      .flags = HWT_COUNTERS_NO_INHERIT };
	struct hwt_counters *counters = NULL;
	struct hwt_events *events = NULL;
	const struct hwt_frame *frame;
	int err = hwt_events_new(&c->machine, &events)
			  ?: hwt_events_add(events, HWT_COMPARISON_EVENTS);

	if (!err)
		err = hwt_counters_open(events, &options, &counters);
	if (!err)
		err = hwt_counters_read(counters, HWT_SPAN_TOTAL, &frame)
			      ?: add_countable(c, frame);
	hwt_counters_close(counters);
	hwt_events_free(events);
	return err;
}

int commands_start(struct hwt_comparison *c, const struct hwt_frame **frame)
{
	const struct hwt_counters_options options = {
		.size = sizeof(options),
		.flags = HWT_COUNTERS_STOPPED | HWT_COUNTERS_NO_INHERIT,
		.log = c->options.log,
		.log_data = c->options.log_data,
	};
	struct command_runner *runner = c->runner;
	int err = c->options.events ? 0 : make_default_events(c);

	runner->events = c->options.events ? c->options.events : runner->default_events;
	if (!err)
		err = hwt_counters_open(runner->events, &options, &runner->name_counters)
			      ?: hwt_counters_read(runner->name_counters, HWT_SPAN_TOTAL, frame);
	if (err)
		return err;
	hwt_events_keep_alive(runner->events);
	err = open_counters(runner);
	runner->has_spawner = !err;
	return err == -EXDEV ? 0 : err;
}

static int wait_in_library(struct hwt_workload *workload, struct hwt_counters *counters,
			   uint64_t deadline_ns)
{
	int fd = counters ? hwt_counters_fd(counters) : -1;

	for (uint64_t now_ns; (now_ns = perf_now_ns()) < deadline_ns || !deadline_ns;) {
		const uint64_t left_ms = (deadline_ns - now_ns) / NS_PER_MS + 1;
		int result = workload_wait(workload, left_ms < INT_MAX ? (int)left_ms : INT_MAX, fd,
					   NULL);

		if (result != -EAGAIN && result != -ETIMEDOUT)
			return result;
		result = fd < 0 ? 0 : hwt_counters_service(counters);
		if (result < 0)
			return result;
		fd = result ? -1 : fd;
	}
	return -ETIMEDOUT;
}

/* Ctrl-C also reaches the command, whose failure is then no error of its own. */
static bool is_interrupted(const struct command_runner *runner)
{
	const int *fd = runner->options.interrupt_fd;

	return fd && poll(&(struct pollfd){ .fd = *fd, .events = POLLIN }, 1, 0) > 0;
}

static int await_success(struct hwt_comparison *c, const char *command,
			 struct hwt_workload *workload, struct hwt_counters *counters,
			 uint64_t deadline_ns)
{
	const struct hwt_comparison_options *options = &c->options;
	int status = 0;
	int err = options->wait ? options->wait(options->wait_data, workload, counters, deadline_ns)
				: wait_in_library(workload, counters, deadline_ns);

	if (!err)
		err = hwt_workload_wait(workload, 0, &status);
	if (err == -EINTR || (!err && is_interrupted(c->runner)))
		return error_set(EINTR, "the runs were interrupted");
	if (err || !status)
		return err;
	return error_set(
		ECHILD, "'%s' failed with status %d, so there is no verdict; %s", command, status,
		comparison_has_flag(c, HWT_COMPARISON_SHOW_OUTPUT) ? "fix the command"
								   : "--show-output may show why");
}

static int prepare(struct hwt_comparison *c, const char *command, uint64_t deadline_ns)
{
	const char *const argv[] = { "/bin/sh", "-c", command, NULL };
	struct hwt_workload *shell = NULL;
	int err = hwt_workload_new(argv, &c->runner->options, &shell) ?: hwt_workload_start(shell);

	if (!err)
		err = await_success(c, command, shell, NULL, deadline_ns);
	hwt_workload_free(shell);
	return err;
}

static int start_command(struct command_runner *runner, const char *const *argv)
{
	if (runner->has_spawner)
		return hwt_workload_spawn(runner->workload, argv);
	return hwt_workload_new(argv, &runner->options, &runner->workload)
		?: open_counters(runner) ?: hwt_workload_start(runner->workload);
}

/* Returns 1 if the run is to be repeated. */
static int check_frame(struct command_runner *runner, const struct hwt_frame *frame)
{
	bool is_partial = false;

	/* A process left running, or a counter lost at an exec, would spoil the runs to come. */
	runner->has_spawner &= !remarks_find(&frame->remarks, "processes_left");
	vec_for_each(reading, &frame->readings) {
		runner->has_spawner &= reading->status != HWT_STATUS_NOT_COUNTED;
		is_partial |= reading->status == HWT_STATUS_PARTIAL;
	}
	/* Records are lost if we get no CPU for a while, and that run would void the verdict. */
	if (!is_partial || runner->repeats == MOST_REPEATS)
		return 0;
	runner->repeats++;
	runner->has_spawner = false;
	return 1;
}

int commands_run(struct hwt_comparison *c, size_t contender, uint64_t deadline_ns,
		 const struct hwt_frame **frame)
{
	const char *preparation =
		c->options.preparations ? c->options.preparations[contender] : NULL;
	struct command_runner *runner = c->runner;
	int result;

	hwt_counters_close(runner->name_counters);
	runner->name_counters = NULL;
	do {
		if (!runner->has_spawner)
			close_workload(runner);
		result = preparation ? prepare(c, preparation, deadline_ns) : 0;
		if (!result)
			result = start_command(runner, c->contenders.items[contender].argv.items);
		if (!result)
			result = await_success(c, c->options.commands[contender], runner->workload,
					       runner->counters, deadline_ns);
		if (!result)
			result = hwt_counters_read(runner->counters, HWT_SPAN_INTERVAL, frame)
					 ?: check_frame(runner, *frame);
	} while (result > 0);
	return result;
}

void commands_close(struct hwt_comparison *c)
{
	struct command_runner *runner = c->runner;

	if (!runner)
		return;
	close_workload(runner);
	hwt_counters_close(runner->name_counters);
	hwt_events_free(runner->default_events);
	close(runner->null_fd);
	c->runner = NULL;
}
