/* SPDX-License-Identifier: MIT */
/* Adds up the differences between one CPU's samples, for each span. It does no I/O. */
#pragma once

#include "freq/context.h"
#include "freq/source.h"

enum {
	QUOTIENT_COLUMNS = SENSOR_APERF, /* those before it are quotients */
	RAW_COLUMNS = SENSOR_TSC + 1 - SENSOR_APERF,
	CPU_COLUMNS = QUOTIENT_COLUMNS + RAW_COLUMNS,
};

/* A CPU's times in /proc/stat: ticks of 10 ms, since boot. */
struct cpu_load {
	struct caveat caveat; /* if it is set, the read failed and the rest is invalid */
	uint64_t busy;
	uint64_t idle;
	uint64_t steal;
};

/* A quotient that has not been divided yet, so that spans and CPUs can be added up. */
struct quotient {
	double dividend;
	double divisor;
	uint64_t covered_ns; /* how much time went into it */
	struct caveat caveat; /* why that is not the whole span. PARTIAL still has a value */
};

/* What one CPU did in a span. */
struct cpu_sums {
	struct quotient quotients[QUOTIENT_COLUMNS];
	uint64_t counts[RAW_COLUMNS];
	struct quotient counted; /* only says how much of the span the counts cover */
	bool is_scaled;
};

/* The last good sample is subtracted from each new one. */
struct last_good_sample {
	uint64_t last_ns; /* of that sample */
	struct caveat gap; /* why it must not be subtracted from the next */
	struct caveat failing; /* why the newest read failed */
};

/* A zeroed one has had no sample. */
struct cpu_history {
	struct last_good_sample last_clock;
	struct last_good_sample last_load;
	uint64_t time_ns; /* these are of the last good samples */
	uint64_t counts[RAW_COLUMNS];
	bool has_fallen;
	struct cpu_load load;
	double busy_ticks; /* of the newest step */

	/* Samples go to the step alone, which ends with each interval too. */
	bool has_ended_steps; /* in this interval */
	struct cpu_sums step;
	struct cpu_sums total; /* of the steps that have ended */
	struct cpu_sums interval; /* likewise */
};

/* What holds for all CPUs in one round of samples. */
struct sample_round {
	enum freq_method method;
	uint64_t now_ns;
	bool is_first;
};

/* No earlier sample may be subtracted from a later one, as after a suspend. */
void cpu_history_note_gap(struct cpu_history *history, struct caveat why);

/* In each round the load, if it is read at all, comes first. */
void cpu_history_add_load(struct cpu_history *history, const struct sample_round *round,
			  const struct cpu_load *load);
void cpu_history_add_sample(struct cpu_history *history, const struct sample_round *round,
			    const struct cpu_sample *sample);

/* Gets the @span that ends now and has lasted @elapsed_ns. The next interval or step starts here.
 */
void cpu_history_read(struct cpu_history *history, enum freq_method method, enum hwt_span span,
		      uint64_t elapsed_ns, struct cpu_sums *sums);
