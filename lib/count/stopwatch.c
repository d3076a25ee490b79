/* SPDX-License-Identifier: MIT */
#include "count/stopwatch.h"

static uint64_t since(uint64_t then_ns, uint64_t now_ns)
{
	return now_ns > then_ns ? now_ns - then_ns : 0;
}

void stopwatch_begin(struct stopwatch *watch, uint64_t now_ns, bool running)
{
	*watch = (struct stopwatch){ now_ns, now_ns, .is_running = running };
}

uint64_t stopwatch_elapsed(const struct stopwatch *watch, uint64_t now_ns)
{
	return watch->banked_ns + (watch->is_running ? since(watch->resumed_ns, now_ns) : 0);
}

void stopwatch_set_running(struct stopwatch *watch, uint64_t now_ns, bool running)
{
	watch->banked_ns = stopwatch_elapsed(watch, now_ns);
	watch->resumed_ns = now_ns;
	watch->is_running = running;
}

void stopwatch_stamp(struct stopwatch *watch, uint64_t now_ns, enum hwt_span span,
		     struct hwt_frame *frame)
{
	const uint64_t elapsed = stopwatch_elapsed(watch, now_ns);

	frame->span = span;
	frame->origin_ns = watch->origin_ns;
	frame->time_ns = since(watch->origin_ns, now_ns);
	frame->start_ns = 0;
	frame->elapsed.ns = elapsed;
	if (span == HWT_SPAN_TOTAL)
		return;
	frame->start_ns = watch->interval_start_ns;
	frame->elapsed.ns = since(watch->mark_ns, elapsed);
	watch->interval_start_ns = frame->time_ns;
	watch->mark_ns = elapsed;
}
