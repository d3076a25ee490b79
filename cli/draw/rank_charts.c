/* SPDX-License-Identifier: MIT */
#include "draw/rank_charts.h"

#include "draw/label.h"
#include "format/rank_rows.h"

enum {
	DIGITS = 4,
	BAR_COUNT = RANK_MAX - RANK_MIN + 1,
	/* The event, the statistics and the status */
	TABLE_COLUMNS = 1 + RANK_COLUMNS + 1,
};

static const char *event_name(struct chart_page *page, const struct hwt_reading *reading)
{
	struct text name = { 0 };

	text_add(&name, reading->name);
	cell_add_bracketed(&name, &reading->labels, ~(BY_ORIGIN | BY(STATISTIC)));
	return page_take_text(page, &name);
}

static void add_bars(struct chart_page *page, const struct rank_row *row)
{
	struct chart_bar *bars = page_array(page, BAR_COUNT, sizeof(*bars));
	const struct hwt_reading *most = row->cells[RANK_MAX];
	double divisor;
	const char *unit =
		page_printf(page, "%s", cell_scale_unit(most->unit, most->value, &divisor));

	for (size_t i = 0; bars && i < BAR_COUNT; i++) {
		const struct hwt_reading *reading = row->cells[RANK_MAX - i];
		struct text name = { 0 };

		text_add(&name, rank_headings[RANK_MAX - i]);
		if (RANK_MAX - i != RANK_MEAN) {
			text_add(&name, ": ");
			rank_add_name(&name, reading);
		}
		bars[i] =
			(struct chart_bar){ page_take_text(page, &name), reading->value / divisor,
					    reading->status ? cell_status(reading->status) : NULL };
	}
	page_add_chart(page,
		       &(struct chart){ CHART_BARS,
					page_printf(page, "%s by rank", event_name(page, most)),
					.bars = { { .unit = unit }, bars, BAR_COUNT } });
}

static const char *cell_text(struct chart_page *page, const struct rank_row *row,
			     enum rank_column column)
{
	const struct hwt_reading *reading = row->cells[column == RANK_OF_MAX ? RANK_MAX : column];
	struct text text = { 0 };

	if (!reading)
		return column == RANK_SUM && !cell_has_value(row->first) ? LABEL_MISSING : "";
	if (column == RANK_OF_MAX)
		text_add_i64(&text, reading->labels.values[HWT_LABEL_RANK].number);
	else if (column == RANK_IMBALANCE)
		text_printf(&text, "%.1f %%", reading->value);
	else if (reading->is_whole && !*reading->unit)
		return page_unsigned(page, reading->whole);
	else
		cell_add_scaled(&text, reading->value, DIGITS, reading->unit);
	return page_take_text(page, &text);
}

static void add_table(struct chart_page *page, const struct hwt_frame *frame)
{
	static const struct chart_column columns[TABLE_COLUMNS] = {
		{ "Reading", false },	 { "Sum", true },     { "Min", true },
		{ "Mean", true },	 { "Max", true },     { "Imbalance", true },
		{ "Rank of max", true }, { "Status", false },
	};
	const char **cells =
		page_array(page, frame->readings.count * TABLE_COLUMNS, sizeof(*cells));
	const char **cell = cells;
	size_t count = 0;

	for (struct rank_row row = { 0 }; cells && rank_row_next(frame, &row); count++) {
		*cell++ = event_name(page, row.first);
		for (enum rank_column column = 0; column < RANK_COLUMNS; column++)
			*cell++ = cell_text(page, &row, column);
		*cell++ = hwt_status_name(row.first->status);
	}
	page_add_table(page, "Over the ranks",
		       (struct chart_table){ columns, TABLE_COLUMNS, cells, count });
}

int rank_charts_add(struct chart_page *page, const struct hwt_frame *frame)
{
	struct rank_row lead;

	if (frame->ranks > 1 && rank_row_find_lead(frame, &lead))
		add_bars(page, &lead);
	add_table(page, frame);
	return page->err;
}
