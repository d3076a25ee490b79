/* SPDX-License-Identifier: MIT */
/*
 * The layouts that the table format chooses from. Each takes a struct pivot_table whose first five
 * members are set. A zeroed state is empty, and keeps its memory from frame to frame.
 */
#pragma once

#include "format/grid.h"
#include "format/sensor_pivot.h"
#include "frame/pivot.h"
#include "frame/tree.h"

struct thread_table {
	struct pivot pivot;
	VEC(size_t) shown; /* the pivot's columns that have values */
};

/* A row for each thread or process, and a column for each event. It fails as pivot_build() does. */
int thread_table_add(struct thread_table *state, struct pivot_table table);

struct sensor_table {
	struct sensor_pivot pivot;
	struct text legend; /* where the last frame's values came from */
};

/* A row for each CPU and package, with turbostat's columns. What fits none is left in
 * `pivot.others`. */
int sensor_table_add(struct sensor_table *state, struct pivot_table table);

/* A row for each node of a top-down tree that is not under its threshold. On a page, a bar. */
int tree_table_add(const struct forest *forest, struct pivot_table table);

/* A mean of runs is not, since it needs a line for each reading, with its error. */
static inline bool frame_is_of_regions(const struct hwt_frame *frame)
{
	return frame->span == HWT_SPAN_TOTAL && frame->split & BY(REGION) && frame->runs <= 1;
}

/* A finding, and a row for each region. Readings that are of no region are left out. */
int region_table_add(struct pivot_table table);

/*
 * A finding, a row for each event, and a column for each statistic over the ranks of a job. @rest
 * gets the remarks that the finding does not repeat.
 */
int rank_table_add(struct pivot_table table, struct remarks *rest);

int table_listing(struct write_buffer *buffer, const struct listing *listing, bool is_first);

typedef VEC(struct hwt_frame *) frame_vec;

/* Appends a copy of @frame, for a table that is laid out later. */
int frame_vec_add(frame_vec *frames, const struct hwt_frame *frame);
void frame_vec_free(frame_vec *frames);

bool frame_is_of_snippet(const struct hwt_meta *meta, const struct hwt_frame *frame);

/* The reading that the finding is about: the first result's cycles, or else its first value. */
const struct hwt_reading *snippets_lead(const frame_vec *snippets);

/* A finding, and a row for each of the @snippets, all of which have readings. */
int snippet_table_add(const frame_vec *snippets, struct pivot_table table);
