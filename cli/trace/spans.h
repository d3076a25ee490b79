/* SPDX-License-Identifier: MIT */
/* Pairs the begins and ends of regions into spans. */
#pragma once

#include "trace/stream.h"

/* One region in one thread. An idmap holds them. */
struct region_span {
	uint32_t source;
	uint32_t series;
	uint64_t depth; /* how many of its calls are open */
	uint64_t since; /* the begin of the outermost, which alone makes a span */
};

/*
 * Notes a region's @point in @spans, whose records start with a struct region_span. Returns 1 if it
 * ends a span, and otherwise 0 or an error. An end without a begin is ignored.
 */
static inline int spans_add(struct idmap *spans, const struct hwt_point *point,
			    struct region_span **found)
{
	struct region_span *span = idmap_add(spans, (int64_t)point->source << 32 | point->series);

	*found = span;
	if (!span)
		return error_no_memory();
	span->source = point->source;
	span->series = point->series;
	if (!point->value)
		return span->depth && !--span->depth;
	if (!span->depth++)
		span->since = point->time;
	return 0;
}
