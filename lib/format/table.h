/* SPDX-License-Identifier: MIT */
/*
 * The layouts that the table format chooses from. Each takes a struct pivot_table whose first four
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

/* A row for each node of a top-down tree that is not under its threshold. */
int tree_table_add(const struct forest *forest, struct pivot_table table);

/* A finding, and a row for each region. Readings that are of no region are left out. */
int region_table_add(struct pivot_table table);

/* A row for each event, and a column for each statistic over the ranks of a job. */
int rank_table_add(struct pivot_table table);

int table_listing(struct write_buffer *buffer, const struct listing *listing, bool is_first);

struct benchmark_table {
	struct grid grid;
	/* The headings that were printed last */
	struct text headings;
	VEC(struct grid_column) columns;
};

/* One row for a snippet's @frame, which has readings. Its footnotes are left pending. */
int benchmark_table_add(struct benchmark_table *state, struct write_buffer *buffer,
			struct footnotes *footnotes, const struct hwt_frame *frame);

void benchmark_table_free(struct benchmark_table *state);
