/* SPDX-License-Identifier: MIT */
/* Histograms and series in a terminal. */
#include "draw/label.h"
#include "draw/reduce.h"
#include "draw/terminal.h"

enum {
	GRAPH_ROWS = 10,
	SMALL_GRAPH_ROWS = 5,
	EIGHTHS = 8,
	MARGIN = 10 /* for the labels of the upright axis, unless they need more */
};

struct graph {
	size_t left;
	size_t width;
	size_t rows;
	struct scale y;
	struct ticks ticks;
};

static struct graph graph_for(const struct screen *screen, struct scale y, size_t rows)
{
	struct graph graph = { .left = MARGIN, .rows = rows, .y = y };

	scale_round(&graph.y, rows / 2 + 1);
	scale_ticks(&graph.y, rows / 2 + 2, &graph.ticks);
	if (graph.left < SCREEN_INDENT + graph.ticks.widest + 2)
		graph.left = SCREEN_INDENT + graph.ticks.widest + 2;
	graph.width = screen->terminal.width - graph.left;
	return graph;
}

/* Starts @row, which counts from the bottom, with the label of the tick that falls in it. */
static void start_row(struct screen *screen, const struct graph *graph, size_t row)
{
	bool has_tick = false;

	for (size_t i = 0; !has_tick && i < graph->ticks.count; i++) {
		has_tick = scale_part(&graph->y, graph->ticks.at[i].value, graph->rows) == row;
		if (has_tick)
			text_add(&screen->words, graph->ticks.at[i].label);
	}
	screen_words_before(screen, graph->left - 2, NULL);
	screen_style(screen, SGR_FAINT);
	screen_put(screen, NULL, ' ', 1);
	screen_put(screen, has_tick ? "┤" : "│", has_tick ? '+' : '|', 1);
	screen_style(screen, NULL);
}

/* Where narrow bins share a column, it shows the tallest. */
static void find_heights(const struct bins *bins, size_t width, double *heights)
{
	vec_for_each(bin, &bins->list) {
		size_t first =
			at_most((size_t)(scale_place(&bins->x, bin->from) * (double)width + 0.5),
				width - 1);
		size_t end = (size_t)(scale_place(&bins->x, bin->to) * (double)width + 0.5);

		for (size_t i = first; i == first || i < end; i++) {
			if (bin->height > heights[i] || (!is_known(bin->height) && heights[i] == 0))
				heights[i] = bin->height;
		}
	}
}

static void draw_bar_row(struct screen *screen, const struct graph *graph, const double *heights,
			 size_t row)
{
	static const char *const blocks[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };

	start_row(screen, graph, row);
	screen_style(screen, SGR_DATA);
	for (size_t i = 0; i < graph->width; i++) {
		size_t top = scale_part(&graph->y, heights[i], graph->rows * EIGHTHS);

		screen_move(screen, graph->left + i);
		if (!is_known(heights[i])) {
			screen_put(screen, NULL, '?', row == 0);
		} else if (heights[i] > 0 && top >= row * EIGHTHS) {
			size_t part = at_most(top - row * EIGHTHS, EIGHTHS - 1);

			screen_put(screen, blocks[part], "__..::##"[part], 1);
		}
	}
	screen_style(screen, NULL);
	screen_end_line(screen);
}

static void draw_markers(struct screen *screen, const struct histogram *histogram,
			 const struct scale *x, const struct graph *graph)
{
	size_t count = at_most(histogram->marker_count, LABEL_MOST_ITEMS);

	for (size_t i = 0; i < count; i++) {
		const struct histogram_marker *marker = &histogram->markers[i];
		size_t column = graph->left + scale_part(x, marker->value, graph->width);
		bool is_inside = marker->value >= x->low && marker->value <= x->high;
		size_t width;

		label_add(&screen->words, marker->name, MARGIN);
		text_add(&screen->words, " = ");
		label_add_value(&screen->words, marker->value, histogram->x.unit);
		width = label_width(text_string(&screen->words), SCREEN_MOST_WIDTH);
		if (is_inside && column + 2 + width > screen->terminal.width && width < column) {
			screen_words_before(screen, column - 1, NULL);
			screen_move(screen, column);
			screen_put(screen, "↑", '^', 1);
		} else {
			screen_move(screen, is_inside ? column : SCREEN_INDENT);
			screen_put(screen, "↑", '^', is_inside);
			screen_move(screen, screen->column + is_inside);
			screen_words(screen, NULL);
		}
		screen_end_line(screen);
	}
	label_remark_cut(&screen->remarks, count, histogram->marker_count, "markers");
}

int terminal_histogram(struct screen *screen, const struct histogram *histogram)
{
	double heights[SCREEN_MOST_WIDTH] = { 0 };
	struct bins bins;
	int err = reduce_histogram(histogram, screen->terminal.width - MARGIN, &bins,
				   &screen->remarks);

	if (!err) {
		struct graph graph = graph_for(screen, bins.y, GRAPH_ROWS);

		find_heights(&bins, graph.width, heights);
		screen_say_axis(screen, &histogram->y);
		for (size_t row = graph.rows; row--;)
			draw_bar_row(screen, &graph, heights, row);
		screen_x_axis(screen, &histogram->x, &bins.x, graph.left, graph.width);
		draw_markers(screen, histogram, &bins.x, &graph);
	}
	vec_free(&bins.list);
	return err;
}

/* What each column shows: the points in it, or the line that passes through it. */
static void find_columns(const struct curve *curve, const struct scale *x, size_t width,
			 struct curve_point *columns)
{
	for (size_t i = 0; i < width; i++)
		columns[i] = (struct curve_point){ .y = NAN, .low = INFINITY, .high = -INFINITY };
	vec_for_each(point, &curve->points) {
		const struct curve_point *next = point + (point != vec_last(&curve->points));
		size_t first = scale_part(x, point->x, width);
		size_t end = scale_part(x, next->x, width);
		struct curve_point *column = &columns[first];
		double rise = curve->line->steps ? 0 : next->y - point->y;

		if (!is_known(point->y))
			continue;
		column->y = point->y;
		column->low = point->low < column->low ? point->low : column->low;
		column->high = point->high > column->high ? point->high : column->high;
		column->mark = point->mark > column->mark ? point->mark : column->mark;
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

static void draw_curve_row(struct screen *screen, const struct graph *graph,
			   const struct curve_point *columns, size_t row)
{
	static const char *const levels[] = { "▁", "─", "▔" };

	start_row(screen, graph, row);
	screen_style(screen, SGR_DATA);
	for (size_t i = 0; i < graph->width; i++) {
		const struct curve_point *column = &columns[i];
		size_t third = scale_part(&graph->y, column->y, graph->rows * 3);

		screen_move(screen, graph->left + i);
		if (!is_known(column->y))
			continue;
		if (third / 3 == row && column->mark != POINT_EXACT)
			screen_put(screen, NULL, column->mark == POINT_ESTIMATED ? '~' : 'o', 1);
		else if (third / 3 == row)
			screen_put(screen, levels[third % 3], "_-\""[third % 3], 1);
		else if (column->low < column->high &&
			 scale_part(&graph->y, column->low, graph->rows) <= row &&
			 scale_part(&graph->y, column->high, graph->rows) >= row)
			screen_put(screen, "░", ':', 1);
	}
	screen_style(screen, NULL);
	screen_end_line(screen);
}

/* Each line has a graph of its own, since lines that cross cannot be told apart without colour. */
static void draw_curves(struct screen *screen, const struct series *series,
			const struct curves *curves)
{
	struct graph graphs[CHART_MOST_LINES];
	struct curve_point columns[SCREEN_MOST_WIDTH];
	size_t left = MARGIN;

	for (size_t i = 0; i < curves->count; i++) {
		graphs[i] = graph_for(screen, curves->at[i].y, i ? SMALL_GRAPH_ROWS : GRAPH_ROWS);
		if (graphs[i].left > left)
			left = graphs[i].left;
	}
	screen_say_axis(screen, &series->y);
	for (size_t i = 0; i < curves->count; i++) {
		graphs[i].left = left;
		graphs[i].width = screen->terminal.width - left;
		label_add(&screen->words, curves->at[i].line->name, screen->terminal.width - left);
		screen_say(screen, left, NULL);
		find_columns(&curves->at[i], &curves->x, graphs[i].width, columns);
		for (size_t row = graphs[i].rows; row--;)
			draw_curve_row(screen, &graphs[i], columns, row);
	}
	screen_x_axis(screen, &series->x, &curves->x, left, screen->terminal.width - left);
	text_add(&screen->words, curves->has_estimates ? "~ is estimated   " : "");
	text_add(&screen->words, curves->has_partials ? "o is partial" : "");
	screen_say(screen, SCREEN_INDENT, NULL);
}

int terminal_series(struct screen *screen, const struct series *series)
{
	struct curves curves;
	int err = reduce_series(series, screen->terminal.width - MARGIN, &curves, &screen->remarks);

	if (!err)
		draw_curves(screen, series, &curves);
	curves_free(&curves);
	return err;
}
