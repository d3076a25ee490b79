/* SPDX-License-Identifier: MIT */
/*
 * What a page shows of frequencies and sensors. A sensor has a quantity for each kind of place,
 * from the machine down to the CPUs, and they are the same measurement.
 */
#pragma once

#include "draw/page.h"
#include "draw/page_totals.h"

/* Whether a quantity of wider places is the same sensor. Only the widest needs a row of totals. */
bool sensor_has_wider(const struct page_totals *totals, const struct quantity *quantity);

/* Whether it never changes, or the charts of other quantities show the same. */
bool sensor_needs_no_chart(const struct page_totals *totals, const struct quantity *quantity);

/*
 * The busy clock that a page of sensors alone opens with: the machine's if there are intervals, or
 * else that of each CPU. NULL if there is none to draw.
 */
struct quantity *sensor_leading_clock(const struct page_totals *totals);

/* Adds the base and highest clocks to @chart, which shows that quantity. */
void sensor_add_clock_limits(struct chart_page *page, const struct page_totals *totals,
			     struct chart *chart);
