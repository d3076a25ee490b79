/* SPDX-License-Identifier: MIT */
/* The charts that are lists, in a terminal: bars, distributions and tables. */
#include "draw/label.h"
#include "draw/reduce.h"
#include "draw/terminal.h"

static size_t rows_shown(struct screen *screen, size_t count)
{
	label_remark_cut(&screen->remarks, CHART_MOST_ROWS, count, "rows");
	return at_most(count, CHART_MOST_ROWS);
}

static void draw_bar(struct screen *screen, const struct scale *scale, double value, size_t width)
{
	size_t zero = (size_t)(scale_place(scale, 0) * (double)width + 0.5);
	size_t end = (size_t)(scale_place(scale, value) * (double)width + 0.5);

	if (!is_known(value) || value == 0)
		return;
	screen_move(screen, screen->column + at_most(zero, end));
	screen_style(screen, SGR_DATA);
	if (end == zero)
		screen_put(screen, "▏", '|', 1);
	screen_put(screen, "█", '#', end < zero ? zero - end : end - zero);
	screen_style(screen, NULL);
}

void terminal_bars(struct screen *screen, const struct bar_list *chart)
{
	size_t count = rows_shown(screen, chart->bar_count);
	struct scale scale = bars_scale(chart, count);
	size_t most = screen->terminal.width * 3 / 10;
	size_t widths[3] = { 0 }; /* of the names, the values and the remarks */
	size_t left;
	size_t room;

	for (size_t i = 0; i < count; i++) {
		size_t own[] = { label_width(chart->bars[i].name, most), 0,
				 label_width(chart->bars[i].remark, most) };

		label_add_value(&screen->words, chart->bars[i].value, NULL);
		own[1] = screen->words.length;
		text_truncate(&screen->words, 0);
		for (size_t j = 0; j < ARRAY_SIZE(widths); j++)
			widths[j] = own[j] > widths[j] ? own[j] : widths[j];
	}
	left = SCREEN_INDENT + widths[0] + TABLE_GAP + widths[1] + 1;
	room = screen->terminal.width -
	       at_most(left + widths[2] + TABLE_GAP, screen->terminal.width - 1);
	screen_say_axis(screen, &chart->value);
	for (size_t i = 0; i < count; i++) {
		screen_move(screen, SCREEN_INDENT);
		label_add(&screen->words, chart->bars[i].name, most);
		screen_words(screen, NULL);
		label_add_value(&screen->words, chart->bars[i].value, NULL);
		screen_words_before(screen, left - 1, NULL);
		screen_move(screen, left);
		draw_bar(screen, &scale, chart->bars[i].value, room);
		screen_move(screen, left + room + TABLE_GAP);
		label_add(&screen->words, chart->bars[i].remark, most);
		screen_words(screen, SGR_FAINT);
		screen_end_line(screen);
	}
}

void terminal_table(struct screen *screen, const struct chart_table *table)
{
	size_t rows = rows_shown(screen, table->row_count);
	struct table_layout layout;

	reduce_table(table, rows, screen->terminal.width - SCREEN_INDENT, &layout,
		     &screen->remarks);
	for (size_t row = 0; row <= rows; row++) {
		size_t start = SCREEN_INDENT;

		for (size_t column = 0; column < layout.count; column++) {
			size_t width = layout.widths[column];

			screen_move(screen, start);
			label_add(&screen->words, table_text(table, row, column), width);
			screen_words_before(screen,
					    table->columns[column].numeric ? start + width : 0,
					    row ? NULL : SGR_FAINT);
			start += width + TABLE_GAP;
		}
		screen_end_line(screen);
	}
}

static void draw_box(struct screen *screen, const struct distributions *chart,
		     const struct box *box, const struct scale *scale, size_t width)
{
	size_t least = scale_part(scale, box->least, width);
	size_t low = scale_part(scale, box->low, width);
	/* An interval without an end runs to the edge. */
	size_t high = is_known(box->high) ? scale_part(scale, box->high, width) : width;
	size_t most = scale_part(scale, box->most, width);

	screen_style(screen, SGR_DATA);
	for (size_t i = 0; i < width; i++) {
		screen_move(screen, SCREEN_INDENT + i);
		if (i == scale_part(scale, box->middle, width))
			screen_put(screen, "█", 'O', 1);
		else if (chart->has_reference && i == scale_part(scale, chart->reference, width))
			screen_put(screen, "│", '|', 1);
		else if (i >= low && i <= high)
			screen_put(screen, "▒", '=', 1);
		else if (i >= least && i <= most)
			screen_put(screen, "─", '-', 1);
	}
	screen_style(screen, NULL);
	screen_end_line(screen);
}

int terminal_distributions(struct screen *screen, const struct distributions *chart)
{
	size_t count = rows_shown(screen, chart->row_count);
	struct scale scale = distributions_scale(chart, count);
	size_t width = screen->terminal.width - 2 * SCREEN_INDENT;
	int err = 0;

	for (size_t i = 0; !err && i < count; i++) {
		const struct distribution *row = &chart->rows[i];
		struct box box;

		err = reduce_distribution(row, &box);
		if (label_add(&screen->words, row->name, at_most(width, LABEL_WIDTH)))
			text_add(&screen->words, ": ");
		box_describe(&screen->words, &box, chart->value.unit);
		text_add(&screen->words, row->remark ? ", " : "");
		label_add(&screen->words, row->remark, at_most(width, LABEL_WIDTH));
		screen_say(screen, SCREEN_INDENT, NULL);
		if (is_known(box.middle))
			draw_box(screen, chart, &box, &scale, width);
		vec_free(&box.samples);
	}
	screen_x_axis(screen, &chart->value, &scale, SCREEN_INDENT, width);
	return err;
}
