/* SPDX-License-Identifier: MIT */
/*
 * Readings, combined by their kind under a key: a bin of time, their index and name, and their
 * labels. Memory grows with the keys alone. <hwtally/accumulator.h> has the rules.
 */
#pragma once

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
};

/* It owns its texts. A zeroed one is empty, and keeps all places apart. */
struct accumulator {
	/* Counts that agree in the labels of `by` are added, and no sum to its own parts. */
	bool is_grouped;
	label_set by;

	VEC(struct accumulator_entry) entries; /* in the order of appearance */
	VEC(size_t) order; /* their positions, after accumulator_sort() */
	VEC(struct run_statistics) runs; /* one for each entry, of accumulator_add_run() */
	struct idmap positions; /* by the hash of a key */
	struct idmap events; /* the index for a name, which outlasts accumulator_clear() */
	size_t event_count;
	uint64_t frame_count;
	struct remarks remarks; /* of the frames in BIN_OF_TOTALS */
	struct frame_statistics *frames; /* of accumulator_add_run() */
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

/* Makes the entry own the texts that it took from @part. */
int accumulator_keep_texts(struct accumulator *accumulator, struct accumulator_entry *entry,
			   const struct hwt_reading *part);

/* Adds those of @remarks whose codes are new. */
int accumulator_keep_remarks(struct accumulator *accumulator, const struct remarks *remarks);

/* Sets `order`: by bin, index and labels. */
int accumulator_sort(struct accumulator *accumulator);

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

enum run_summary {
	RUNS_MEAN, /* with the standard deviation; exact for whole numbers */
	RUNS_MEDIAN, /* with the extremes as bounds; memory grows with the runs */
};

/* In place of accumulator_add(): @run is one of several runs, whose readings keep their indices. */
int accumulator_add_run(struct accumulator *accumulator, const struct hwt_frame *run,
			enum run_summary summary);

/* Fills @frame with the summary of the runs, in the order of appearance. */
int accumulator_take_runs(struct accumulator *accumulator, struct hwt_frame *frame);

/* Removes the entries of accumulator_add(). Texts and indices stay valid. */
void accumulator_clear(struct accumulator *accumulator);

void accumulator_free(struct accumulator *accumulator);
