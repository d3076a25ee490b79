/* SPDX-License-Identifier: MIT */
#include "commands/stat/run.h"

#include "command.h"
#include "commands/stat/query.h"
#include "commands/stat/target.h"
#include "run/loop.h"
#include "run/ticker.h"

struct run {
	struct job *job;
	const struct stat_settings *settings;
	struct hwt_workload *workload;
	struct hwt_counters *counters;
	struct loop loop;
	bool delayed; /* the time of -D has not passed */
	bool is_continued; /* by another, which counts the next set of events */
	bool is_stopped; /* by the control command */
	unsigned int waiting_pings; /* for the delay to pass */
	uint64_t origin_ns;
	int intervals_left; /* of --interval-count; 0 without it */
};

static int print_interval(struct run *run)
{
	const struct hwt_frame *frame;
	int err = job_read(run->job, run->counters, HWT_SPAN_INTERVAL, &frame);

	if (err)
		return err;
	job_check(run->job, frame);
	return job_print(run->job, frame);
}

static int print_total_so_far(struct run *run)
{
	const struct hwt_frame *frame;
	int err = job_read(run->job, run->counters, HWT_SPAN_TOTAL, &frame);

	return err ? err : job_print(run->job, frame);
}

static int deliver_total(struct run *run)
{
	struct job *job = run->job;
	const struct hwt_frame *frame;
	int err = job_read(run->job, run->counters, HWT_SPAN_TOTAL, &frame);

	if (err)
		return err;
	job_check(job, frame);
	if (!job->summary)
		return job_print(job, frame);
	err = hwt_accumulator_add(job->summary, frame, NULL);
	return err ? err : sensors_add_run(&job->sensors);
}

static int deliver_last_frames(struct run *run)
{
	int err;

	if (!run->settings->interval_ms)
		return deliver_total(run);
	if (!run->settings->summary)
		return print_interval(run);

	/* Stopped counters make the total equal to the sum of the intervals. */
	err = hwt_counters_stop(run->counters);
	if (!err)
		err = print_interval(run);
	return err ? err : deliver_total(run);
}

static int conclude(struct run *run)
{
	struct job *job = run->job;
	int err;

	if (hwt_counters_runs_left(run->counters) && !run->loop.interruption) {
		run->is_continued = true;
		return hwt_counters_stop(run->counters);
	}
	/* A run that was cut short would spoil the mean of the whole ones. */
	if (job->summary && job->runs && run->loop.interruption)
		return 0;
	err = deliver_last_frames(run);
	if (!err)
		job->runs++;
	return err;
}

/* As in perf, intervals and the timeout start when the delay is over. */
static int start_clocks(struct run *run)
{
	const struct stat_settings *settings = run->settings;

	run->origin_ns = ticker_now_ns();
	if (settings->timeout_ms)
		run->loop.timeout_at_ns =
			run->origin_ns + (uint64_t)settings->timeout_ms * NS_PER_MS;
	if (settings->interval_ms)
		return loop_start_ticks(&run->loop, run->origin_ns,
					(uint64_t)settings->interval_ms * NS_PER_MS);

	/* A command has the terminal to itself, and repeats show their own progress. */
	if (!run->workload && settings->repeat == 1 && !settings_reserve_stderr(settings))
		run->loop.alarm_at_ns = run->origin_ns + PROGRESS_DELAY_NS;
	return 0;
}

static int answer_pings(struct run *run)
{
	int err = 0;

	for (; !err && run->waiting_pings; run->waiting_pings--)
		err = control_acknowledge(&run->job->control);
	return err;
}

static int end_delay(struct run *run)
{
	int err = sensors_open(&run->job->sensors, run->settings);

	loop_watch_freq(&run->loop, run->job->sensors.freq);
	run->delayed = false;
	if (!err)
		err = hwt_counters_start(run->counters);
	if (!err)
		err = answer_pings(run);
	return err ? err : start_clocks(run);
}

static void show_progress(struct run *run)
{
	const uint64_t seconds = (ticker_now_ns() - run->origin_ns) / NS_PER_SECOND;

	if (progress_show(&run->job->progress, "counting for %llu s; Ctrl-C prints the counts",
			  (unsigned long long)seconds))
		run->loop.alarm_at_ns = run->origin_ns + (seconds + 1) * NS_PER_SECOND;
}

static int obey(void *data, enum control_verb verb, const char *name)
{
	struct run *run = data;
	int err = 0;

	if (run->is_stopped)
		return error_set(ESHUTDOWN, "--control: a command came after 'stop', which ends "
					    "the count; to pause it, send 'disable'");
	switch (verb) {
	case CONTROL_ENABLE:
		err = hwt_counters_start(run->counters);
		if (!err)
			err = answer_pings(run);
		break;
	case CONTROL_DISABLE:
		err = hwt_counters_stop(run->counters);
		break;
	case CONTROL_PING:
		run->waiting_pings++;
		return run->delayed ? 0 : answer_pings(run);
	case CONTROL_QUERY:
		/* One that fails is answered too, or its sender would wait for ever. */
		if (query_print(run->job, run->counters, name))
			job_fail(run->job);
		break;
	case CONTROL_STOP:
		run->is_stopped = true;
		return 0;
	}
	return err ? err : control_acknowledge(&run->job->control);
}

/* A bad command fails the job, but is no reason to lose the workload or its counts. */
static void serve_control(struct run *run)
{
	if (control_serve(&run->job->control, obey, run))
		job_fail(run->job);
	loop_watch_input(&run->loop, run->job->control.fd);
}

static int handle(struct run *run, enum loop_event event)
{
	switch (event) {
	case LOOP_TICK:
		return print_interval(run);
	case LOOP_REPORT:
		return print_total_so_far(run);
	case LOOP_REOPEN:
		return output_reopen(run->job->output);
	case LOOP_INPUT:
		serve_control(run);
		return 0;
	case LOOP_ALARM:
		if (run->delayed)
			return end_delay(run);
		show_progress(run);
		return 0;
	default:
		return 0;
	}
}

static int obey_stop(struct run *run)
{
	int err = hwt_counters_stop(run->counters);

	if (!err)
		err = conclude(run);
	if (err)
		job_fail(run->job);
	return control_acknowledge(&run->job->control);
}

static bool is_last(struct run *run, enum loop_event event)
{
	if (event == LOOP_TICK && run->intervals_left)
		return --run->intervals_left == 0;
	return event == LOOP_ENDED;
}

static int count(struct run *run)
{
	const struct stat_settings *settings = run->settings;
	int err = 0;

	run->loop.hangup_reopens = settings->interval_ms && settings->output.path;
	loop_watch_input(&run->loop, run->job->control.fd);
	if (run->delayed)
		run->loop.alarm_at_ns = ticker_now_ns() + (uint64_t)settings->delay_ms * NS_PER_MS;
	else
		err = start_clocks(run);
	if (!err)
		err = job_begin_output(run->job);

	while (!err) {
		int event = loop_next(&run->loop);

		if (event < 0)
			return event;
		if (is_last(run, (enum loop_event)event))
			return conclude(run);
		err = handle(run, (enum loop_event)event);
		if (!err && run->is_stopped)
			return obey_stop(run);
	}
	return err;
}

/* Counts, then sees the workload out. As in perf, it runs on after --interval-count. */
static bool supervise(struct run *run)
{
	struct job *job = run->job;
	int err;

	loop_init(&run->loop, &job->process, run->workload, run->counters);
	loop_watch_freq(&run->loop, job->sensors.freq);
	err = count(run);
	if (err) {
		job_fail(job);
		loop_terminate(&run->loop);
	}
	if (loop_await_workload(&run->loop) || (!err && regions_print(job)))
		job_fail(job);
	loop_release(&run->loop);

	job->interruption = run->loop.interruption;
	verdict_note_status(&job->verdict, run->loop.status);
	return !job->verdict.failed && !job->interruption;
}

/*
 * Counters of CPUs start at once, and must not count the opening of the sensors. Any others cannot,
 * and are slow to open, which must not pass for idle time.
 */
static int open_anew(struct run *run)
{
	const struct stat_settings *settings = run->settings;
	struct hwt_counters_options options = target_options(settings, run->workload);
	struct job *job = run->job;
	int err = settings->cpus ? sensors_open(&job->sensors, settings) : 0;

	/* Every run opens the same. */
	if (job->runs)
		options.log = NULL;
	if (!err)
		err = hwt_counters_open(job->events, &options, &run->counters);
	if (!err)
		err = job_check_counters(job, run->counters);
	return err || settings->cpus ? err : sensors_open(&job->sensors, settings);
}

static bool open_counters(struct run *run)
{
	struct job *job = run->job;
	int err = regions_invite(&job->regions, true);

	if (!err && run->settings->argv)
		err = process_new_workload(&job->process, run->settings->argv, &run->workload);
	if (!err)
		err = regions_invite(&job->regions, false);
	if (!err)
		err = run->counters ? hwt_counters_next_run(run->counters, run->workload)
				    : open_anew(run);
	if (err)
		job_fail(job);
	return !err;
}

static bool start_workload(struct run *run)
{
	if (run->workload)
		progress_erase(&run->job->progress);
	return verdict_start_workload(&run->job->verdict, run->workload);
}

/* This comes after the printing, since closing a tracepoint takes some 75 ms. */
static void run_close(struct job *job)
{
	sensors_close(&job->sensors);
	hwt_counters_close(job->counters);
	hwt_workload_free(job->workload);
	job->counters = NULL;
	job->workload = NULL;
}

bool run_once(struct job *job)
{
	struct run run = {
		.job = job,
		.settings = job->settings,
		.counters = job->counters,
		.delayed = job->settings->delay_ms > 0,
		.intervals_left = job->settings->interval_count,
	};
	bool may_go_on = open_counters(&run) && start_workload(&run) && supervise(&run);

	hwt_workload_free(job->workload);
	job->counters = run.counters;
	job->workload = run.workload;
	if (!run.is_continued)
		run_close(job);
	return may_go_on;
}

void run_abandon(struct job *job)
{
	struct run run = { .job = job, .settings = job->settings, .counters = job->counters };

	if (job->counters && !job->runs) {
		if (deliver_total(&run))
			job_fail(job);
		else if (job->summary)
			job->runs++;
	}
	run_close(job);
}
