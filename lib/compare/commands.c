/* SPDX-License-Identifier: MIT */
/* Runs the commands of a comparison under counters. */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/options.h"
#include "compare/comparison.h"
#include "compare/orphans.h"
#include "compare/region_run.h"
#include "count/workload.h"
#include "event/event.h"
#include "kernel/affinity.h"
#include "kernel/perf.h"

enum {
	MOST_REPEATS = 3,
	/* The rings of the counters hold the records of this long. */
	SHORT_RUN_MS = 2,
};

struct command_runner {
	struct hwt_workload_options options;
	int null_fd;
	/* `options` points to these, since the caller's need not outlive hwt_comparison_new(). */
	int stdio[3];
	int interrupt_fd;
	string_vec shell; /* its words, without "-c" */
	struct hwt_events *events;
	struct hwt_events *default_events;
	/* A spawner serves all the runs, where it can. Otherwise these are of the latest run. */
	struct hwt_workload *workload;
	struct hwt_counters *counters;
	bool uses_spawner;
	bool must_reopen; /* the workload and the counters cannot serve another run */
	struct hwt_counters *name_counters; /* never started; they only name the readings */
	unsigned int repeats; /* of runs whose counts were partial */
	bool is_set_up;
	size_t set_up; /* a contender of the block that then awaits its cleanup */
	bool has_stale_counts; /* of processes that have ended since the last run was read */
	struct region_run region;
};

/* Appends the words that have the shell run @script. */
static int add_shell_words(struct hwt_comparison *c, const char *script, string_vec *argv)
{
	int err = 0;

	vec_for_each(word, &c->runner->shell)
		err = err ?: vec_push(argv, *word);
	return err ?: vec_push(argv, "-c") ?: vec_push(argv, script) ?: vec_push(argv, NULL);
}

static int set_argv(struct hwt_comparison *c, struct contender *contender, const char *command)
{
	int err;

	if (!command || !command[strspn(command, " \t\r\n")])
		return error_set(EINVAL, "command %zu is empty; name a program",
				 (size_t)(contender - c->contenders.items) + 1);
	if (comparison_has_flag(c, HWT_COMPARISON_SHELL) || c->options.shell)
		return add_shell_words(c, command, &contender->argv);
	err = shell_words_split(command, &c->arena, &contender->argv, &contender->shell_character);
	if (!err && contender->shell_character)
		err = comparison_warn(c, "%s got its '%c' as plain text; for a shell, add --shell",
				      contender->tag, contender->shell_character);
	return err ?: vec_push(&contender->argv, NULL);
}

/*
 * Forks a workload for @argv, or with NULL a spawner. A child inherits its CPUs, so this thread
 * takes them for that moment.
 */
static int fork_pinned(struct hwt_comparison *c, const char *const *argv,
		       const struct hwt_workload_options *options)
{
	struct hwt_workload **workload = &c->runner->workload;
	struct cpuset granted = { 0 };
	struct cpuset own = { 0 };
	int err = 0;

	if (c->cpus.cpus.count &&
	    (affinity_get(&own) || affinity_set(&c->cpus) || affinity_get(&granted) ||
	     granted.cpus.count != c->cpus.cpus.count))
		err = error_set(
			EINVAL,
			"cannot pin the commands to CPUs %s: not all of them are online and "
			"in this cpuset; see 'lscpu -e'",
			c->options.cpus);
	if (!err)
		err = argv ? hwt_workload_new(argv, options, workload)
			   : hwt_workload_new_spawner(options, workload);
	if (own.cpus.count)
		(void)affinity_set(&own);
	cpuset_free(&granted);
	cpuset_free(&own);
	return err;
}

static int parse_options(struct hwt_comparison *c)
{
	const struct hwt_comparison_options *options = &c->options;
	struct command_runner *runner = c->runner;
	int err = options_copy(&runner->options, sizeof(runner->options), options->workload)
			  ?: shell_words_split(options->shell ?: "/bin/sh", &c->arena,
					       &runner->shell, &(char){ 0 });

	if (!err && !runner->shell.count)
		return error_set(EINVAL, "the shell's name is empty; name one, such as bash");
	if (!err && options->cpus && (cpuset_parse(&c->cpus, options->cpus) || !c->cpus.cpus.count))
		return error_set(EINVAL, "'%s' is no list of CPUs; write one as 2 or 0,4-7",
				 options->cpus);
	for (size_t i = 0; !err && i < options->count; i++)
		err = set_argv(c, &c->contenders.items[i], options->commands[i]);
	return err;
}

int commands_open(struct hwt_comparison *c)
{
	struct command_runner *runner = arena_alloc(&c->arena, sizeof(*runner));
	int err;

	if (!runner)
		return -ENOMEM;
	runner->null_fd = -1;
	c->runner = runner;
	err = parse_options(c);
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
	return fork_pinned(c, NULL, &runner->options);
}

static void close_workload(struct command_runner *runner)
{
	hwt_counters_close(runner->counters);
	hwt_workload_free(runner->workload);
	runner->counters = NULL;
	runner->workload = NULL;
	runner->must_reopen = false;
}

static int open_counters(struct command_runner *runner)
{
	const bool simulates = runner->events->simulates;
	const struct hwt_counters_options options = {
		.size = sizeof(options),
		.workload = runner->workload,
		.split = simulates && !runner->region.path ? BY(FUNCTION) : 0,
	};

	/* A region is counted by its command, and our counters would compete with those. */
	if (runner->region.path && !simulates)
		return 0;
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
		} else if (!err && !(c->options.region && !strcmp(reading->name, "peak_memory"))) {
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
	int err;

	if (c->simulates)
		return hwt_events_new(&c->machine, &c->runner->default_events)
			       ?: hwt_events_add(c->runner->default_events, "instructions");
	err = hwt_events_new(&c->machine, &events) ?: hwt_events_add(events, HWT_COMPARISON_EVENTS);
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
	if (!err && c->options.region) {
		runner->uses_spawner = !c->simulates;
		runner->must_reopen = true;
		return region_run_open(&runner->region, runner->events,
				       &runner->options.environment);
	}
	if (err || c->simulates) {
		runner->must_reopen = true;
		return err;
	}
	err = hwt_counters_open(runner->events, &options, &runner->name_counters)
		      ?: hwt_counters_read(runner->name_counters, HWT_SPAN_TOTAL, frame);
	if (err)
		return err;
	hwt_events_keep_alive(runner->events);
	err = open_counters(runner);
	runner->uses_spawner = !err;
	runner->must_reopen = err;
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

/* Gets the @status of a command that ended by itself. */
static int await_exit(struct hwt_comparison *c, struct hwt_workload *workload,
		      struct hwt_counters *counters, uint64_t deadline_ns, int *status)
{
	const struct hwt_comparison_options *options = &c->options;
	int err;

	/* Each exit wakes whoever polls the counters, which would slow a short run by 5 %. */
	if (workload->spawner) {
		err = hwt_workload_wait(workload, SHORT_RUN_MS, status);
		if (err ? err != -ETIMEDOUT : !*status)
			return err;
	}
	err = options->wait ? options->wait(options->wait_data, workload, counters, deadline_ns)
			    : wait_in_library(workload, counters, deadline_ns);

	if (!err)
		err = hwt_workload_wait(workload, 0, status);
	if (err == -EINTR || (!err && is_interrupted(c->runner)))
		return error_set(EINTR, "the runs were interrupted");
	return err;
}

static int explain_status(const struct hwt_comparison *c, const char *command, int status)
{
	return error_set(ECHILD, "'%s' failed with status %d; %s", command, status,
			 comparison_has_flag(c, HWT_COMPARISON_SHOW_OUTPUT)
				 ? "fix the command"
				 : "--show-output may show why");
}

/* Runs the script of @contender, if @scripts has one. */
static int run_script(struct hwt_comparison *c, const char *const *scripts, size_t contender,
		      uint64_t deadline_ns)
{
	const char *script = scripts ? scripts[contender] : NULL;
	struct hwt_workload *shell = NULL;
	string_vec argv = { 0 };
	int status = 0;
	int err;

	if (!script)
		return 0;
	err = add_shell_words(c, script, &argv)
		      ?: hwt_workload_new(argv.items, &c->runner->options, &shell);
	if (!err)
		err = hwt_workload_start(shell) ?: await_exit(c, shell, NULL, deadline_ns, &status);
	hwt_workload_free(shell);
	vec_free(&argv);
	return err || !status ? err : explain_status(c, script, status);
}

/* The runs are good even if their cleanup fails, and an earlier error keeps its message. */
static void clean_up(struct hwt_comparison *c)
{
	const char *earlier;
	int err;

	if (!c->runner->is_set_up || !c->options.cleanups)
		return;
	c->runner->is_set_up = false;
	earlier = arena_strdup(&c->arena, error_message());
	err = run_script(c, c->options.cleanups, c->runner->set_up, 0);
	if (err && err != -EINTR)
		(void)comparison_warn(c, "the cleanup did not finish: %s", error_message());
	if (earlier)
		error_describe("%s", earlier);
}

int commands_set_up(struct hwt_comparison *c, size_t contender)
{
	struct command_runner *runner = c->runner;
	uint64_t start_ns;
	int err;

	if (runner->is_set_up && c->contenders.items[runner->set_up].block == c->block)
		return 0;
	start_ns = perf_now_ns();
	clean_up(c);
	err = run_script(c, c->options.setups, contender, 0);
	runner->set_up = contender;
	runner->is_set_up = !err;
	c->origin_ns += perf_now_ns() - start_ns;
	return err;
}

/* It is checked before each run, since a script may make the file. */
static int check_input(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return error_from_errno("cannot read the input '%s'", path);
	if (S_ISREG(status.st_mode) || S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))
		return 0;
	return error_set(EINVAL, "the input '%s' cannot be read anew for each run; give a file",
			 path);
}

static int start_workload(struct hwt_comparison *c, const char *const *argv, const char *input)
{
	struct command_runner *runner = c->runner;
	struct hwt_workload_options options = runner->options;
	int stdio[] = { runner->stdio[0], runner->stdio[1], runner->stdio[2] };
	int err;

	if (input && (stdio[0] = open(input, O_RDONLY | O_CLOEXEC)) < 0)
		return error_from_errno("cannot read the input '%s'", input);
	options.stdio = stdio;
	err = fork_pinned(c, argv, &options);
	if (input)
		close(stdio[0]);
	runner->must_reopen = true;
	return err ?: open_counters(runner) ?: hwt_workload_start(runner->workload);
}

static int start_command(struct hwt_comparison *c, size_t contender)
{
	const char *const *argv = c->contenders.items[contender].argv.items;
	const char *input = c->options.inputs ? c->options.inputs[contender] : NULL;
	struct command_runner *runner = c->runner;
	int err = input ? check_input(input) : 0;

	if (!err && runner->region.path)
		err = region_run_begin(&runner->region);
	if (!err && !runner->uses_spawner)
		return start_workload(c, argv, input);
	if (!err && !runner->workload)
		err = fork_pinned(c, NULL, &runner->options) ?: open_counters(runner);
	else if (!err && runner->has_stale_counts && runner->counters)
		err = hwt_counters_read(runner->counters, HWT_SPAN_INTERVAL,
					&(const struct hwt_frame *){ NULL });
	runner->has_stale_counts = false;
	return err ?: workload_spawn(runner->workload, argv, input);
}

static int run_command(struct hwt_comparison *c, size_t position, uint64_t deadline_ns)
{
	static const struct remark failed = {
		"failed", "it failed, and such runs were counted all the same"
	};
	struct contender *contender = &c->contenders.items[position];
	struct command_runner *runner = c->runner;
	int status = 0;
	int err =
		start_command(c, position)
			?: await_exit(c, runner->workload, runner->counters, deadline_ns, &status);

	if (!err && status)
		err = comparison_has_flag(c, HWT_COMPARISON_IGNORE_FAILURE)
			      ? contender_warn_once(c, contender, &failed)
			      : explain_status(c, c->options.commands[position], status);
	if ((err == -ECHILD || err == -ENOENT || err == -EACCES) && contender->shell_character)
		error_describe("%s\nIts '%c' was taken as plain text; for a shell, add --shell",
			       error_message(), contender->shell_character);
	return err;
}

/* Returns 1 if the run is to be repeated. */
static int check_frame(struct command_runner *runner, const struct hwt_frame *frame)
{
	bool is_partial = false;

	/* A counter lost at an exec would spoil the runs to come. */
	vec_for_each(reading, &frame->readings) {
		runner->must_reopen |= reading->status == HWT_STATUS_NOT_COUNTED;
		is_partial |= reading->status == HWT_STATUS_PARTIAL;
	}
	/* Records are lost if we get no CPU for a while, and that run would void the verdict. */
	if (!is_partial || runner->repeats == MOST_REPEATS)
		return 0;
	runner->repeats++;
	runner->must_reopen = true;
	return 1;
}

/* What a run left behind would slow the next one, and count towards it. */
static int await_orphans(struct hwt_comparison *c, size_t position, uint64_t deadline_ns)
{
	static const struct remark left = {
		"processes_left",
		"it left processes running. Their later work is not counted, and the next run "
		"waited until they had ended or were idle",
	};
	struct command_runner *runner = c->runner;
	int result;

	if (!workload_has_orphans(runner->workload))
		return 0;
	result = contender_warn_once(c, &c->contenders.items[position], &left)
			 ?: orphans_await(runner->workload, runner->interrupt_fd, deadline_ns);
	if (result == -EBUSY)
		error_describe("'%s' %s", c->options.commands[position], error_message());
	runner->must_reopen |= result != 0;
	runner->has_stale_counts = true;
	return result < 0 ? result : 0;
}

/* The totals, although the counters are split by function. */
static int read_simulation(struct hwt_counters *counters, const struct hwt_frame **frame)
{
	return hwt_counters_query(counters, NULL, 0, frame);
}

static bool have_same_values(const struct hwt_frame *a, const struct hwt_frame *b)
{
	bool are_same = a->readings.count == b->readings.count;

	for (size_t i = 0; are_same && i < a->readings.count; i++) {
		const struct hwt_reading *reading = &a->readings.items[i];

		are_same = reading->status == b->readings.items[i].status &&
			   (!reading_has_value(reading) ||
			    reading->value == b->readings.items[i].value);
	}
	return are_same;
}

/* A script prepares one run, and a region's file and a terminal take the output of one. */
static bool may_run_two_at_once(const struct hwt_comparison *c, size_t contender)
{
	const struct hwt_comparison_options *options = &c->options;

	return c->simulates && !c->rounds && !c->warmups_left && c->planned_rounds != 1 &&
	       options->most_runs != 1 && !options->region &&
	       !(options->preparations && options->preparations[contender]) &&
	       !comparison_has_flag(c, HWT_COMPARISON_SHOW_OUTPUT);
}

/*
 * The machine's load does not affect simulated counts, so a command's first two runs are made at
 * once. If either fails or they differ, they may have got in each other's way. Both are then
 * dropped, and *@frame is NULL.
 */
static int run_two_at_once(struct hwt_comparison *c, size_t contender, uint64_t deadline_ns,
			   const struct hwt_frame **frame)
{
	struct command_runner *runner = c->runner;
	struct command_runner other = { 0 };
	const struct hwt_frame *frames[2] = { 0 };
	int statuses[2] = { 0 };
	int err;

	close_workload(runner);
	err = start_command(c, contender);
	if (!err) {
		other.workload = runner->workload;
		other.counters = runner->counters;
		runner->workload = NULL;
		runner->counters = NULL;
		err = start_command(c, contender)
			      ?: await_exit(c, runner->workload, NULL, deadline_ns, &statuses[0]);
	}
	/* If the other has ended, the last wait may have taken its SIGCHLD. */
	if (!err && hwt_workload_wait(other.workload, 0, &statuses[1]))
		err = await_exit(c, other.workload, NULL, deadline_ns, &statuses[1]);
	if (!err && !statuses[0] && !statuses[1])
		err = read_simulation(runner->counters, &frames[0])
			      ?: read_simulation(other.counters, &frames[1]);
	if (!err && frames[1] && have_same_values(frames[0], frames[1]))
		err = hwt_frame_copy(frames[1], &c->contenders.items[contender].second_run);
	*frame = c->contenders.items[contender].second_run ? frames[0] : NULL;
	close_workload(&other);
	return err;
}

int commands_take_functions(struct hwt_comparison *c, struct contender *contender)
{
	const struct hwt_frame *frame;
	int err;

	if (!c->simulates || c->options.region)
		return 0;
	err = hwt_counters_read(c->runner->counters, HWT_SPAN_TOTAL, &frame);
	for (size_t i = 0; !err && i < frame->readings.count; i++)
		err = functions_add(c, contender, &frame->readings.items[i]);
	return err;
}

int commands_run(struct hwt_comparison *c, size_t contender, uint64_t deadline_ns,
		 const struct hwt_frame **frame)
{
	struct command_runner *runner = c->runner;
	int result;

	hwt_counters_close(runner->name_counters);
	runner->name_counters = NULL;
	*frame = c->rounds == 1 ? c->contenders.items[contender].second_run : NULL;
	result = may_run_two_at_once(c, contender)
			 ? run_two_at_once(c, contender, deadline_ns, frame)
			 : 0;
	if (result || *frame)
		return result;
	do {
		if (runner->must_reopen)
			close_workload(runner);
		result = run_script(c, c->options.preparations, contender, deadline_ns)
				 ?: run_command(c, contender, deadline_ns);
		if (!result && runner->region.path)
			result = region_run_read(&runner->region, c->options.region,
						 c->options.commands[contender], frame);
		else if (!result && c->simulates)
			result = read_simulation(runner->counters, frame);
		else if (!result)
			result = hwt_counters_read(runner->counters, HWT_SPAN_INTERVAL, frame)
					 ?: check_frame(runner, *frame);
		if (result >= 0)
			result = await_orphans(c, contender, deadline_ns) ?: result;
	} while (result > 0);
	return result;
}

void commands_close(struct hwt_comparison *c)
{
	struct command_runner *runner = c->runner;

	if (!runner)
		return;
	close_workload(runner);
	/* The descriptor stays readable after an interruption, and would end the cleanup too. */
	if (is_interrupted(runner))
		runner->options.interrupt_fd = NULL;
	clean_up(c);
	region_run_close(&runner->region);
	hwt_counters_close(runner->name_counters);
	hwt_events_free(runner->default_events);
	vec_free(&runner->shell);
	if (runner->null_fd >= 0)
		close(runner->null_fd);
	c->runner = NULL;
}
