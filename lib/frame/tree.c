/* SPDX-License-Identifier: MIT */
#include "frame/tree.h"

#include "base/match.h"

static int compare_addresses(const struct hwt_reading *a, const struct hwt_reading *b)
{
	return (a > b) - (a < b);
}

static int compare_nodes(const void *left, const void *right)
{
	const struct hwt_reading *a = *(struct hwt_reading *const *)left;
	const struct hwt_reading *b = *(struct hwt_reading *const *)right;

	return labels_compare(&a->labels, &b->labels, TREE_LABELS) ?: compare_addresses(a, b);
}

static int compare_trees(const void *left, const void *right)
{
	return compare_addresses(*((const struct tree *)left)->items,
				 *((const struct tree *)right)->items);
}

int forest_build(struct forest *forest, const struct hwt_frame *frame)
{
	forest->nodes.count = forest->trees.count = 0;
	vec_for_each(reading, &frame->readings) {
		if (reading->node.depth && vec_push(&forest->nodes, reading))
			return -ENOMEM;
	}
	vec_sort(&forest->nodes, compare_nodes);
	vec_for_each(node, &forest->nodes) {
		if ((node == forest->nodes.items ||
		     labels_compare(&node[-1]->labels, &(*node)->labels, TREE_LABELS)) &&
		    vec_push(&forest->trees, (struct tree){ node, 0 }))
			return -ENOMEM;
		vec_last(&forest->trees)->count++;
	}
	vec_sort(&forest->trees, compare_trees);
	return 0;
}

void forest_free(struct forest *forest)
{
	vec_free(&forest->trees);
	vec_free(&forest->nodes);
}

struct hwt_reading *tree_find(const struct tree *tree, const char *name)
{
	for (size_t i = 0; name && i < tree->count; i++) {
		if (!match_compare_folded(tree->items[i]->name, name))
			return tree->items[i];
	}
	return NULL;
}

bool tree_has_values(const struct tree *tree)
{
	for (size_t i = 0; i < tree->count; i++) {
		if (reading_has_value(tree->items[i]))
			return true;
	}
	return false;
}

bool tree_is_child(const struct tree *tree, const struct hwt_reading *node,
		   const struct hwt_reading *parent)
{
	const struct hwt_reading *own;

	if (parent && node->node.depth != parent->node.depth + 1)
		return false;
	/* The depths must agree, or the parents in a damaged file could form a cycle. */
	own = tree_find(tree, node->node.parent);
	return parent == (own && own->node.depth + 1 == node->node.depth ? own : NULL);
}

const struct hwt_reading *tree_bottleneck(const struct tree *tree, const struct hwt_frame *frame)
{
	vec_for_each(finding, &frame->findings) {
		if (!labels_compare(&finding->labels, &(*tree->items)->labels, TREE_LABELS))
			return tree_find(tree, finding->name);
	}
	return NULL;
}

label_set forest_naming_labels(const struct forest *forest)
{
	label_set naming = BY(PMU) | BY(CGROUP) | BY(PID) | BY(TID) | BY(COMM);

	vec_for_each(tree, &forest->trees) {
		const struct labels *labels = &(*tree->items)->labels;

		for (enum hwt_label label = 0; labels->present >> label; label++) {
			if (labels_compare(&forest->nodes.items[0]->labels, labels, HWT_BY(label)))
				naming |= HWT_BY(label);
		}
	}
	return naming & TREE_LABELS & ~BY(STATE);
}
