/* SPDX-License-Identifier: MIT */
/* The terminal's tables of regions, ranks, snippets and top-down trees, as the charts of a page. */
#pragma once

#include "draw/page.h"
#include "format/grid.h"

struct table_charts {
	struct table_page callbacks; /* first, so that they can find the rest */
	struct chart_page *page;
	const char *title;
	const char *prefix; /* of the finding; NULL leaves it out, and the bars too */
	struct write_buffer buffer; /* takes what stands under the table */
	struct grid grid;
	struct footnotes footnotes;
	struct chart pending; /* bars, if it has a title */
	VEC(struct chart_bar) bars;
};

/* Returns what a layout of format/table.h takes, to add @frame to @page under @title. */
struct pivot_table table_charts_begin(struct table_charts *charts, struct chart_page *page,
				      const char *title, const struct hwt_frame *frame);

/* Adds the footnotes, and frees @charts. @err is the layout's, and it returns the first error. */
int table_charts_end(struct table_charts *charts, int err);
