/* SPDX-License-Identifier: MIT */
/*
 * What an HTML page keeps of any number of frames, in bounded memory: when the time bins are full,
 * neighbours are merged, and when there are too many tasks, the smallest go to "others".
 */
#pragma once

#include "base/text.h"
#include "frame/accumulator.h"

enum {
	TIME_BIN_COUNT = 200,
	MOST_QUANTITIES = 2000,
	MOST_TASKS = 512, /* of one quantity */
	MOST_PLACES = 16384, /* of all quantities */
	STATUS_COUNT = HWT_STATUS_GONE + 1,
};

/* A count is added up. A level or a ratio is weighted by its seconds, for a mean. */
struct weighted_sum {
	double sum;
	double weight; /* seconds; 0 if no reading had a value */
};

/* One place in one time bin. There may be millions, hence the floats. */
struct place_bin {
	float sum;
	float weight;
	bool lacks_value;
};

/* A CPU, a thread, a rank or the like. */
struct page_place {
	char *key;
	char *name; /* of a task, with its latest comm */
	struct weighted_sum total;
	enum hwt_status status; /* the worst */
	struct place_bin *bins; /* NULL without intervals */
};

/* All places in one time bin. */
struct time_bin {
	struct weighted_sum sum;
	double seconds; /* that frames have covered */
	double low, high; /* of a level */
	enum hwt_status status; /* the worst */
};

/* The readings of an event, metric or sensor that differ only in place and time. */
struct quantity {
	const char *name;
	const char *detail; /* its other labels: "dram", "user"; may be empty */
	struct labels labels; /* the same */
	const char *unit;
	const char *noun; /* what its places are: "CPU"; NULL if it has none */
	bool is_level; /* or anything else that is averaged over time */
	bool adds_over_places;
	bool is_of_tasks;
	bool is_sensor; /* and no statistic over ranks */

	/* The last that had a value, or else the first. Of its texts, only derived.unit is valid.
	 */
	struct hwt_reading last;
	const char *source; /* the first */
	struct sum total; /* of all places; only its value, status and weight are used */
	double low, high;
	uint64_t counts[STATUS_COUNT]; /* of readings */
	const char *reasons[STATUS_COUNT]; /* the first */

	VEC(struct page_place *) places;
	void *by_key; /* a tsearch() tree of the same, since tasks are also removed */
	struct page_place others; /* those for which there was no room */
	struct time_bin *bins; /* NULL without intervals */
	uint64_t elapsed_ns; /* of its longest reading */
	uint64_t covered_ns;
	uint64_t frame; /* the number of the last that had it */
	int64_t rank; /* of its first reading in that frame */
};

/* The time that its intervals cover; 0 without intervals. */
double quantity_seconds(const struct quantity *quantity);

/* A zeroed one is empty. */
struct page_totals {
	VEC(struct quantity *) quantities;
	struct strmap by_key;
	size_t place_count;
	uint64_t left_out; /* readings of quantities for which there was no room */

	uint64_t frames;
	uint64_t intervals;
	uint64_t origin_ns; /* of the first bin */
	uint64_t bin_ns;
	size_t bin_count;
	uint64_t end_ns;
	unsigned int run; /* of the last frame */
	unsigned int runs;
	struct remarks remarks; /* the first of each code */

	struct arena arena;
	struct strmap texts;
	struct text scratch;
};

int page_totals_add(struct page_totals *totals, const struct hwt_frame *frame);
void page_totals_free(struct page_totals *totals);
