/* SPDX-License-Identifier: MIT */
#include "draw/table_charts.h"

#include <string.h>

enum {
	BAND_WIDTH = 130 /* in characters: what a desktop shows without scrolling */
};

static void add_finding(struct table_page *callbacks, const char *lines)
{
	struct table_charts *charts = (struct table_charts *)callbacks;

	if (charts->prefix && *lines)
		page_add_findings(charts->page,
				  page_printf(charts->page, "%s%s", charts->prefix, lines));
}

static void end_bars(struct table_charts *charts)
{
	const size_t count = charts->bars.count;
	struct chart_bar *bars = page_array(charts->page, count, sizeof(*bars));

	if (bars && count && charts->prefix) {
		charts->pending.bars.bars = memcpy(bars, charts->bars.items, count * sizeof(*bars));
		charts->pending.bars.bar_count = count;
		page_add_chart(charts->page, &charts->pending);
	}
	charts->bars.count = 0;
}

static void begin_bars(struct table_page *callbacks, const char *title, const char *unit)
{
	struct table_charts *charts = (struct table_charts *)callbacks;

	end_bars(charts);
	charts->pending =
		(struct chart){ CHART_BARS,
				page_printf(charts->page, "%s%s", charts->prefix ?: "", title),
				.bars.value.unit = page_printf(charts->page, "%s", unit) };
}

static void add_bar(struct table_page *callbacks, const struct table_bar *bar)
{
	struct table_charts *charts = (struct table_charts *)callbacks;
	const struct chart_bar copy = { page_printf(charts->page, "%s", bar->name ?: ""),
					bar->value,
					page_printf(charts->page, "%s", bar->annotation ?: ""),
					bar->depth, bar->stands_out };

	charts->buffer.text.failed |= vec_push(&charts->bars, copy) != 0;
}

/* The second line of a heading has its unit. */
static const char *heading_of(struct chart_page *page, const struct grid *grid, size_t position)
{
	const size_t below = position + grid->columns.count;
	struct text text = { 0 };

	grid_copy_cell(grid, position, &text);
	if (below < grid->cells.count && grid->cells.items[below].width) {
		text_add(&text, " (");
		grid_copy_cell(grid, below, &text);
		text_add_char(&text, ')');
	}
	return page_take_text(page, &text);
}

static void add_band(struct table_page *callbacks, const struct grid *grid, size_t value_rows)
{
	struct table_charts *charts = (struct table_charts *)callbacks;
	struct chart_page *page = charts->page;
	const size_t width = grid->columns.count;
	struct chart_column *columns = page_array(page, width, sizeof(*columns));
	const char **cells = page_array(page, value_rows * width, sizeof(*cells));

	end_bars(charts);
	if (!columns || !cells)
		return;
	for (size_t i = 0; i < width; i++)
		columns[i] = (struct chart_column){ heading_of(page, grid, value_rows * width + i),
						    grid->columns.items[i].to_right };
	for (size_t i = 0; i < value_rows * width; i++) {
		struct text text = { 0 };

		grid_copy_cell(grid, i, &text);
		cells[i] = page_take_text(page, &text);
	}
	page_add_table(page, charts->title,
		       (struct chart_table){ columns, width, cells, value_rows });
}

struct pivot_table table_charts_begin(struct table_charts *charts, struct chart_page *page,
				      const char *title, const struct hwt_frame *frame)
{
	*charts = (struct table_charts){ { add_finding, begin_bars, add_bar, add_band },
					 page,
					 title,
					 "",
					 .buffer.width = BAND_WIDTH };
	return (struct pivot_table){ .buffer = &charts->buffer,
				     .grid = &charts->grid,
				     .footnotes = &charts->footnotes,
				     .frame = frame,
				     .page = &charts->callbacks };
}

int table_charts_end(struct table_charts *charts, int err)
{
	struct chart_page *page = charts->page;
	const char *footnotes;

	end_bars(charts);
	charts->buffer.width = SIZE_MAX;
	footnotes_print(&charts->footnotes, &charts->buffer);
	footnotes = page_take_text(page, &charts->buffer.text);
	if (*footnotes && page->charts.count)
		vec_last(&page->charts)->footnotes = footnotes;
	grid_free(&charts->grid);
	footnotes_free(&charts->footnotes);
	vec_free(&charts->bars);
	return err ?: page->err;
}
