/* SPDX-License-Identifier: MIT */
/*
 * From counts to frames. Backends write cumulative counts into the totals of each place, which is a
 * CPU or a thread. The aggregator takes the span's differences, scales them, adds them up by label,
 * and derives the metrics and the ratios.
 */
#pragma once

#include "frame/counter_total.h"
#include "frame/derive.h"
#include "frame/evaluation.h"

/* One total. A row is the sum of the entries from one that `starts_row` up to the next. */
struct aggregator_entry {
	const struct place_totals *totals;
	const struct counter_total *total;
	bool starts_row;
};

struct aggregator {
	struct counter_info *infos; /* one for each counter, in the order of their events */
	size_t info_count;
	VEC(struct place_totals *) places;

	/* The totals of all places that are not hidden, in row order. Valid only if `laid_out`. */
	VEC(struct aggregator_entry) entries;
	bool laid_out;
	bool is_hybrid;
	struct derivation derivation;
	struct hwt_frame frame;

	/*
	 * With metrics or hidden events, the totals are added up in `sums`. The frame then gets
	 * copies of the sums that are not hidden, and of the metrics in `evaluation`.
	 */
	bool picks_rows;
	struct hwt_frame sums;
	struct evaluation evaluation;
	VEC(const struct hwt_reading *) picked;
};

/* The infos start zeroed, for the caller to fill in. */
int aggregator_init(struct aggregator *aggregator, size_t info_count, label_set split);

/* Adds a place with a total for each counter that it @wants. NULL if memory runs out. */
struct place_totals *aggregator_add_place(struct aggregator *aggregator,
					  const struct labels *labels,
					  bool (*wants)(const void *context, size_t info),
					  const void *context);

void aggregator_remove_place(struct aggregator *aggregator, struct place_totals *totals);

/* Decides which totals make up which row. Reading allocates nothing until the places change. */
int aggregator_lay_out(struct aggregator *aggregator);

/* Fills in the frame's readings, each with @about_span. The caller has set its span and times. */
int aggregator_read(struct aggregator *aggregator, struct caveat about_span);

void aggregator_release(struct aggregator *aggregator);
