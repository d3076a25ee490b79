/* SPDX-License-Identifier: MIT */
#include "topdown/bottleneck.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/statistics.h"

#define USUAL_THRESHOLD 10.0
/* Inexact nodes without an interval, as the kernel's multiplexing gives, must be 5 points apart. */
#define UNKNOWN_ERROR 2.5
#define ROUNDING_ERROR 1e-9

/* For the trees that come without thresholds and events to sample. The percentages are Intel's. */
static const struct usual_node {
	char name[20];
	double threshold;
	char event[24];
} usual_nodes[] = {
	{ "retiring", 70, "instructions" },
	{ "light_operations", 60, "instructions" },
	{ "bad_speculation", 15, "branch-misses" },
	{ "branch_mispredicts", USUAL_THRESHOLD, "branch-misses" },
	{ "frontend_bound", 15, "" },
	{ "fetch_latency", USUAL_THRESHOLD, "L1-icache-load-misses" },
	{ "fetch_bandwidth", 20, "" },
	{ "backend_bound", 20, "" },
	{ "memory_bound", 20, "cache-misses" },
};

static const struct usual_node *find_usual(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(usual_nodes); i++) {
		if (!strcmp(usual_nodes[i].name, topdown_bare_name(name)))
			return &usual_nodes[i];
	}
	return NULL;
}

const char *node_generic_event(const char *name)
{
	const struct usual_node *usual = find_usual(name);

	return usual && *usual->event ? usual->event : NULL;
}

bool node_is_retiring(const struct hwt_reading *node)
{
	return !strcmp(topdown_bare_name(node->name), "retiring");
}

/* Thresholds */

struct threshold_scope {
	const struct tree *tree;
	const struct topdown_nodes *nodes;
};

static struct expr_value read_node(void *context, const struct expr_node *leaf)
{
	const struct threshold_scope *scope = context;
	const struct hwt_reading *reading =
		leaf->op == EXPR_NAME ? tree_find(scope->tree, leaf->name) : NULL;

	if (!reading || !reading_has_value(reading))
		return (struct expr_value){ .status = HWT_STATUS_NOT_COUNTED };
	return (struct expr_value){ .number = reading->value /
					      topdown_nodes_find(scope->nodes, reading)->scale };
}

static void apply_usual_threshold(const struct tree *tree, struct hwt_reading *reading)
{
	const struct hwt_reading *parent = tree_find(tree, reading->node.parent);
	const struct usual_node *usual = find_usual(reading->name);
	const bool is_above = reading->value > (usual ? usual->threshold : USUAL_THRESHOLD) &&
			      !(parent && parent->node.threshold == THRESHOLD_BELOW);

	reading->node.threshold = is_above ? THRESHOLD_ABOVE : THRESHOLD_BELOW;
}

void tree_complete_thresholds(const struct tree *tree)
{
	for (size_t i = 0; i < tree->count; i++) {
		struct hwt_reading *node = tree->items[i];

		if (reading_has_value(node) && node->node.threshold == THRESHOLD_UNKNOWN)
			apply_usual_threshold(tree, node);
	}
}

static int apply_threshold(struct threshold_scope *scope, struct hwt_reading *reading)
{
	const struct expr *expr = &topdown_nodes_find(scope->nodes, reading)->threshold;
	struct expr_value is_above;
	struct expr_value *values;

	if (!expr->nodes.count) {
		apply_usual_threshold(scope->tree, reading);
		return 0;
	}
	values = calloc(expr->nodes.count, sizeof(*values));
	if (!values)
		return error_no_memory();
	is_above = expr_evaluate(expr->nodes.items, expr->nodes.count, read_node, scope, values);
	free(values);
	if (status_has_value(is_above.status))
		reading->node.threshold = is_above.number != 0 ? THRESHOLD_ABOVE : THRESHOLD_BELOW;
	return 0;
}

static bool is_share(const struct hwt_reading *node)
{
	return node->value >= -ROUNDING_ERROR && node->value <= 100 + ROUNDING_ERROR;
}

int tree_apply_thresholds(const struct tree *tree, const struct topdown_nodes *nodes)
{
	struct threshold_scope scope = { tree, nodes };
	int err = 0;

	/* A parent comes before its children. */
	for (size_t i = 0; !err && i < tree->count; i++) {
		struct hwt_reading *node = tree->items[i];

		node->node.threshold = THRESHOLD_UNKNOWN;
		if (!reading_has_value(node))
			continue;
		if (!is_share(node)) {
			reading_degrade(node, HWT_STATUS_ESTIMATED, NULL);
			node->reason =
				"the formula's result is outside 0 to 100 %, since its events "
				"overlap or saw different phases; take it as a hint only";
		}
		err = apply_threshold(&scope, node);
	}
	return err;
}

/* The bottleneck */

void node_interval(const struct hwt_reading *node, double *low, double *high)
{
	double error = 0;

	if (node->runs > 1)
		error = student_quantile(0.05, node->runs - 1) * node->stddev / sqrt(node->runs);
	else if (node->status != HWT_STATUS_OK && !node->has_bounds)
		error = UNKNOWN_ERROR;
	*low = reading_low(node) - error;
	*high = reading_high(node) + error;
}

void node_clamp_interval(const struct hwt_reading *node, double *low, double *high)
{
	*low = MAX(*low, MIN(node->value, 0));
	*high = MIN(*high, MAX(node->value, 100));
}

static bool overlaps(const struct hwt_reading *larger, const struct hwt_reading *smaller)
{
	double low;
	double high;
	double unused;

	node_interval(larger, &low, &unused);
	node_interval(smaller, &unused, &high);
	return low <= high;
}

/* The largest of a node's children of one sort, and the next. */
struct ranking {
	const struct hwt_reading *first;
	const struct hwt_reading *second;
};

static void rank(struct ranking *ranking, const struct hwt_reading *node)
{
	if (!ranking->first || node->value > ranking->first->value)
		*ranking = (struct ranking){ node, ranking->first };
	else if (!ranking->second || node->value > ranking->second->value)
		ranking->second = node;
}

/* Useful work is no bottleneck, so `retiring` is followed only where no stall is. */
static struct ranking rank_children(const struct tree *tree, struct bottleneck *found)
{
	const struct hwt_reading *retiring = NULL;
	struct ranking above = { 0 };
	struct ranking below = { 0 };

	for (size_t i = 0; i < tree->count; i++) {
		const struct hwt_reading *node = tree->items[i];

		if (found->node ? !tree_is_child(tree, node, found->node) : node->node.depth != 1)
			continue;
		if (!reading_has_value(node))
			found->missing = found->missing ?: node;
		else if (node_is_retiring(node))
			retiring = node;
		else
			rank(node->node.threshold == THRESHOLD_BELOW ? &below : &above, node);
	}
	if (!found->larger && above.first && below.first &&
	    below.first->value > above.first->value) {
		found->larger = below.first;
		found->smaller = above.first;
	}
	if (!above.first && retiring && retiring->node.threshold == THRESHOLD_ABOVE)
		above.first = retiring;
	return above;
}

struct bottleneck tree_find_bottleneck(const struct tree *tree)
{
	struct bottleneck found = { 0 };

	for (;;) {
		const struct ranking children = rank_children(tree, &found);

		if (!children.first)
			return found;
		if (children.second && overlaps(children.first, children.second)) {
			found.tied[0] = children.first;
			found.tied[1] = children.second;
			return found;
		}
		found.node = children.first;
	}
}
