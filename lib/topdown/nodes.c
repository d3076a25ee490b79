/* SPDX-License-Identifier: MIT */
#include "topdown/nodes.h"

#include <string.h>

#include "base/match.h"

#define INTEL_PREFIX "tma_"

const char *topdown_bare_name(const char *name)
{
	return name + (match_has_prefix(name, INTEL_PREFIX) ? strlen(INTEL_PREFIX) : 0);
}

/* Choosing the trees */

static bool has_node(const metric_node_vec *listed, const struct pmu *pmu,
		     enum metric_origin origin, unsigned int depth)
{
	vec_for_each(node, listed) {
		if (node->definition.origin == origin && node->depth == depth &&
		    (!node->definition.pmu || node->definition.pmu == pmu))
			return true;
	}
	return false;
}

/* On Intel, a built-in node takes the name that it has in the tables, so scripts need only one. */
static int name_as_intel(struct arena *arena, struct metric_node *node)
{
	node->definition.name = arena_printf(arena, INTEL_PREFIX "%s", node->definition.name);
	if (node->parent && !(node->parent = arena_printf(arena, INTEL_PREFIX "%s", node->parent)))
		return -ENOMEM;
	return node->definition.name ? 0 : -ENOMEM;
}

static int choose_trees(struct machine *machine, const metric_node_vec *listed,
			metric_node_vec *chosen)
{
	vec_for_each(node, listed) {
		const bool is_built_in = node->definition.origin == METRIC_BUILT_IN;

		if (is_built_in && has_node(listed, node->definition.pmu, METRIC_IMPORTED, 1))
			continue;
		if (vec_push(chosen, *node) ||
		    (is_built_in && pmu_core_design(machine) == CORE_INTEL &&
		     name_as_intel(&machine->arena, vec_last(chosen))))
			return -ENOMEM;
	}
	if (chosen->count)
		return 0;
	return error_set(
		EOPNOTSUPP,
		"no top-down tree is known for this CPU; 'hwtally import --fetch' gets its "
		"vendor's, and 'hwtally stat -d' counts cycles and cache misses");
}

static int keep_node(struct topdown_nodes *nodes, const struct metric_node *listed, bool is_next)
{
	const struct metric_definition *definition = &listed->definition;
	const char *events = listed->sample_events;
	struct arena *texts = &nodes->texts;
	struct topdown_node node = { .scale = definition->scale,
				     .depth = listed->depth,
				     .is_built_in = definition->origin == METRIC_BUILT_IN,
				     .is_next = is_next };
	int err;

	if (arena_copy(texts, definition->name, &node.name) ||
	    arena_copy(texts, listed->parent, &node.parent) ||
	    arena_copy(texts, definition->pmu ? definition->pmu->name : NULL, &node.pmu) ||
	    arena_copy(texts, definition->description, &node.description) ||
	    (events && !(node.sample_event = arena_strndup(texts, events, strcspn(events, ",")))) ||
	    vec_push(&nodes->all, node))
		return -ENOMEM;
	if (!definition->threshold)
		return 0;
	/* A threshold that cannot be read gives way to the usual one. */
	err = expr_parse(definition->threshold, &vec_last(&nodes->all)->threshold);
	if (err)
		expr_free(&vec_last(&nodes->all)->threshold);
	return err == -ENOMEM ? err : 0;
}

/* Adding */

static bool is_among(const metric_vec *definitions, const char *name)
{
	vec_for_each(definition, definitions) {
		if (!strcmp(definition->name, name))
			return true;
	}
	return false;
}

/* Depth first. The definitions of one name, for several kinds of core, are adjacent. */
/* NOLINTNEXTLINE(misc-no-recursion): the tree's depth bounds it. */
static int list_next(const struct topdown_nodes *nodes, const metric_node_vec *chosen,
		     const struct topdown_node *parent, metric_vec *next)
{
	int err = 0;

	vec_for_each(node, &nodes->all) {
		bool is_new;

		if (!topdown_node_is_child(node, parent))
			continue;
		is_new = node->is_next && !is_among(next, node->name);
		for (size_t i = 0; !err && is_new && i < chosen->count; i++) {
			if (nodes->all.items[i].is_next &&
			    !strcmp(nodes->all.items[i].name, node->name))
				err = vec_push(next, chosen->items[i].definition);
		}
		err = err ?: list_next(nodes, chosen, node, next);
	}
	return err;
}

static int add_next(struct topdown_nodes *nodes, const metric_node_vec *chosen,
		    struct hwt_events *events, enum metric_grouping grouping)
{
	const size_t first = events->list.count;
	const bool hides_inputs = events->hides_inputs;
	metric_vec next = { 0 };
	int err;

	events->hides_inputs = true;
	err = list_next(nodes, chosen, NULL, &next)
		      ?: metric_add_definitions(events, &next, grouping);
	events->hides_inputs = hides_inputs;
	nodes->added.record_size = 1;
	for (size_t i = first; !err && i < events->list.count; i++) {
		if (events->list.items[i].kind == EVENT_METRIC &&
		    !idmap_add(&nodes->added, (int64_t)i))
			err = -ENOMEM;
	}
	vec_free(&next);
	return err;
}

int topdown_nodes_add(struct topdown_nodes *nodes, struct hwt_events *events, unsigned int level,
		      bool only_cheap, enum metric_grouping grouping)
{
	const unsigned int mark = shortage_mark();
	const bool is_first = !nodes->all.count;
	metric_node_vec listed = { 0 };
	metric_node_vec chosen = { 0 };
	int err = 0;

	if (!pmu_has_core(&events->machine))
		err = error_set(
			EOPNOTSUPP,
			"top-down analysis needs a hardware PMU, and this machine has none; "
			"'hwtally stat' and 'hwtally stat --simulate' work without one");
	err = err ?: metric_list_nodes(events, &listed) ?: choose_trees(&events->machine, &listed, &chosen);
	for (size_t i = 0; !err && is_first && i < chosen.count; i++) {
		const struct metric_node *node = &chosen.items[i];
		/* Level 2 is built in only where the core counts it along with level 1. */
		const bool is_cheap = node->depth == 1 ||
				      (node->depth == 2 &&
				       has_node(&listed, node->definition.pmu, METRIC_BUILT_IN, 2));

		err = keep_node(nodes, node, node->depth <= level && (is_cheap || !only_cheap));
	}
	if (!err && chosen.count != nodes->all.count)
		err = error_set(ESTALE,
				"the top-down tree has changed since the first run, as by an "
				"import; start again");
	err = shortage_check(mark, err ?: add_next(nodes, &chosen, events, grouping));
	events->needs_inputs |= is_first && !err;
	vec_free(&listed);
	vec_free(&chosen);
	return err;
}

struct topdown_node *topdown_nodes_find(const struct topdown_nodes *nodes,
					const struct hwt_reading *reading)
{
	const char *pmu = labels_text(&reading->labels, HWT_LABEL_PMU);

	vec_for_each(node, &nodes->all) {
		if (!strcmp(node->name, reading->name) &&
		    (!node->pmu || match_equal(node->pmu, pmu)))
			return node;
	}
	return NULL;
}

bool topdown_node_is_child(const struct topdown_node *node, const struct topdown_node *parent)
{
	if (!parent)
		return node->depth == 1;
	return node->depth == parent->depth + 1 && !strcmp(node->parent, parent->name) &&
	       match_equal(node->pmu, parent->pmu);
}

void topdown_nodes_free(struct topdown_nodes *nodes)
{
	vec_for_each(node, &nodes->all)
		expr_free(&node->threshold);
	vec_free(&nodes->all);
	idmap_free(&nodes->added);
	arena_free(&nodes->texts);
}
