/* SPDX-License-Identifier: MIT */
#include "commands/stat/job.h"

#include <fcntl.h>

#include "command.h"
#include "commands/stat/event_list.h"
#include "commands/stat/target.h"

/* This comes before any open of ours, which could take a number that the user named. */
static int adopt_descriptors(struct job *job)
{
	const struct stat_settings *settings = job->settings;
	int err = process_reserve_standard_fds();

	if (!err && settings->log_fd >= 0)
		err = process_check_fd("--log-fd", settings->log_fd, O_WRONLY);
	if (!err && settings->control)
		err = control_open(&job->control, settings->control);
	return err;
}

static int open_output(struct job *job)
{
	const struct stat_settings *settings = job->settings;
	int err;

	target_describe(settings, &job->subject);
	meta_name_rank(&settings->output, &job->subject);
	job->meta.command = "stat";
	job->meta.subject = text_string(&job->subject);
	job->meta.argv = settings->argv;
	err = text_check(&job->subject);
	if (!err)
		err = output_open(&settings->output, &job->output);
	if (!err)
		err = meta_describe(&job->meta, &job->meta_texts, settings->output.format,
				    &settings->machine);
	return err;
}

static int list_events(struct job *job)
{
	int err = event_list_build(job->settings, &job->events);

	if (err || !job->settings->output.is_bystander)
		return err;
	hwt_events_free(job->events);
	job->events = NULL;
	return hwt_events_new(&job->settings->machine, &job->events);
}

int job_prepare(struct job *job, const struct stat_settings *settings)
{
	int err;

	*job = (struct job){ .settings = settings, .control = CONTROL_NONE };
	job->selection.sort_key = settings->sort_key;
	job->selection.keeps_processes_together = settings->output.format == OUTPUT_TABLE;
	job->selection.drops_idle = settings->cpus != NULL;
	err = adopt_descriptors(job);
	if (!err)
		err = list_events(job);
	if (!err && !settings->quiet)
		err = open_output(job);
	if (!err && settings->repeat > 1)
		err = hwt_accumulator_new(
			&(struct hwt_accumulator_options){
				.size = sizeof(struct hwt_accumulator_options),
				.mode = HWT_ACCUMULATE_MEAN },
			&job->summary);
	/* Last, so that Ctrl-C still ends a wait for standard input or for a FIFO's reader. */
	if (!err)
		err = process_set_up(&job->process);
	if (!err && settings->regions)
		err = regions_prepare(&job->regions);
	progress_begin(&job->progress);
	return err;
}

void job_fail(struct job *job)
{
	progress_erase(&job->progress);
	verdict_fail(&job->verdict);
}

int job_begin_output(struct job *job)
{
	if (!job->output || job->output_begun)
		return 0;
	job->output_begun = true;
	return output_begin(job->output, &job->meta);
}

int job_read(struct job *job, struct hwt_counters *counters, enum hwt_span span,
	     const struct hwt_frame **frame)
{
	int err = hwt_counters_read(counters, span, frame);

	/* After the counters, so that they do not count the sample. */
	if (!err)
		err = sensors_read(&job->sensors, span);
	if (err || !settings_await_names(job->settings))
		return err;
	return selection_add_up(&job->selection, frame);
}

int job_print(struct job *job, const struct hwt_frame *frame)
{
	int err;

	progress_erase(&job->progress);
	if (!job->output)
		return 0;
	err = selection_apply(&job->selection, &frame);
	if (!err)
		err = sensors_join(&job->sensors, hwt_events_size(job->events), &frame);
	return err ? err : output_frame(job->output, frame);
}

int job_check_counters(struct job *job, struct hwt_counters *counters)
{
	const struct hwt_frame *frame;
	int err;

	if (job->runs || !job->selection.sort_key)
		return 0;
	err = hwt_counters_read(counters, HWT_SPAN_TOTAL, &frame);
	return err ? err : selection_apply(&job->selection, &frame);
}

/* That nothing matches is a fault only if it stays so to the end. */
static bool note_match(struct job *job, const struct hwt_frame *frame)
{
	const char *reason = NULL;

	vec_for_each(reading, &frame->readings) {
		if (labels_have(&reading->labels, HWT_LABEL_PID))
			return job->has_matched = true;
		if (!reason && reading->status == HWT_STATUS_NOT_COUNTED)
			reason = reading->reason;
	}
	if (!job->no_match.length)
		text_add(&job->no_match, reason ? reason : "no process matched");
	return false;
}

static void report_no_match(struct job *job)
{
	const struct stat_settings *settings = job->settings;
	const bool table_said_it = settings->output.format == OUTPUT_TABLE && job->output &&
				   !settings->output.path && settings->log_fd < 0;

	if (job->has_matched || !job->no_match.length)
		return;
	if (settings->strict || (!table_said_it && !settings_reserve_stderr(settings)))
		command_say("%s: %s", settings->strict ? "--strict" : "--name",
			    text_string(&job->no_match));
	job->verdict.failed |= settings->strict;
}

void job_check(struct job *job, const struct hwt_frame *frame)
{
	if ((job->settings->programs.count && !note_match(job, frame)) || !job->settings->strict)
		return;
	verdict_require_values(&job->verdict, frame);
	if (job->sensors.frame)
		verdict_require_values(&job->verdict, job->sensors.frame);
}

int job_finish(struct job *job)
{
	progress_erase(&job->progress);
	if (job->output && output_close(job->output) && !job->verdict.failed)
		job_fail(job);
	report_no_match(job);

	if (job->summary)
		hwt_accumulator_free(job->summary);
	regions_free(&job->regions);
	sensors_free(&job->sensors);
	hwt_events_free(job->events);
	control_close(&job->control);
	meta_texts_release(&job->meta_texts);
	selection_free(&job->selection);
	text_free(&job->no_match);
	text_free(&job->subject);
	return verdict_finish(&job->verdict);
}
