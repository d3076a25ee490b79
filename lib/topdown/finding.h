/* SPDX-License-Identifier: MIT */
/* A bottleneck in words: what it is, what it means, and how to go on. */
#pragma once

#include "base/text.h"
#include "topdown/bottleneck.h"

/* Appends the options and operands by which `perf record` would sample the same target. */
void finding_describe_target(struct text *text, const struct hwt_counters_options *counters,
			     const char *const *argv);

/* Appends the sentence that names the bottleneck of the place @labels, as far as @naming has them.
 */
void finding_name_bottleneck(struct text *text, const struct tree *tree,
			     const struct bottleneck *found, label_set naming);

/* Appends what it means, what would settle a tie, and a `perf record` line for @target. */
void finding_advise(struct text *text, const struct tree *tree, const struct bottleneck *found,
		    const struct topdown_nodes *nodes, const char *target);
