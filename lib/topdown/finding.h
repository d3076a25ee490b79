/* SPDX-License-Identifier: MIT */
/* A bottleneck in words: what it is, what it means, and how to go on. */
#pragma once

#include "base/text.h"
#include "topdown/bottleneck.h"

/* Appends the options and operands by which `perf record` would sample the same target. */
void finding_describe_target(struct text *text, const struct hwt_counters_options *counters,
			     const char *const *argv);

/* It keeps its memory for the next frame. A zeroed one is empty. */
struct tree_findings {
	VEC(struct finding) all;
	struct text sentences; /* those of the findings, each with a NUL */
};

/*
 * Gives @frame a finding for each tree of its @forest, in place of any others. With @nodes, those
 * of a total go on to give advice, and a `perf record` line for @target.
 */
int tree_findings_make(struct tree_findings *findings, const struct forest *forest,
		       const struct topdown_nodes *nodes, const char *target,
		       struct hwt_frame *frame);

void tree_findings_free(struct tree_findings *findings);
