/* SPDX-License-Identifier: MIT */
/*
 * Readings, combined by their kind under a key: a bin of time, their index and name, and their
 * labels. Memory grows with the keys alone. <hwtally/accumulator.h> has the rules.
 */
#pragma once

#include "base/statistics.h"
#include "base/strmap.h"
#include "frame/frame.h"

/* In place of a bin's number. It sorts after them. */
#define BIN_OF_TOTALS UINT64_MAX

/* The readings of one key. It borrows their texts. A zeroed one is empty. */
struct sum {
	struct hwt_reading reading;
	size_t parts;
	double weight; /* of a mean: the time for which there was a value */
};

/* Adds @part, which lasted @span_ns. Only a count's parts may be of different places. */
void sum_add(struct sum *sum, const struct hwt_reading *part, uint64_t span_ns);

/* Where a frame lies in time. */
struct frame_position {
	uint64_t bin;
	uint64_t end_ns; /* on a clock that all frames share */
	int64_t timeline; /* the frames of one timeline follow each other, whatever end_ns says */
};

/* The time that a sum's parts cover. */
struct covered_time {
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t frames_ns; /* the spans added up, each frame's once */
	uint64_t last_frame_ns;
	int64_t timeline;
	uint64_t timeline_ns;
	uint64_t longest_timeline_ns;
};

struct accumulator_entry {
	struct sum sum;
	uint64_t bin;
	uint64_t last_frame; /* the number of the last frame that had a part */
	struct covered_time time;
	uint64_t run_ns; /* of a region: the time of the runs that it is a share of */
};

/* A sum of 64-bit counts, so that their mean is exact. */
struct exact_sum {
	unsigned __int128 total;
	unsigned int count;
};

struct run_times {
	struct exact_sum time_ns;
	struct moments elapsed;
	struct moments user;
	struct moments system;
	uint64_t unix_ns; /* of the last run */
	label_set split; /* likewise */
};

/* It owns its texts. A zeroed one is empty, and keeps all places apart. */
struct accumulator {
	/* Counts that agree in the labels of `by` are added, and no sum to its own parts. */
	bool is_grouped;
	label_set by;
	/* Runs get their median and extremes, in place of their mean. Memory grows with them. */
	bool takes_medians;

	VEC(struct accumulator_entry) entries; /* in the order of appearance */
	VEC(size_t) order; /* their positions, after accumulator_finish() */
	VEC(struct run_statistics) runs; /* one for each entry, of accumulator_add_run() */
	struct idmap positions; /* by the hash of a key */
	struct idmap events; /* the index for a name, which outlasts accumulator_clear() */
	size_t event_count;
	uint64_t frame_count;
	bool has_added; /* some entry has several parts */
	struct remarks remarks; /* of the frames in BIN_OF_TOTALS */
	VEC(struct bin_range) losses; /* of accumulator_add_loss() */
	struct idmap hosts_with_losses; /* by the interned name; NULL means any host */
	struct run_times run_times;
	struct strmap texts;
};

/*
 * Adds the readings of @frame. Events are matched by name and unit, and get new indices. One that
 * a frame has twice, as in {a,b},{a,c}, stays two.
 */
int accumulator_add(struct accumulator *accumulator, const struct hwt_frame *frame,
		    const struct frame_position *position);

/*
 * For a caller with rules of its own: the entry of @key's index, name and labels, which it interns.
 * A new one has no parts. NULL if memory runs out.
 */
struct accumulator_entry *accumulator_entry(struct accumulator *accumulator,
					    struct hwt_reading *key, uint64_t bin);

/* The same, but NULL in place of a new one. */
struct accumulator_entry *accumulator_find(struct accumulator *accumulator, struct hwt_reading *key,
					   uint64_t bin);

/* An id for an idmap, of the labels in @which. Their texts must be interned. */
int64_t labels_hash_interned(uint64_t seed, const struct labels *labels, label_set which);

/* Makes the entry own the texts that it took from @part. */
int accumulator_keep_texts(struct accumulator *accumulator, struct accumulator_entry *entry,
			   const struct hwt_reading *part);

/* Adds those of @remarks whose codes are new. */
int accumulator_keep_remarks(struct accumulator *accumulator, const struct remarks *remarks);

/*
 * Records that a reading of @host, or with NULL of any, may have been lost in these bins. Their
 * sums and the totals become partial.
 */
int accumulator_add_loss(struct accumulator *accumulator, uint64_t first_bin, uint64_t last_bin,
			 const char *host);

/* Ends the adding: sets `order`, by bin, index and labels, and applies the losses. */
int accumulator_finish(struct accumulator *accumulator);

/* The entry at @at in the order, if there is one and it is of @bin. */
struct accumulator_entry *accumulator_at(const struct accumulator *accumulator, size_t at,
					 uint64_t bin);

/* The bin of the entry at @at in the order. */
uint64_t accumulator_bin_at(const struct accumulator *accumulator, size_t at);

/*
 * Fills @frame with the bin that starts at *@next in the order, and advances that. Its unix_ns is
 * the latest end_ns of a part.
 */
int accumulator_take(const struct accumulator *accumulator, size_t *next, struct hwt_frame *frame);

/* In place of accumulator_add(): @run is one of several runs, whose readings keep their indices. */
int accumulator_add_run(struct accumulator *accumulator, const struct hwt_frame *run);

/* Fills @frame with the summary of the runs, in the order of appearance. */
int accumulator_take_runs(struct accumulator *accumulator, struct hwt_frame *frame);

/* Removes the entries of accumulator_add(). Texts and indices stay valid. */
void accumulator_clear(struct accumulator *accumulator);

void accumulator_free(struct accumulator *accumulator);
