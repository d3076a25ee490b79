/* SPDX-License-Identifier: MIT */
/* Histograms, line charts, bars, distributions and tables as SVG. */
#include <stdio.h>

#include "base/match.h"
#include "draw/canvas.h"

enum {
	MARKER_NAME_WIDTH = 8,
	MARKER_ROWS = 4,
	SNIPPET_SIZE = 96,
	BAR_ROW = 34, /* heights in pixels */
	BOX_ROW = 66,
	TABLE_ROW = 26,
	INDENT = 16,
	MOST_INDENT = 8, /* levels */
	MOST_DOTS = 200
};

static void draw_bin(struct canvas *canvas, const struct reduced_chart *reduced,
		     const struct scale *y, const struct histogram_bar *bin)
{
	const struct histogram *histogram = &reduced->chart->histogram;
	double from = scale_place(&reduced->x, bin->from);
	double to = scale_place(&reduced->x, bin->to);
	double bottom = (double)canvas->plot.height;
	double height = bottom - canvas_y(canvas, y, bin->height);
	double gap = to - from > 0.008 ? 0.0008 : 0;

	/* A bin with a millionth of the values must still be visible. */
	if (height < 1.5)
		height = 1.5;
	if (!is_known(bin->height))
		canvas_box(canvas, "missing", from, to, 0, bottom);
	else if (bin->height > 0)
		canvas_box(canvas, "bar", from + gap, to - gap, bottom - height, height);

	label_add_span(&canvas->label, bin->from, bin->to, histogram->x.unit);
	text_add(&canvas->label, ": ");
	label_add_value(&canvas->label, bin->count, NULL);
	if (histogram->density) {
		text_add(&canvas->label, ", density ");
		label_add_value(&canvas->label, bin->height, NULL);
	}
	canvas_box(canvas, "target", from, to, 0, bottom);
}

/* The names are staggered, since percentiles often lie close together. */
static void draw_marker(struct canvas *canvas, const struct histogram_marker *marker,
			const struct scale *x, size_t index)
{
	double place = scale_place(x, marker->value);
	double top = (double)(index % MARKER_ROWS) * 14;

	if (!(marker->value >= x->low && marker->value <= x->high))
		return;
	canvas_line(canvas, "marker", place, place, top, (double)canvas->plot.height);
	label_add(&canvas->label, marker->name, MARKER_NAME_WIDTH);
	canvas_text(canvas, place > 0.9 ? "label halo end" : "label halo", place,
		    place > 0.9 ? -4 : 4, top + 11);
}

static void draw_histogram(struct canvas *canvas, const struct reduced_chart *reduced)
{
	const struct histogram *histogram = &reduced->chart->histogram;
	struct scale y = reduced->y;

	/* Room above the tallest bar for the markers' names. */
	if (reduced->marker_count)
		scale_include(&y, y.high * (y.log ? 2 : 1.125));
	y.has_fractions = reduced->y.has_fractions;
	canvas_begin_graph(canvas, &reduced->x, &y);
	canvas_name_axes(canvas, &histogram->x, &histogram->y);
	for (size_t i = 0; i < reduced->count; i++)
		draw_bin(canvas, reduced, &y, &reduced->bars[i]);
	for (size_t i = 0; i < reduced->marker_count; i++)
		draw_marker(canvas, &histogram->markers[i], &reduced->x, i);
	canvas_end_plot(canvas);
	for (size_t i = 0; i < reduced->marker_count; i++) {
		label_add(&canvas->label, histogram->markers[i].name, LABEL_WIDTH);
		text_add(&canvas->label, " = ");
		label_add_value(&canvas->label, histogram->markers[i].value, histogram->x.unit);
		canvas_key(canvas, NULL);
	}
}

struct line_pen {
	struct canvas *canvas;
	const struct scale *x;
	const struct scale *y;
	const struct curve *curve;
	size_t colour;
};

static double pen_x(const struct line_pen *pen, double x)
{
	return scale_place(pen->x, x) * (double)pen->canvas->plot.width;
}

static void pen_to(const struct line_pen *pen, char command, double x, double y)
{
	text_printf(pen->canvas->out, "%c%.1f %.1f", command, pen_x(pen, x),
		    canvas_y(pen->canvas, pen->y, y));
}

/* The point before or after @index, if there is one and it has a value. */
static const struct curve_point *neighbour(const struct curve *curve, size_t index, bool after)
{
	const struct curve_point *point = &curve->points[index];

	if (after ? index + 1 == curve->count : index == 0)
		return NULL;
	point += after ? 1 : -1;
	return is_known(point->y) ? point : NULL;
}

static void draw_envelope(const struct line_pen *pen)
{
	const struct curve *curve = pen->curve;

	text_printf(pen->canvas->out, "<path class=\"band fill%zu\" d=\"M0 0", pen->colour);
	for (size_t i = 0; i < curve->count; i++) {
		const struct curve_point *point = &curve->points[i];
		const struct curve_point *next = neighbour(curve, i, true);
		bool is_level = curve->line->steps || !next;
		double until = is_level ? point->until : next->x;
		double pixel = (pen->x->log ? point->x : pen->x->high - pen->x->low) /
			       (double)pen->canvas->plot.width;

		if (is_level)
			next = point;
		if (!is_known(point->y) || (point->low == point->high && next->low == next->high))
			continue;
		if (!(until > point->x + pixel) || (is_level && !curve->line->steps))
			until = point->x + pixel;
		pen_to(pen, 'M', point->x, point->low);
		pen_to(pen, 'L', point->x, point->high);
		pen_to(pen, 'L', until, next->high);
		pen_to(pen, 'L', until, next->low);
	}
	text_add(pen->canvas->out, "\"/>\n");
}

static void draw_line(const struct line_pen *pen)
{
	const struct curve *curve = pen->curve;

	text_printf(pen->canvas->out, "<path class=\"line stroke%zu\" d=\"M0 0", pen->colour);
	for (size_t i = 0; i < curve->count; i++) {
		const struct curve_point *point = &curve->points[i];
		bool is_joined = neighbour(curve, i, false);

		if (is_joined && curve->line->steps)
			text_printf(pen->canvas->out, "H%.1f", pen_x(pen, point->x));
		if (is_known(point->y))
			pen_to(pen, is_joined ? 'L' : 'M', point->x, point->y);
	}
	text_add(pen->canvas->out, "\"/>\n");
}

/* Marks the points that are not exact, and those that no line reaches. */
static void draw_marks(const struct line_pen *pen)
{
	for (size_t i = 0; i < pen->curve->count; i++) {
		const struct curve_point *point = &pen->curve->points[i];
		bool is_alone = !neighbour(pen->curve, i, false) && !neighbour(pen->curve, i, true);
		double x = scale_place(pen->x, point->x) * 100;
		double y = canvas_y(pen->canvas, pen->y, point->y);

		if (!is_known(point->y) || (point->mark == POINT_EXACT && !is_alone))
			continue;
		if (point->mark == POINT_PARTIAL)
			text_printf(pen->canvas->out,
				    "<rect class=\"hollow stroke%zu\" x=\"%.5g%%\" y=\"%.1f\" "
				    "width=\"6\" height=\"6\" transform=\"translate(-3 -3)\"/>\n",
				    pen->colour, x, y);
		else
			text_printf(pen->canvas->out,
				    "<circle class=\"%s%zu\" cx=\"%.5g%%\" cy=\"%.1f\" r=\"3\"/>\n",
				    point->mark == POINT_EXACT ? "fill" : "hollow stroke",
				    pen->colour, x, y);
	}
}

static void draw_lines_key(struct canvas *canvas, const struct reduced_chart *reduced)
{
	for (size_t i = 0; i < reduced->count; i++) {
		char sample[SNIPPET_SIZE];

		snprintf(sample, sizeof(sample),
			 "<rect class=\"fill%zu\" y=\"4\" width=\"16\" height=\"4\" rx=\"2\"/>", i);
		if (label_add(&canvas->label, reduced->curves[i].line->name, LABEL_WIDTH))
			canvas_key(canvas, sample);
	}
	if (reduced->has_estimates) {
		text_add(&canvas->label, "estimated");
		canvas_key(canvas, "<circle class=\"hollow ink\" cx=\"8\" cy=\"6\" r=\"3\"/>");
	}
	if (reduced->has_partials) {
		text_add(&canvas->label, "partial");
		canvas_key(canvas, "<path class=\"hollow ink\" d=\"M5 3h6v6H5z\"/>");
	}
}

/* A point is [x, y, mark], and then the ends of its envelope if it has one. */
static void add_curve_data(struct canvas *canvas, const struct curve *curve, bool is_first)
{
	canvas_data_string(canvas, is_first ? "{\"name\":" : ",{\"name\":", curve->line->name);
	text_printf(&canvas->data, ",\"steps\":%d,\"points\":[", curve->line->steps);
	for (size_t i = 0; i < curve->count; i++) {
		const struct curve_point *point = &curve->points[i];

		canvas_data_number(canvas, i ? ",[" : "[", point->x, LABEL_ALL_DIGITS);
		canvas_data_number(canvas, ",", point->y, LABEL_DIGITS);
		text_printf(&canvas->data, ",%d", (int)point->mark);
		if (point->low < point->high) {
			canvas_data_number(canvas, ",", point->low, LABEL_DIGITS);
			canvas_data_number(canvas, ",", point->high, LABEL_DIGITS);
		}
		text_add_char(&canvas->data, ']');
	}
	text_add(&canvas->data, "]}");
}

static void add_lines_data(struct canvas *canvas, const struct reduced_chart *reduced)
{
	text_printf(&canvas->data, "{\"kind\":\"lines\",\"from\":%.17g,\"to\":%.17g%s",
		    reduced->x.low, reduced->x.high, reduced->x.log ? ",\"log\":1" : "");
	canvas_data_string(canvas, ",\"xUnit\":", reduced->chart->line_chart.x.unit);
	canvas_data_string(canvas, ",\"unit\":", reduced->chart->line_chart.y.unit);
	text_add(&canvas->data, ",\"lines\":[");
	for (size_t i = 0; i < reduced->count; i++)
		add_curve_data(canvas, &reduced->curves[i], !i);
	text_add(&canvas->data, "]}");
}

static void draw_lines(struct canvas *canvas, const struct reduced_chart *reduced)
{
	struct scale y = scale_empty(reduced->chart->line_chart.y.log);
	struct line_pen pen = { .canvas = canvas, .x = &reduced->x, .y = &y };

	for (size_t i = 0; i < reduced->count; i++) {
		scale_include(&y, reduced->curves[i].y.low);
		scale_include(&y, reduced->curves[i].y.high);
		y.has_fractions |= reduced->curves[i].y.has_fractions;
	}
	if (reduced->chart->y_starts_at_zero)
		scale_include(&y, 0);
	canvas_begin_graph(canvas, &reduced->x, &y);
	canvas_name_axes(canvas, &reduced->chart->line_chart.x, &reduced->chart->line_chart.y);
	/* The first line matters most, so it is drawn last, on top. */
	for (pen.colour = reduced->count; pen.colour--;) {
		pen.curve = &reduced->curves[pen.colour];
		canvas_begin_paths(canvas, canvas->plot.width, canvas->plot.height);
		draw_envelope(&pen);
		draw_line(&pen);
		text_add(canvas->out, "</svg>\n");
		draw_marks(&pen);
	}
	canvas_end_plot(canvas);
	draw_lines_key(canvas, reduced);
	if (canvas->in_html)
		add_lines_data(canvas, reduced);
}

/* A row's name goes above its bar, where it fits at any width. The pending label is its value. */
static void draw_heading(struct canvas *canvas, const char *name, const char *annotation, double y,
			 size_t depth)
{
	struct text value = canvas->label;

	canvas->label = (struct text){ 0 };
	text_printf(canvas->out, "<text class=\"name halo\" x=\"%zu\" y=\"%.1f\">",
		    at_most(depth, MOST_INDENT) * INDENT, y);
	canvas_flush(canvas, name, LABEL_WIDTH);
	text_add(canvas->out, " <tspan class=\"label\" dx=\"6\">");
	text_printf(&canvas->label, "%s%s", text_string(&value),
		    value.length && annotation && *annotation ? " \u00b7 " : "");
	canvas_flush(canvas, annotation, LABEL_WIDTH);
	text_add(canvas->out, "</tspan></text>\n");
	text_free(&value);
}

static void draw_bar(struct canvas *canvas, const struct reduced_chart *reduced, size_t row,
		     bool is_pale)
{
	const struct chart_axis *axis = &reduced->chart->bars.value;
	const struct chart_bar *bar = &reduced->chart->bars.bars[row];
	const double zero = scale_place(&reduced->x, 0);
	const double end = scale_place(&reduced->x, bar->value);
	const double y = (double)(row * BAR_ROW);

	/* A share has the one decimal that it has in findings and tables. */
	if (match_equal(axis->unit, "%") && bar->value >= 0.05 && bar->value <= 100)
		text_printf(&canvas->label, "%.1f %%", bar->value);
	else
		label_add_rounded(&canvas->label, bar->value, axis->unit ?: axis->label);
	draw_heading(canvas, bar->name, bar->annotation, y + 12, bar->depth);
	canvas_box(canvas, is_known(bar->value) ? "blank" : "missing", 0, 1, y + 18, 8);
	if (is_known(bar->value) && bar->value != 0)
		canvas_box(canvas, is_pale ? "bar pale" : "bar", end < zero ? end : zero,
			   end < zero ? zero : end, y + 18, 8);
}

static void draw_bars(struct canvas *canvas, const struct reduced_chart *reduced)
{
	const struct chart_bar *bars = reduced->chart->bars.bars;
	bool any_stands_out = false;

	canvas_begin_plot(canvas, (struct plot){ .top = 8, .height = reduced->count * BAR_ROW });
	for (size_t i = 0; i < reduced->count; i++)
		any_stands_out |= bars[i].stands_out;
	for (size_t i = 0; i < reduced->count; i++)
		draw_bar(canvas, reduced, i,
			 any_stands_out ? !bars[i].stands_out : bars[i].depth > 0);
	canvas_end_plot(canvas);
}

static void draw_dot(struct canvas *canvas, const char *class, double place, double y, int radius)
{
	text_printf(canvas->out, "<circle class=\"%s\" cx=\"%.5g%%\" cy=\"%.1f\" r=\"%d\"/>\n",
		    class, place * 100, y, radius);
}

static void draw_box(struct canvas *canvas, const struct box_plot *box, const struct scale *scale,
		     double y, bool is_pale)
{
	size_t count = box->count;
	size_t dots = at_most(count, MOST_DOTS);
	double middle = scale_place(scale, box->middle);
	/* An unbounded interval runs to the edge. */
	double low = is_known(box->low) ? scale_place(scale, box->low) : 0;
	double high = is_known(box->high) ? scale_place(scale, box->high) : 1;

	if (!count) {
		canvas_line(canvas, is_pale ? "interval axis" : "interval stroke0", low, high, y,
			    y);
		draw_dot(canvas, is_pale ? "label" : "fill0", middle, y, is_pale ? 4 : 5);
		return;
	}
	canvas_line(canvas, "axis", scale_place(scale, box->least), scale_place(scale, box->most),
		    y, y);
	canvas_box(canvas, "band fill0", low, high, y - 10, 20);
	for (size_t i = 0; i < dots; i++) {
		double sample = box->samples[dots > 1 ? i * (count - 1) / (dots - 1) : 0];

		draw_dot(canvas, "sample fill0", scale_place(scale, sample),
			 y - 7 + (double)(i * 6 % 15), 2);
	}
	canvas_line(canvas, "interval ink", middle, middle, y - 10, y + 10);
}

/* Beside one row, so that it crosses no text. */
static void draw_reference(struct canvas *canvas, const struct distributions *chart,
			   const struct scale *scale, double y)
{
	double place = scale_place(scale, chart->reference);

	if (chart->tolerance > 0)
		canvas_box(canvas, "band tolerance",
			   scale_place(scale, chart->reference - chart->tolerance),
			   scale_place(scale, chart->reference + chart->tolerance), y - 12, 24);
	canvas_line(canvas, "marker", place, place, y - 12, y + 12);
}

static void draw_distributions(struct canvas *canvas, const struct reduced_chart *reduced)
{
	const struct distributions *chart = &reduced->chart->distributions;
	size_t height = reduced->count * BOX_ROW;
	bool is_thinned = false;

	canvas_begin_plot(canvas, (struct plot){ .left = 12,
						 .top = 8,
						 .bottom = CANVAS_BELOW_PLOT,
						 .height = height });
	canvas_line(canvas, "axis", 0, 1, (double)height, (double)height);
	canvas_x_ticks(canvas, &reduced->x);
	canvas_name_axes(canvas, &chart->value, NULL);
	for (size_t i = 0; i < reduced->count; i++) {
		const struct distribution *row = &chart->rows[i];
		const struct box_plot *box = &reduced->boxes[i];
		const double y = (double)(i * BOX_ROW);

		draw_heading(canvas, row->name, row->annotation, y + 13, 0);
		/* On a line of its own, it also fits a phone. */
		if (!label_add(&canvas->label, row->description, 2 * LABEL_WIDTH))
			box_describe(&canvas->label, box, chart->value.unit);
		canvas_text(canvas, "label", 0, 0, y + 29);
		if (chart->has_reference)
			draw_reference(canvas, chart, &reduced->x, y + 47);
		if (is_known(box->middle))
			draw_box(canvas, box, &reduced->x, y + 47, row->is_pale);
		is_thinned |= box->count > MOST_DOTS;
	}
	canvas_end_plot(canvas);
	if (is_thinned)
		text_printf(label_sentence(&canvas->omissions),
			    "The dots are %d samples of evenly spaced rank.", MOST_DOTS);
}

static void draw_table(struct canvas *canvas, const struct reduced_chart *reduced)
{
	const struct chart_table *table = &reduced->chart->table;
	const struct table_widths *widths = &reduced->widths;
	size_t rows = reduced->count;
	size_t x = 0;

	canvas_begin_plot(canvas, (struct plot){ .top = 6,
						 .width = widths->total * CANVAS_CHARACTER * 3 / 2,
						 .height = (rows + 1) * TABLE_ROW });
	for (size_t row = 1; row <= rows; row++)
		canvas_line(canvas, row == 1 ? "axis" : "grid", 0, 1, (double)(row * TABLE_ROW),
			    (double)(row * TABLE_ROW));
	for (size_t column = 0; column < widths->count; column++) {
		static const char *const classes[2][2] = { { "label", "label end" },
							   { "name", "name end" } };
		bool numeric = table->columns[column].numeric;
		size_t width = widths->columns[column];

		for (size_t row = 0; row <= rows; row++) {
			label_add(&canvas->label, table_text(table, row, column), width);
			canvas_text(canvas, classes[row > 0][numeric],
				    (double)(x + (numeric ? width : 0)) / (double)widths->total, 0,
				    (double)(row * TABLE_ROW) + 17);
		}
		x += width + TABLE_GAP;
	}
	canvas_end_plot(canvas);
}

void svg_chart(struct canvas *canvas, const struct reduced_chart *reduced)
{
	static void (*const draw[])(struct canvas *, const struct reduced_chart *) = {
		[CHART_HEAT_MAP] = svg_heat_map, [CHART_HISTOGRAM] = draw_histogram,
		[CHART_LINES] = draw_lines,	 [CHART_BARS] = draw_bars,
		[CHART_TABLE] = draw_table,	 [CHART_DISTRIBUTIONS] = draw_distributions,
		[CHART_TIMELINE] = svg_timeline,
	};

	draw[reduced->chart->kind](canvas, reduced);
	canvas_end_key(canvas);
}
