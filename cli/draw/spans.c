/* SPDX-License-Identifier: MIT */
#include "draw/spans.h"

#include <errno.h>
#include <sys/param.h>

int span_track_add(struct span_track *track, struct chart_span span,
		   const struct timeline_chart *timeline, size_t columns, struct arena *arena)
{
	const double column = (timeline->to - timeline->from) / (double)columns;
	/* A span is added only if it ends over a column after the last one began. */
	const size_t most = 2 * columns + 2;
	struct chart_span *last = track->count ? &track->spans[track->count - 1] : NULL;

	if (last && (span.to - last->from <= column || track->count == most)) {
		last->to = span.to;
		last->length += span.length;
		last->count += span.count;
		return 0;
	}
	track->spans = track->spans ?: arena_alloc(arena, most * sizeof(span));
	if (!track->spans)
		return -ENOMEM;
	track->spans[track->count++] = span;
	return 0;
}

double span_track_share(const struct span_track *track, double from, double to)
{
	double length = 0;

	for (size_t i = 0; i < track->count; i++) {
		const struct chart_span *span = &track->spans[i];
		const double overlap = MIN(span->to, to) - MAX(span->from, from);

		if (overlap > 0)
			length += span->length * overlap / (span->to - span->from);
	}
	return length / (to - from);
}

const char *span_kind_name(enum span_kind kind)
{
	static const char *const names[SPAN_KINDS] = { "blocked", "preempted", "running",
						       "in the region" };

	return names[kind];
}
