/* SPDX-License-Identifier: MIT */
/*
 * The series that one file has named, found by their text. Unlike a strmap, this table never
 * calls malloc(), which a signal handler may have interrupted. A zeroed table is empty.
 */
#pragma once

#include <string.h>

#include "trace/recording.h"

enum {
	SERIES_HINT_BITS = 8
};

/* From @block on, it is the block that names it in the file. */
struct trace_series {
	uint64_t hash;
	const char *literal; /* the executable's, or else NULL */
	struct block_header block;
	uint32_t number;
	uint32_t kind;
	char name[];
};

struct series_table {
	/* What was last found, by the address of the text. A buffer may be used again. */
	const struct trace_series *hints[1 << SERIES_HINT_BITS];
	const struct trace_series **slots;
	size_t capacity; /* a power of two, or 0 */
	uint32_t count;
	char *spare; /* for the next series */
	size_t spare_size;
};

static inline const struct trace_series **series_hint(struct series_table *table, const char *name)
{
	return &table->hints[(uintptr_t)name * UINT64_C(0x9e3779b97f4a7c15) >>
			     (64 - SERIES_HINT_BITS)];
}

/* series_find() without the hint. */
const struct trace_series *series_search(struct series_table *table, const char *name);

/* NULL if there is none. */
static inline const struct trace_series *series_find(struct series_table *table, const char *name)
{
	const struct trace_series *hint = *series_hint(table, name);

	if (hint && (hint->literal == name || !strcmp(hint->name, name)))
		return hint;
	return series_search(table, name);
}

/* Makes a series, but for its number and kind. The next call overwrites it, unless it is added. */
int series_prepare(struct series_table *table, const char *name, struct trace_series **series);

void series_add(struct series_table *table, const struct trace_series *series);

/* Zeroed pages, straight from the kernel. NULL if there are none. */
void *trace_allocate(size_t size);
