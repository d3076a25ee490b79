/* SPDX-License-Identifier: MIT */
/* The table of `bench`: the range of the costs, and then a row for each snippet. */
#include <math.h>
#include <string.h>

#include "base/match.h"
#include "base/number.h"
#include "format/cell.h"
#include "format/escape.h"
#include "format/table.h"

#define CYCLES "Core cycles"
#define MOST_UNWRAPPED 4 /* a long name must not tear the default columns apart */

enum snippet_value {
	SNIPPET_VALUE,
	SNIPPET_LOW,
	SNIPPET_HIGH,
};

struct snippet_column {
	const struct hwt_reading *first;
	enum snippet_value value;
};

struct snippet_layout {
	struct pivot_table table; /* first, so that its callbacks can find the rest */
	const frame_vec *snippets;
	VEC(struct snippet_column) columns;
	label_set labels; /* that any snippet has */
	bool has_sizes; /* every parameter ends with a multiple of 1024 */
};

/* Saved results qualify unless they were summed over snippets, runs or hosts. */
bool frame_is_of_snippet(const struct hwt_meta *meta, const struct hwt_frame *frame)
{
	const struct hwt_reading *first = frame->readings.items;
	const bool is_of_bench = match_equal(meta->command, "bench");

	if (!(meta->flags & HWT_META_SAVED))
		return is_of_bench && (!frame->readings.count || first->kind == HWT_READING_RATIO);
	vec_for_each(reading, &frame->readings) {
		const char *host = labels_text(&reading->labels, HWT_LABEL_HOST);

		if (reading->kind != HWT_READING_RATIO ||
		    (host && !match_equal(host, meta->host)) ||
		    reading->labels.present &
			    ~(BY(HOST) | BY(LEVEL) | BY(PARAMETER) | BY(BENCHMARK)) ||
		    !(is_of_bench || labels_have(&reading->labels, HWT_LABEL_BENCHMARK)) ||
		    labels_compare(&first->labels, &reading->labels, BY(BENCHMARK) | BY(PARAMETER)))
			return false;
	}
	return frame->readings.count && frame->runs <= 1;
}

static const char *label_of(const struct hwt_frame *snippet, enum hwt_label label)
{
	return labels_text(&snippet->readings.items->labels, label);
}

static const struct hwt_reading *find_value(const struct hwt_frame *snippet, const char *name)
{
	vec_for_each(reading, &snippet->readings) {
		if (cell_has_value(reading) && (!name || !strcmp(reading->name, name)))
			return reading;
	}
	return NULL;
}

const struct hwt_reading *snippets_lead(const frame_vec *snippets)
{
	vec_for_each(snippet, snippets) {
		if (find_value(*snippet, NULL))
			return find_value(*snippet, CYCLES) ?: find_value(*snippet, NULL);
	}
	return NULL;
}

/* The number that ends a parameter, if it is a multiple of 1024; else 0. */
static uint64_t size_of(const char *parameter)
{
	const char *equals = parameter ? strrchr(parameter, '=') : NULL;
	double size;

	if (!equals || number_parse_size(equals + 1, &size) || size < 1 || size > 0x1p53)
		return 0;
	return (double)(uint64_t)size == size && (uint64_t)size % 1024 == 0 ? (uint64_t)size : 0;
}

/* A sweep of sizes reads "size=256M", as it was typed. */
static void add_parameter(struct text *text, const struct snippet_layout *layout,
			  const char *parameter)
{
	if (!layout->has_sizes) {
		escape_plain(text, parameter ?: "");
		return;
	}
	escape_plain_bytes(text, parameter, (size_t)(strrchr(parameter, '=') + 1 - parameter));
	cell_add_binary(text, size_of(parameter));
}

/* " for 'load' at size=4K". The name is left out if the parameter tells the snippet apart. */
static void add_which(struct text *text, const struct snippet_layout *layout,
		      const struct hwt_reading *cost)
{
	const char *benchmark = labels_text(&cost->labels, HWT_LABEL_BENCHMARK);
	const char *parameter = labels_text(&cost->labels, HWT_LABEL_PARAMETER);
	size_t alike = 0;

	vec_for_each(snippet, layout->snippets)
		alike += match_equal(label_of(*snippet, HWT_LABEL_PARAMETER), parameter);
	if (benchmark && (!parameter || alike > 1))
		text_printf(text, " for '%s'", benchmark);
	if (parameter) {
		text_add(text, " at ");
		add_parameter(text, layout, parameter);
	}
}

static void add_cost(struct text *text, const struct hwt_reading *cost, bool names_event)
{
	text_add(text, cost->status == HWT_STATUS_OK ? "" : "about ");
	cell_add_hundredths(text, cost->value);
	if (*cost->unit)
		text_printf(text, " %s%s", cost->unit, names_event ? " of" : "");
	if (names_event)
		text_printf(text, " %s", strcmp(cost->name, CYCLES) != 0 ? cost->name : "cycles");
}

static void add_range(struct text *text, const struct snippet_layout *layout, const char *event)
{
	const size_t count = layout->snippets->count;
	const struct hwt_reading *least = snippets_lead(layout->snippets);
	const struct hwt_reading *most = least;
	size_t contended = 0;
	size_t measured = 0;
	bool differ;

	vec_for_each(snippet, layout->snippets) {
		const struct hwt_reading *cost = find_value(*snippet, event);

		if (!cost)
			continue;
		least = cost->value < least->value ? cost : least;
		most = cost->value > most->value ? cost : most;
		contended += cost->status == HWT_STATUS_CONTENDED;
		measured++;
	}
	differ = most->value - least->value >= 0.01; /* as printed */
	if (measured == 1)
		text_printf(text, "%s snippet takes ", count == 1 ? "The" : "One");
	else
		text_printf(text, "%zu snippets take %s", measured, differ ? "from " : "");
	add_cost(text, least, true);
	if (differ) {
		add_which(text, layout, least);
		text_add(text, " to ");
		add_cost(text, most, false);
		add_which(text, layout, most);
	}
	text_add_char(text, '.');
	if (measured < count)
		text_printf(text, "\n%zu more %s no such result.", count - measured,
			    count - measured == 1 ? "has" : "have");
	if (contended && measured == 1)
		text_add(text, "\nOther work disturbed it.");
	else if (contended)
		text_printf(text, "\nOther work disturbed %zu of the results.", contended);
}

/* The parameters of a sweep get a curve in place of these bars. */
static void add_bars(const struct snippet_layout *layout, const struct hwt_reading *lead)
{
	struct table_page *page = layout->table.page;

	if (!page || layout->snippets->count < 2 || layout->labels & BY(PARAMETER))
		return;
	page->begin_bars(page, lead->name, lead->unit);
	vec_for_each(snippet, layout->snippets) {
		const struct hwt_reading *cost = find_value(*snippet, lead->name);

		page->add_bar(page,
			      &(struct table_bar){ .name = label_of(*snippet, HWT_LABEL_BENCHMARK),
						   .value = cost ? cost->value : NAN,
						   .annotation = cost && cost->status
									 ? cell_status(cost->status)
									 : NULL });
	}
}

static void add_finding(const struct snippet_layout *layout)
{
	const struct hwt_reading *lead = snippets_lead(layout->snippets);
	struct text text = { 0 };

	if (lead) {
		add_range(&text, layout, lead->name);
		add_bars(layout, lead);
	} else {
		text_add(&text, "No snippet has a result.");
	}
	pivot_table_add_finding(&layout->table, &text);
}

/* The index tells apart the readings of an event that was given twice. */
static bool share_column(const struct hwt_reading *a, const struct hwt_reading *b)
{
	return a->index == b->index && !strcmp(a->name, b->name);
}

static int add_columns(struct snippet_layout *layout, const struct hwt_reading *reading)
{
	int err = 0;

	vec_for_each(column, &layout->columns) {
		if (share_column(column->first, reading))
			return 0;
	}
	for (enum snippet_value value = SNIPPET_VALUE;
	     !err && value <= (reading->has_bounds ? SNIPPET_HIGH : SNIPPET_VALUE); value++)
		err = vec_push(&layout->columns, (struct snippet_column){ reading, value });
	return err;
}

static int choose_columns(struct snippet_layout *layout)
{
	vec_for_each(snippet, layout->snippets) {
		layout->labels |= (*snippet)->readings.items->labels.present;
		layout->has_sizes &= size_of(label_of(*snippet, HWT_LABEL_PARAMETER)) != 0;
		vec_for_each(reading, &(*snippet)->readings) {
			if (cell_has_value(reading) && add_columns(layout, reading))
				return -ENOMEM;
		}
	}
	return 0;
}

static void add_headings(struct pivot_table *table)
{
	static const char *const names[] = { [SNIPPET_LOW] = "low", [SNIPPET_HIGH] = "high" };
	const struct snippet_layout *layout = (const struct snippet_layout *)table;
	struct grid *grid = table->grid;

	grid_add_word(grid, layout->labels & BY(BENCHMARK) ? "benchmark" : NULL, STYLE_HEADING);
	grid_add_word(grid, layout->labels & BY(PARAMETER) ? "parameter" : NULL, STYLE_HEADING);
	for (size_t i = table->first; i < table->end; i++) {
		const struct snippet_column *column = &layout->columns.items[i];
		const char *unit = column->first->unit;

		/* A band may start between a value and its bounds. */
		if (column->value == SNIPPET_VALUE || i == table->first) {
			escape_plain(&grid->text, column->first->name);
			cell_add_suffix(&grid->text, *unit ? unit : NULL, escape_plain);
			text_add(&grid->text, names[column->value] ? " " : "");
		}
		grid_add_word(grid, names[column->value], STYLE_HEADING);
	}
	grid_end_cell(grid, STYLE_PLAIN);
}

static bool are_alike(const struct hwt_reading *a, const struct hwt_reading *b)
{
	return a->status == b->status && a->reason && b->reason && !strcmp(a->reason, b->reason);
}

/* Marks the footnote "A, B (unsupported): REASON", which names all readings that share it. */
static void add_footnote(struct footnotes *footnotes, struct text *marks,
			 const struct hwt_frame *frame, const struct hwt_reading *marked)
{
	struct text note = { 0 };

	vec_for_each(reading, &frame->readings) {
		if (are_alike(reading, marked))
			text_printf(&note, "%s%s", note.length ? ", " : "", reading->name);
	}
	text_printf(&note, " (%s): %s", cell_status(marked->status), marked->reason);
	footnotes_add_once(footnotes, marks, text_string(&note));
	marks->failed |= note.failed;
	text_free(&note);
}

/* What has no value, and so no column, is noted in the first band. */
static bool is_in_band(const struct snippet_layout *layout, const struct hwt_reading *reading)
{
	if (!cell_has_value(reading))
		return !layout->table.first;
	for (size_t i = layout->table.first; i < layout->table.end; i++) {
		if (share_column(layout->columns.items[i].first, reading))
			return true;
	}
	return false;
}

/* "estimated [1][2]": the worst status of any value in the band, and the footnotes. */
static void add_marks(const struct snippet_layout *layout, const struct hwt_frame *frame)
{
	struct footnotes *footnotes = layout->table.footnotes;
	struct grid *grid = layout->table.grid;
	const bool has_value = find_value(frame, NULL);
	enum hwt_status worst = HWT_STATUS_OK;

	footnotes->row++;
	vec_for_each(reading, &frame->readings) {
		if (cell_has_value(reading) && status_is_worse(reading->status, worst) &&
		    is_in_band(layout, reading))
			worst = reading->status;
	}
	if (worst != HWT_STATUS_OK || !has_value)
		text_printf(&grid->text, "%s ", has_value ? cell_status(worst) : "no result");
	vec_for_each(reading, &frame->readings) {
		if (reading->status != HWT_STATUS_OK && reading->reason &&
		    is_in_band(layout, reading))
			add_footnote(footnotes, &grid->text, frame, reading);
	}
	vec_for_each(remark, &frame->remarks)
		footnotes_add_mark(footnotes, &grid->text, remark->text);
	grid_end_cell(grid,
		      worst == HWT_STATUS_CONTENDED || !has_value ? STYLE_WARNING : STYLE_FAINT);
}

static void add_cell(struct grid *grid, const struct hwt_frame *snippet,
		     const struct snippet_column *column)
{
	const struct hwt_reading *cell = NULL;

	vec_for_each(reading, &snippet->readings) {
		if (share_column(reading, column->first) && cell_has_value(reading))
			cell = reading;
	}
	if (cell && column->value == SNIPPET_VALUE)
		cell_add_hundredths(&grid->text, cell->value);
	else if (cell && cell->has_bounds)
		cell_add_hundredths(&grid->text,
				    column->value == SNIPPET_LOW ? cell->low : cell->high);
	else
		text_add_char(&grid->text, '-');
	grid_end_number(grid, column->value == SNIPPET_VALUE ? STYLE_PLAIN : STYLE_FAINT);
}

static void add_rows(struct pivot_table *table)
{
	const struct snippet_layout *layout = (const struct snippet_layout *)table;
	struct grid *grid = table->grid;

	vec_for_each(snippet, layout->snippets) {
		grid_add_word(grid, label_of(*snippet, HWT_LABEL_BENCHMARK), STYLE_PLAIN);
		add_parameter(&grid->text, layout, label_of(*snippet, HWT_LABEL_PARAMETER));
		grid_end_cell(grid, STYLE_PLAIN);
		for (size_t i = table->first; i < table->end; i++)
			add_cell(grid, *snippet, &layout->columns.items[i]);
		add_marks(layout, *snippet);
	}
}

int snippet_table_add(const frame_vec *snippets, struct pivot_table table)
{
	static const struct grid_column labels[2];
	struct snippet_layout layout = { table, snippets, .has_sizes = true };
	int err = choose_columns(&layout);

	layout.table.labels = labels;
	layout.table.label_count = ARRAY_SIZE(labels);
	layout.table.row_count = snippets->count + 1;
	layout.table.wraps = layout.columns.count > MOST_UNWRAPPED;
	layout.table.spaces_bands = true;
	layout.table.add_rows = add_rows;
	layout.table.add_headings = add_headings;
	if (!err) {
		add_finding(&layout);
		err = pivot_table_add(&layout.table, 0, layout.columns.count);
	}
	vec_free(&layout.columns);
	return err;
}
