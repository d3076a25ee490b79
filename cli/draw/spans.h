/* SPDX-License-Identifier: MIT */
/* The spans of a timeline, merged so that their number depends on the picture's width alone. */
#pragma once

#include "draw/page.h"

/*
 * Appends @span, which does not begin before the last has ended. Neighbours that are shorter than
 * one of @columns parts of the @timeline are merged. Each call for a track has the same @columns.
 */
int span_track_add(struct span_track *track, struct chart_span span,
		   const struct timeline_chart *timeline, size_t columns, struct arena *arena);

/* How much of the time from @from to @to the track covers, from 0 to 1. */
double span_track_share(const struct span_track *track, double from, double to);

/* "running" */
const char *span_kind_name(enum span_kind kind);
