/* SPDX-License-Identifier: MIT */
#include "draw/canvas.h"

#include <sys/param.h>

#include "format/escape.h"

enum {
	RIGHT_MARGIN = 16,
	GRAPH_HEIGHT = 220,
	GRAPH_TICKS = 7,
	SAMPLE_WIDTH = 22
};

void canvas_flush(struct canvas *canvas, const char *string, size_t most)
{
	label_add(&canvas->label, string, most);
	escape_markup(canvas->out, text_string(&canvas->label));
	text_truncate(&canvas->label, 0);
}

void canvas_text(struct canvas *canvas, const char *class, double across, int dx, double y)
{
	text_printf(canvas->out, "<text class=\"%s\" x=\"%.5g%%\" y=\"%.1f\"", class, across * 100,
		    y);
	if (dx)
		text_printf(canvas->out, " dx=\"%d\"", dx);
	text_add_char(canvas->out, '>');
	canvas_flush(canvas, NULL, 0);
	text_add(canvas->out, "</text>\n");
}

void canvas_line(struct canvas *canvas, const char *class, double from, double to, double y1,
		 double y2)
{
	text_printf(canvas->out,
		    "<line class=\"%s\" x1=\"%.5g%%\" x2=\"%.5g%%\" y1=\"%.1f\" y2=\"%.1f\"/>\n",
		    class, from * 100, to * 100, y1, y2);
}

void canvas_box(struct canvas *canvas, const char *class, double from, double to, double y,
		double height)
{
	text_printf(canvas->out,
		    "<rect class=\"%s\" x=\"%.5g%%\" width=\"%.5g%%\" y=\"%.1f\" height=\"%.1f\">",
		    class, from * 100, MAX(to - from, CANVAS_NARROWEST_BOX) * 100, y, height);
	if (canvas->label.length) {
		text_add(canvas->out, "<title>");
		canvas_flush(canvas, NULL, 0);
		text_add(canvas->out, "</title>");
	}
	text_add(canvas->out, "</rect>\n");
}

void canvas_key(struct canvas *canvas, const char *sample)
{
	size_t indent = sample ? SAMPLE_WIDTH : 0;
	size_t width = indent + CANVAS_CHARACTER * (2 + utf8_width(text_string(&canvas->label),
								   canvas->label.length));

	if (canvas->in_html) {
		text_add(canvas->out, canvas->key_x ? "<li>" : "<ul class=\"key\"><li>");
		if (sample)
			text_printf(canvas->out, "<svg width=\"16\" height=\"12\">%s</svg>",
				    sample);
		canvas_flush(canvas, NULL, 0);
		text_add(canvas->out, "</li>");
		canvas->key_x += width;
		return;
	}
	if (!canvas->key_x || canvas->key_x + width > CANVAS_WIDTH) {
		canvas->key_x = CANVAS_MARGIN;
		canvas->y += CANVAS_LINE;
	}
	if (sample)
		text_printf(canvas->out, "<g transform=\"translate(%zu %zu)\">%s</g>",
			    canvas->key_x, canvas->y - 14, sample);
	canvas_text(canvas, "label", 0, (int)(canvas->key_x + indent), (double)canvas->y - 4);
	canvas->key_x += width;
}

void canvas_end_key(struct canvas *canvas)
{
	if (canvas->in_html && canvas->key_x)
		text_add(canvas->out, "</ul>\n");
	canvas->key_x = 0;
}

void canvas_begin_plot(struct canvas *canvas, struct plot plot)
{
	size_t room = CANVAS_INNER_WIDTH - plot.left - RIGHT_MARGIN;

	plot.width = plot.width ? at_most(plot.width, room) : room;
	canvas->plot = plot;
	if (canvas->in_html)
		text_printf(canvas->out,
			    "<div style=\"padding:%zupx %dpx %zupx %zupx;max-width:%zupx\">"
			    "<svg class=\"plot\" width=\"100%%\"",
			    plot.top, RIGHT_MARGIN, plot.bottom, plot.left, plot.width);
	else
		text_printf(canvas->out, "<svg x=\"%zu\" y=\"%zu\" width=\"%zu\"",
			    CANVAS_MARGIN + plot.left, canvas->y + plot.top, plot.width);
	text_printf(canvas->out, " height=\"%zu\" style=\"overflow:visible\">\n", plot.height);
}

void canvas_end_plot(struct canvas *canvas)
{
	text_add(canvas->out, canvas->in_html ? "</svg></div>\n" : "</svg>\n");
	canvas->y += canvas->plot.top + canvas->plot.height + canvas->plot.bottom;
}

void canvas_begin_paths(struct canvas *canvas, size_t width, size_t height)
{
	text_printf(canvas->out,
		    "<svg class=\"paths\" width=\"100%%\" height=\"100%%\" viewBox=\"0 0 %zu %zu\" "
		    "preserveAspectRatio=\"none\" style=\"overflow:visible\">\n",
		    width, height);
}

double canvas_y(const struct canvas *canvas, const struct scale *scale, double value)
{
	return (1 - scale_place(scale, value)) * (double)canvas->plot.height;
}

void canvas_name_axes(struct canvas *canvas, const struct chart_axis *x, const struct chart_axis *y)
{
	if (x) {
		label_add_axis(&canvas->label, x);
		canvas_text(canvas, "label middle", 0.5, 0, (double)canvas->plot.height + 36);
	}
	if (y) {
		label_add_axis(&canvas->label, y);
		canvas_text(canvas, "label", 0, -(int)canvas->plot.left, -13);
	}
}

void canvas_x_ticks(struct canvas *canvas, const struct scale *scale)
{
	double bottom = (double)canvas->plot.height;
	struct axis_ticks ticks;

	scale_ticks_across(scale, canvas->plot.width / CANVAS_CHARACTER * 2 / 3, &ticks);
	for (size_t i = 0; i < ticks.count; i++) {
		const struct axis_tick *tick = &ticks.at[i];

		canvas_line(canvas, "axis", tick->place, tick->place, bottom, bottom + 4);
		text_add(&canvas->label, tick->label);
		canvas_text(canvas,
			    i % 2 && (ticks.count > 5 || ticks.widest > 5) ? "tick middle spare"
									   : "tick middle",
			    tick->place, 0, bottom + 18);
	}
}

void canvas_begin_graph(struct canvas *canvas, const struct scale *x, struct scale *y)
{
	struct axis_ticks ticks;

	scale_round(y, GRAPH_TICKS);
	scale_ticks(y, GRAPH_TICKS + 1, &ticks);
	canvas_begin_plot(canvas, (struct plot){ .left = ticks.widest * CANVAS_CHARACTER + 12,
						 .top = CANVAS_ABOVE_PLOT + 4,
						 .bottom = CANVAS_BELOW_PLOT,
						 .height = GRAPH_HEIGHT });
	for (size_t i = 0; i < ticks.count; i++) {
		double at = canvas_y(canvas, y, ticks.at[i].value);

		canvas_line(canvas, ticks.at[i].value == 0 ? "axis" : "grid", 0, 1, at, at);
		text_add(&canvas->label, ticks.at[i].label);
		canvas_text(canvas, "tick end", 0, -8, at + 4);
	}
	canvas_x_ticks(canvas, x);
}

void canvas_data_number(struct canvas *canvas, const char *before, double value,
			unsigned int digits)
{
	text_add(&canvas->data, before);
	if (is_known(value))
		digits_add_number(&canvas->data, value, digits);
	else
		text_add(&canvas->data, "null");
}

void canvas_data_string(struct canvas *canvas, const char *before, const char *string)
{
	text_add(&canvas->data, before);
	label_add(&canvas->label, string, LABEL_WIDTH);
	escape_json_quoted(&canvas->data, text_string(&canvas->label));
	text_truncate(&canvas->label, 0);
}
