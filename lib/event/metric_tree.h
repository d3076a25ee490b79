/* SPDX-License-Identifier: MIT */
/*
 * The top-down tree among the known metrics. A metric's groups give its place, as in Linux's
 * tables: "TopdownL2" or "PipelineL2" is its depth, and "tma_backend_bound_group" names its parent.
 * `hwtally import` writes the trees of Intel's and Arm's own files in the same way.
 */
#pragma once

#include "event/metric_registry.h"

struct metric_node {
	struct metric_definition definition; /* its unit is a percentage */
	const char *parent; /* the name of a node for the same PMU; NULL at depth 1 */
	unsigned int depth;
	const char *sample_events; /* that locate it in a program, with "," between them; or NULL */
};

typedef VEC(struct metric_node) metric_node_vec;

/*
 * Appends the nodes of every origin that have an expression on this machine, by depth and then by
 * name. A node of a hybrid chip comes once for each kind of core that defines it.
 */
int metric_list_nodes(struct hwt_events *events, metric_node_vec *nodes);

enum metric_grouping {
	GROUP_EACH_METRIC, /* a metric's inputs are counted together, as far as they fit */
	/*
	 * The same, but all metrics share one `slots` with its top-down events, and a metric that
	 * is too large for any group takes its inputs from those of the others.
	 */
	GROUP_AS_TREE,
};

/* As hwt_events_add_metrics(). Adjacent definitions of one name are one metric, for several PMUs.
 */
int metric_add_definitions(struct hwt_events *events, const metric_vec *definitions,
			   enum metric_grouping grouping);
