/* SPDX-License-Identifier: MIT */
#include "commands/compare/launcher.h"

#include <fcntl.h>
#include <unistd.h>

#include "command.h"
#include "run/event_source.h"
#include "run/loop.h"
#include "run/metric_source.h"
#include "run/ticker.h"

static const char default_events[] =
	"duration_time,task-clock,peak_memory,page-faults,instructions,cycles";

static int open_keeper(struct launcher *launcher)
{
	const struct hwt_counters_options options = {
		.size = sizeof(options),
		.flags = HWT_COUNTERS_STOPPED | HWT_COUNTERS_NO_INHERIT,
		.log = launcher->study->settings->verbose ? command_log : NULL,
	};
	const struct hwt_frame *frame;
	int err = hwt_counters_open(launcher->events, &options, &launcher->keeper);

	if (!err)
		err = hwt_counters_read(launcher->keeper, HWT_SPAN_TOTAL, &frame);
	return err ? err : study_set_measures(launcher->study, frame);
}

static bool has_request(const struct compare_settings *settings)
{
	return settings->events.count || settings->metrics.count;
}

int launcher_add_request(const struct compare_settings *settings, struct hwt_events *events)
{
	struct event_source source = { 0 };
	struct metric_source metrics = { 0 };
	int err = has_request(settings) ? 0 : hwt_events_add(events, default_events);

	for (size_t i = 0; !err && i < settings->events.count; i++)
		err = event_source_add(&source, settings->events.items[i]);
	if (!err)
		err = metric_source_add_options(&metrics, events, &settings->metric_files,
						&settings->metrics);
	if (!err)
		err = event_source_resolve(&source, events);
	if (!err)
		err = metric_source_resolve(&metrics, events);
	event_source_free(&source);
	metric_source_free(&metrics);
	return err;
}

/* Adds the defaults of @trial that can be counted here, and says which cannot. */
static int add_countable(struct launcher *launcher, const struct hwt_frame *trial)
{
	struct text names = { 0 };
	const char *reason = NULL;
	int err = 0;

	vec_for_each(reading, &trial->readings) {
		if (reading->status == HWT_STATUS_UNSUPPORTED ||
		    reading->status == HWT_STATUS_DENIED) {
			text_printf(&names, "%s%s", names.length ? ", " : "", reading->name);
			reason = reason ? reason : reading->reason;
		} else if (!err) {
			err = hwt_events_add(launcher->events, reading->name);
		}
	}
	if (!err && reason)
		err = study_warn(launcher->study, "left out %s: %s", text_string(&names), reason);
	text_free(&names);
	return err;
}

static int add_defaults(struct launcher *launcher)
{
	const struct hwt_counters_options options = { .size = sizeof(options),
						      .flags = HWT_COUNTERS_NO_INHERIT };
	struct hwt_counters *counters = NULL;
	struct hwt_events *events = NULL;
	const struct hwt_frame *trial;
	int err = hwt_events_new(&launcher->study->settings->machine, &events);

	if (!err)
		err = hwt_events_add(events, default_events);
	if (!err)
		err = hwt_counters_open(events, &options, &counters);
	if (!err)
		err = hwt_counters_read(counters, HWT_SPAN_TOTAL, &trial);
	if (!err)
		err = add_countable(launcher, trial);
	hwt_counters_close(counters);
	hwt_events_free(events);
	return err;
}

/* Input would be used up by the first run, and standard output belongs to the results. */
static void set_up_child(void *data)
{
	struct launcher *launcher = data;

	dup2(launcher->null_fd, STDIN_FILENO);
	if (!launcher->study->settings->show_output)
		dup2(launcher->null_fd, STDERR_FILENO);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	process_restore(&launcher->process);
}

/* A NULL @argv makes a spawner. */
static int new_workload(struct launcher *launcher, const char *const *argv,
			struct hwt_workload **workload)
{
	const struct hwt_workload_options options = { .size = sizeof(options),
						      .flags = HWT_WORKLOAD_KEEP_SIGNALS,
						      .prepare = set_up_child,
						      .prepare_data = launcher };

	return argv ? hwt_workload_new(argv, &options, workload)
		    : hwt_workload_new_spawner(&options, workload);
}

static void dismiss_spawner(struct launcher *launcher)
{
	hwt_counters_close(launcher->counters);
	hwt_workload_free(launcher->spawner);
	launcher->counters = NULL;
	launcher->spawner = NULL;
}

static int count_spawner(struct launcher *launcher)
{
	const struct hwt_counters_options options = { .size = sizeof(options),
						      .workload = launcher->spawner };
	const int err = hwt_counters_open(launcher->events, &options, &launcher->counters);

	if (err)
		dismiss_spawner(launcher);
	return err == -EXDEV ? 0 : err;
}

int launcher_open(struct launcher *launcher, struct study *study)
{
	const struct compare_settings *settings = study->settings;
	int err;

	*launcher = (struct launcher){ .study = study,
				       .null_fd = open("/dev/null", O_RDWR | O_CLOEXEC) };
	if (launcher->null_fd < 0)
		return error_from_errno("cannot open /dev/null for the commands");
	err = process_set_up(&launcher->process);
	/* It is a copy of us, and we are smallest now. */
	if (!err)
		err = new_workload(launcher, NULL, &launcher->spawner);
	if (!err)
		err = hwt_events_new(&settings->machine, &launcher->events);
	if (!err)
		err = has_request(settings) ? launcher_add_request(settings, launcher->events)
					    : add_defaults(launcher);
	if (!err)
		err = open_keeper(launcher);
	if (!err)
		err = count_spawner(launcher);
	launcher->origin_ns = ticker_now_ns();
	return err;
}

static int see_through(struct launcher *launcher, const char *command,
		       struct hwt_workload *workload, struct hwt_counters *counters)
{
	struct loop loop;
	int result;

	loop_init(&loop, &launcher->process, workload, counters);
	loop.timeout_at_ns = launcher->timeout_at_ns;
	do
		result = loop_next(&loop);
	while (result > 0 && result != LOOP_ENDED);
	if (result > 0)
		result = loop_await_workload(&loop);
	loop_release(&loop);

	launcher->has_timed_out = loop.terminating;
	launcher->was_interrupted =
		loop.interruption || (loop.status && loop_pending_interruption(&launcher->process));
	if (result < 0)
		return result;
	if (launcher->has_timed_out || launcher->was_interrupted)
		return -ECANCELED;
	if (loop.status)
		return error_set(ECHILD, "'%s' failed with status %d, so there is no verdict; %s",
				 command, loop.status,
				 launcher->study->settings->show_output
					 ? "mend the command"
					 : "--show-output may tell why");
	return 0;
}

static int prepare(struct launcher *launcher, const char *command)
{
	const char *const argv[] = { "/bin/sh", "-c", command, NULL };
	struct hwt_workload *workload = NULL;
	int err = new_workload(launcher, argv, &workload);

	if (!err)
		err = hwt_workload_start(workload);
	if (!err)
		err = see_through(launcher, command, workload, NULL);
	hwt_workload_free(workload);
	return err;
}

static int keep_frame(struct launcher *launcher, struct side *side, const struct hwt_frame *frame)
{
	struct study *study = launcher->study;
	struct run *run;
	int err = 0;

	if (frame->readings.count != study->measure_count)
		return error_set(EAGAIN,
				 "the machine's counters changed between runs; start again");
	run = study_place_run(study, side, side->run_count);
	if (!run)
		return -ENOMEM;
	run->time_ns = ticker_now_ns() - launcher->origin_ns;
	run->elapsed_ns = hwt_frame_elapsed_ns(frame);
	for (size_t i = 0; !err && i < study->measure_count; i++)
		err = study_take_reading(study, &side->measures[i], hwt_frame_reading(frame, i),
					 &run->values[i]);
	if (!err && remarks_find(&frame->remarks, "processes_left") && !side->has_remark) {
		side->has_remark = true;
		err = study_warn(study, "%s: %s", side->tag,
				 remarks_find(&frame->remarks, "processes_left"));
	}
	return err;
}

enum {
	RUN_AGAIN = 1,
	MOST_REPEATS = 3,
};

static int measure(struct launcher *launcher, struct side *side, struct hwt_workload *workload,
		   struct hwt_counters *counters, bool *leaves_traces)
{
	const struct hwt_frame *frame;
	bool is_partial = false;
	int err = see_through(launcher, side->command, workload, counters);

	if (!err)
		err = hwt_counters_read(counters, HWT_SPAN_INTERVAL, &frame);
	if (err)
		return err;
	*leaves_traces = remarks_find(&frame->remarks, "processes_left");
	vec_for_each(reading, &frame->readings) {
		*leaves_traces |= reading->status == HWT_STATUS_NOT_COUNTED;
		is_partial |= reading->status == HWT_STATUS_PARTIAL;
	}
	/* Records are lost if we get no CPU for a while, and one such run would void the verdict.
	 */
	if (is_partial && launcher->repeats < MOST_REPEATS) {
		launcher->repeats++;
		*leaves_traces = true;
		return RUN_AGAIN;
	}
	return keep_frame(launcher, side, frame);
}

static int run_alone(struct launcher *launcher, struct side *side)
{
	struct hwt_counters_options options = { .size = sizeof(options) };
	struct hwt_counters *counters = NULL;
	int err = new_workload(launcher, side->argv.items, &options.workload);

	if (!err)
		err = hwt_counters_open(launcher->events, &options, &counters);
	if (!err)
		err = hwt_workload_start(options.workload);
	if (!err)
		err = measure(launcher, side, options.workload, counters, &(bool){ false });
	hwt_counters_close(counters);
	hwt_workload_free(options.workload);
	return err;
}

static int run_once(struct launcher *launcher, struct side *side)
{
	int err = side->preparation ? prepare(launcher, side->preparation) : 0;
	bool leaves_traces = false;

	if (err || !launcher->spawner)
		return err ? err : run_alone(launcher, side);
	err = hwt_workload_spawn(launcher->spawner, side->argv.items);
	if (!err)
		err = measure(launcher, side, launcher->spawner, launcher->counters,
			      &leaves_traces);
	/* A process left running, or a counter lost at an exec, would spoil the runs to come. */
	if (leaves_traces)
		dismiss_spawner(launcher);
	return err;
}

int launcher_run(struct launcher *launcher, struct side *side)
{
	int result;

	do
		result = run_once(launcher, side);
	while (result == RUN_AGAIN);
	return result;
}

void launcher_close(struct launcher *launcher)
{
	dismiss_spawner(launcher);
	hwt_counters_close(launcher->keeper);
	hwt_events_free(launcher->events);
	if (launcher->null_fd >= 0)
		close(launcher->null_fd);
}
