/* SPDX-License-Identifier: MIT */
/* The table of regions: a row for each, indented under the region that encloses its calls. */
#include <string.h>
#include <sys/param.h>

#include "format/cell.h"
#include "format/escape.h"
#include "format/table.h"

/* Readings that differ in these have a column each. The other labels tell the rows apart. */
#define COLUMN_LABELS (BY(PMU) | BY(LEVEL) | BY(CGROUP))
#define ROW_LABELS (~(COLUMN_LABELS | BY(STATE)))
#define THREAD_LABELS (BY(TID) | BY(COMM))

enum {
	MOST_DEPTH = 32,
	MOST_ROWS_ALL_DRAWN = 24,
	TIME_DIGITS = 4,
};

enum region_value {
	REGION_READING,
	REGION_TIME,
	REGION_TIME_PER_CALL,
	REGION_SHARE,
	REGION_DERIVED,
};

struct region_column {
	const struct hwt_reading *first;
	size_t repeat; /* tells apart the columns of an event that was given twice */
	enum region_value value;
	bool has_values;
};

/* A region's sum, or one thread's part of it. */
struct region_row {
	struct labels labels;
	const struct hwt_reading **readings;
	size_t count;
	const struct hwt_reading *calls; /* or NULL */
	const struct hwt_reading *time; /* NULL unless it has a value */
	bool is_part; /* its parent is the sum over the threads */
	size_t parts;
	struct region_row *parent;
	struct region_row *first_child;
	struct region_row *next_sibling;
};

struct region_layout {
	struct pivot_table table; /* first, so that its callbacks can find the rest */
	VEC(const struct hwt_reading *) readings;
	VEC(struct region_row) rows; /* in the order of their labels */
	VEC(struct region_column) columns;
	VEC(struct region_column) shown;
	struct region_row root;
	label_set differing; /* the labels that are not the same in all outermost rows */
};

static int compare_readings(const void *first, const void *second)
{
	const struct hwt_reading *a = *(const struct hwt_reading *const *)first;
	const struct hwt_reading *b = *(const struct hwt_reading *const *)second;

	return labels_compare(&a->labels, &b->labels, ROW_LABELS) ?: (a > b) - (a < b);
}

static bool is_own(const struct hwt_reading *reading, const char *name)
{
	return reading->role == ROLE_REGION && !strcmp(reading->name, name);
}

static bool share_column(const struct hwt_reading *a, const struct hwt_reading *b)
{
	return a->role == b->role && !strcmp(a->name, b->name) &&
	       !labels_compare(&a->labels, &b->labels, COLUMN_LABELS);
}

/* Notes the column of the last reading of @row. */
static int add_column(struct region_layout *layout, const struct region_row *row)
{
	const struct hwt_reading *reading = row->readings[row->count - 1];
	struct region_column added = { .first = reading, .has_values = cell_has_value(reading) };

	for (size_t i = 0; i + 1 < row->count; i++)
		added.repeat += share_column(row->readings[i], reading);
	vec_for_each(column, &layout->columns) {
		if (column->repeat != added.repeat || !share_column(column->first, reading))
			continue;
		if (added.has_values && !column->has_values)
			*column = added;
		return 0;
	}
	return vec_push(&layout->columns, added);
}

static int make_rows(struct region_layout *layout)
{
	vec_for_each(reading, &layout->table.frame->readings) {
		if (labels_have(&reading->labels, HWT_LABEL_REGION) &&
		    vec_push(&layout->readings, reading))
			return -ENOMEM;
	}
	vec_sort(&layout->readings, compare_readings);
	vec_for_each(at, &layout->readings) {
		const struct labels *labels = &(*at)->labels;
		struct region_row *row;

		if ((!layout->rows.count ||
		     labels_compare(&vec_last(&layout->rows)->labels, labels, ROW_LABELS)) &&
		    vec_push(&layout->rows,
			     (struct region_row){ .labels = *labels, .readings = at }))
			return -ENOMEM;
		row = vec_last(&layout->rows);
		row->count++;
		if (is_own(*at, "calls"))
			row->calls = *at;
		if (is_own(*at, "time") && cell_has_value(*at))
			row->time = *at;
		if (add_column(layout, row))
			return -ENOMEM;
	}
	return 0;
}

static int show(struct region_layout *layout, struct region_column column, enum region_value value)
{
	column.value = value;
	return vec_push(&layout->shown, column);
}

/* Calls and times come first. A column without any value gets a line under the table instead. */
static int choose_columns(struct region_layout *layout)
{
	int err = 0;

	vec_for_each(column, &layout->columns) {
		if (!err && is_own(column->first, "calls"))
			err = show(layout, *column, REGION_READING);
	}
	vec_for_each(column, &layout->columns) {
		if (!err && is_own(column->first, "time") && column->has_values)
			err = show(layout, *column, REGION_TIME)
				      ?: show(layout, *column, REGION_TIME_PER_CALL)
				      ?: show(layout, *column, REGION_SHARE);
	}
	vec_for_each(column, &layout->columns) {
		if (err || column->first->role == ROLE_REGION || !column->has_values)
			continue;
		err = show(layout, *column, REGION_READING);
		if (!err && column->first->role == ROLE_INSTRUCTIONS &&
		    cell_derived_decimals(column->first))
			err = show(layout, *column, REGION_DERIVED);
	}
	return err;
}

static int compare_with_row(const void *labels, const void *row)
{
	return labels_compare(labels, &((const struct region_row *)row)->labels, ROW_LABELS);
}

static struct region_row *find_row(const struct region_layout *layout, const struct labels *labels)
{
	return bsearch(labels, layout->rows.items, layout->rows.count, sizeof(struct region_row),
		       compare_with_row);
}

static struct region_row *find_parent(struct region_layout *layout, struct region_row *row)
{
	struct labels labels = row->labels;
	struct region_row *parent;
	size_t depth = 0;

	labels.present &= ~THREAD_LABELS;
	labels.tid_generation = 0;
	parent = labels_have(&row->labels, HWT_LABEL_TID) ? find_row(layout, &labels) : NULL;
	if (parent) {
		row->is_part = true;
		parent->parts++;
		return parent;
	}
	labels = row->labels;
	labels_set_text(&labels, HWT_LABEL_REGION, row->calls ? row->calls->node.parent : NULL);
	parent = find_row(layout, &labels);
	/* An edited file may have regions that enclose each other. */
	for (const struct region_row *above = parent; above; above = above->parent) {
		if (above == row || ++depth > MOST_DEPTH)
			return &layout->root;
	}
	return parent ?: &layout->root;
}

static double time_of(const struct region_row *row)
{
	return row->time ? row->time->value : 0;
}

/* A region's threads come before the regions inside it, of which the longest is first. */
static int compare_siblings(const void *first, const void *second)
{
	const struct region_row *a = *(const struct region_row *const *)first;
	const struct region_row *b = *(const struct region_row *const *)second;

	return b->is_part - a->is_part
		       ?: labels_compare(&a->labels, &b->labels, ROW_LABELS & ~BY(REGION))
		       ?: (time_of(a) < time_of(b)) - (time_of(a) > time_of(b)) ?: (a > b) - (a < b);
}

static int nest_rows(struct region_layout *layout)
{
	VEC(struct region_row *) order = { 0 };

	if (vec_reserve(&order, layout->rows.count))
		return -ENOMEM;
	vec_for_each(row, &layout->rows) {
		row->parent = find_parent(layout, row);
		order.items[order.count++] = row;
	}
	vec_sort(&order, compare_siblings);
	while (order.count) {
		struct region_row *row = order.items[--order.count];

		/* A thread that alone makes up its region would only repeat the sum. */
		if (row->is_part && row->parent->parts == 1 && row->count == row->parent->count &&
		    share_column(*row->readings, *row->parent->readings))
			continue;
		row->next_sibling = row->parent->first_child;
		row->parent->first_child = row;
	}
	vec_free(&order);
	for (const struct region_row *row = layout->root.first_child; row;
	     row = row->next_sibling) {
		for (unsigned int label = 0; label < LABEL_COUNT; label++) {
			if (labels_compare(&row->labels, &layout->root.first_child->labels,
					   HWT_BY(label)))
				layout->differing |= HWT_BY(label) & ROW_LABELS & ~BY(REGION);
		}
	}
	return 0;
}

static const struct hwt_reading *cell_of(const struct region_row *row,
					 const struct region_column *column)
{
	for (size_t i = 0, repeat = 0; i < row->count; i++) {
		if (share_column(row->readings[i], column->first) && repeat++ == column->repeat)
			return row->readings[i];
	}
	return NULL;
}

/* Returns false if the value is not known. */
static bool add_value(struct text *text, const struct pivot_table *table,
		      const struct region_row *row, const struct hwt_reading *cell,
		      enum region_value value)
{
	if (!cell_has_value(cell))
		return false;
	switch (value) {
	case REGION_READING:
		cell_add_value(text, cell,
			       !buffer_has_flag(table->buffer, HWT_WRITER_PLAIN_DIGITS));
		break;
	case REGION_TIME:
		cell_add_scaled(text, cell->value, TIME_DIGITS, "ns");
		break;
	case REGION_TIME_PER_CALL:
		if (!row->calls || !cell_has_value(row->calls) || row->calls->value <= 0)
			return false;
		cell_add_scaled(text, cell->value / row->calls->value, TIME_DIGITS, "ns");
		break;
	case REGION_SHARE:
		if (!table->frame->time_ns)
			return false;
		text_add_fixed(text, 100 * cell->value / (double)table->frame->time_ns, 1);
		text_add_char(text, '%');
		break;
	case REGION_DERIVED:
		if (!cell_derived_decimals(cell))
			return false;
		text_add_fixed(text, cell->derived.value, cell_derived_decimals(cell));
		break;
	}
	return true;
}

static void add_name(struct text *text, const struct region_layout *layout,
		     const struct region_row *row, label_set labels)
{
	escape_plain(text, labels_text(&row->labels, HWT_LABEL_REGION));
	cell_add_bracketed(text, &row->labels, labels & layout->differing);
}

static void add_row(const struct region_layout *layout, const struct region_row *row, size_t depth)
{
	const struct pivot_table *table = &layout->table;
	enum hwt_status worst = HWT_STATUS_OK;
	struct grid *grid = table->grid;

	text_add_repeated(&grid->text, ' ', 2 * MIN(depth, MOST_DEPTH));
	if (row->is_part) {
		text_add(&grid->text, "(thread ");
		text_add_i64(&grid->text, row->labels.values[HWT_LABEL_TID].number);
		text_add_char(&grid->text, ')');
	} else {
		add_name(&grid->text, layout, row, depth ? 0 : ALL_LABELS);
	}
	grid_end_cell(grid, row->is_part ? STYLE_FAINT : STYLE_PLAIN);

	for (size_t i = table->first; i < table->end; i++) {
		const struct region_column *column = &layout->shown.items[i];
		const struct hwt_reading *cell = cell_of(row, column);
		const enum hwt_status status = cell ? cell->status : HWT_STATUS_OK;

		if (status != HWT_STATUS_OK && cell_has_value(cell))
			text_add_char(&grid->text, '~');
		if (cell && !add_value(&grid->text, table, row, cell, column->value))
			text_add_char(&grid->text, '-');
		grid_end_cell(grid, status == HWT_STATUS_OK ? STYLE_PLAIN : STYLE_WARNING);
		worst = status_is_worse(status, worst) ? status : worst;
	}

	if (worst != HWT_STATUS_OK)
		text_printf(&grid->text, "%s ", cell_status(worst));
	table->footnotes->row++;
	for (size_t i = table->first; i < table->end; i++) {
		const struct hwt_reading *cell = cell_of(row, &layout->shown.items[i]);

		if (cell && cell->reason)
			footnotes_add_once(table->footnotes, &grid->text, cell->reason);
	}
	grid_end_cell(grid, worst == HWT_STATUS_OK ? STYLE_FAINT : STYLE_WARNING);
}

/* The row after @row from top to bottom, or NULL. It updates *@depth. */
static const struct region_row *next_row(const struct region_row *row, size_t *depth)
{
	if (row->first_child) {
		++*depth;
		return row->first_child;
	}
	for (; *depth && !row->next_sibling; --*depth)
		row = row->parent;
	return row->next_sibling;
}

static void add_rows(struct pivot_table *table)
{
	const struct region_layout *layout = (const struct region_layout *)table;
	size_t depth = 0;

	for (const struct region_row *row = layout->root.first_child; row;
	     row = next_row(row, &depth))
		add_row(layout, row, depth);
}

static void add_event(struct text *text, const struct hwt_reading *reading)
{
	escape_plain(text, reading->name);
	cell_add_suffix(text, labels_text(&reading->labels, HWT_LABEL_PMU), escape_plain);
	cell_add_suffix(text, labels_text(&reading->labels, HWT_LABEL_CGROUP), escape_plain);
}

/* The second line has the units, and says which events count only one privilege level. */
static void add_headings(struct pivot_table *table)
{
	static const char *const names[] = { [REGION_TIME] = "time",
					     [REGION_TIME_PER_CALL] = "per call",
					     [REGION_SHARE] = "share",
					     [REGION_DERIVED] = "IPC" };
	const struct region_layout *layout = (const struct region_layout *)table;
	struct grid *grid = table->grid;

	grid_add_word(grid, "region", STYLE_HEADING);
	for (size_t i = table->first; i < table->end; i++) {
		const struct region_column *column = &layout->shown.items[i];

		if (column->value == REGION_READING)
			add_event(&grid->text, column->first);
		grid_add_word(grid, names[column->value], STYLE_HEADING);
	}
	grid_end_cell(grid, STYLE_PLAIN);
	grid_end_cell(grid, STYLE_PLAIN);
	for (size_t i = table->first; i < table->end; i++) {
		const struct region_column *column = &layout->shown.items[i];
		const char *level = labels_text(&column->first->labels, HWT_LABEL_LEVEL);
		const char *unit = cell_unit(column->first);

		if (column->value == REGION_READING) {
			escape_plain(&grid->text, unit);
			text_add(&grid->text, level && *unit ? ", " : "");
			escape_plain(&grid->text, level ?: "");
		}
		grid_end_cell(grid, STYLE_FAINT);
	}
	grid_end_cell(grid, STYLE_PLAIN);
}

static const struct region_row *longest_child(const struct region_row *parent)
{
	const struct region_row *longest = NULL;

	for (const struct region_row *row = parent->first_child; row; row = row->next_sibling) {
		if (!row->is_part && time_of(row) > (longest ? time_of(longest) : 0))
			longest = row;
	}
	return longest;
}

/* Names the longest region, and follows the regions inside it while one takes half of the time. */
static void add_finding(const struct region_layout *layout)
{
	const struct pivot_table *table = &layout->table;
	const struct region_row *outer = longest_child(&layout->root);
	const struct region_row *inner = outer;
	struct text text = { 0 };

	if (!outer || !table->frame->time_ns)
		return;
	for (const struct region_row *next;
	     (next = longest_child(inner)) && 2 * time_of(next) >= time_of(outer);)
		inner = next;
	text_add(&text, "Region ");
	add_name(&text, layout, outer, ALL_LABELS);
	text_add(&text, outer->time->status == HWT_STATUS_OK ? " takes " : " takes at least ");
	add_value(&text, table, outer, outer->time, REGION_SHARE);
	text_add(&text,
		 layout->differing & BY(PID) ? " of the longest process's " : " of the run's ");
	cell_add_scaled(&text, (double)table->frame->time_ns, TIME_DIGITS, "ns");
	if (outer->parts > 1)
		text_printf(&text, ", added up over %zu threads", outer->parts);
	if (inner != outer) {
		text_add(&text, ". Most of that is in ");
		add_name(&text, layout, inner, 0);
	}
	text_add_char(&text, '.');
	pivot_table_add_finding(table, &text);
}

/* Among many regions, those under 1% of the run are left to the table. */
static void add_bars(const struct region_layout *layout)
{
	const double run_ns = (double)layout->table.frame->time_ns;
	struct table_page *page = layout->table.page;
	struct text *name = &layout->table.grid->text;
	size_t depth = 0;

	if (!page || run_ns <= 0 || !longest_child(&layout->root))
		return;
	page->begin_bars(page, "Share of the run", "%");
	for (const struct region_row *row = layout->root.first_child; row;
	     row = next_row(row, &depth)) {
		if (row->is_part || !row->time ||
		    (layout->rows.count > MOST_ROWS_ALL_DRAWN && 100 * time_of(row) < run_ns))
			continue;
		text_truncate(name, 0);
		add_name(name, layout, row, depth ? 0 : ALL_LABELS);
		page->add_bar(page,
			      &(struct table_bar){
				      text_string(name), 100 * time_of(row) / run_ns,
				      row->time->status ? cell_status(row->time->status) : NULL,
				      depth, false });
	}
}

static void add_missing_events(const struct region_layout *layout)
{
	struct text *text = &layout->table.buffer->text;
	const char *gap = "\n";

	vec_for_each(column, &layout->columns) {
		if (column->has_values || is_own(column->first, "calls"))
			continue;
		text_add(text, gap);
		add_event(text, column->first);
		text_printf(text, ": %s%s", cell_missing_status(column->first),
			    column->first->reason ? " " : "");
		if (column->first->reason)
			footnotes_add_mark(layout->table.footnotes, text, column->first->reason);
		text_add_char(text, '\n');
		gap = "";
	}
}

int region_table_add(struct pivot_table table)
{
	static const struct grid_column name_column = { 0 };
	struct region_layout layout = { .table = table };
	int err = make_rows(&layout) ?: choose_columns(&layout) ?: nest_rows(&layout);

	layout.table.labels = &name_column;
	layout.table.label_count = 1;
	layout.table.row_count = layout.rows.count + 2;
	layout.table.wraps = layout.shown.count > 1;
	layout.table.spaces_bands = true;
	layout.table.add_rows = add_rows;
	layout.table.add_headings = add_headings;
	if (!err && layout.rows.count) {
		add_finding(&layout);
		add_bars(&layout);
		err = pivot_table_add(&layout.table, 0, layout.shown.count);
		add_missing_events(&layout);
	}
	vec_free(&layout.readings);
	vec_free(&layout.rows);
	vec_free(&layout.columns);
	vec_free(&layout.shown);
	return err;
}
