/* SPDX-License-Identifier: MIT */
/* A frame: a span of time and the readings taken over it. */
#pragma once

#include "base/vec.h"
#include "model/reading.h"

/* A time that a frame reports beside its readings. */
struct frame_time {
	uint64_t ns; /* in a summary, the mean */
	double stddev_ns; /* if the frame's runs > 1 */
};

struct hwt_frame {
	enum hwt_span span;
	uint64_t time_ns; /* the end of the span, since the start */
	uint64_t unix_ns; /* the same moment on the wall clock */
	struct frame_time elapsed;

	/* What the kernel charged a workload that has ended. */
	bool has_cpu_times;
	struct frame_time user;
	struct frame_time system;

	unsigned int runs; /* 0 outside a summary */
	label_set split; /* the labels that tell an event's readings apart */
	const char *remark; /* something to know about the whole frame, or NULL */

	VEC(struct hwt_reading) readings;
};
