/* SPDX-License-Identifier: MIT */
/* Histograms and series as SVG. */
#include <stdio.h>

#include "draw/canvas.h"
#include "draw/label.h"
#include "draw/reduce.h"

enum {
	MARKER_NAME_WIDTH = 8,
	MARKER_ROWS = 4,
	SNIPPET_SIZE = 96
};

static void draw_bin(struct canvas *canvas, const struct histogram *histogram,
		     const struct bins *bins, const struct bin *bin)
{
	double from = scale_place(&bins->x, bin->from);
	double to = scale_place(&bins->x, bin->to);
	double bottom = (double)canvas->plot.height;
	double height = bottom - canvas_y(canvas, &bins->y, bin->height);
	double gap = to - from > 0.008 ? 0.0008 : 0;

	/* One in a million must still show. */
	if (height < 1.5)
		height = 1.5;
	if (!is_known(bin->height))
		canvas_box(canvas, "missing", from, to, 0, bottom);
	else if (bin->height > 0)
		canvas_box(canvas, "bar", from + gap, to - gap, bottom - height, height);

	label_add_span(&canvas->words, bin->from, bin->to, histogram->x.unit);
	text_add(&canvas->words, ": ");
	label_add_value(&canvas->words, bin->count, NULL);
	if (histogram->density) {
		text_add(&canvas->words, ", density ");
		label_add_value(&canvas->words, bin->height, NULL);
	}
	canvas_box(canvas, "target", from, to, 0, bottom);
}

/* The names go down in steps, since percentiles often lie close together. */
static void draw_marker(struct canvas *canvas, const struct histogram_marker *marker,
			const struct scale *x, size_t index)
{
	double place = scale_place(x, marker->value);
	double top = (double)(index % MARKER_ROWS) * 14;

	if (!(marker->value >= x->low && marker->value <= x->high))
		return;
	canvas_line(canvas, "marker", place, place, top, (double)canvas->plot.height);
	label_add(&canvas->words, marker->name, MARKER_NAME_WIDTH);
	canvas_text(canvas, place > 0.9 ? "label halo end" : "label halo", place,
		    place > 0.9 ? -4 : 4, top + 11);
}

int svg_histogram(struct canvas *canvas, const struct histogram *histogram)
{
	size_t markers = at_most(histogram->marker_count, LABEL_MOST_ITEMS);
	struct bins bins;
	int err = reduce_histogram(histogram, CHART_MOST_BINS / canvas->shrink, &bins,
				   &canvas->remarks);

	if (!err) {
		bool has_fractions = bins.y.has_fractions;

		/* Room above the tallest bar for the markers' names. */
		if (markers)
			scale_include(&bins.y, bins.y.high * (bins.y.log ? 2 : 1.125));
		bins.y.has_fractions = has_fractions;
		canvas_begin_graph(canvas, &bins.x, &bins.y);
		canvas_name_axes(canvas, &histogram->x, &histogram->y);
		vec_for_each(bin, &bins.list)
			draw_bin(canvas, histogram, &bins, bin);
		for (size_t i = 0; i < markers; i++)
			draw_marker(canvas, &histogram->markers[i], &bins.x, i);
		canvas_end_plot(canvas);
	}
	for (size_t i = 0; !err && i < markers; i++) {
		label_add(&canvas->words, histogram->markers[i].name, LABEL_WIDTH);
		text_add(&canvas->words, " = ");
		label_add_value(&canvas->words, histogram->markers[i].value, histogram->x.unit);
		canvas_key(canvas, NULL);
	}
	label_remark_cut(&canvas->remarks, markers, histogram->marker_count, "markers");
	vec_free(&bins.list);
	return err;
}

struct pen {
	struct canvas *canvas;
	const struct scale *x;
	const struct scale *y;
	const struct curve *curve;
	size_t colour;
};

static double pen_x(const struct pen *pen, double x)
{
	return scale_place(pen->x, x) * (double)pen->canvas->plot.width;
}

static void pen_to(const struct pen *pen, char command, double x, double y)
{
	text_printf(pen->canvas->out, "%c%.1f %.1f", command, pen_x(pen, x),
		    canvas_y(pen->canvas, pen->y, y));
}

/* The point before or after @index, if there is one and it has a value. */
static const struct curve_point *neighbour(const struct curve *curve, size_t index, bool after)
{
	const struct curve_point *point = &curve->points.items[index];

	if (after ? index + 1 == curve->points.count : index == 0)
		return NULL;
	point += after ? 1 : -1;
	return is_known(point->y) ? point : NULL;
}

static void draw_envelope(const struct pen *pen)
{
	const struct curve *curve = pen->curve;

	text_printf(pen->canvas->out, "<path class=\"band fill%zu\" d=\"M0 0", pen->colour);
	for (size_t i = 0; i < curve->points.count; i++) {
		const struct curve_point *point = &curve->points.items[i];
		const struct curve_point *next = neighbour(curve, i, true);
		bool is_level = curve->line->steps || !next;
		double until = is_level ? point->until : next->x;
		double pixel = (pen->x->high - pen->x->low) / (double)pen->canvas->plot.width;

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

static void draw_line(const struct pen *pen)
{
	const struct curve *curve = pen->curve;

	text_printf(pen->canvas->out, "<path class=\"line stroke%zu\" d=\"M0 0", pen->colour);
	for (size_t i = 0; i < curve->points.count; i++) {
		const struct curve_point *point = &curve->points.items[i];
		bool is_joined = neighbour(curve, i, false);

		if (is_joined && curve->line->steps)
			text_printf(pen->canvas->out, "H%.1f", pen_x(pen, point->x));
		if (is_known(point->y))
			pen_to(pen, is_joined ? 'L' : 'M', point->x, point->y);
	}
	text_add(pen->canvas->out, "\"/>\n");
}

/* Marks the points that are not exact, and those that no line reaches. */
static void draw_marks(const struct pen *pen)
{
	for (size_t i = 0; i < pen->curve->points.count; i++) {
		const struct curve_point *point = &pen->curve->points.items[i];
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

static void draw_series_key(struct canvas *canvas, const struct curves *curves)
{
	for (size_t i = 0; i < curves->count; i++) {
		char sample[SNIPPET_SIZE];

		snprintf(sample, sizeof(sample),
			 "<rect class=\"fill%zu\" y=\"4\" width=\"16\" height=\"4\" rx=\"2\"/>", i);
		if (label_add(&canvas->words, curves->at[i].line->name, LABEL_WIDTH))
			canvas_key(canvas, sample);
	}
	if (curves->has_estimates) {
		text_add(&canvas->words, "estimated");
		canvas_key(canvas, "<circle class=\"hollow ink\" cx=\"8\" cy=\"6\" r=\"3\"/>");
	}
	if (curves->has_partials) {
		text_add(&canvas->words, "partial");
		canvas_key(canvas, "<path class=\"hollow ink\" d=\"M5 3h6v6H5z\"/>");
	}
}

/* A point is [x, y, mark], and then the ends of its envelope if it has one. */
static void add_curve_data(struct canvas *canvas, const struct curve *curve)
{
	text_add(&canvas->data, "{\"name\":");
	label_add(&canvas->words, curve->line->name, LABEL_WIDTH);
	canvas_data_words(canvas);
	text_printf(&canvas->data, ",\"steps\":%d,\"points\":[", curve->line->steps);
	vec_for_each(point, &curve->points) {
		text_add(&canvas->data, point == curve->points.items ? "[" : ",[");
		canvas_data_number(canvas, point->x, LABEL_ALL_DIGITS);
		text_add_char(&canvas->data, ',');
		canvas_data_number(canvas, point->y, LABEL_DIGITS);
		text_printf(&canvas->data, ",%d", (int)point->mark);
		if (point->low < point->high) {
			text_add_char(&canvas->data, ',');
			canvas_data_number(canvas, point->low, LABEL_DIGITS);
			text_add_char(&canvas->data, ',');
			canvas_data_number(canvas, point->high, LABEL_DIGITS);
		}
		text_add_char(&canvas->data, ']');
	}
	text_add(&canvas->data, "]}");
}

static void add_series_data(struct canvas *canvas, const struct series *series,
			    const struct curves *curves)
{
	text_printf(&canvas->data,
		    "{\"kind\":\"series\",\"from\":%.17g,\"to\":%.17g,\"xUnit\":", curves->x.low,
		    curves->x.high);
	label_add(&canvas->words, series->x.unit, LABEL_WIDTH);
	canvas_data_words(canvas);
	text_add(&canvas->data, ",\"unit\":");
	label_add(&canvas->words, series->y.unit, LABEL_WIDTH);
	canvas_data_words(canvas);
	text_add(&canvas->data, ",\"lines\":[");
	for (size_t i = 0; i < curves->count; i++) {
		text_add(&canvas->data, i ? "," : "");
		add_curve_data(canvas, &curves->at[i]);
	}
	text_add(&canvas->data, "]}");
}

static void draw_curves(struct canvas *canvas, const struct series *series,
			const struct curves *curves)
{
	struct scale y = scale_empty(false);
	struct pen pen = { .canvas = canvas, .x = &curves->x, .y = &y };

	for (size_t i = 0; i < curves->count; i++) {
		scale_include(&y, curves->at[i].y.low);
		scale_include(&y, curves->at[i].y.high);
		y.has_fractions |= curves->at[i].y.has_fractions;
	}
	canvas_begin_graph(canvas, &curves->x, &y);
	canvas_name_axes(canvas, &series->x, &series->y);
	/* The first line is the one that matters most, and ends up on top. */
	for (pen.colour = curves->count; pen.colour--;) {
		pen.curve = &curves->at[pen.colour];
		canvas_begin_paths(canvas, canvas->plot.width, canvas->plot.height);
		draw_envelope(&pen);
		draw_line(&pen);
		text_add(canvas->out, "</svg>\n");
		draw_marks(&pen);
	}
	canvas_end_plot(canvas);
}

int svg_series(struct canvas *canvas, const struct series *series)
{
	struct curves curves;
	int err = reduce_series(series, CHART_MOST_POINTS / canvas->shrink, &curves,
				&canvas->remarks);

	if (!err) {
		draw_curves(canvas, series, &curves);
		draw_series_key(canvas, &curves);
		if (canvas->in_html)
			add_series_data(canvas, series, &curves);
	}
	curves_free(&curves);
	return err;
}
