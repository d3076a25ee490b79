/* SPDX-License-Identifier: MIT */
#include "draw/canvas.h"

#include <string.h>

#include "base/error.h"
#include "draw/assets.h"
#include "draw/label.h"
#include "draw/palette.h"
#include "format/digits.h"
#include "format/escape.h"
#include "format/utf8.h"
#include "format/wrap.h"

enum {
	MOST_SHRINK = 8,
	ENDING_BYTES = 600000, /* the longest notes, and the script */
	RIGHT_MARGIN = 16,
	GRAPH_HEIGHT = 220,
	GRAPH_TICKS = 7,
	SAMPLE_WIDTH = 22
};

int canvas_fit(struct text *out, const struct chart_page *page, canvas_writer *write)
{
	const unsigned int mark = shortage_mark();
	size_t start = out->length;
	size_t drawn = 0;
	size_t shrink = 1;
	int err;

	do {
		struct canvas canvas = { .out = out,
					 .shrink = shrink,
					 .most_length = start + PAGE_MOST_BYTES - ENDING_BYTES };

		text_truncate(out, start);
		err = write(&canvas, page);
		drawn = canvas.drawn;
		out->failed |= canvas.words.failed || canvas.remarks.failed || canvas.data.failed;
		text_free(&canvas.words);
		text_free(&canvas.remarks);
		text_free(&canvas.data);
		shrink *= 2;
	} while (!err && drawn < page->chart_count && shrink <= MOST_SHRINK);
	return shortage_check(mark, err ? err : text_check(out));
}

void canvas_add_words(struct canvas *canvas)
{
	escape_markup(canvas->out, text_string(&canvas->words));
	text_truncate(&canvas->words, 0);
}

void canvas_text(struct canvas *canvas, const char *class, double across, int dx, double y)
{
	text_printf(canvas->out, "<text class=\"%s\" x=\"%.5g%%\" y=\"%.1f\"", class, across * 100,
		    y);
	if (dx)
		text_printf(canvas->out, " dx=\"%d\"", dx);
	text_add_char(canvas->out, '>');
	canvas_add_words(canvas);
	text_add(canvas->out, "</text>\n");
}

static void add_paragraph(struct canvas *canvas, const char *class)
{
	bool is_title = strcmp(class, "title") == 0;
	struct text lines = { 0 };

	if (!canvas->words.length)
		return;
	if (canvas->in_html) {
		text_printf(canvas->out, "<p class=\"%s\">", class);
		canvas_add_words(canvas);
		text_add(canvas->out, "</p>\n");
		return;
	}
	wrap_add(&lines, text_string(&canvas->words), 0, 0,
		 CANVAS_INNER_WIDTH / CANVAS_CHARACTER / (is_title ? 2U : 1U));
	text_truncate(&canvas->words, 0);
	for (const char *line = text_string(&lines); *line;) {
		size_t length = strcspn(line, "\n");

		canvas->y += is_title ? CANVAS_LINE * 3 / 2 : CANVAS_LINE;
		text_add_bytes(&canvas->words, line, length);
		canvas_text(canvas, class, 0, CANVAS_MARGIN, (double)canvas->y - 6);
		line += length + (line[length] != '\0');
	}
	canvas->out->failed |= lines.failed;
	text_free(&lines);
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
	const double least = 0.002; /* or a narrow box would vanish */

	text_printf(canvas->out,
		    "<rect class=\"%s\" x=\"%.5g%%\" width=\"%.5g%%\" y=\"%.1f\" height=\"%.1f\">",
		    class, from * 100, (to - from > least ? to - from : least) * 100, y, height);
	if (canvas->words.length) {
		text_add(canvas->out, "<title>");
		canvas_add_words(canvas);
		text_add(canvas->out, "</title>");
	}
	text_add(canvas->out, "</rect>\n");
}

void canvas_key(struct canvas *canvas, const char *sample)
{
	size_t indent = sample ? SAMPLE_WIDTH : 0;
	size_t width = indent + CANVAS_CHARACTER * (2 + utf8_width(text_string(&canvas->words),
								   canvas->words.length));

	if (canvas->in_html) {
		text_add(canvas->out, canvas->key_x ? "<li>" : "<ul class=\"key\"><li>");
		if (sample)
			text_printf(canvas->out, "<svg width=\"16\" height=\"12\">%s</svg>",
				    sample);
		canvas_add_words(canvas);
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
		label_add_axis(&canvas->words, x);
		canvas_text(canvas, "label middle", 0.5, 0, (double)canvas->plot.height + 36);
	}
	if (y) {
		label_add_axis(&canvas->words, y);
		canvas_text(canvas, "label", 0, -(int)canvas->plot.left, -13);
	}
}

void canvas_x_ticks(struct canvas *canvas, const struct scale *scale)
{
	double bottom = (double)canvas->plot.height;
	struct ticks ticks;

	scale_ticks_across(scale, canvas->plot.width / CANVAS_CHARACTER * 2 / 3, &ticks);
	for (size_t i = 0; i < ticks.count; i++) {
		const struct tick *tick = &ticks.at[i];

		canvas_line(canvas, "axis", tick->place, tick->place, bottom, bottom + 4);
		text_add(&canvas->words, tick->label);
		canvas_text(canvas, i % 2 ? "tick middle spare" : "tick middle", tick->place, 0,
			    bottom + 18);
	}
}

void canvas_begin_graph(struct canvas *canvas, const struct scale *x, struct scale *y)
{
	struct ticks ticks;

	scale_round(y, GRAPH_TICKS);
	scale_ticks(y, GRAPH_TICKS + 1, &ticks);
	canvas_begin_plot(canvas, (struct plot){ .left = ticks.widest * CANVAS_CHARACTER + 12,
						 .top = CANVAS_ABOVE_PLOT + 4,
						 .bottom = CANVAS_BELOW_PLOT,
						 .height = GRAPH_HEIGHT });
	for (size_t i = 0; i < ticks.count; i++) {
		double at = canvas_y(canvas, y, ticks.at[i].value);

		canvas_line(canvas, ticks.at[i].value == 0 ? "axis" : "grid", 0, 1, at, at);
		text_add(&canvas->words, ticks.at[i].label);
		canvas_text(canvas, "tick end", 0, -8, at + 4);
	}
	canvas_x_ticks(canvas, x);
}

void canvas_add_css(struct text *out)
{
	text_add(out, asset_chart_css);
	palette_add_css(out);
}

void canvas_add_patterns(struct text *out)
{
	text_add(out, "<defs><pattern id=\"missing\" width=\"5\" height=\"5\" "
		      "patternUnits=\"userSpaceOnUse\" patternTransform=\"rotate(45)\">"
		      "<path class=\"axis\" d=\"M2.5 0v5\"/></pattern></defs>\n");
}

void canvas_data_number(struct canvas *canvas, double value, unsigned int digits)
{
	if (is_known(value))
		digits_add_number(&canvas->data, value, digits);
	else
		text_add(&canvas->data, "null");
}

void canvas_data_words(struct canvas *canvas)
{
	escape_json_quoted(&canvas->data, text_string(&canvas->words));
	text_truncate(&canvas->words, 0);
}

int svg_chart(struct canvas *canvas, const struct chart *chart)
{
	int err = 0;

	if (chart_is_empty(chart)) {
		canvas_say(canvas, "note", LABEL_NO_DATA);
		return 0;
	}
	switch (chart->kind) {
	case CHART_HEAT_MAP:
		err = svg_heat_map(canvas, &chart->heat_map);
		break;
	case CHART_HISTOGRAM:
		err = svg_histogram(canvas, &chart->histogram);
		break;
	case CHART_SERIES:
		err = svg_series(canvas, &chart->series);
		break;
	case CHART_BARS:
		svg_bars(canvas, &chart->bars);
		break;
	case CHART_TABLE:
		svg_table(canvas, &chart->table);
		break;
	case CHART_DISTRIBUTIONS:
		err = svg_distributions(canvas, &chart->distributions);
		break;
	}
	canvas_end_key(canvas);
	return err;
}

void canvas_say(struct canvas *canvas, const char *class, const char *string)
{
	label_add(&canvas->words, string, LABEL_PARAGRAPH_WIDTH);
	add_paragraph(canvas, class);
}

void canvas_say_remarks(struct canvas *canvas, const char *class)
{
	canvas_say(canvas, class, text_string(&canvas->remarks));
	text_truncate(&canvas->remarks, 0);
}

void canvas_say_all(struct canvas *canvas, const char *class, const char *const *strings,
		    size_t count)
{
	size_t shown = at_most(count, LABEL_MOST_ITEMS);

	for (size_t i = 0; i < shown; i++)
		canvas_say(canvas, class, strings[i]);
	label_remark_cut(&canvas->remarks, shown, count, "messages");
	canvas_say_remarks(canvas, class);
}

int canvas_add_charts(struct canvas *canvas, const struct chart_page *page,
		      int (*add)(struct canvas *canvas, const struct chart *chart))
{
	for (canvas->drawn = 0; canvas->drawn < page->chart_count; canvas->drawn++) {
		size_t length = canvas->out->length;
		size_t y = canvas->y;
		int err = add(canvas, &page->charts[canvas->drawn]);

		if (err)
			return err;
		if (canvas->out->length > canvas->most_length) {
			text_truncate(canvas->out, length);
			canvas->y = y;
			break;
		}
	}
	label_remark_cut(&canvas->remarks, canvas->drawn, page->chart_count, "charts");
	canvas_say_remarks(canvas, "warning");
	return 0;
}
