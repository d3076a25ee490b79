/* SPDX-License-Identifier: MIT */
/* The readings of a frame that are nodes, as one top-down tree for each place and kind of core. */
#pragma once

#include "frame/frame.h"

/* A node without a value has no privilege level, so that label does not distinguish trees. */
#define TREE_LABELS (~BY(LEVEL))

/* Its nodes are in the order of the frame. */
struct tree {
	struct hwt_reading *const *items;
	size_t count;
};

/* It borrows from its frame, and keeps its memory for the next. A zeroed one is empty. */
struct forest {
	VEC(struct tree) trees; /* in the order of their first nodes */
	VEC(struct hwt_reading *) nodes;
};

int forest_build(struct forest *forest, const struct hwt_frame *frame);
void forest_free(struct forest *forest);

/* The node called @name, in any letter case; or NULL. @name may be NULL. */
struct hwt_reading *tree_find(const struct tree *tree, const char *name);

bool tree_has_values(const struct tree *tree);

/* With a NULL @parent, whether @node has no parent in @tree. */
bool tree_is_child(const struct tree *tree, const struct hwt_reading *node,
		   const struct hwt_reading *parent);

/* The node that a finding of @frame names, or NULL. */
const struct hwt_reading *tree_bottleneck(const struct tree *tree, const struct hwt_frame *frame);

/* The labels that say which place a tree is of, if its frame has several trees. */
label_set forest_naming_labels(const struct forest *forest);
