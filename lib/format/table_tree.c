/* SPDX-License-Identifier: MIT */
/* A top-down tree as a table: each node indented under its parent, with its share and a bar. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "format/cell.h"
#include "format/escape.h"
#include "format/table.h"

enum {
	BAR_WIDTH = 20,
	INDENT = 2,
	DEEPEST_SHOWN = 16,
};

static const struct grid_column columns[] = {
	{ .width = 24 }, /* the name */
	{ .to_right = true, .width = 7 }, /* the share */
	{ .width = BAR_WIDTH },
	{ .is_suffix = true }, /* the arrow to the bottleneck */
	{ 0 }, /* the marks */
};

static void add_marks(const struct pivot_table *table, const struct hwt_reading *node)
{
	struct text *text = &table->grid->text;
	const size_t start = text->length;

	if (cell_has_value(node) && node->has_bounds)
		text_printf(text, "%.1f to %.1f ", node->low, node->high);
	else if (cell_has_value(node) && node->runs > 1)
		text_printf(text, "+-%.2f%% ",
			    cell_error_percent(node->value, node->stddev, node->runs));
	if (cell_has_value(node) && node->status != HWT_STATUS_OK &&
	    !(node->status == HWT_STATUS_SCALED && node->has_bounds))
		text_printf(text, "%s ", hwt_status_name(node->status));
	if (node->reason) {
		footnotes_add_mark(table->footnotes, text, node->reason);
		text_add_char(text, ' ');
	}
	if (text->length > start)
		text_truncate(text, text->length - 1);
}

static void add_bar(struct table_page *page, const struct hwt_reading *node, unsigned int indent,
		    bool is_bottleneck)
{
	struct text note = { 0 };

	if (cell_has_value(node) && node->has_bounds)
		text_printf(&note, "%.1f to %.1f %%", node->low, node->high);
	else if (node->status != HWT_STATUS_OK)
		text_add(&note, cell_status(node->status));
	if (is_bottleneck)
		text_printf(&note, "%sthe bottleneck", note.length ? ", " : "");
	page->add_bar(page, &(struct table_bar){
				    node->name, cell_has_value(node) ? node->value : NAN,
				    note.failed ? cell_status(node->status) : text_string(&note),
				    indent - 1, is_bottleneck });
	text_free(&note);
}

static void add_row(const struct pivot_table *table, const struct hwt_reading *node,
		    unsigned int indent, bool is_bottleneck)
{
	const bool has_value = cell_has_value(node);
	struct grid *grid = table->grid;
	enum style style = node->node.threshold == THRESHOLD_BELOW ? STYLE_FAINT : STYLE_PLAIN;

	if (table->page) {
		add_bar(table->page, node, indent, is_bottleneck);
		return;
	}
	if (is_bottleneck)
		style = STYLE_HEADING;
	text_add_repeated(&grid->text, ' ', (size_t)INDENT * indent);
	escape_plain(&grid->text, node->name);
	grid_end_cell(grid, style);
	if (has_value)
		text_printf(&grid->text, "%.1f %%", node->value);
	else
		text_add(&grid->text, cell_missing_status(node));
	grid_end_number(grid, has_value ? style : STYLE_WARNING);
	if (has_value)
		text_add_repeated(&grid->text, '#',
				  (size_t)(MAX(0, MIN(node->value, 100)) * BAR_WIDTH / 100 + 0.5));
	grid_end_number(grid, style);
	grid_add_word(grid, is_bottleneck ? "<==" : NULL, style);
	add_marks(table, node);
	grid_end_cell(grid, node->status == HWT_STATUS_OK ? STYLE_PLAIN : STYLE_WARNING);
}

/* The roots are always shown, since together they are the whole. */
/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST_SHOWN bounds it. */
static void add_children(const struct pivot_table *table, const struct tree *tree,
			 const struct hwt_reading *parent, unsigned int indent,
			 const struct hwt_reading *bottleneck)
{
	const bool shows_all = buffer_has_flag(table->buffer, HWT_WRITER_ALL_NODES);

	for (size_t i = 0; indent <= DEEPEST_SHOWN && i < tree->count; i++) {
		const struct hwt_reading *node = tree->items[i];
		const enum threshold threshold = node->node.threshold
							 ?: parent ? parent->node.threshold
								   : THRESHOLD_UNKNOWN;

		if (!tree_is_child(tree, node, parent) ||
		    (parent && !shows_all && threshold == THRESHOLD_BELOW))
			continue;
		add_row(table, node, indent, node == bottleneck);
		add_children(table, tree, node, indent + 1, bottleneck);
	}
}

/* "until 2.001 s, pmu cpu_atom, user mode:" */
static void add_heading(const struct pivot_table *table, const struct tree *tree, label_set naming)
{
	const struct labels *labels = &(*tree->items)->labels;
	struct text *text = &table->buffer->text;
	const size_t start = text->length;

	naming = labels->present & (naming | BY(LEVEL));
	if (table->frame->span == HWT_SPAN_INTERVAL) {
		text_add(text, "until ");
		digits_add_seconds(text, table->frame->time_ns, 3);
		text_add(text, naming ? " s, " : " s");
	}
	cell_add_labels(text, labels, naming);
	text_add(text, text->length > start ? ":\n" : "");
}

static int add_charts(const struct forest *forest, const struct pivot_table *table)
{
	struct text *title = &table->grid->text;

	vec_for_each(tree, &forest->trees) {
		text_truncate(title, 0);
		text_add(title, "Top-down");
		cell_add_bracketed(title, &(*tree->items)->labels, forest_naming_labels(forest));
		table->page->begin_bars(table->page, text_string(title), "%");
		add_children(table, tree, NULL, 1, tree_bottleneck(tree, table->frame));
	}
	return text_check(title);
}

int tree_table_add(const struct forest *forest, struct pivot_table table)
{
	const label_set naming = forest_naming_labels(forest);
	struct grid *grid = table.grid;
	size_t hidden = 0;

	if (table.page)
		return add_charts(forest, &table);
	vec_for_each(tree, &forest->trees) {
		size_t rows;

		if (vec_reserve(&grid->columns, ARRAY_SIZE(columns)))
			return -ENOMEM;
		memcpy(grid->columns.items, columns, sizeof(columns));
		grid->columns.count = ARRAY_SIZE(columns);
		if (grid_start(grid, tree->count))
			return -ENOMEM;
		/* Among many places, one row says as much about an idle one as all would. */
		if (forest->trees.count > 1 && !tree_has_values(tree))
			add_row(&table, *tree->items, 1, false);
		else
			add_children(&table, tree, NULL, 1, tree_bottleneck(tree, table.frame));
		if (text_check(&grid->text))
			return -ENOMEM;
		rows = grid->cells.count / ARRAY_SIZE(columns);
		hidden += tree_has_values(tree) ? tree->count - rows : 0;

		text_add(&table.buffer->text, tree == forest->trees.items ? "" : "\n");
		add_heading(&table, tree, naming);
		grid_arrange(grid, table.buffer->width);
		for (size_t row = 0; row < rows; row++)
			grid_add_row(table.buffer, grid, row);
	}
	if (hidden && table.frame->span == HWT_SPAN_TOTAL)
		text_printf(&table.buffer->text,
			    "\n  %zu more under their thresholds; --all-nodes shows them\n",
			    hidden);
	return 0;
}
