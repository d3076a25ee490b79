/* SPDX-License-Identifier: MIT */
/* hwt_topdown: joins the runs of an analysis, and gives each place of a frame its finding. */
#include <limits.h>

#include "base/options.h"
#include "topdown/finding.h"

struct hwt_topdown {
	unsigned int level; /* UINT_MAX if none was asked for */
	bool drills;
	unsigned int runs; /* that hwt_topdown_drill() has seen; no more than there are levels */
	enum metric_grouping grouping;
	struct text target; /* for perf record */
	struct topdown_nodes nodes;
	struct hwt_frame *earlier; /* the result that hwt_topdown_drill() has kept, or NULL */

	struct hwt_frame result;
	struct forest forest;
	struct tree_findings findings;
};

int hwt_topdown_new(const struct hwt_topdown_options *options, struct hwt_topdown **topdown)
{
	struct hwt_counters_options counters;
	struct hwt_topdown_options own;
	struct hwt_topdown *new;
	int err = options_copy(&own, sizeof(own), options)
			  ?: options_copy(&counters, sizeof(counters), own.counters);

	if (err)
		return err;
	if (own.flags & ~(uint32_t)HWT_TOPDOWN_DRILL)
		return error_set(EINVAL, "unknown flags; give those of enum hwt_topdown_flag");
	new = calloc(1, sizeof(*new));
	if (!new)
		return error_no_memory();
	new->level = own.level ?: UINT_MAX;
	new->drills = (own.flags & HWT_TOPDOWN_DRILL) != 0;
	/* Another run's slots would be the wrong divisor. */
	new->grouping = counters.sharing == HWT_SHARING_RUNS ? GROUP_EACH_METRIC : GROUP_AS_TREE;
	finding_describe_target(&new->target, &counters, own.argv);
	err = text_check(&new->target);
	if (err)
		hwt_topdown_free(new);
	else
		*topdown = new;
	return err;
}

int hwt_topdown_add_nodes(struct hwt_topdown *topdown, struct hwt_events *events)
{
	return topdown_nodes_add(&topdown->nodes, events, topdown->level,
				 topdown->drills || topdown->level == UINT_MAX, topdown->grouping);
}

static int join_readings(struct hwt_topdown *topdown, const struct hwt_frame *frame)
{
	const struct hwt_frame *earlier = topdown->earlier;
	struct hwt_frame *result = &topdown->result;
	size_t first_index = 0;

	frame_reset(result, frame);
	if (vec_reserve(&result->readings,
			frame->readings.count + (earlier ? earlier->readings.count : 0)))
		return -ENOMEM;
	for (size_t i = 0; earlier && i < earlier->readings.count; i++) {
		struct hwt_reading *copy = &result->readings.items[result->readings.count++];

		*copy = earlier->readings.items[i];
		copy->elapsed_ns = frame_span_ns(earlier, copy);
		first_index = copy->index < first_index ? first_index : copy->index + 1;
	}
	vec_for_each(reading, &frame->readings) {
		const struct topdown_node *node =
			idmap_find(&topdown->nodes.added, (int64_t)reading->index)
				? topdown_nodes_find(&topdown->nodes, reading)
				: NULL;
		struct hwt_reading *copy = &result->readings.items[result->readings.count++];

		*copy = *reading;
		copy->index += first_index;
		copy->node =
			node ? (struct tree_node){ node->parent, node->depth, THRESHOLD_UNKNOWN }
			     : (struct tree_node){ 0 };
		/* Vendors spell it "%slots" and "percent of slots" too. */
		copy->unit = node ? "%" : copy->unit;
	}
	return 0;
}

static void add_remarks(struct hwt_topdown *topdown)
{
	struct remarks *remarks = &topdown->result.remarks;
	bool is_built_in = true;
	unsigned int depth = 0;

	if (topdown->earlier) {
		remarks_add_all(remarks, &topdown->earlier->remarks);
		remarks_add(
			remarks, "several_runs",
			"the deeper levels had runs of their own; the times are the last one's");
	}
	vec_for_each(node, &topdown->nodes.all) {
		is_built_in &= node->is_built_in;
		depth = node->depth > depth ? node->depth : depth;
	}
	if (topdown->level != UINT_MAX && topdown->level > depth)
		remarks_add(remarks, "tree_ends",
			    is_built_in
				    ? "the built-in tree ends above the level that was asked for; "
				      "'hwtally import --fetch' gets the vendor's"
				    : "the vendor's tree ends above the level that was asked for");
}

static bool is_of_unused_kind(const struct tree *tree)
{
	bool is_unused = false;

	for (size_t i = 0; i < tree->count; i++)
		is_unused |= core_kinds_are_unused(&tree->items[i]->kinds);
	return is_unused && !tree_has_values(tree);
}

/* Drops the trees of the kinds of core on which nothing ran, unless that would leave no value. */
static int drop_unused_kinds(struct hwt_topdown *topdown)
{
	struct hwt_frame *result = &topdown->result;
	bool has_values = false;
	size_t kept = 0;

	vec_for_each(tree, &topdown->forest.trees)
		has_values |= tree_has_values(tree);
	vec_for_each(tree, &topdown->forest.trees) {
		const bool drops = has_values && is_of_unused_kind(tree);

		for (size_t i = 0; drops && i < tree->count; i++)
			tree->items[i]->name = NULL;
	}
	vec_for_each(reading, &result->readings) {
		if (reading->name)
			result->readings.items[kept++] = *reading;
	}
	result->readings.count = kept;
	return forest_build(&topdown->forest, result);
}

int hwt_topdown_analyse(struct hwt_topdown *topdown, const struct hwt_frame *frame,
			const struct hwt_frame **result)
{
	int err;

	if (!frame && topdown->earlier) {
		*result = topdown->earlier;
		return 0;
	}
	if (!frame || frame == &topdown->result)
		return error_set(EINVAL, "the frame to analyse must come from the counters");
	err = join_readings(topdown, frame) ?: forest_build(&topdown->forest, &topdown->result);
	err = err ?: drop_unused_kinds(topdown);
	for (size_t i = 0; !err && i < topdown->forest.trees.count; i++)
		err = tree_apply_thresholds(&topdown->forest.trees.items[i], &topdown->nodes);
	add_remarks(topdown);
	err = err
		      ?: tree_findings_make(&topdown->findings, &topdown->forest, &topdown->nodes,
					    text_string(&topdown->target), &topdown->result);
	/* This comes last, since the whole width of an interval tells how much longer to count. */
	vec_for_each(node, &topdown->result.readings) {
		if (node->node.depth && node->has_bounds)
			node_clamp_interval(node, &node->low, &node->high);
	}
	if (err)
		topdown->forest.trees.count = 0;
	else
		*result = &topdown->result;
	return err;
}

/* Returns whether the bottleneck of @tree has children that it lacks, and makes those next. */
static bool choose_children(struct hwt_topdown *topdown, const struct tree *tree)
{
	const struct hwt_reading *reading = tree_find_bottleneck(tree).node;
	const struct topdown_node *parent =
		reading ? topdown_nodes_find(&topdown->nodes, reading) : NULL;
	bool has_any = false;

	vec_for_each(node, &topdown->nodes.all) {
		if (parent && topdown_node_is_child(node, parent) && !node->was_counted &&
		    node->depth > topdown->runs && node->depth <= topdown->level)
			has_any = node->is_next = true;
	}
	return has_any;
}

int hwt_topdown_drill(struct hwt_topdown *topdown)
{
	struct hwt_frame *kept;
	bool has_more = false;

	if (!topdown->drills)
		return 0;
	topdown->runs++;
	vec_for_each(node, &topdown->nodes.all) {
		node->was_counted |= node->is_next;
		node->is_next = false;
	}
	vec_for_each(tree, &topdown->forest.trees)
		has_more |= choose_children(topdown, tree);
	if (!has_more)
		return 0;
	if (hwt_frame_copy(&topdown->result, &kept))
		return -ENOMEM;
	hwt_frame_free(topdown->earlier);
	topdown->earlier = kept;
	topdown->forest.trees.count = 0;
	idmap_free(&topdown->nodes.added);
	return 1;
}

void hwt_topdown_free(struct hwt_topdown *topdown)
{
	if (!topdown)
		return;
	text_free(&topdown->target);
	topdown_nodes_free(&topdown->nodes);
	hwt_frame_free(topdown->earlier);
	vec_free(&topdown->result.readings);
	forest_free(&topdown->forest);
	tree_findings_free(&topdown->findings);
	free(topdown);
}
