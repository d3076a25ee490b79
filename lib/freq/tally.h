/* SPDX-License-Identifier: MIT */
/* From one CPU's samples to what it did over a span. This is arithmetic alone. */
#pragma once

#include "freq/column.h"
#include "freq/load.h"
#include "freq/source.h"

enum {
	RATIO_COLUMNS = COLUMN_APERF, /* those before it are quotients */
	RAW_COLUMNS = COLUMN_TSC + 1 - COLUMN_APERF,
	CPU_COLUMNS = RATIO_COLUMNS + RAW_COLUMNS,
	SPANS = HWT_SPAN_INTERVAL + 1,
};

/* A quotient that has not been divided yet, so that spans and CPUs can be added up. */
struct ratio {
	double over;
	double under;
	uint64_t covered_ns; /* how much time went into it */
	struct fault fault; /* why that is not all of the span. With PARTIAL it still has a value */
};

struct tally {
	struct ratio ratios[RATIO_COLUMNS];
	uint64_t counts[RAW_COLUMNS];
	struct ratio counted; /* only says how much of the span the counts cover */
	bool is_scaled;
};

/* A series of samples, each of which is held against the last good one. */
struct chain {
	uint64_t last_ns; /* of that sample */
	struct fault broken; /* why the next good one cannot be held against it */
	struct fault failing; /* why the newest sample is no good */
};

/* A zeroed one has seen nothing. */
struct track {
	struct chain clock_chain;
	struct chain load_chain;
	uint64_t time_ns; /* these are of the last good samples */
	uint64_t counts[RAW_COLUMNS];
	bool has_fallen;
	struct load load;
	double busy_ticks; /* of the newest step */
	struct tally tallies[SPANS];
};

/* What holds for all CPUs in one round of samples. */
struct round {
	enum method method;
	uint64_t now_ns;
	bool is_first;
};

/* Nothing from before this moment may be held against anything after it. */
void track_break(struct track *track, struct fault why);

/* In each round the load, if it is read at all, comes first. */
void track_add_load(struct track *track, const struct round *round, const struct load *load);
void track_add_sample(struct track *track, const struct round *round, const struct sample *sample);

/* Gets the @span that ends now and has lasted @elapsed_ns. An interval then begins anew. */
void track_settle(struct track *track, enum method method, enum hwt_span span, uint64_t elapsed_ns,
		  struct tally *tally);
