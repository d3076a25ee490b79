/* SPDX-License-Identifier: MIT */
#include "event/metric_tree.h"

#include <stdio.h>
#include <string.h>

#include "base/match.h"
#include "event/table.h"

enum {
	DEEPEST_LEVEL = 9
};

static bool is_at_depth(const struct metric_definition *definition, unsigned int depth)
{
	static const char *const prefixes[] = { "TopdownL", "PipelineL" };
	char group[SUGGEST_NAME_SIZE];

	if (!definition->expression ||
	    (definition->unit[0] != '%' && !match_has_prefix(definition->unit, "percent")))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		snprintf(group, sizeof(group), "%s%u", prefixes[i], depth);
		if (metric_has_group(definition->groups, group))
			return true;
	}
	return false;
}

/* Two imports may have different versions of a tree, whose nodes would overlap. */
static bool are_of_one_tree(const struct metric_definition *a, const struct metric_definition *b)
{
	return a->pmu == b->pmu && (!a->source || !b->source || a->source == b->source);
}

static const char *find_parent(const metric_node_vec *nodes, const struct metric_node *child)
{
	char group[SUGGEST_NAME_SIZE];

	vec_for_each(node, nodes) {
		if (node->depth + 1 != child->depth ||
		    !are_of_one_tree(&node->definition, &child->definition))
			continue;
		snprintf(group, sizeof(group), "%s_group", node->definition.name);
		if (metric_has_group(child->definition.groups, group))
			return node->definition.name;
	}
	return NULL;
}

/*
 * A long description may hold "Sample with: A.B_PS;C.D. Related metrics: ...". The suffix _PS asks
 * for precise sampling, and is not part of the event's name.
 */
static int find_sample_events(struct arena *arena, struct metric_node *node)
{
	const char *at = strstr(node->definition.details ?: "", METRIC_SAMPLE_WITH);
	char *end;

	if (!at)
		return 0;
	at += strlen(METRIC_SAMPLE_WITH);
	node->sample_events = end = arena_alloc(arena, strlen(at) + 1);
	if (!end)
		return -ENOMEM;
	for (; *at && *at != ' '; at++) {
		if (match_has_prefix(at, "_PS") && strchr(";. ", at[strlen("_PS")]))
			at += strlen("_PS") - 1;
		else if (*at != '.' || !strchr(" ", at[1]))
			*end++ = (char)(*at == ';' ? ',' : *at);
	}
	return 0;
}

int metric_list_nodes(struct hwt_events *events, metric_node_vec *nodes)
{
	metric_vec all = { 0 };
	int err = metric_list_all(events, &all);

	for (unsigned int depth = 1; depth <= DEEPEST_LEVEL; depth++) {
		for (size_t i = 0; !err && i < all.count; i++) {
			struct metric_node node = { .definition = all.items[i], .depth = depth };

			if (!is_at_depth(&node.definition, depth))
				continue;
			node.parent = find_parent(nodes, &node);
			if (depth == 1 || node.parent)
				err = find_sample_events(&events->machine.arena, &node)
					      ?: vec_push(nodes, node);
		}
	}
	vec_free(&all);
	return err;
}
