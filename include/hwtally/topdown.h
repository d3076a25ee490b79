/* SPDX-License-Identifier: MIT */
/*
 * Top-down analysis: a tree of metrics that shows what a core's slots were spent on, and names the
 * bottleneck. docs/guides/topdown.md describes it. The rules of <hwtally/hwtally.h> hold.
 *
 * Add the nodes to a list of events, count those on any target, and analyse each frame.
 */
#ifndef HWTALLY_TOPDOWN_H
#define HWTALLY_TOPDOWN_H

#include <hwtally/hwtally.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct hwt_topdown;

enum hwt_topdown_flag {
	/** Count the top of the tree first, and go down by hwt_topdown_drill(). */
	HWT_TOPDOWN_DRILL = 1 << 0,
};

/** What the fields point to is needed only during the call. */
struct hwt_topdown_options {
	size_t size;
	/**
	 * The deepest level to count, from 1. The default is 2 on a core that counts that level
	 * along with the first, and otherwise 1. For drilling it is the whole tree.
	 */
	uint32_t level;
	uint32_t flags; /**< Of enum hwt_topdown_flag. */
	/** The target and the sharing that the counters will have. HWT_SHARING_TURNS suits best. */
	const struct hwt_counters_options *counters;
	const char *const *argv; /**< The workload, for the `perf record` line of a finding. */
};

int hwt_topdown_new(const struct hwt_topdown_options *options, struct hwt_topdown **topdown);

/**
 * Appends the nodes that the next run counts to @events, as metrics whose events get no readings.
 * Each kind of core gets the tree of its vendor's tables, or else the built-in one. Fails with
 * -EOPNOTSUPP if the machine has no PMU, or no tree.
 */
int hwt_topdown_add_nodes(struct hwt_topdown *topdown, struct hwt_events *events);

/**
 * @result has the readings of @frame, after those that hwt_topdown_drill() has kept. Each node has
 * its `parent`, `depth` and `above_threshold`, and each place a finding. That is named after the
 * bottleneck, or else "none" or "undecided". @result is valid as long as @frame, and until the next
 * call on @topdown. If a run could not be made, a NULL @frame gives what was kept before it.
 */
int hwt_topdown_analyse(struct hwt_topdown *topdown, const struct hwt_frame *frame,
			const struct hwt_frame **result);

/**
 * Returns 1 if a bottleneck of the last result has children that are still to be counted, else 0.
 * After a 1 that result is kept: add the nodes to a new list of events, and run the workload again.
 */
int hwt_topdown_drill(struct hwt_topdown *topdown);

void hwt_topdown_free(struct hwt_topdown *topdown);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* HWTALLY_TOPDOWN_H */
