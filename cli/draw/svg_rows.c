/* SPDX-License-Identifier: MIT */
/* The charts that are lists, as SVG: bars, distributions and tables. */
#include "draw/canvas.h"
#include "draw/label.h"
#include "draw/reduce.h"

enum {
	BAR_ROW = 34,
	BOX_ROW = 52,
	TABLE_ROW = 26,
	MOST_DOTS = 200
};

static size_t rows_shown(struct canvas *canvas, size_t count)
{
	size_t shown = at_most(count, CHART_MOST_ROWS / canvas->shrink);

	label_remark_cut(&canvas->remarks, shown, count, "rows");
	return shown;
}

/* A row's name stands above its picture, where it fits at any width. The words are its value. */
static void draw_heading(struct canvas *canvas, const char *name, const char *remark, double y)
{
	struct text value = canvas->words;

	canvas->words = (struct text){ 0 };
	text_printf(canvas->out, "<text class=\"name halo\" y=\"%.1f\">", y);
	label_add(&canvas->words, name, LABEL_WIDTH);
	canvas_add_words(canvas);
	text_add(canvas->out, " <tspan class=\"label\" dx=\"6\">");
	text_add(&canvas->words, text_string(&value));
	if (remark) {
		text_add(&canvas->words, " \u00b7 ");
		label_add(&canvas->words, remark, LABEL_WIDTH);
	}
	canvas_add_words(canvas);
	text_add(canvas->out, "</tspan></text>\n");
	canvas->out->failed |= value.failed;
	text_free(&value);
}

void svg_bars(struct canvas *canvas, const struct bar_list *chart)
{
	size_t count = rows_shown(canvas, chart->bar_count);
	struct scale scale = bars_scale(chart, count);
	double zero = scale_place(&scale, 0);

	canvas_begin_plot(canvas, (struct plot){ .top = 8, .height = count * BAR_ROW });
	for (size_t i = 0; i < count; i++) {
		const struct bar *bar = &chart->bars[i];
		double end = scale_place(&scale, bar->value);
		double y = (double)(i * BAR_ROW);

		label_add_value(&canvas->words, bar->value,
				chart->value.unit ? chart->value.unit : chart->value.label);
		draw_heading(canvas, bar->name, bar->remark, y + 12);
		canvas_box(canvas, is_known(bar->value) ? "blank" : "missing", 0, 1, y + 18, 8);
		if (is_known(bar->value) && bar->value != 0)
			canvas_box(canvas, "bar", end < zero ? end : zero, end < zero ? zero : end,
				   y + 18, 8);
	}
	canvas_end_plot(canvas);
}

static void draw_dot(struct canvas *canvas, const char *class, double place, double y, int radius)
{
	text_printf(canvas->out, "<circle class=\"%s\" cx=\"%.5g%%\" cy=\"%.1f\" r=\"%d\"/>\n",
		    class, place * 100, y, radius);
}

static void draw_box(struct canvas *canvas, const struct box *box, const struct scale *scale,
		     double y)
{
	size_t count = box->samples.count;
	size_t dots = at_most(count, MOST_DOTS);
	double middle = scale_place(scale, box->middle);
	/* An interval without an end runs to the edge. */
	double low = is_known(box->low) ? scale_place(scale, box->low) : 0;
	double high = is_known(box->high) ? scale_place(scale, box->high) : 1;

	if (!count) {
		canvas_line(canvas, "interval stroke0", low, high, y, y);
		draw_dot(canvas, "fill0", middle, y, 5);
		return;
	}
	canvas_line(canvas, "axis", scale_place(scale, box->least), scale_place(scale, box->most),
		    y, y);
	canvas_box(canvas, "band fill0", low, high, y - 10, 20);
	for (size_t i = 0; i < dots; i++) {
		double sample = box->samples.items[dots > 1 ? i * (count - 1) / (dots - 1) : 0];

		draw_dot(canvas, "sample fill0", scale_place(scale, sample),
			 y - 7 + (double)(i * 6 % 15), 2);
	}
	canvas_line(canvas, "interval ink", middle, middle, y - 10, y + 10);
}

static void draw_reference(struct canvas *canvas, const struct distributions *chart,
			   const struct scale *scale)
{
	double place = scale_place(scale, chart->reference);
	double bottom = (double)canvas->plot.height;

	if (chart->tolerance > 0)
		canvas_box(canvas, "blank", scale_place(scale, chart->reference - chart->tolerance),
			   scale_place(scale, chart->reference + chart->tolerance), 0, bottom);
	canvas_line(canvas, "marker", place, place, 0, bottom);
}

int svg_distributions(struct canvas *canvas, const struct distributions *chart)
{
	size_t count = rows_shown(canvas, chart->row_count);
	struct scale scale = distributions_scale(chart, count);
	double bottom = (double)(count * BOX_ROW);
	bool is_thinned = false;
	int err = 0;

	canvas_begin_plot(canvas, (struct plot){ .left = 12,
						 .top = 8,
						 .bottom = CANVAS_BELOW_PLOT,
						 .height = count * BOX_ROW });
	if (chart->has_reference)
		draw_reference(canvas, chart, &scale);
	canvas_line(canvas, "axis", 0, 1, bottom, bottom);
	canvas_x_ticks(canvas, &scale);
	canvas_name_axes(canvas, &chart->value, NULL);
	for (size_t i = 0; !err && i < count; i++) {
		const struct distribution *row = &chart->rows[i];
		struct box box;

		err = reduce_distribution(row, &box);
		box_describe(&canvas->words, &box, chart->value.unit);
		draw_heading(canvas, row->name, row->remark, (double)(i * BOX_ROW) + 13);
		if (is_known(box.middle))
			draw_box(canvas, &box, &scale, (double)(i * BOX_ROW) + 32);
		is_thinned |= box.samples.count > MOST_DOTS;
		vec_free(&box.samples);
	}
	canvas_end_plot(canvas);
	if (is_thinned)
		text_printf(&canvas->remarks, "%sThe dots are %d samples of evenly spaced rank.",
			    canvas->remarks.length ? " " : "", MOST_DOTS);
	return err;
}

void svg_table(struct canvas *canvas, const struct chart_table *table)
{
	size_t rows = rows_shown(canvas, table->row_count);
	struct table_layout layout;
	size_t x = 0;

	reduce_table(table, rows, CANVAS_INNER_WIDTH / CANVAS_CHARACTER - 8, &layout,
		     &canvas->remarks);
	canvas_begin_plot(canvas, (struct plot){ .top = 6,
						 .width = layout.width * CANVAS_CHARACTER * 3 / 2,
						 .height = (rows + 1) * TABLE_ROW });
	for (size_t row = 1; row <= rows; row++)
		canvas_line(canvas, row == 1 ? "axis" : "grid", 0, 1, (double)(row * TABLE_ROW),
			    (double)(row * TABLE_ROW));
	for (size_t column = 0; column < layout.count; column++) {
		static const char *const classes[2][2] = { { "label", "label end" },
							   { "name", "name end" } };
		bool numeric = table->columns[column].numeric;
		size_t width = layout.widths[column];

		for (size_t row = 0; row <= rows; row++) {
			label_add(&canvas->words, table_text(table, row, column), width);
			canvas_text(canvas, classes[row > 0][numeric],
				    (double)(x + (numeric ? width : 0)) / (double)layout.width, 0,
				    (double)(row * TABLE_ROW) + 17);
		}
		x += width + TABLE_GAP;
	}
	canvas_end_plot(canvas);
}
