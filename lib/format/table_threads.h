/* SPDX-License-Identifier: MIT */
/* The table of a frame of threads or processes: a line for each, and a column for each event. */
#pragma once

#include "format/footnotes.h"
#include "format/grid.h"
#include "frame/pivot.h"

struct shown_column {
	size_t column; /* of the pivot */
	size_t width; /* with its heading, once the whole table has been laid out */
};

/* A zeroed one is empty, and keeps its memory from frame to frame. */
struct thread_table {
	struct pivot pivot;
	struct grid grid;
	VEC(struct shown_column) shown;
	VEC(size_t) notes; /* the footnotes of one line */
};

int thread_table_add(struct thread_table *table, struct write_buffer *page,
		     struct footnotes *footnotes, const struct hwt_frame *frame);

void thread_table_free(struct thread_table *table);
