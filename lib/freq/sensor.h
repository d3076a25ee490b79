/* SPDX-License-Identifier: MIT */
/* A sensor adds its readings to each frame, after those of the CPUs. sensor.c lists them all. */
#pragma once

#include "freq/context.h"

struct sensor {
	enum sensor_id column; /* of its first reading, whose name it goes by */
	const char *absence; /* why a machine has none */
	const char *remedy;

	/*
	 * Returns how many readings it has, the same in every frame: 0 if the machine has no such
	 * sensor. It fails only for lack of memory. Whatever it returns, close() is called if it
	 * has set @state, which starts out NULL.
	 */
	int (*open)(struct freq_context *context, void **state);

	/*
	 * Takes a sample at scene->now_ns: right after open(), before each read(), and at least
	 * once a second if hwt_freq_service() is called. It may be NULL.
	 */
	void (*poll)(struct freq_context *context, void *state);

	/*
	 * Writes all of its @readings, for the span that ends at the last poll(). They keep what
	 * it wrote, but may move. After HWT_SPAN_INTERVAL, the next interval begins at that poll().
	 */
	void (*read)(struct freq_context *context, void *state, enum hwt_span span,
		     struct hwt_reading *readings);

	void (*close)(void *state);
};

/* In the order of their readings. It ends with NULL. */
extern const struct sensor *const sensors[];

/*
 * As freq_survey(), for each sensor. One that the machine lacks is HWT_STATUS_UNSUPPORTED.
 */
int sensors_survey(const struct hwt_freq_options *options,
		   void (*report)(void *data, const char *name, enum hwt_status status,
				  const char *reason),
		   void *data);
