/* SPDX-License-Identifier: MIT */
/* Metrics over a finished frame: a name means one of its readings, whatever this machine counts. */
#pragma once

#include "event/metric_bind.h"

enum {
	MAX_CORE_KINDS = 16 /* the bits of a kind_set */
};

/* Set `events` and zero the rest. The texts of the metrics' readings last as long as this does. */
struct frame_metrics {
	struct hwt_events *events; /* borrowed, for its definitions */
	string_vec names; /* that were selected */
	string_vec core_pmus; /* that were seen; the position is the bit in a kind_set */
	struct strmap texts; /* the names, interned so that selecting again takes no more memory */

	/* The formulas are bound again only when the names of the frame's readings change. */
	uint64_t shape;
	formula_vec formulas;
	VEC(struct frame_input) inputs;
	struct arena formula_arena;

	struct hwt_frame input_rows; /* copies, whose index is a position in `inputs` */
	struct hwt_frame merged;
	struct evaluation evaluation;
};

/* Selects the metrics and groups in @names, which commas or spaces separate. */
int frame_metrics_select(struct frame_metrics *metrics, const char *names);

bool frame_metrics_is_selected(const struct frame_metrics *metrics,
			       const struct hwt_reading *reading);

/*
 * Appends the selected metrics' readings to @frame, in place of any of the same names. If
 * @is_summed, each other metric of the frame is computed again too, in its place and with its
 * index, provided that it is built in or the user's, has the same unit, and has all its inputs in
 * @frame.
 */
int frame_metrics_apply(struct frame_metrics *metrics, struct hwt_frame *frame, bool is_summed);

/*
 * Sets the kinds of core of a saved @reading from its PMU label. Call it before a sum drops that
 * label, so that a metric can refuse inputs that cover different kinds of core.
 */
int frame_metrics_mark_core_kind(struct frame_metrics *metrics, struct hwt_reading *reading);

void frame_metrics_free(struct frame_metrics *metrics);

void metric_cache_free(struct metric_cache *cache);
