/* SPDX-License-Identifier: MIT */
/* A chart of each reading over the parameter of a sweep. */
#pragma once

#include "base/strmap.h"
#include "draw/page.h"

/* A zeroed one is empty. */
struct sweep_charts {
	VEC(struct sweep_reading) readings;
	struct strmap quantities; /* by name and labels: the position of their chart */
	struct strmap repeats; /* by those and the parameter: how many readings there were */
};

/* Keeps the readings that have HWT_LABEL_PARAMETER, with their texts in the arena of @page. */
int sweep_charts_add(struct sweep_charts *charts, struct chart_page *page,
		     const struct hwt_frame *frame);

/*
 * Adds lines over the first parameter that is a number. If none is, it adds bars. The chart of the
 * reading called @lead comes first, if there is one.
 */
int sweep_charts_draw(struct sweep_charts *charts, struct chart_page *page, const char *lead);

void sweep_charts_free(struct sweep_charts *charts);
