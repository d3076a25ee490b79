/* SPDX-License-Identifier: MIT */
/* Frames for a pipe or a file, in place of the screen. */
#include "commands/top/top.h"
#include "frame/selection.h"
#include "run/meta.h"
#include "run/verdict.h"

struct stream {
	struct top *top;
	struct output *output;
	struct selection selection;
	struct verdict verdict;
};

static int read_sorted(struct stream *stream, enum hwt_span span, const struct hwt_frame **frame)
{
	const struct top_settings *settings = stream->top->settings;
	struct selection *selection = &stream->selection;
	int err = hwt_counters_read(stream->top->counters, span, frame);

	if (err)
		return err;
	selection->keeps_processes_together = settings->output.format == OUTPUT_TABLE;
	selection->sort_key = settings->sort;
	/* People read a table from the top, as they do the screen. */
	if (!settings->sort && settings->output.format == OUTPUT_TABLE && hwt_frame_size(*frame))
		selection->sort_key = hwt_reading_name(hwt_frame_reading(*frame, 0));
	return selection_apply(selection, frame);
}

static int print(struct stream *stream, enum hwt_span span)
{
	const struct hwt_frame *frame;
	int err = read_sorted(stream, span, &frame);

	if (!err && stream->top->settings->strict)
		verdict_require_values(&stream->verdict, frame);
	return err ? err : output_frame(stream->output, frame);
}

/* Only an interval lets go of the threads that have exited, so one is read in any case. */
static int tick(struct stream *stream)
{
	const struct hwt_frame *unused;
	int err;

	if (!stream->top->settings->shows_totals)
		return print(stream, HWT_SPAN_INTERVAL);
	err = print(stream, HWT_SPAN_TOTAL);
	return err ? err : hwt_counters_read(stream->top->counters, HWT_SPAN_INTERVAL, &unused);
}

static int follow(struct stream *stream)
{
	struct top *top = stream->top;
	int err = 0;

	top->loop.hangup_reopens = top->settings->output.path;
	while (!err) {
		const int event = loop_next(&top->loop);

		if (event < 0)
			return event;
		if (event == LOOP_ENDED || (event == LOOP_TICK && top_is_last_tick(top)))
			return tick(stream);
		if (event == LOOP_TICK)
			err = tick(stream);
		else if (event == LOOP_REPORT)
			err = print(stream, HWT_SPAN_TOTAL);
		else if (event == LOOP_REOPEN)
			err = output_reopen(stream->output);
	}
	return err;
}

int top_stream(struct top *top, struct output *output)
{
	const struct top_settings *settings = top->settings;
	struct stream stream = { .top = top, .output = output };
	struct output_meta meta = { .command = "top", .subject = text_string(&top->subject) };
	struct meta_texts texts = { 0 };
	const struct hwt_frame *trial;
	/* A wrong --sort must not cost the user a file that exists. */
	int err = settings->sort ? read_sorted(&stream, HWT_SPAN_TOTAL, &trial) : 0;

	if (!err)
		err = meta_describe(&meta, &texts, settings->output.format, &settings->machine);
	if (!err)
		err = output_begin(output, &meta);
	if (!err)
		err = follow(&stream);
	if (!err && stream.verdict.first_missing.length)
		err = error_set(ENODATA, "--strict: %s",
				text_string(&stream.verdict.first_missing));
	text_free(&stream.verdict.first_missing);
	selection_free(&stream.selection);
	meta_texts_release(&texts);
	/* `hwtally top | head` has got all that it wanted. */
	return err == -EPIPE && !settings->output.path ? 0 : err;
}
