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
