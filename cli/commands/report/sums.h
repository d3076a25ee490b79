/* SPDX-License-Identifier: MIT */
/*
 * Readings, added up by their series, their labels and a bin of time. Counts add. Levels keep
 * their places apart, and get their mean over time. Memory grows with the sums alone.
 */
#pragma once

#include "base/idmap.h"
#include "frame/frame.h"

/* In place of a bin's number. It sorts after them. */
#define BIN_OF_TOTALS UINT64_MAX

/* A stretch of time that several spans lie in. A zeroed one is empty. */
struct extent {
	uint64_t start_ns;
	uint64_t end_ns;
};

struct sum {
	struct hwt_reading reading;
	uint64_t bin;
	struct extent extent;
	uint64_t spans_ns; /* the lengths of its parts, added */
	double weight; /* of a level's parts */
	size_t parts;
};

/* Set `kept`, and zero the rest. */
struct sums {
	label_set kept; /* the labels that tell counts apart */
	VEC(struct sum) all;
	struct idmap positions; /* by a hash of the key; plus one */
};

/* Whether readings of different places can be added. */
bool sums_can_add(const struct hwt_reading *reading);

/* Gets the sum for @reading's series and all its labels. A new one has no parts. */
int sums_find(struct sums *sums, const struct hwt_reading *reading, uint64_t bin, size_t *position);

/* Adds the readings of @frame, which ends at @end_ns. Its texts must be a pool's. */
int sums_add(struct sums *sums, const struct hwt_frame *frame, uint64_t bin, uint64_t end_ns);

/* Orders two sums by bin, series and labels. */
int sums_compare(const void *left, const void *right);

/* Nothing can be added afterwards, until they are cleared. */
void sums_sort(struct sums *sums);

/*
 * Fills @frame with the bin that starts at position *@next, and moves that on. Its unix_ns is the
 * latest end of a part, on the clock that sums_add() was given.
 */
int sums_take_bin(const struct sums *sums, size_t *next, struct hwt_frame *frame);

void sums_clear(struct sums *sums);
void sums_free(struct sums *sums);
