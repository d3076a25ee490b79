/* SPDX-License-Identifier: MIT */
/* hwtally top: live counters for each process and thread, on a screen or as a stream of frames. */
#include "dry_run.h"
#include "event_request.h"
#include "measurement.h"
#include "output.h"
#include "screen/screen.h"

/* The screen's first values come this soon, however long the interval. */
#define FIRST_TICK_NS (250 * NS_PER_MS)

struct top_settings {
	struct event_options events;
	int_vec pids;
	struct option_names programs;
	struct screen_options view;
	struct measurement_options measurement;
	struct hwt_writer_options output;
	struct hwt_events_options machine;
	bool verbose;
	bool dry_run;
};

struct top {
	struct top_settings settings;
	struct measurement m;
	struct top_screen *screen; /* NULL for a stream */
};

#define FIELD(name) offsetof(struct top_settings, name)

static const struct option column_options[] = {
	{ "event", 'e', "EVENTS", "a column for each; @FILE reads one from each line",
	  option_add_text, FIELD(events.events) },
	{ "metrics", 'M', "METRICS", "a column for each metric; NAME=EXPRESSION defines one",
	  option_add_text, FIELD(events.metrics) },
	{ "metric-file", 0, "FILE", "let -M choose among the metrics that FILE defines",
	  option_add_text, FIELD(events.metric_files) },
	{ "dry-run", 0, NULL, "write the plan of groups, and open nothing", option_set_flag,
	  FIELD(dry_run) },
	{ 0 },
};

static const struct option row_options[] = {
	{ "pid", 'p', "PIDS", "only these processes, and those that they start", option_add_ids,
	  FIELD(pids) },
	{ "name", 0, "NAMES", "only the processes of these programs, now or later",
	  option_add_programs, FIELD(programs) },
	{ "sort", 0, "KEY", "by an event, a metric, pid or comm; by default the first column",
	  option_set_text, FIELD(view.sort_key) },
	{ "per-thread", 'H', NULL, "start with every process opened into its threads",
	  option_set_flag, FIELD(view.opens_threads) },
	{ 0 },
};

static const struct option time_options[] = {
	{ "interval-print", 'I', "MS", "read the counters every MS milliseconds; by default 1000",
	  option_set_ms, FIELD(measurement.interval_ms) },
	{ "interval-count", 0, "N", "end after N intervals", option_set_positive,
	  FIELD(measurement.interval_count) },
	{ "timeout", 0, "MS", "end after MS milliseconds", option_set_ms,
	  FIELD(measurement.timeout_ms) },
	{ "totals", 0, NULL, "show totals since the start, in place of rates", option_set_flag,
	  FIELD(view.shows_totals) },
	{ 0 },
};

static const struct option stream_options[] = {
	{ "strict", 0, NULL, "fail at the end if any reading was missing", option_set_flag,
	  FIELD(measurement.strict) },
	{ 0 },
};

static const struct option_group option_groups[] = {
	{ "Columns", column_options, 0 },
	{ "Rows", row_options, 0 },
	{ "Time", time_options, 0 },
	{ "A stream of frames in place of the screen, as off a terminal", count_output_options,
	  FIELD(output) },
	{ NULL, stream_options, 0 },
	{ "Machine", machine_option_table, FIELD(machine) },
	{ NULL, verbose_option_table, FIELD(verbose) },
	{ 0 },
};

static int check(const struct top_settings *settings, const char *operand)
{
	if (operand)
		return error_set(EINVAL,
				 "top runs no command, so '%s' is too much; watch a program with "
				 "--name, or run one with 'hwtally stat --per-thread'",
				 operand);
	if (settings->pids.count && settings->programs.names.count)
		return error_set(EINVAL, "-p and --name contradict each other; leave one out");
	if (settings->output.flags & HWT_WRITER_APPEND && !settings->output.path)
		return error_set(EINVAL, "--append needs a file; add -o FILE");
	return event_options_check(&settings->events);
}

static int add_defaults(struct top_settings *settings)
{
	/* Six hardware events, which most cores hold at once. GHz shares the cycles of ipc. */
	static const char *const metrics[] = { "ipc", "GHz=cycles / task\\-clock",
					       "branch_miss_rate,cache_miss_rate" };
	struct event_options *options = &settings->events;
	int result;

	if (options->events.count)
		return 0;
	if (options->metrics.count)
		return vec_push(&options->events, "task-clock");
	result = event_machine_has_pmu(&settings->machine);
	for (size_t i = 0; result > 0 && i < ARRAY_SIZE(metrics); i++)
		result = vec_push(&options->metrics, metrics[i]) ?: result;
	if (result < 0)
		return result;
	return vec_push(&options->events, "task-clock,context-switches,cpu-migrations,page-faults");
}

static int start_screen(struct measurement *m)
{
	struct top *top = m->data;
	const int err = measurement_start_clocks(m);

	if ((uint64_t)m->options.interval_ms * NS_PER_MS >= 2 * FIRST_TICK_NS)
		m->alarm_at_ns = command_now_ns() + FIRST_TICK_NS;
	measurement_watch(m, screen_fd(top->screen));
	top->settings.view.subject = text_string(&m->subject);
	return err ? err : screen_start(top->screen, m->counters, &top->settings.view);
}

static int tick_screen(struct measurement *m)
{
	return screen_tick(((struct top *)m->data)->screen);
}

static int serve_screen(struct measurement *m)
{
	return screen_serve(((struct top *)m->data)->screen);
}

/* Only an interval frees the threads that have exited, so one is read in any case. */
static int tick_stream(struct measurement *m)
{
	const struct top *top = m->data;
	const struct hwt_frame *unused;

	if (!top->settings.view.shows_totals)
		return measurement_print_interval(m);
	m->run = 1;
	return measurement_print(m, HWT_SPAN_TOTAL)
		       ?: hwt_counters_read(m->counters, HWT_SPAN_INTERVAL, &unused);
}

static const struct measurement_ops screen_ops = {
	.start = start_screen,
	.tick = tick_screen,
	.alarm = tick_screen,
	.input = serve_screen,
};

static const struct measurement_ops stream_ops = {
	.tick = tick_stream,
	.report = measurement_print_so_far,
	.finish = tick_stream,
};

static int open_screen_or_stream(struct top *top)
{
	struct top_settings *settings = &top->settings;
	struct hwt_writer_options *output = &settings->output;
	/* Even "--format table" asks for a stream. */
	const bool wants_stream = output->path || output->format || settings->measurement.strict;
	const int err = wants_stream ? 0 : screen_open(&top->screen);

	top->m.ops = top->screen ? &screen_ops : &stream_ops;
	if (err || top->screen)
		return err;
	output->flags |= HWT_WRITER_STREAM;
	output->sort_key = settings->view.sort_key;
	/* People read a table from the top, as they do the screen. */
	if (!output->sort_key && output_is_format(output, "table"))
		output->sort_key = "";
	return measurement_open_writer(&top->m, output, "top");
}

static void log_line(void *data, const char *line)
{
	const struct top *top = data;

	if (top->screen)
		screen_log(top->screen, line);
	else
		command_say("%s", line);
}

static int open_counters(struct top *top)
{
	const struct top_settings *settings = &top->settings;
	const string_vec *programs = &settings->programs.names;
	const struct hwt_counters_options options = {
		.size = sizeof(options),
		.pids = settings->pids.items,
		.pid_count = settings->pids.count,
		.programs = programs->items,
		.program_count = programs->count,
		.split = HWT_BY(HWT_LABEL_PID) | HWT_BY(HWT_LABEL_TID),
		.flags = settings->pids.count || programs->count ? 0U : HWT_COUNTERS_ALL_PROGRAMS,
		.log = settings->verbose ? log_line : NULL,
		.log_data = top,
		.frame_ms = (uint32_t)settings->measurement.interval_ms,
	};
	struct measurement *m = &top->m;
	int err;

	output_describe_target(&options, NULL, &m->subject);
	err = text_check(&m->subject) ?: open_screen_or_stream(top);
	if (!err)
		err = process_set_up(&m->process);
	if (!err)
		err = hwt_counters_open(m->events, &options, &m->counters);
	if (!err && m->writer && settings->view.sort_key)
		err = output_check_sort_key(settings->view.sort_key, m->counters);
	return err;
}

static int count(struct top *top)
{
	struct measurement *m = &top->m;
	const int err = open_counters(top) ?: measurement_count(m);

	/* Before any message, and before the counters, whose closing can take a while. */
	screen_close(top->screen);
	top->screen = NULL;
	if (!err && !m->writer && m->loop.has_ended && !m->loop.is_terminating && !m->interruption)
		command_say("%s ended", text_string(&m->subject));
	if (err)
		text_free(&m->first_missing);
	/* `hwtally top | head` has got all that it wanted. */
	return err == -EPIPE && !top->settings.output.path ? 0 : err;
}

static int run(struct top *top)
{
	struct top_settings *settings = &top->settings;
	int err = process_reserve_standard_fds() ?: add_defaults(settings);

	top->m.options = settings->measurement;
	top->m.data = top;
	settings->output.procfs = settings->machine.procfs;
	if (!err)
		err = event_options_resolve(&settings->events, &settings->machine, &top->m.events);
	if (!err && settings->dry_run)
		return dry_run_command("top", top->m.events, &settings->machine, &settings->output);
	return err ? err : count(top);
}

static int top_main(char **argv)
{
	struct top top = { .settings = {
				   .measurement.interval_ms = 1000,
				   .output.size = sizeof(struct hwt_writer_options),
				   .machine.size = sizeof(struct hwt_events_options),
			   } };
	int result = command_parse(&top_command, argv, &top.settings);

	if (!result)
		result = check(&top.settings, argv[0]) ?: run(&top);
	if (result < 0)
		measurement_fail(&top.m);
	result = measurement_finish(&top.m) ? STATUS_ERROR : STATUS_DONE;
	event_options_free(&top.settings.events);
	vec_free(&top.settings.pids);
	option_names_free(&top.settings.programs);
	return result;
}

const struct command top_command = {
	.syntax = { .command = "top", .groups = option_groups },
	.summary = "Show live counters for each process and thread",
	.operands = "",
	.examples = "  hwtally top\n"
		    "  hwtally top --name postgres --sort page-faults\n"
		    "  hwtally top -p 1234 -H -e task-clock,cache-misses -M ipc\n"
		    "  hwtally top -I 5000 --format jsonl -o threads.jsonl\n",
	.run = top_main,
};
