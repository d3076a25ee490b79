/* SPDX-License-Identifier: MIT */
#include "draw/tree_charts.h"

#include <math.h>

#include "format/cell.h"
#include "frame/tree.h"

enum {
	/* More places are better compared in the page's bars for each reading. */
	MOST_TREES = 4,
	MOST_CHARTS = 40,
};

static const char *annotate(struct chart_page *page, const struct hwt_reading *node,
			    bool is_bottleneck)
{
	const char *verdict = node->node.threshold == THRESHOLD_BELOW ? "under its threshold" : "";

	if (is_bottleneck)
		verdict = "the bottleneck";
	if (node->status == HWT_STATUS_OK)
		return verdict;
	if (reading_has_value(node) && node->has_bounds)
		return page_printf(page, "%.1f to %.1f %%%s%s", node->low, node->high,
				   *verdict ? ", " : "", verdict);
	return page_printf(page, "%s%s%s", hwt_status_name(node->status), *verdict ? ", " : "",
			   verdict);
}

static void add_children(struct chart_page *page, const struct hwt_frame *frame,
			 const struct tree *tree, const struct hwt_reading *parent,
			 label_set naming)
{
	const struct hwt_reading *bottleneck = tree_bottleneck(tree, frame);
	struct chart_bar *bars = page_array(page, tree->count, sizeof(*bars));
	struct text title = { 0 };
	size_t count = 0;

	for (size_t i = 0; bars && i < tree->count; i++) {
		const struct hwt_reading *node = tree->items[i];

		if (tree_is_child(tree, node, parent))
			bars[count++] =
				(struct chart_bar){ page_printf(page, "%s", node->name),
						    cell_has_value(node) ? node->value : NAN,
						    annotate(page, node, node == bottleneck) };
	}
	if (!count)
		return;
	text_printf(&title, "%s%s", parent ? "Inside " : "Top-down", parent ? parent->name : "");
	cell_add_bracketed(&title, &(*tree->items)->labels, naming);
	page_add_chart(page, &(struct chart){ CHART_BARS, page_take_text(page, &title),
					      .bars = { { .unit = "%" }, bars, count } });
}

int tree_charts_add(struct chart_page *page, const struct hwt_frame *frame)
{
	struct forest forest = { 0 };
	const int err = forest_build(&forest, frame);
	const label_set naming = err ? 0 : forest_naming_labels(&forest);

	for (size_t i = 0; !err && forest.trees.count <= MOST_TREES && i < forest.trees.count;
	     i++) {
		const struct tree *tree = &forest.trees.items[i];

		add_children(page, frame, tree, NULL, naming);
		for (size_t at = 0; at < tree->count && page->charts.count < MOST_CHARTS; at++) {
			if (tree->items[at]->node.threshold == THRESHOLD_ABOVE)
				add_children(page, frame, tree, tree->items[at], naming);
		}
	}
	forest_free(&forest);
	return err;
}
