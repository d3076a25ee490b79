/* SPDX-License-Identifier: MIT */
/* A sensor adds its readings to each frame, after those of the CPUs. sensors.c lists them all. */
#pragma once

#include "freq/column.h"
#include "freq/scene.h"

struct sensor {
	/*
	 * Returns how many readings it has, the same in every frame: 0 if the machine has no such
	 * sensor. It fails only for lack of memory. Whatever it returns, close() is called if it
	 * has set @state, which starts out NULL.
	 */
	int (*open)(struct scene *scene, void **state);

	/*
	 * Takes a sample at scene->now_ns: right after open(), before each read(), and at least
	 * once a second if the caller serves the descriptor.
	 */
	void (*poll)(struct scene *scene, void *state);

	/*
	 * Writes all of its @readings, for the span that ends at the last poll(). They keep what
	 * it wrote, but may move. After HWT_SPAN_INTERVAL, the next interval begins at that poll().
	 */
	void (*read)(struct scene *scene, void *state, enum hwt_span span,
		     struct hwt_reading *readings);

	void (*close)(void *state);
};

/* In the order of their readings. It ends with NULL. */
extern const struct sensor *const sensors[];
