/* SPDX-License-Identifier: MIT */
/*
 * A page as one SVG or HTML file. The SVG has its own background, so it is readable on any. The
 * HTML's charts are complete without its script, which only adds tooltips and sliders.
 */
#include <stdio.h>
#include <string.h>

#include "base/match.h"
#include "draw/canvas.h"
#include "format/escape.h"

enum {
	MOST_SHRINK = 8,
	ENDING_BYTES = 600000, /* the longest notes, and the script */
	MOST_LAYER_CELLS = 250000,
	MOST_SPANS = 12000,
	FACT_HEIGHT = 48,
	FACT_CHARACTER = 11,
	HEADING_CHARACTER = 9,
	SECTION_GAP = 22
};

/* The hatching of missing values. */
static const char patterns[] = "<defs><pattern id=\"missing\" width=\"5\" height=\"5\" "
			       "patternUnits=\"userSpaceOnUse\" patternTransform=\"rotate(45)\">"
			       "<path class=\"axis\" d=\"M2.5 0v5\"/></pattern></defs>\n";

static void add_element(struct canvas *canvas, const char *tag, const char *attributes,
			const char *string, size_t most)
{
	text_printf(canvas->out, "<%s%s>", tag, attributes);
	canvas_flush(canvas, string, most);
	text_printf(canvas->out, "</%s>", tag);
}

/* A NULL or empty one is left out. */
static void add_paragraph(struct canvas *canvas, const char *class, const char *string)
{
	bool is_title = strcmp(class, "title") == 0;
	size_t character = strcmp(class, "heading") == 0 ? HEADING_CHARACTER : CANVAS_CHARACTER;
	struct text lines = { 0 };

	label_add(&canvas->label, string, LABEL_PARAGRAPH_WIDTH);
	if (!canvas->label.length)
		return;
	if (canvas->in_html) {
		text_printf(canvas->out, "<p class=\"%s\">", class);
		canvas_flush(canvas, NULL, 0);
		text_add(canvas->out, "</p>\n");
		return;
	}
	wrap_add(&lines, text_string(&canvas->label), 0, 0,
		 CANVAS_INNER_WIDTH / character / (is_title ? 2U : 1U));
	text_truncate(&canvas->label, 0);
	for (const char *line = text_string(&lines); *line;) {
		size_t length = strcspn(line, "\n");

		canvas->y += is_title ? CANVAS_LINE * 3 / 2 : CANVAS_LINE;
		text_add_bytes(&canvas->label, line, length);
		canvas_text(canvas, class, 0, CANVAS_MARGIN, (double)canvas->y - 6);
		line += length + (line[length] != '\0');
	}
	text_free(&lines);
}

static void add_omissions(struct canvas *canvas, const char *class)
{
	add_paragraph(canvas, class, text_string(&canvas->omissions));
	text_truncate(&canvas->omissions, 0);
}

static void add_messages(struct canvas *canvas, const char *class, const string_vec *messages)
{
	size_t count =
		label_limit(&canvas->omissions, messages->count, LABEL_MOST_ITEMS, "messages");

	for (size_t i = 0; i < count; i++)
		add_paragraph(canvas, class, messages->items[i]);
	add_omissions(canvas, class);
}

static bool is_blank_column(const struct reduced_chart *reduced, size_t column)
{
	for (size_t row = 1; row <= reduced->count; row++) {
		if (*table_text(&reduced->chart->table, row, column))
			return false;
	}
	return true;
}

static void add_html_table(struct canvas *canvas, const struct reduced_chart *reduced)
{
	const struct chart_table *table = &reduced->chart->table;
	const char *attributes[CHART_MOST_TABLE_COLUMNS];

	for (size_t column = 0; column < reduced->widths.count; column++) {
		attributes[column] = table->columns[column].numeric ? " class=\"end\"" : "";
		if (is_blank_column(reduced, column))
			attributes[column] = " hidden";
	}
	text_add(canvas->out, "<div class=\"scroll\"><table>\n");
	for (size_t row = 0; row <= reduced->count; row++) {
		text_add(canvas->out, "<tr>");
		for (size_t column = 0; column < reduced->widths.count; column++) {
			const char *cell = table_text(table, row, column);
			const size_t indent = row && !*attributes[column] ? strspn(cell, " ") : 0;
			char padding[sizeof(" style=\"padding-left:999px\"")];

			(void)snprintf(padding, sizeof(padding), " style=\"padding-left:%zupx\"",
				       at_most(indent * CANVAS_CHARACTER, 999));
			add_element(canvas, row ? "td" : "th",
				    indent ? padding : attributes[column], cell + indent,
				    2 * LABEL_WIDTH);
		}
		text_add(canvas->out, "</tr>\n");
	}
	text_add(canvas->out, "</table></div>\n");
}

static int add_chart_body(struct canvas *canvas, const struct chart *chart)
{
	bool has_few_rows =
		chart->kind == CHART_HEAT_MAP && chart->heat_map.rows.count <= CHART_MOST_SIDE / 2;
	const size_t shrink = canvas->shrink;
	const struct chart_limits limits = {
		.heat.rows = CHART_MOST_SIDE / shrink,
		.heat.columns = (has_few_rows ? CHART_MOST_COLUMNS : CHART_MOST_SIDE) / shrink,
		.heat.layers = canvas->in_html ? CHART_MOST_LAYERS / shrink : 0,
		.heat.layer_cells = MOST_LAYER_CELLS / shrink / shrink,
		.bins = CHART_MOST_BINS / shrink,
		.points = CHART_MOST_POINTS / shrink,
		.rows = CHART_MOST_ROWS / shrink,
		.spans = MOST_SPANS / shrink,
		.table_width =
			canvas->in_html ? SIZE_MAX : CANVAS_INNER_WIDTH / CANVAS_CHARACTER - 8,
	};
	struct reduced_chart reduced;
	int err = chart_reduce(chart, &limits, &reduced, &canvas->omissions);

	add_paragraph(canvas, "note", chart->caption);
	if (err || !reduced.count)
		add_paragraph(canvas, "note", LABEL_NO_DATA);
	else if (chart->kind == CHART_TABLE && canvas->in_html)
		add_html_table(canvas, &reduced);
	else
		svg_chart(canvas, &reduced);
	arena_free(&reduced.arena);
	return err;
}

/* Calls @add for the next chart, for as many as fit, and warns if that was not all. */
static int add_charts(struct canvas *canvas, const struct chart_page *page,
		      int (*add)(struct canvas *canvas, const struct chart_page *page))
{
	for (canvas->drawn = 0; canvas->drawn < page->charts.count; canvas->drawn++) {
		size_t length = canvas->out->length;
		size_t y = canvas->y;
		int err = add(canvas, page);

		if (err)
			return err;
		if (canvas->out->length > canvas->most_length) {
			text_truncate(canvas->out, length);
			canvas->y = y;
			break;
		}
	}
	label_limit(&canvas->omissions, page->charts.count, canvas->drawn, "charts");
	add_omissions(canvas, "warning");
	return 0;
}

/* Calls @write with ever less detail, until every chart fits in PAGE_MOST_BYTES. */
static int fit_page(struct text *out, const struct chart_page *page,
		    int (*write)(struct canvas *canvas, const struct chart_page *page))
{
	const unsigned int mark = shortage_mark();
	const size_t start = out->length;
	int err = page->err;

	for (size_t shrink = 1; !err && shrink <= MOST_SHRINK; shrink *= 2) {
		struct canvas canvas = { .out = out,
					 .shrink = shrink,
					 .most_length = start + PAGE_MOST_BYTES - ENDING_BYTES };

		text_truncate(out, start);
		err = write(&canvas, page);
		text_free(&canvas.label);
		text_free(&canvas.omissions);
		text_free(&canvas.data);
		if (canvas.drawn == page->charts.count)
			break;
	}
	return shortage_check(mark, err ?: text_check(out));
}

static void add_svg_facts(struct canvas *canvas, const struct chart_page *page)
{
	size_t count =
		label_limit(&canvas->omissions, page->facts.count, LABEL_MOST_ITEMS, "facts");
	size_t x = CANVAS_WIDTH;

	for (size_t i = 0; i < count; i++) {
		const struct page_fact *fact = &page->facts.items[i];
		const char *value = fact->value ?: LABEL_MISSING;
		size_t name_width = label_width(fact->name, LABEL_WIDTH) * CANVAS_CHARACTER;
		size_t width = label_width(value, LABEL_WIDTH) * FACT_CHARACTER;

		if (width < name_width)
			width = name_width;
		if (x + width > CANVAS_WIDTH - CANVAS_MARGIN) {
			x = CANVAS_MARGIN;
			canvas->y += FACT_HEIGHT;
		}
		label_add(&canvas->label, fact->name, LABEL_WIDTH);
		canvas_text(canvas, "label", 0, (int)x, (double)canvas->y - 24);
		label_add(&canvas->label, value, LABEL_WIDTH);
		canvas_text(canvas, "fact", 0, (int)x, (double)canvas->y - 4);
		x += width + CANVAS_MARGIN;
	}
	canvas->y += count ? 6 : 0;
	add_omissions(canvas, "note");
}

static int add_svg_chart(struct canvas *canvas, const struct chart_page *page)
{
	const struct chart *chart = &page->charts.items[canvas->drawn];
	int err;

	if (canvas->y > CANVAS_MARGIN)
		canvas->y += SECTION_GAP;
	add_paragraph(canvas, "heading", chart->title);
	err = add_chart_body(canvas, chart);
	canvas->y += canvas->omissions.length ? 6 : 0;
	add_omissions(canvas, "note");
	return err;
}

static void add_svg_head(struct canvas *canvas, const struct chart_page *page)
{
	size_t height = canvas->y + CANVAS_LINE;

	text_printf(canvas->out,
		    "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"%d\" "
		    "height=\"%zu\" viewBox=\"0 0 %d %zu\">\n<title>",
		    CANVAS_WIDTH, height, CANVAS_WIDTH, height);
	canvas_flush(canvas, page->title, LABEL_PARAGRAPH_WIDTH);
	text_printf(canvas->out, "</title>\n<style>\n%s", asset_chart_css);
	palette_add_css(canvas->out);
	text_printf(canvas->out, "</style>\n%s", patterns);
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
	add_paragraph(canvas, "title", page->title);
	add_paragraph(canvas, "note", page->subtitle);
	add_messages(canvas, "heading", &page->findings);
	add_svg_facts(canvas, page);
	add_messages(canvas, "warning", &page->warnings);
	err = add_charts(canvas, page, add_svg_chart);
	canvas->y += page->notes.count ? SECTION_GAP / 2 : 0;
	add_messages(canvas, "note", &page->notes);

	canvas->out = out;
	add_svg_head(canvas, page);
	text_add(out, text_string(&body));
	text_add(out, "</svg>\n");
	text_free(&body);
	return err;
}

int draw_svg(struct text *out, const struct chart_page *page)
{
	return fit_page(out, page, write_svg);
}

static void add_html_head(struct canvas *canvas, const struct chart_page *page)
{
	text_add(canvas->out,
		 "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		 "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		 "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		 "img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		 "<link rel=\"icon\" href=\"data:,\">\n");
	add_element(canvas, "title", "", page->title, LABEL_PARAGRAPH_WIDTH);
	text_printf(canvas->out, "\n<style>\n%s", asset_chart_css);
	palette_add_css(canvas->out);
	text_printf(canvas->out, "%s</style>\n</head>\n<body>\n<svg class=\"patterns\">%s</svg>\n",
		    asset_page_css, patterns);
}

/* The facts and the warnings. A finding and the chart that shows it come before them. */
static void add_html_context(struct canvas *canvas, const struct chart_page *page)
{
	size_t count =
		label_limit(&canvas->omissions, page->facts.count, LABEL_MOST_ITEMS, "facts");

	text_add(canvas->out, "<dl>\n");
	for (size_t i = 0; i < count; i++) {
		const struct page_fact *fact = &page->facts.items[i];

		text_add(canvas->out, "<div>");
		add_element(canvas, "dt", "", fact->name, LABEL_WIDTH);
		add_element(canvas, "dd", "", fact->value ?: LABEL_MISSING, LABEL_PARAGRAPH_WIDTH);
		text_add(canvas->out, "</div>\n");
	}
	text_add(canvas->out, "</dl>\n");
	add_omissions(canvas, "note");
	add_messages(canvas, "warning", &page->warnings);
}

/* A command that is to be copied is set as code. */
static void add_footnotes(struct canvas *canvas, const char *lines)
{
	for (size_t i = 0; lines && *lines && i < CHART_MOST_ROWS; i++) {
		const size_t length = strcspn(lines, "\n");

		escape_plain_bytes(&canvas->label, lines, at_most(length, LABEL_PARAGRAPH_WIDTH));
		add_paragraph(canvas,
			      match_has_prefix(lines, "perf record ") ? "command" : "note footnote",
			      NULL);
		lines += length + (lines[length] != '\0');
	}
}

static int add_html_chart(struct canvas *canvas, const struct chart_page *page)
{
	const struct chart *chart = &page->charts.items[canvas->drawn];
	int err;

	text_add(canvas->out, "<section>\n");
	if (chart->title)
		add_element(canvas, "h2", "", chart->title, LABEL_PARAGRAPH_WIDTH);
	err = add_chart_body(canvas, chart);
	add_omissions(canvas, "note omission");
	add_footnotes(canvas, chart->footnotes);

	/* In an attribute the JSON is escaped, so a "</script>" in it is harmless. */
	if (canvas->data.length) {
		text_add(canvas->out, "<data value=\"");
		escape_markup(canvas->out, text_string(&canvas->data));
		text_add(canvas->out, "\"></data>\n");
		text_truncate(&canvas->data, 0);
	}
	text_add(canvas->out, "</section>\n");
	if (page->findings.count && !canvas->drawn)
		add_html_context(canvas, page);
	return err;
}

static int write_html(struct canvas *canvas, const struct chart_page *page)
{
	int err;

	canvas->in_html = true;
	add_html_head(canvas, page);
	text_add(canvas->out, "<header>\n");
	add_element(canvas, "h1", "", page->title, LABEL_PARAGRAPH_WIDTH);
	add_paragraph(canvas, "note", page->subtitle);
	add_messages(canvas, "finding", &page->findings);
	text_add(canvas->out, "</header>\n<main>\n");
	if (!page->findings.count)
		add_html_context(canvas, page);
	err = add_charts(canvas, page, add_html_chart);
	if (page->findings.count && !canvas->drawn)
		add_html_context(canvas, page);
	text_add(canvas->out, "</main>\n<footer>\n");
	add_messages(canvas, "note", &page->notes);
	text_printf(canvas->out, "</footer>\n<script>\n%s</script>\n</body>\n</html>\n",
		    asset_page_js);
	return err;
}

int draw_html(struct text *out, const struct chart_page *page)
{
	return fit_page(out, page, write_html);
}
