/* SPDX-License-Identifier: MIT */
#include "commands/stat/series.h"

#include <unistd.h>

#include "commands/stat/run.h"
#include "run/loop.h"

enum {
	STATUS_AFTER_SIGNAL = 128
};

/*
 * The kernel takes some 15 ms to open the first per-task event after a pause with none.
 * This one stays open between the runs.
 */
struct pilot_light {
	struct hwt_events *events;
	struct hwt_counters *counters;
};

/* A failure costs only time, and the first run reports its cause. */
static void light(struct pilot_light *pilot)
{
	const struct hwt_counters_options options = {
		.size = sizeof(options),
		.flags = HWT_COUNTERS_STOPPED | HWT_COUNTERS_NO_INHERIT,
	};

	if (!hwt_events_new(NULL, &pilot->events) && !hwt_events_add(pilot->events, "dummy:u"))
		hwt_counters_open(pilot->events, &options, &pilot->counters);
}

static int run_shell(struct job *job, const char *script, int *status)
{
	const char *const argv[] = { "/bin/sh", "-c", script, NULL };
	struct hwt_workload *shell = NULL;
	struct loop loop;
	int err = process_new_workload(&job->process, argv, &shell);

	if (err)
		return err;
	loop_init(&loop, &job->process, shell, NULL);
	err = hwt_workload_start(shell);
	if (!err)
		err = loop_await_workload(&loop);
	*status = loop.status;
	if (loop.interruption)
		job->interruption = loop.interruption;
	loop_release(&loop);
	hwt_workload_free(shell);
	return err;
}

/* Returns whether the series may go on. */
static bool run_hook(struct job *job, const char *option, const char *script)
{
	int status = 0;
	int err = script ? run_shell(job, script, &status) : 0;

	if (!err && status && !job->interruption)
		err = error_set(ECANCELED, "the command of %s failed with status %d: %s", option,
				status, script);
	if (err)
		job_fail(job);
	return !err && !job->interruption;
}

/* --post tidies up after --pre, so it follows a run that failed too. */
static bool run_between_hooks(struct job *job)
{
	bool may_go_on;

	if (!run_hook(job, "--pre", job->settings->pre))
		return false;
	if (job->settings->sync)
		sync();
	may_go_on = run_once(job);
	return run_hook(job, "--post", job->settings->post) && may_go_on;
}

static bool wants_another_run(struct job *job)
{
	const int repeat = job->settings->repeat;

	if (repeat != REPEAT_FOR_EVER && job->runs == (unsigned int)repeat)
		return false;
	if (job->counters && !settings_reserve_stderr(job->settings))
		progress_show(&job->progress, "%zu more runs for the other events",
			      hwt_counters_runs_left(job->counters));
	else if (job->summary && !settings_reserve_stderr(job->settings))
		progress_show(&job->progress, "run %u of %d", job->runs + 1, repeat);
	job->interruption = loop_pending_interruption(&job->process);
	return !job->interruption;
}

static void print_mean(struct job *job)
{
	const struct hwt_frame *frame;

	if (hwt_accumulator_next(job->summary, &frame) <= 0 || sensors_read_mean(&job->sensors) ||
	    job_print(job, frame))
		job_fail(job);
}

void series_run(struct job *job)
{
	const int repeat = job->settings->repeat;
	struct pilot_light pilot = { 0 };
	bool is_unfinished;

	if ((repeat != 1 || job->settings->no_multiplex) && !job->settings->no_events)
		light(&pilot);
	while (run_between_hooks(job) && wants_another_run(job))
		;
	is_unfinished = job->counters || job->runs < (unsigned int)repeat;
	run_abandon(job);
	if (job->summary && job->runs)
		print_mean(job);

	/* Runs that were asked for and not made are no success. */
	if (job->interruption && is_unfinished && !job->verdict.workload_status)
		job->verdict.workload_status = STATUS_AFTER_SIGNAL + job->interruption;

	hwt_counters_close(pilot.counters);
	hwt_events_free(pilot.events);
}
