/* SPDX-License-Identifier: MIT */
/* One index for each event, whatever its place in each file's request. Zeroed is empty. */
#pragma once

#include "base/idmap.h"
#include "frame/frame.h"

struct saved_series {
	const char *unit;
	size_t next; /* of the same name, plus one; or 0 */
	size_t saved_index; /* in the frame that last had it */
	size_t frame_number;
};

struct series_list {
	VEC(struct saved_series) all;
	struct idmap firsts; /* by the address of a name: a position, plus one */
	size_t frame_number;
};

/* An event that a frame has twice, as in {a,b},{a,c}, stays two. The texts must be a pool's. */
int series_renumber(struct series_list *list, struct hwt_frame *frame);

/*
 * Frames of sensors and regions hold sums beside their parts. This keeps, of each series, the
 * widest rows that still have the labels in @wanted, so that nothing is added twice.
 */
int series_drop_doubles(struct hwt_frame *frame, label_set wanted);

void series_free(struct series_list *list);
