/* SPDX-License-Identifier: MIT */
/* What a counter has gained in the interval and in all, and what was missed on the way. */
#pragma once

#include "frame/reading.h"
#include "freq/scene.h"

struct meter_span {
	uint64_t amount;
	uint64_t covered_ns; /* the time in which the amount was gained */
	struct fault loss; /* why some of the span is not covered */
	struct fault caveat; /* a status that has a value */
	bool began_early; /* at the last good sample of the interval before */
};

/* A zeroed one has counted nothing. */
struct meter {
	struct meter_span total;
	struct meter_span interval;
	struct fault outage; /* the last sample failed; the next good one may make up for it */

	/* For meter_follow() */
	uint64_t last;
	uint64_t last_ns;
	bool has_last;
};

void meter_add(struct meter *meter, uint64_t amount, uint64_t ns);

/* What was gained since the last sample will never be known. */
void meter_lose(struct meter *meter, struct fault why);

void meter_caveat(struct meter *meter, struct fault why);

/* From one good sample of a running total to the next. */
struct step {
	uint64_t from;
	uint64_t to;
	uint64_t ns;
};

/* Notes a good sample. Returns false for the first; else the caller must add or lose @step. */
bool meter_follow(struct meter *meter, uint64_t value, uint64_t now_ns, struct step *step);

/*
 * Sets the status of @reading and, if it has a value, that to the amount. Returns the time that
 * the amount covers. After HWT_SPAN_INTERVAL the next interval begins.
 */
uint64_t meter_read(struct meter *meter, enum hwt_span span, struct hwt_reading *reading);
