/* SPDX-License-Identifier: MIT */
#pragma once

#include "draw/page.h"
#include "draw/page_totals.h"

/*
 * Adds the finding of a page of counts, and its chart if that is neither over time nor over places.
 * Returns the quantity that it is about, or NULL.
 */
struct quantity *totals_finding_add(struct chart_page *page, const struct page_totals *totals);
