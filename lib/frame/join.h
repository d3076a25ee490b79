/* SPDX-License-Identifier: MIT */
/* A step that puts the readings of sensors after those of counters, in one frame. */
#pragma once

#include "frame/frame.h"

/* Set the first three, and zero the rest. */
struct join {
	size_t first_index; /* the sensors' indices start here, after those of the events */
	const char *host; /* a label for each of their readings, or NULL */
	struct remarks remarks; /* for each frame, beside its own */

	struct hwt_frame frame;
};

/*
 * The result has the span of @counts, or of @sensors if that is NULL. It borrows its texts, and is
 * valid until the next call. Once the frame has grown, this allocates nothing.
 */
int join_frames(struct join *join, const struct hwt_frame *counts, const struct hwt_frame *sensors,
		const struct hwt_frame **joined);

void join_free(struct join *join);
