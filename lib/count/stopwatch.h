/* SPDX-License-Identifier: MIT */
/* The times of a measurement's frames. The caller passes the current time. */
#pragma once

#include "frame/frame.h"

struct stopwatch {
	uint64_t origin_ns;
	uint64_t resumed_ns;
	uint64_t banked_ns; /* the time for which it ran before it was last resumed */
	uint64_t mark_ns; /* the time for which it had run at the end of the last interval */
	uint64_t interval_start_ns; /* since the origin */
	bool is_running;
};

static inline uint64_t stopwatch_since(uint64_t then_ns, uint64_t now_ns)
{
	return now_ns > then_ns ? now_ns - then_ns : 0;
}

static inline void stopwatch_begin(struct stopwatch *watch, uint64_t now_ns, bool running)
{
	*watch = (struct stopwatch){ now_ns, now_ns, .is_running = running };
}

/* For how long it has run in all. */
static inline uint64_t stopwatch_elapsed(const struct stopwatch *watch, uint64_t now_ns)
{
	return watch->banked_ns +
	       (watch->is_running ? stopwatch_since(watch->resumed_ns, now_ns) : 0);
}

static inline void stopwatch_set_running(struct stopwatch *watch, uint64_t now_ns, bool running)
{
	watch->banked_ns = stopwatch_elapsed(watch, now_ns);
	watch->resumed_ns = now_ns;
	watch->is_running = running;
}

/* Sets the span and the times of @frame, except unix_ns. An interval ends here. */
static inline void stopwatch_stamp(struct stopwatch *watch, uint64_t now_ns, enum hwt_span span,
				   struct hwt_frame *frame)
{
	const uint64_t elapsed = stopwatch_elapsed(watch, now_ns);

	frame->span = span;
	frame->origin_ns = watch->origin_ns;
	frame->time_ns = stopwatch_since(watch->origin_ns, now_ns);
	frame->start_ns = 0;
	frame->elapsed.ns = elapsed;
	if (span == HWT_SPAN_TOTAL)
		return;
	frame->start_ns = watch->interval_start_ns;
	frame->elapsed.ns = stopwatch_since(watch->mark_ns, elapsed);
	watch->interval_start_ns = frame->time_ns;
	watch->mark_ns = elapsed;
}
