/* SPDX-License-Identifier: MIT */
/* The top-down tree of each kind of core on a machine, and which of its nodes each run counts. */
#pragma once

#include "event/metric_tree.h"
#include "frame/expr.h"

/* It outlives the list of events that it was found in, since each run has a list of its own. */
struct topdown_node {
	const char *name;
	const char *parent; /* NULL at depth 1 */
	const char *pmu; /* the kind of core, or NULL */
	const char *description;
	const char *sample_event; /* from the vendor's tables, or NULL */
	struct expr threshold; /* empty if the definition has none */
	double scale;
	unsigned int depth;
	bool is_built_in;
	bool is_next; /* the next run counts it */
	bool was_counted;
};

/* A zeroed one has not been listed yet. */
struct topdown_nodes {
	VEC(struct topdown_node) all;
	struct idmap added; /* the indices that the next run's nodes got, as a set */
	struct arena texts;
};

/*
 * Appends the metrics of the nodes that are next to @events. The first call lists the nodes, and
 * makes those next that are down to @level and, with @only_cheap, need no turns.
 */
int topdown_nodes_add(struct topdown_nodes *nodes, struct hwt_events *events, unsigned int level,
		      bool only_cheap, enum metric_grouping grouping);

/* The node that @reading is of, or NULL. */
struct topdown_node *topdown_nodes_find(const struct topdown_nodes *nodes,
					const struct hwt_reading *reading);

bool topdown_node_is_child(const struct topdown_node *node, const struct topdown_node *parent);

/* The name without Intel's prefix, which is the same for all vendors at level 1. */
const char *topdown_bare_name(const char *name);

void topdown_nodes_free(struct topdown_nodes *nodes);
