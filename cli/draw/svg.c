/* SPDX-License-Identifier: MIT */
/* A page as one SVG file. It has paper of its own, so it can be read on any background. */
#include "draw/canvas.h"
#include "draw/draw.h"
#include "draw/label.h"

enum {
	FACT_HEIGHT = 48,
	FACT_CHARACTER = 11,
	SECTION_GAP = 22
};

static void draw_facts(struct canvas *canvas, const struct chart_page *page)
{
	size_t count = at_most(page->fact_count, LABEL_MOST_ITEMS);
	size_t x = CANVAS_WIDTH;

	for (size_t i = 0; i < count; i++) {
		const struct page_fact *fact = &page->facts[i];
		const char *value = fact->value ? fact->value : LABEL_MISSING;
		size_t name_width = label_width(fact->name, LABEL_WIDTH) * CANVAS_CHARACTER;
		size_t width = label_width(value, LABEL_WIDTH) * FACT_CHARACTER;

		if (width < name_width)
			width = name_width;
		if (x + width > CANVAS_WIDTH - CANVAS_MARGIN) {
			x = CANVAS_MARGIN;
			canvas->y += FACT_HEIGHT;
		}
		label_add(&canvas->words, fact->name, LABEL_WIDTH);
		canvas_text(canvas, "label", 0, (int)x, (double)canvas->y - 24);
		label_add(&canvas->words, value, LABEL_WIDTH);
		canvas_text(canvas, "fact", 0, (int)x, (double)canvas->y - 4);
		x += width + CANVAS_MARGIN;
	}
	canvas->y += count ? 6 : 0;
	label_remark_cut(&canvas->remarks, count, page->fact_count, "facts");
	canvas_say_remarks(canvas, "note");
}

static int draw_chart(struct canvas *canvas, const struct chart *chart)
{
	int err;

	if (canvas->y > CANVAS_MARGIN)
		canvas->y += SECTION_GAP;
	canvas_say(canvas, "heading", chart->title);
	canvas_say(canvas, "note", chart->caption);
	err = svg_chart(canvas, chart);
	canvas->y += canvas->remarks.length ? 6 : 0;
	canvas_say_remarks(canvas, "note");
	return err;
}

static void add_head(struct canvas *canvas, const struct chart_page *page)
{
	size_t height = canvas->y + CANVAS_LINE;

	text_printf(canvas->out,
		    "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"%d\" "
		    "height=\"%zu\" viewBox=\"0 0 %d %zu\">\n<title>",
		    CANVAS_WIDTH, height, CANVAS_WIDTH, height);
	label_add(&canvas->words, page->title, LABEL_PARAGRAPH_WIDTH);
	canvas_add_words(canvas);
	text_add(canvas->out, "</title>\n<style>\n");
	canvas_add_css(canvas->out);
	text_add(canvas->out, "</style>\n");
	canvas_add_patterns(canvas->out);
	text_printf(canvas->out,
		    "<rect class=\"paper\" x=\".5\" y=\".5\" width=\"%d\" height=\"%zu\" "
		    "rx=\"8\"/>\n",
		    CANVAS_WIDTH - 1, height - 1);
}

/* The head holds the height, so the body is drawn first. */
static int write_svg(struct canvas *canvas, const struct chart_page *page)
{
	struct text *out = canvas->out;
	struct text body = { 0 };
	int err;

	canvas->out = &body;
	canvas->most_length -= out->length;
	canvas->y = CANVAS_LINE;
	canvas_say(canvas, "title", page->title);
	canvas_say(canvas, "note", page->subtitle);
	draw_facts(canvas, page);
	canvas_say_all(canvas, "warning", page->warnings, page->warning_count);
	err = canvas_add_charts(canvas, page, draw_chart);
	canvas->y += page->note_count ? SECTION_GAP / 2 : 0;
	canvas_say_all(canvas, "note", page->notes, page->note_count);

	canvas->out = out;
	add_head(canvas, page);
	text_add(out, text_string(&body));
	text_add(out, "</svg>\n");
	out->failed |= body.failed;
	text_free(&body);
	return err;
}

int draw_svg(struct text *out, const struct chart_page *page)
{
	return canvas_fit(out, page, write_svg);
}
