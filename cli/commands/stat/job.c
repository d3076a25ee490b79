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

int job_prepare(struct job *job, const struct stat_settings *settings)
{
	int err;

	*job = (struct job){ .settings = settings, .control = CONTROL_NONE };
	err = adopt_descriptors(job);
	if (!err)
		err = event_list_build(settings, &job->events);
	if (!err && !settings->quiet)
		err = open_output(job);
	if (!err && settings->repeat > 1)
		err = summary_new(&job->summary);
	/* Last, so that Ctrl-C still ends a wait for standard input or for a FIFO's reader. */
	if (!err)
		err = process_set_up(&job->process);
	progress_begin(&job->progress);
	return err;
}

void job_fail(struct job *job)
{
	progress_erase(&job->progress);
	command_say("%s", error_message());
	job->failed = true;
}

int job_begin_output(struct job *job)
{
	if (!job->output || job->output_begun)
		return 0;
	job->output_begun = true;
	return output_begin(job->output, &job->meta);
}

int job_print(struct job *job, const struct hwt_frame *frame)
{
	progress_erase(&job->progress);
	return job->output ? output_frame(job->output, frame) : 0;
}

void job_check(struct job *job, const struct hwt_frame *frame)
{
	if (!job->settings->strict)
		return;
	for (size_t i = 0; !job->first_missing.length && i < hwt_frame_size(frame); i++) {
		const struct hwt_reading *reading = hwt_frame_reading(frame, i);
		const char *reason = hwt_reading_reason(reading);
		double value;

		if (hwt_reading_value(reading, &value))
			text_printf(&job->first_missing, "%s has no value: %s",
				    hwt_reading_name(reading),
				    reason ? reason : hwt_status_name(hwt_reading_status(reading)));
	}
}

int job_finish(struct job *job)
{
	progress_erase(&job->progress);
	if (job->output && output_close(job->output) && !job->failed)
		job_fail(job);
	if (job->first_missing.length || job->first_missing.failed) {
		command_say("--strict: %s", text_string(&job->first_missing));
		job->failed = true;
	}

	if (job->summary)
		summary_free(job->summary);
	hwt_events_free(job->events);
	control_close(&job->control);
	meta_texts_release(&job->meta_texts);
	text_free(&job->subject);
	text_free(&job->first_missing);
	return job->failed ? STATUS_TOOL_FAILED : job->workload_status;
}
