/* SPDX-License-Identifier: MIT */
/* What a page keeps of any number of frames. Its memory is bounded: old bins of time are joined. */
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "frame/frame.h"

enum {
	DIGEST_BINS = 200,
	DIGEST_MOST_MEASURES = 2000,
	DIGEST_MOST_TASKS = 512, /* of one measure */
	DIGEST_MOST_PLACES = 16384, /* of all measures */
	STATUS_COUNT = HWT_STATUS_GONE + 1,
};

/* A count is added up. A level is weighted by its seconds, for a mean. */
struct share {
	double sum;
	double weight;
};

/* One place in one bin of time. */
struct cell {
	float sum;
	float weight;
	bool lacks_value;
};

/* A CPU, a thread, a rank or the like. */
struct place {
	char *key;
	char *name; /* a task's last */
	struct share total;
	enum hwt_status status; /* the most doubtful */
	struct cell *cells; /* of each bin, if there are intervals */
};

/* All places in one bin of time. */
struct moment {
	struct share share;
	double seconds; /* that frames have covered */
	double low, high; /* of a level */
	enum hwt_status status; /* the most doubtful */
};

/* The readings of an event that differ only in place and time. */
struct measure {
	const char *key;
	const char *name;
	const char *detail; /* its labels that name no place: "dram", "user"; may be empty */
	const char *unit;
	const char *noun; /* what its places are: "CPU"; NULL if it has none */
	enum role role;
	bool is_level;
	bool is_of_tasks;

	struct hwt_reading last; /* with a value. Its texts are gone. */
	const char *source; /* the first */
	const char *derived_unit;
	struct hwt_reading sum; /* only its value, for whole counts to stay exact */
	struct share total;
	double low, high;
	uint64_t counts[STATUS_COUNT]; /* of readings */
	const char *reasons[STATUS_COUNT]; /* the first */

	VEC(struct place *) places;
	void *by_key; /* a tree of the same */
	struct place others; /* those for which there was no room */
	struct moment *moments; /* NULL without intervals */
	uint64_t covered_ns;
	uint64_t frame; /* the last that had it */
	int64_t rank; /* of its first reading in that frame */
};

/* A zeroed one is empty. */
struct digest {
	VEC(struct measure *) measures;
	void *by_key;
	size_t place_count;
	uint64_t left_out; /* readings of measures for which there was no room */

	uint64_t frames;
	uint64_t intervals;
	uint64_t origin_ns; /* of the first bin */
	uint64_t bin_ns;
	size_t bin_count;
	uint64_t end_ns;
	unsigned int runs;
	const char *remark; /* the first */

	struct arena arena;
	struct text scratch;
};

int digest_add(struct digest *digest, const struct hwt_frame *frame);
void digest_free(struct digest *digest);

/* The sum of a count, or the mean of a level. NAN if no reading had a value. */
double measure_value(const struct measure *measure, struct share share);
