/* SPDX-License-Identifier: MIT */
/* A page as one HTML file. Its script adds tooltips and sliders to charts that are already whole.
 */
#include "draw/assets.h"
#include "draw/canvas.h"
#include "draw/draw.h"
#include "draw/label.h"
#include "draw/reduce.h"
#include "format/escape.h"

static void add_element(struct canvas *canvas, const char *tag, const char *attributes,
			const char *string, size_t most)
{
	text_printf(canvas->out, "<%s%s>", tag, attributes);
	label_add(&canvas->words, string, most);
	canvas_add_words(canvas);
	text_printf(canvas->out, "</%s>", tag);
}

static void add_head(struct canvas *canvas, const struct chart_page *page)
{
	text_add(canvas->out,
		 "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		 "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		 "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		 "img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		 "<link rel=\"icon\" href=\"data:,\">\n");
	add_element(canvas, "title", "", page->title, LABEL_PARAGRAPH_WIDTH);
	text_add(canvas->out, "\n<style>\n");
	canvas_add_css(canvas->out);
	text_add(canvas->out, asset_page_css);
	text_add(canvas->out, "</style>\n</head>\n<body>\n<svg class=\"patterns\">");
	canvas_add_patterns(canvas->out);
	text_add(canvas->out, "</svg>\n");
}

static void add_facts(struct canvas *canvas, const struct chart_page *page)
{
	size_t count = at_most(page->fact_count, LABEL_MOST_ITEMS);

	text_add(canvas->out, "<dl>\n");
	for (size_t i = 0; i < count; i++) {
		const struct page_fact *fact = &page->facts[i];

		text_add(canvas->out, "<div>");
		add_element(canvas, "dt", "", fact->name, LABEL_WIDTH);
		add_element(canvas, "dd", "", fact->value ? fact->value : LABEL_MISSING,
			    LABEL_PARAGRAPH_WIDTH);
		text_add(canvas->out, "</div>\n");
	}
	text_add(canvas->out, "</dl>\n");
	label_remark_cut(&canvas->remarks, count, page->fact_count, "facts");
	canvas_say_remarks(canvas, "note");
}

static void add_table(struct canvas *canvas, const struct chart_table *table)
{
	size_t rows = at_most(table->row_count, CHART_MOST_ROWS / canvas->shrink);
	size_t columns = at_most(table->column_count, CHART_MOST_TABLE_COLUMNS);

	text_add(canvas->out, "<div class=\"scroll\"><table>\n");
	for (size_t row = 0; row <= rows; row++) {
		text_add(canvas->out, "<tr>");
		for (size_t column = 0; column < columns; column++)
			add_element(canvas, row ? "td" : "th",
				    table->columns[column].numeric ? " class=\"end\"" : "",
				    table_text(table, row, column), 2 * LABEL_WIDTH);
		text_add(canvas->out, "</tr>\n");
	}
	text_add(canvas->out, "</table></div>\n");
	label_remark_cut(&canvas->remarks, rows, table->row_count, "rows");
	label_remark_cut(&canvas->remarks, columns, table->column_count, "columns");
}

static int add_chart(struct canvas *canvas, const struct chart *chart)
{
	int err = 0;

	text_add(canvas->out, "<section>\n");
	if (chart->title)
		add_element(canvas, "h2", "", chart->title, LABEL_PARAGRAPH_WIDTH);
	canvas_say(canvas, "note", chart->caption);
	if (chart->kind == CHART_TABLE && !chart_is_empty(chart))
		add_table(canvas, &chart->table);
	else
		err = svg_chart(canvas, chart);
	canvas_say_remarks(canvas, "note remark");

	/* In an attribute the JSON is escaped as any text is, and no name in it can end a script.
	 */
	if (canvas->data.length) {
		text_add(canvas->out, "<data value=\"");
		escape_markup(canvas->out, text_string(&canvas->data));
		text_add(canvas->out, "\"></data>\n");
		text_truncate(&canvas->data, 0);
	}
	text_add(canvas->out, "</section>\n");
	return err;
}

static int write_html(struct canvas *canvas, const struct chart_page *page)
{
	int err;

	canvas->in_html = true;
	add_head(canvas, page);
	text_add(canvas->out, "<header>\n");
	add_element(canvas, "h1", "", page->title, LABEL_PARAGRAPH_WIDTH);
	canvas_say(canvas, "note", page->subtitle);
	add_facts(canvas, page);
	canvas_say_all(canvas, "warning", page->warnings, page->warning_count);
	text_add(canvas->out, "</header>\n<main>\n");
	err = canvas_add_charts(canvas, page, add_chart);
	text_add(canvas->out, "</main>\n<footer>\n");
	canvas_say_all(canvas, "note", page->notes, page->note_count);
	text_printf(canvas->out, "</footer>\n<script>\n%s</script>\n</body>\n</html>\n",
		    asset_page_js);
	return err;
}

int draw_html(struct text *out, const struct chart_page *page)
{
	return canvas_fit(out, page, write_html);
}
