/* SPDX-License-Identifier: MIT */
/* The sum of a sensor's differences, for the interval and the total, and the gaps in it. */
#pragma once

#include "freq/context.h"

struct sensor_sum {
	uint64_t amount;
	uint64_t covered_ns; /* the time that the amount covers */
	struct caveat loss; /* why some of the span is not covered */
	struct caveat caveat; /* a status that has a value */
	bool began_early; /* at the last good sample of the interval before */
};

/* A zeroed one has counted nothing. */
struct sensor_total {
	struct sensor_sum spans[SPAN_STEP + 1];
	struct caveat outage; /* the last sample failed; the next good one may cover its time too */

	/* For sensor_total_step() */
	uint64_t last;
	uint64_t last_ns;
	bool has_last;
};

void sensor_total_add(struct sensor_total *total, uint64_t amount, uint64_t ns);

/* The amount since the last sample is lost. */
void sensor_total_note_loss(struct sensor_total *total, struct caveat why);

void sensor_total_add_caveat(struct sensor_total *total, struct caveat why);

/* From one good sample of a running total to the next. */
struct sensor_step {
	uint64_t from;
	uint64_t to;
	uint64_t ns;
};

/* Notes a good sample. False for the first; else the caller adds @step, or notes its loss. */
bool sensor_total_step(struct sensor_total *total, uint64_t value, uint64_t now_ns,
		       struct sensor_step *step);

/*
 * Sets the status of @reading and, if it has a value, that to the amount. Returns the time that
 * the amount covers. After an interval or a step, the next begins.
 */
uint64_t sensor_total_read(struct sensor_total *total, enum hwt_span span,
			   struct hwt_reading *reading);
