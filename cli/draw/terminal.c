/* SPDX-License-Identifier: MIT */
/* A page of charts in a terminal. Characters alone carry the picture; colour adds to it. */
#include <langinfo.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "draw/label.h"
#include "draw/reduce.h"
#include "draw/spans.h"
#include "format/escape.h"
#include "format/writer.h"

enum {
	TERMINAL_INDENT = 2,
	TERMINAL_LEAST_WIDTH = 40,
	TERMINAL_MOST_WIDTH = 200,
	GRAPH_ROWS = 10,
	SMALL_GRAPH_ROWS = 5,
	EIGHTHS = 8,
	MARGIN = 10, /* for the labels of the y axis, unless they need more */
	MOST_HEAT_ROWS = 64, /* a square map of this size still fits in 80 columns */
	NUMBER_WIDTH = 8, /* of a cell that shows its number */
	WIDEST_SHADED_CELL = 4,
	LEGEND_WIDTH = 16,
	SGR_SIZE = 16
};

#define SGR_BOLD "1"
#define SGR_FAINT "2"
#define SGR_REGION "32"
#define SGR_WARNING "33"
#define SGR_DATA "36"

struct text_canvas {
	struct text *out;
	struct terminal_traits traits;
	size_t cursor; /* from the start of the line */
	size_t spaces; /* not yet written, so that no line ends with spaces */
	struct text label; /* pending plain text, for the next terminal_flush() or the like */
	struct text omissions; /* of the chart being drawn */
};

static bool locale_is_utf8(void)
{
	locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
	bool is_utf8 = locale && strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;

	if (locale)
		freelocale(locale);
	return is_utf8;
}

struct terminal_traits terminal_traits_of(int fd)
{
	struct terminal_traits terminal = { .width = 80, .unicode = locale_is_utf8() };

	terminal_probe(fd, &terminal.width, &terminal.colour);
	return terminal;
}

/* Sets the style of what follows, or with NULL ends it. */
static void terminal_style(struct text_canvas *term, const char *sgr)
{
	if (term->traits.colour)
		text_printf(term->out, "\033[%sm", sgr ? sgr : "0");
}

/* Moves right to @column, if that is ahead. */
static void terminal_move(struct text_canvas *term, size_t column)
{
	if (column > term->cursor) {
		term->spaces += column - term->cursor;
		term->cursor = column;
	}
}

static void write_spaces(struct text_canvas *term)
{
	text_add_repeated(term->out, ' ', term->spaces);
	term->spaces = 0;
}

/* Adds one character, @count times. */
static void terminal_put(struct text_canvas *term, const char *unicode, char ascii, size_t count)
{
	for (; count && term->cursor < term->traits.width; count--, term->cursor++) {
		write_spaces(term);
		if (term->traits.unicode && unicode)
			text_add(term->out, unicode);
		else
			text_add_char(term->out, ascii);
	}
}

/* Writes the pending label, cut at the right edge. @sgr may be NULL. */
static void terminal_flush(struct text_canvas *term, const char *sgr)
{
	if (term->label.length && term->cursor < term->traits.width) {
		write_spaces(term);
		if (sgr)
			terminal_style(term, sgr);
		term->cursor += label_add(term->out, text_string(&term->label),
					  term->traits.width - term->cursor);
		if (sgr)
			terminal_style(term, NULL);
	}
	text_truncate(&term->label, 0);
}

/* The same, right-aligned to end before @column. */
static void terminal_flush_before(struct text_canvas *term, size_t column, const char *sgr)
{
	size_t width = utf8_width(text_string(&term->label), term->label.length);

	terminal_move(term, column - at_most(width, column));
	terminal_flush(term, sgr);
}

static void terminal_end_line(struct text_canvas *term)
{
	text_add_char(term->out, '\n');
	term->cursor = term->spaces = 0;
}

/* Writes the pending label, if there is one, as a wrapped paragraph. */
static void terminal_paragraph(struct text_canvas *term, size_t indent, const char *sgr)
{
	if (!term->label.length)
		return;
	if (sgr)
		terminal_style(term, sgr);
	wrap_add(term->out, text_string(&term->label), 0, indent, term->traits.width);
	text_truncate(term->out, term->out->length - (term->out->length > 0));
	if (sgr)
		terminal_style(term, NULL);
	terminal_end_line(term);
	text_truncate(&term->label, 0);
}

static void terminal_axis_caption(struct text_canvas *term, const struct chart_axis *axis)
{
	label_add_axis(&term->label, axis);
	terminal_paragraph(term, TERMINAL_INDENT, SGR_FAINT);
}

/* Centres the axis's name on a line of its own. */
static void terminal_name_x_axis(struct text_canvas *term, const struct chart_axis *axis,
				 size_t left, size_t width)
{
	label_add_axis(&term->label, axis);
	if (!term->label.length)
		return;
	terminal_flush_before(term, left + at_most((width + term->label.length) / 2, width),
			      SGR_FAINT);
	terminal_end_line(term);
}

/* Draws an axis of @width columns that starts at @left, with its ticks and its name. */
static void terminal_x_axis(struct text_canvas *term, const struct chart_axis *axis,
			    const struct scale *scale, size_t left, size_t width)
{
	struct axis_ticks ticks;

	scale_ticks_across(scale, width, &ticks);
	terminal_move(term, left);
	terminal_style(term, SGR_FAINT);
	for (size_t i = 0; i < ticks.count; i++) {
		size_t column = left + scale_part(scale, ticks.at[i].value, width);

		if (column < term->cursor)
			continue;
		terminal_put(term, "─", '-', column - term->cursor);
		terminal_put(term, "┬", '+', 1);
	}
	terminal_put(term, "─", '-', left + width - term->cursor);
	terminal_style(term, NULL);
	terminal_end_line(term);

	for (size_t i = 0; i < ticks.count; i++) {
		size_t length = strlen(ticks.at[i].label);
		size_t middle = left + scale_part(scale, ticks.at[i].value, width);
		size_t end = at_most(middle + (length + 1) / 2, term->traits.width);

		if (end <= term->cursor + length)
			continue;
		text_add(&term->label, ticks.at[i].label);
		terminal_flush_before(term, end, NULL);
	}
	terminal_end_line(term);
	terminal_name_x_axis(term, axis, left, width);
}

struct text_graph {
	size_t left;
	size_t width;
	size_t rows;
	struct scale y;
	struct axis_ticks ticks;
};

static struct text_graph graph_for(const struct text_canvas *term, struct scale y, size_t rows)
{
	struct text_graph graph = { .rows = rows, .y = y };

	scale_round(&graph.y, rows / 2 + 1);
	scale_ticks(&graph.y, rows / 2 + 2, &graph.ticks);
	graph.left = MAX(MARGIN, TERMINAL_INDENT + graph.ticks.widest + 2);
	graph.width = term->traits.width - graph.left;
	return graph;
}

/* Starts @row, which counts from the bottom, with the label of the tick that falls in it. */
static void start_row(struct text_canvas *term, const struct text_graph *graph, size_t row)
{
	bool has_tick = false;

	for (size_t i = 0; !has_tick && i < graph->ticks.count; i++) {
		has_tick = scale_part(&graph->y, graph->ticks.at[i].value, graph->rows) == row;
		if (has_tick)
			text_add(&term->label, graph->ticks.at[i].label);
	}
	terminal_flush_before(term, graph->left - 2, NULL);
	terminal_style(term, SGR_FAINT);
	terminal_put(term, NULL, ' ', 1);
	terminal_put(term, has_tick ? "┤" : "│", has_tick ? '+' : '|', 1);
	terminal_style(term, NULL);
}

/* Where narrow bins share a column, it shows the tallest. */
static void find_heights(const struct reduced_chart *reduced, size_t width, double *heights)
{
	for (const struct histogram_bar *bin = reduced->bars; bin < reduced->bars + reduced->count;
	     bin++) {
		size_t first =
			at_most((size_t)(scale_place(&reduced->x, bin->from) * (double)width + 0.5),
				width - 1);
		size_t end = (size_t)(scale_place(&reduced->x, bin->to) * (double)width + 0.5);

		for (size_t i = first; i == first || i < end; i++) {
			if (bin->height > heights[i] || (!is_known(bin->height) && heights[i] == 0))
				heights[i] = bin->height;
		}
	}
}

static void draw_bar_row(struct text_canvas *term, const struct text_graph *graph,
			 const double *heights, size_t row)
{
	static const char *const blocks[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };

	start_row(term, graph, row);
	terminal_style(term, SGR_DATA);
	for (size_t i = 0; i < graph->width; i++) {
		size_t top = scale_part(&graph->y, heights[i], graph->rows * EIGHTHS);

		terminal_move(term, graph->left + i);
		if (!is_known(heights[i])) {
			terminal_put(term, NULL, '?', row == 0);
		} else if (heights[i] > 0 && top >= row * EIGHTHS) {
			size_t part = at_most(top - row * EIGHTHS, EIGHTHS - 1);

			terminal_put(term, blocks[part], "__..::##"[part], 1);
		}
	}
	terminal_style(term, NULL);
	terminal_end_line(term);
}

static void draw_markers(struct text_canvas *term, const struct reduced_chart *reduced,
			 const struct text_graph *graph)
{
	const struct histogram *histogram = &reduced->chart->histogram;
	const struct scale *x = &reduced->x;

	for (size_t i = 0; i < reduced->marker_count; i++) {
		const struct histogram_marker *marker = &histogram->markers[i];
		size_t column = graph->left + scale_part(x, marker->value, graph->width);
		bool is_inside = marker->value >= x->low && marker->value <= x->high;
		size_t width;

		label_add(&term->label, marker->name, MARGIN);
		text_add(&term->label, " = ");
		label_add_value(&term->label, marker->value, histogram->x.unit);
		width = label_width(text_string(&term->label), TERMINAL_MOST_WIDTH);
		if (is_inside && column + 2 + width > term->traits.width && width < column) {
			terminal_flush_before(term, column - 1, NULL);
			terminal_move(term, column);
			terminal_put(term, "↑", '^', 1);
		} else {
			terminal_move(term, is_inside ? column : TERMINAL_INDENT);
			terminal_put(term, "↑", '^', is_inside);
			terminal_move(term, term->cursor + is_inside);
			terminal_flush(term, NULL);
		}
		terminal_end_line(term);
	}
}

static void draw_histogram(struct text_canvas *term, const struct reduced_chart *reduced)
{
	const struct text_graph graph = graph_for(term, reduced->y, GRAPH_ROWS);
	double heights[TERMINAL_MOST_WIDTH] = { 0 };

	find_heights(reduced, graph.width, heights);
	terminal_axis_caption(term, &reduced->chart->histogram.y);
	for (size_t row = graph.rows; row--;)
		draw_bar_row(term, &graph, heights, row);
	terminal_x_axis(term, &reduced->chart->histogram.x, &reduced->x, graph.left, graph.width);
	draw_markers(term, reduced, &graph);
}

/* What each column shows: the points in it, or the line that passes through it. */
static void find_columns(const struct curve *curve, const struct scale *x, size_t width,
			 struct curve_point *columns)
{
	for (size_t i = 0; i < width; i++)
		columns[i] = (struct curve_point){ .y = NAN, .low = INFINITY, .high = -INFINITY };
	for (size_t at = 0; at < curve->count; at++) {
		const struct curve_point *point = &curve->points[at];
		const struct curve_point *next = point + (at + 1 < curve->count);
		size_t first = scale_part(x, point->x, width);
		size_t end = scale_part(x, next->x, width);
		struct curve_point *column = &columns[first];
		double rise = curve->line->steps ? 0 : next->y - point->y;

		if (!is_known(point->y))
			continue;
		column->y = point->y;
		column->low = MIN(point->low, column->low);
		column->high = MAX(point->high, column->high);
		column->mark = MAX(point->mark, column->mark);
		for (size_t i = first + 1; i < end; i++) {
			double shift = rise * (double)(i - first) / (double)(end - first);

			columns[i].y = point->y + shift;
			if (curve->line->envelope) {
				columns[i].low = point->low + shift;
				columns[i].high = point->high + shift;
			}
		}
	}
}

static void draw_curve_row(struct text_canvas *term, const struct text_graph *graph,
			   const struct curve_point *columns, size_t row)
{
	static const char *const levels[] = { "▁", "─", "▔" };

	start_row(term, graph, row);
	terminal_style(term, SGR_DATA);
	for (size_t i = 0; i < graph->width; i++) {
		const struct curve_point *column = &columns[i];
		size_t third = scale_part(&graph->y, column->y, graph->rows * 3);

		terminal_move(term, graph->left + i);
		if (!is_known(column->y))
			continue;
		if (third / 3 == row && column->mark != POINT_EXACT)
			terminal_put(term, NULL, column->mark == POINT_ESTIMATED ? '~' : 'o', 1);
		else if (third / 3 == row)
			terminal_put(term, levels[third % 3], "_-\""[third % 3], 1);
		else if (column->low < column->high &&
			 scale_part(&graph->y, column->low, graph->rows) <= row &&
			 scale_part(&graph->y, column->high, graph->rows) >= row)
			terminal_put(term, "░", ':', 1);
	}
	terminal_style(term, NULL);
	terminal_end_line(term);
}

/* Each line has a graph of its own, since crossing lines are ambiguous without colour. */
static void draw_lines(struct text_canvas *term, const struct reduced_chart *reduced)
{
	const struct line_chart *chart = &reduced->chart->line_chart;
	struct text_graph graphs[CHART_MOST_LINES];
	struct curve_point columns[TERMINAL_MOST_WIDTH];
	size_t left = MARGIN;

	for (size_t i = 0; i < reduced->count; i++) {
		graphs[i] =
			graph_for(term, reduced->curves[i].y, i ? SMALL_GRAPH_ROWS : GRAPH_ROWS);
		left = MAX(left, graphs[i].left);
	}
	terminal_axis_caption(term, &chart->y);
	for (size_t i = 0; i < reduced->count; i++) {
		graphs[i].left = left;
		graphs[i].width = term->traits.width - left;
		label_add(&term->label, reduced->curves[i].line->name, term->traits.width - left);
		terminal_paragraph(term, left, NULL);
		find_columns(&reduced->curves[i], &reduced->x, graphs[i].width, columns);
		for (size_t row = graphs[i].rows; row--;)
			draw_curve_row(term, &graphs[i], columns, row);
	}
	terminal_x_axis(term, &chart->x, &reduced->x, left, term->traits.width - left);
	text_add(&term->label, reduced->has_estimates ? "~ is estimated   " : "");
	text_add(&term->label, reduced->has_partials ? "o is partial" : "");
	terminal_paragraph(term, TERMINAL_INDENT, NULL);
}

/* A heat map shows its numbers where they fit, and otherwise shades. */
struct heat_geometry {
	size_t name_width;
	size_t left;
	size_t cell_width;
	bool numbers;
};

static void put_shade(struct text_canvas *term, size_t level, size_t count)
{
	static const char *const shades[] = { "░", "▒", "▓", "█" };
	static const char ascii[] = ":-=+*#%@";
	char sgr[SGR_SIZE];

	snprintf(sgr, sizeof(sgr), "38;5;%u", palette_terminal_colour(level));
	terminal_style(term, sgr);
	terminal_put(term,
		     term->traits.colour ? "█"
					 : shades[level * ARRAY_SIZE(shades) / PALETTE_LEVELS],
		     ascii[level * strlen(ascii) / PALETTE_LEVELS], count);
	terminal_style(term, NULL);
}

static void draw_cell(struct text_canvas *term, const struct heat_grid *grid,
		      const struct heat_geometry *geometry, double value)
{
	size_t end = term->cursor + geometry->cell_width;
	size_t level = heat_level(&grid->scale, value);
	bool is_shaded = level < PALETTE_LEVELS;

	if (geometry->numbers) {
		if (is_known(value))
			cell_add_prefixed(&term->label, value, fabs(value), 3);
		else
			text_add(&term->label, "?");
		terminal_flush_before(term, end - 2, is_shaded ? NULL : SGR_FAINT);
		terminal_move(term, end - 1);
		if (is_shaded)
			put_shade(term, level, 1);
	} else if (is_shaded) {
		put_shade(term, level, geometry->cell_width);
	} else {
		terminal_style(term, SGR_FAINT);
		terminal_put(term, is_known(value) ? "·" : NULL, is_known(value) ? '.' : '?', 1);
		terminal_style(term, NULL);
	}
	terminal_move(term, end);
}

static void draw_column_names(struct text_canvas *term, const struct heat_grid *grid,
			      const struct heat_geometry *geometry)
{
	const struct chart_axis *axis = &grid->map->columns.axis;
	size_t width = grid->columns.count * geometry->cell_width;
	size_t name_width = heat_name_width(&grid->columns, geometry->name_width);
	size_t stride = heat_name_stride(&grid->columns, width / (name_width + 1));
	struct scale scale;

	if (heat_side_scale(&grid->columns, &scale)) {
		terminal_x_axis(term, axis, &scale, geometry->left, width);
		return;
	}
	for (size_t i = 0; i < grid->columns.count; i += stride) {
		size_t start = geometry->left + i * geometry->cell_width;

		if (start <= term->cursor && i)
			continue;
		heat_add_name(&term->label, &grid->columns, i, geometry->name_width);
		terminal_move(term, start);
		terminal_flush_before(term, geometry->numbers ? start + NUMBER_WIDTH - 2 : 0,
				      SGR_FAINT);
	}
	terminal_end_line(term);
	terminal_name_x_axis(term, axis, geometry->left, width);
}

static void draw_legend(struct text_canvas *term, const struct heat_grid *grid,
			const struct heat_geometry *geometry)
{
	terminal_move(term, TERMINAL_INDENT);
	cell_add_prefixed(&term->label, grid->scale.low, fabs(grid->scale.low), 3);
	text_add_char(&term->label, ' ');
	terminal_flush(term, NULL);
	for (size_t i = 0; i < LEGEND_WIDTH; i++)
		put_shade(term, i * (PALETTE_LEVELS - 1) / (LEGEND_WIDTH - 1), 1);
	text_add_char(&term->label, ' ');
	cell_add_prefixed(&term->label, grid->scale.high, fabs(grid->scale.high), 3);
	terminal_flush(term, NULL);

	label_add_axis(&term->label, &grid->map->value);
	if (!geometry->numbers && grid->has_zero && grid->scale.low >= 0)
		text_printf(&term->label, "   %s is 0", term->traits.unicode ? "·" : ".");
	if (grid->has_missing)
		text_add(&term->label, "   ? is " LABEL_MISSING);
	if (term->cursor + 3 + term->label.length > term->traits.width) {
		terminal_end_line(term);
		terminal_paragraph(term, TERMINAL_INDENT, SGR_FAINT);
		return;
	}
	terminal_move(term, term->cursor + 3);
	terminal_flush(term, SGR_FAINT);
	terminal_end_line(term);
}

static size_t longest_name(const struct text_canvas *term)
{
	return term->traits.width * 3 / 10;
}

static void draw_heat_map(struct text_canvas *term, const struct reduced_chart *reduced)
{
	const struct heat_grid *grid = &reduced->grid;
	const size_t name_width = longest_name(term);
	struct heat_geometry geometry = { .name_width = name_width };
	struct scale time;

	geometry.left = TERMINAL_INDENT + heat_name_width(&grid->rows, name_width) + 1;
	geometry.cell_width = (term->traits.width - geometry.left) / grid->columns.count;
	if (!heat_side_scale(&grid->columns, &time)) {
		geometry.numbers = geometry.cell_width >= NUMBER_WIDTH;
		geometry.cell_width = geometry.numbers
					      ? NUMBER_WIDTH
					      : at_most(geometry.cell_width, WIDEST_SHADED_CELL);
	}
	terminal_axis_caption(term, &grid->map->rows.axis);
	for (size_t row = 0; row < grid->rows.count; row++) {
		heat_add_name(&term->label, &grid->rows, row, name_width);
		terminal_flush_before(term, geometry.left - 1, SGR_FAINT);
		terminal_move(term, geometry.left);
		for (size_t column = 0; column < grid->columns.count; column++)
			draw_cell(term, grid, &geometry,
				  grid->values[row * grid->columns.count + column]);
		terminal_end_line(term);
	}
	draw_column_names(term, grid, &geometry);
	draw_legend(term, grid, &geometry);
}

static struct heat_limits heat_limits_of(const struct text_canvas *term, const struct heat_map *map)
{
	const struct merged_side rows = heat_merge_side(&map->rows, MOST_HEAT_ROWS);
	const size_t room = term->traits.width - TERMINAL_INDENT - 1;
	struct heat_limits limits = {
		.rows = MOST_HEAT_ROWS,
		.columns = room - heat_name_width(&rows, longest_name(term)),
	};

	/* A square map stays square, so that it keeps its diagonal. */
	if (map->rows.count == map->columns.count)
		limits.rows = limits.columns = at_most(limits.columns, MOST_HEAT_ROWS);
	if (limits.rows < MOST_HEAT_ROWS)
		limits.rows = limits.columns = room - longest_name(term);
	return limits;
}

/* The second is for a span that covers less than half of a column. */
static const struct {
	const char *unicode;
	char ascii;
	const char *sgr;
} span_marks[SPAN_KINDS][2] = {
	[SPAN_BLOCKED] = { { "·", '.', SGR_FAINT }, { "·", '.', SGR_FAINT } },
	[SPAN_PREEMPTED] = { { "░", 'w', SGR_WARNING }, { "░", 'w', SGR_WARNING } },
	[SPAN_RUNNING] = { { "█", '#', SGR_DATA }, { "▂", '_', SGR_DATA } },
	[SPAN_REGION] = { { "━", '=', SGR_REGION }, { "╴", '-', SGR_REGION } },
};

static void put_span_mark(struct text_canvas *term, size_t kind, bool is_brief)
{
	terminal_style(term, span_marks[kind][is_brief].sgr);
	terminal_put(term, span_marks[kind][is_brief].unicode, span_marks[kind][is_brief].ascii, 1);
	terminal_style(term, NULL);
}

/* A column shows what takes most of its time, but a brief run shows through a long sleep. */
static void draw_span_column(struct text_canvas *term, const struct span_row *row, double from,
			     double to)
{
	double shares[SPAN_KINDS];
	size_t most = 0;

	for (size_t kind = 0; kind < SPAN_KINDS; kind++) {
		shares[kind] = span_track_share(&row->tracks[kind], from, to);
		most = shares[kind] > shares[most] ? kind : most;
	}
	if (most == SPAN_BLOCKED && shares[SPAN_RUNNING] > 0)
		most = SPAN_RUNNING;
	if (shares[most] > 0)
		put_span_mark(term, most, shares[most] < 0.5);
}

static void draw_timeline(struct text_canvas *term, const struct reduced_chart *reduced)
{
	const struct span_row *end = reduced->span_rows + reduced->count;
	const struct scale *x = &reduced->x;
	size_t names = 0;
	size_t left;
	double step;

	for (const struct span_row *row = reduced->span_rows; row < end; row++)
		names = MAX(names,
			    row->depth * TERMINAL_INDENT + label_width(row->name, LABEL_WIDTH));
	names = at_most(names, longest_name(term));
	left = TERMINAL_INDENT + names + 1;
	step = (x->high - x->low) / (double)(term->traits.width - left);
	for (const struct span_row *row = reduced->span_rows; row < end; row++) {
		const size_t indent = at_most(row->depth * TERMINAL_INDENT, names / 2);

		terminal_move(term, TERMINAL_INDENT + indent);
		label_add(&term->label, row->name, names - indent);
		terminal_flush(term, row->depth ? SGR_FAINT : NULL);
		for (size_t i = 0; left + i < term->traits.width; i++) {
			terminal_move(term, left + i);
			draw_span_column(term, row, x->low + (double)i * step,
					 x->low + (double)(i + 1) * step);
		}
		terminal_end_line(term);
	}
	terminal_x_axis(term, &reduced->chart->timeline.x, x, left, term->traits.width - left);
	for (size_t kind = SPAN_KINDS; kind--;) {
		if (!reduced->has_span_kind[kind])
			continue;
		if (term->cursor + strlen(span_kind_name((enum span_kind)kind)) + 5 >
		    term->traits.width)
			terminal_end_line(term);
		terminal_move(term, term->cursor + TERMINAL_INDENT);
		put_span_mark(term, kind, false);
		if (kind >= SPAN_RUNNING)
			put_span_mark(term, kind, true);
		text_printf(&term->label, " %s", span_kind_name((enum span_kind)kind));
		terminal_flush(term, SGR_FAINT);
	}
	terminal_end_line(term);
}

static void draw_table(struct text_canvas *term, const struct reduced_chart *reduced)
{
	const struct chart_table *table = &reduced->chart->table;

	for (size_t row = 0; row <= reduced->count; row++) {
		size_t start = TERMINAL_INDENT;

		for (size_t column = 0; column < reduced->widths.count; column++) {
			size_t width = reduced->widths.columns[column];

			terminal_move(term, start);
			label_add(&term->label, table_text(table, row, column), width);
			terminal_flush_before(term,
					      table->columns[column].numeric ? start + width : 0,
					      row ? NULL : SGR_FAINT);
			start += width + TABLE_GAP;
		}
		terminal_end_line(term);
	}
}

static void add_paragraph(struct text_canvas *term, const char *string, size_t indent,
			  const char *sgr)
{
	label_add(&term->label, string, LABEL_PARAGRAPH_WIDTH);
	terminal_paragraph(term, indent, sgr);
}

static int draw_chart(struct text_canvas *term, const struct chart *chart)
{
	static void (*const draw[])(struct text_canvas *, const struct reduced_chart *) = {
		[CHART_HEAT_MAP] = draw_heat_map, [CHART_HISTOGRAM] = draw_histogram,
		[CHART_LINES] = draw_lines,	  [CHART_TABLE] = draw_table,
		[CHART_TIMELINE] = draw_timeline,
	};
	struct chart_limits limits = {
		.bins = term->traits.width - MARGIN,
		.points = term->traits.width - MARGIN,
		.rows = CHART_MOST_ROWS,
		.spans = SIZE_MAX,
		.table_width = term->traits.width - TERMINAL_INDENT,
	};
	struct reduced_chart reduced;
	int err;

	if (chart->kind >= ARRAY_SIZE(draw))
		return error_set(ENOTSUP, "this kind of chart needs SVG or HTML");
	terminal_end_line(term);
	add_paragraph(term, chart->title, 0, SGR_BOLD);
	add_paragraph(term, chart->caption, 0, SGR_FAINT);
	terminal_end_line(term);
	if (chart->kind == CHART_HEAT_MAP)
		limits.heat = heat_limits_of(term, &chart->heat_map);
	err = chart_reduce(chart, &limits, &reduced, &term->omissions);
	if (err || !reduced.count)
		text_add(&term->omissions, LABEL_NO_DATA);
	else
		draw[chart->kind](term, &reduced);
	add_paragraph(term, text_string(&term->omissions), TERMINAL_INDENT, SGR_FAINT);
	text_truncate(&term->omissions, 0);
	arena_free(&reduced.arena);
	return err;
}

static void draw_facts(struct text_canvas *term, const struct chart_page *page)
{
	size_t most = term->traits.width / 2;
	size_t widest = 0;

	vec_for_each(fact, &page->facts)
		widest = MAX(widest, label_width(fact->name, most));
	if (page->facts.count)
		terminal_end_line(term);
	vec_for_each(fact, &page->facts) {
		terminal_move(term, TERMINAL_INDENT);
		label_add(&term->label, fact->name, most);
		terminal_flush(term, SGR_FAINT);
		terminal_move(term, TERMINAL_INDENT + widest + 2);
		label_add(&term->label, fact->value ?: LABEL_MISSING, TERMINAL_MOST_WIDTH);
		terminal_flush(term, NULL);
		terminal_end_line(term);
	}
}

int draw_text(struct text *out, const struct chart_page *page, const struct terminal_traits *traits)
{
	const unsigned int mark = shortage_mark();
	const bool leads_with_chart = page->findings.count && page->charts.count;
	struct text_canvas term = { .out = out, .traits = *traits };
	int err = page->err;

	term.traits.width = MAX(at_most(traits->width, TERMINAL_MOST_WIDTH), TERMINAL_LEAST_WIDTH);
	add_paragraph(&term, page->title, 0, SGR_BOLD);
	add_paragraph(&term, page->subtitle, 0, SGR_FAINT);
	text_add(out, page->findings.count ? "\n" : "");
	vec_for_each(finding, &page->findings)
		add_paragraph(&term, *finding, 0, NULL);
	if (!leads_with_chart)
		draw_facts(&term, page);
	text_add(out, page->warnings.count ? "\n" : "");
	vec_for_each(warning, &page->warnings) {
		text_add(&term.label, "Warning: ");
		add_paragraph(&term, *warning, 0, SGR_WARNING);
	}
	vec_for_each(chart, &page->charts) {
		err = err ?: draw_chart(&term, chart);
		if (leads_with_chart && chart == page->charts.items)
			draw_facts(&term, page);
	}
	text_add(out, page->notes.count ? "\n" : "");
	vec_for_each(note, &page->notes)
		add_paragraph(&term, *note, 0, NULL);
	text_free(&term.label);
	text_free(&term.omissions);
	return shortage_check(mark, err ?: text_check(out));
}
