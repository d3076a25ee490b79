/* SPDX-License-Identifier: MIT */
/* From the values of one tree to its thresholds and its bottleneck. */
#pragma once

#include "frame/tree.h"
#include "topdown/nodes.h"

struct bottleneck {
	/* The deepest that stands out among its siblings, or NULL. */
	const struct hwt_reading *node;
	/* Its two largest children, or the two largest roots, if their intervals overlap. */
	const struct hwt_reading *tied[2];
	/* These siblings of the node, or of an ancestor, were passed over. Each may be NULL. */
	const struct hwt_reading *missing; /* it has no value */
	const struct hwt_reading *larger; /* it is under its threshold */
	const struct hwt_reading *smaller; /* the sibling that was preferred to it */
};

/* Sets the `threshold` of each node, and marks a value that is no share. */
int tree_apply_thresholds(const struct tree *tree, const struct topdown_nodes *nodes);

/* Applies the usual threshold where a sum of saved trees had parts on both sides of their own. */
void tree_complete_thresholds(const struct tree *tree);

/* Follows the largest child that is over its threshold, from the roots down. */
struct bottleneck tree_find_bottleneck(const struct tree *tree);

/* The interval by which a node is compared with its siblings. */
void node_interval(const struct hwt_reading *node, double *low, double *high);

/* Cuts an interval to the 0 to 100 % that a share can be, but keeps the node's value inside it. */
void node_clamp_interval(const struct hwt_reading *node, double *low, double *high);

bool node_is_retiring(const struct hwt_reading *node);

/* A generic event of perf's whose samples show where the time of the node @name goes, or NULL. */
const char *node_generic_event(const char *name);
