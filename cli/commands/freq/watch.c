/* SPDX-License-Identifier: MIT */
#include "commands/freq/watch.h"

#include "frame/join.h"
#include "run/loop.h"
#include "run/meta.h"
#include "run/ticker.h"
#include "run/verdict.h"

struct watch {
	const struct freq_settings *settings;
	struct process process;
	struct hwt_workload *workload;
	struct hwt_freq *freq;
	struct loop loop;
	struct verdict verdict;

	struct join join;
	struct output *output;
	struct output_meta meta;
	struct meta_texts meta_texts;
	struct text subject;
};

static int open_output(struct watch *watch)
{
	const struct freq_settings *settings = watch->settings;
	int err;

	if (settings->argv)
		meta_name_command(settings->argv, &watch->subject);
	else
		meta_name_cpus(settings->sensors.cpus, &watch->subject);
	meta_name_rank(&settings->output, &watch->subject);
	watch->meta = (struct output_meta){ .command = "freq",
					    .subject = text_string(&watch->subject),
					    .argv = settings->argv };
	err = text_check(&watch->subject);
	if (!err)
		err = output_open(&settings->output, &watch->output);
	if (!err)
		err = meta_describe(&watch->meta, &watch->meta_texts, settings->output.format,
				    &settings->machine);
	/* The logs of many nodes can then simply be put together. */
	watch->join.host = watch->meta.host;
	return err;
}

/* The child is forked before a source starts threads, and execs right after the first sample. */
static int prepare(struct watch *watch)
{
	const struct freq_settings *settings = watch->settings;
	int err = process_reserve_standard_fds();

	if (!err)
		err = open_output(watch);
	if (!err)
		err = process_set_up(&watch->process);
	if (!err && settings->argv)
		err = process_new_workload(&watch->process, settings->argv, &watch->workload);
	if (err || settings->output.is_bystander)
		return err;
	return hwt_freq_open(&settings->sensors, &watch->freq);
}

static int print(struct watch *watch, enum hwt_span span, bool is_required)
{
	const struct hwt_reading *raw;
	const struct hwt_frame *frame;
	int err;

	if (!watch->freq)
		return output_frame(watch->output, &(struct hwt_frame){ .span = span });
	err = hwt_freq_read(watch->freq, span, &frame);
	if (err)
		return err;
	if (is_required && watch->settings->strict)
		verdict_require_values(&watch->verdict, frame);
	if (watch->settings->raw && hwt_frame_find(frame, "aperf", -1, &raw))
		remarks_add(&watch->join.remarks, "no_raw_counts",
			    "--raw adds nothing, since this source has no APERF and MPERF");
	err = join_frames(&watch->join, NULL, frame, &frame);
	return err ? err : output_frame(watch->output, frame);
}

static int print_last_frames(struct watch *watch)
{
	const struct freq_settings *settings = watch->settings;
	int err = settings->interval_ms ? print(watch, HWT_SPAN_INTERVAL, true) : 0;

	if (!err && (settings->summary || !settings->interval_ms))
		err = print(watch, HWT_SPAN_TOTAL, true);
	return err;
}

static int follow(struct watch *watch)
{
	const struct freq_settings *settings = watch->settings;
	const uint64_t origin_ns = ticker_now_ns();
	int intervals_left = settings->interval_count;
	struct loop *loop = &watch->loop;
	int err = 0;

	loop->hangup_reopens = settings->interval_ms && settings->output.path;
	if (settings->timeout_ms)
		loop->timeout_at_ns = origin_ns + (uint64_t)settings->timeout_ms * NS_PER_MS;
	if (settings->interval_ms)
		err = loop_start_ticks(loop, origin_ns,
				       (uint64_t)settings->interval_ms * NS_PER_MS);
	if (!err)
		err = output_begin(watch->output, &watch->meta);

	while (!err) {
		const int event = loop_next(loop);

		if (event < 0)
			return event;
		if (event == LOOP_ENDED ||
		    (event == LOOP_TICK && intervals_left && !--intervals_left))
			return print_last_frames(watch);
		if (event == LOOP_TICK)
			err = print(watch, HWT_SPAN_INTERVAL, true);
		else if (event == LOOP_REPORT)
			err = print(watch, HWT_SPAN_TOTAL, false);
		else if (event == LOOP_REOPEN)
			err = output_reopen(watch->output);
	}
	return err;
}

/* As with `stat`, the workload runs on after --interval-count. */
static void supervise(struct watch *watch)
{
	loop_init(&watch->loop, &watch->process, watch->workload, NULL);
	loop_watch_freq(&watch->loop, watch->freq);
	if (follow(watch)) {
		verdict_fail(&watch->verdict);
		loop_terminate(&watch->loop);
	}
	if (loop_await_workload(&watch->loop))
		verdict_fail(&watch->verdict);
	loop_release(&watch->loop);
	verdict_note_status(&watch->verdict, watch->loop.status);
}

int freq_watch(const struct freq_settings *settings)
{
	struct watch watch = { .settings = settings };

	if (prepare(&watch))
		verdict_fail(&watch.verdict);
	else if (verdict_start_workload(&watch.verdict, watch.workload))
		supervise(&watch);
	if (output_close(watch.output) && !watch.verdict.failed)
		verdict_fail(&watch.verdict);

	hwt_freq_close(watch.freq);
	hwt_workload_free(watch.workload);
	join_free(&watch.join);
	meta_texts_release(&watch.meta_texts);
	text_free(&watch.subject);
	return verdict_finish(&watch.verdict);
}
