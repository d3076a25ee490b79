/* SPDX-License-Identifier: MIT */
/* The times of a measurement's frames. The caller says what time it is. */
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

void stopwatch_begin(struct stopwatch *watch, uint64_t now_ns, bool running);
void stopwatch_set_running(struct stopwatch *watch, uint64_t now_ns, bool running);

/* For how long it has run in all. */
uint64_t stopwatch_elapsed(const struct stopwatch *watch, uint64_t now_ns);

/* Sets the span and the times of @frame, but for the wall clock's. An interval ends here. */
void stopwatch_stamp(struct stopwatch *watch, uint64_t now_ns, enum hwt_span span,
		     struct hwt_frame *frame);
