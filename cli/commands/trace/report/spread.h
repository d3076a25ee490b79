/* SPDX-License-Identifier: MIT */
/* How the values of each series are spread: exact percentiles, and a histogram. */
#pragma once

#include "commands/trace/report/report.h"
#include "trace/bins.h"

#define SPREAD_DECODES (DECODED_AS(DECODE_NUMBER) | DECODED_AS(DECODE_RAW))

enum {
	PERCENTILES = 8,
	LOWEST_KEPT = PERCENTILES, /* by --trim */
	HIGHEST_KEPT,
	RANKS
};

struct percentile {
	const char *name;
	uint32_t ppm;
	bool is_marked; /* in the histogram */
};

extern const struct percentile percentiles[PERCENTILES];

struct spread {
	bool is_wanted;
	struct rank_search ranks[RANKS]; /* each one's answer is its `low` */
	struct value_bins bins;
	bool is_log;
};

/* Fills in those of @spreads, one for each series, that are wanted. They must have points. */
int spreads_measure(struct report *report, struct spread *spreads);

void spreads_release(const struct report *report, struct spread *spreads);
