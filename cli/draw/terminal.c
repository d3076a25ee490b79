/* SPDX-License-Identifier: MIT */
#include "draw/terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <string.h>

#include "base/error.h"
#include "draw/label.h"
#include "format/output.h"
#include "format/utf8.h"
#include "format/wrap.h"

static bool locale_is_utf8(void)
{
	locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
	bool is_utf8 = locale && strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;

	if (locale)
		freelocale(locale);
	return is_utf8;
}

struct draw_terminal draw_terminal_of(int fd)
{
	struct draw_terminal terminal = { .width = 80, .unicode = locale_is_utf8() };

	output_probe_terminal(fd, &terminal.width, &terminal.colour);
	return terminal;
}

void screen_style(struct screen *screen, const char *sgr)
{
	if (screen->terminal.colour)
		text_printf(screen->out, "\033[%sm", sgr ? sgr : "0");
}

void screen_move(struct screen *screen, size_t column)
{
	if (column > screen->column) {
		screen->spaces += column - screen->column;
		screen->column = column;
	}
}

static void pay_spaces(struct screen *screen)
{
	text_add_repeated(screen->out, ' ', screen->spaces);
	screen->spaces = 0;
}

void screen_put(struct screen *screen, const char *unicode, char ascii, size_t count)
{
	for (; count && screen->column < screen->terminal.width; count--, screen->column++) {
		pay_spaces(screen);
		if (screen->terminal.unicode && unicode)
			text_add(screen->out, unicode);
		else
			text_add_char(screen->out, ascii);
	}
}

void screen_words(struct screen *screen, const char *sgr)
{
	if (screen->words.length && screen->column < screen->terminal.width) {
		pay_spaces(screen);
		if (sgr)
			screen_style(screen, sgr);
		screen->column += label_add(screen->out, text_string(&screen->words),
					    screen->terminal.width - screen->column);
		if (sgr)
			screen_style(screen, NULL);
	}
	text_truncate(&screen->words, 0);
}

void screen_words_before(struct screen *screen, size_t column, const char *sgr)
{
	size_t width = utf8_width(text_string(&screen->words), screen->words.length);

	screen_move(screen, column - at_most(width, column));
	screen_words(screen, sgr);
}

void screen_end_line(struct screen *screen)
{
	text_add_char(screen->out, '\n');
	screen->column = screen->spaces = 0;
}

void screen_say(struct screen *screen, size_t indent, const char *sgr)
{
	if (!screen->words.length)
		return;
	if (sgr)
		screen_style(screen, sgr);
	wrap_add(screen->out, text_string(&screen->words), 0, indent, screen->terminal.width);
	text_truncate(screen->out, screen->out->length - (screen->out->length > 0));
	if (sgr)
		screen_style(screen, NULL);
	screen_end_line(screen);
	text_truncate(&screen->words, 0);
}

void screen_say_axis(struct screen *screen, const struct chart_axis *axis)
{
	label_add_axis(&screen->words, axis);
	screen_say(screen, SCREEN_INDENT, SGR_FAINT);
}

void screen_name_x_axis(struct screen *screen, const struct chart_axis *axis, size_t left,
			size_t width)
{
	label_add_axis(&screen->words, axis);
	if (!screen->words.length)
		return;
	screen_words_before(screen, left + at_most((width + screen->words.length) / 2, width),
			    SGR_FAINT);
	screen_end_line(screen);
}

void screen_x_axis(struct screen *screen, const struct chart_axis *axis, const struct scale *scale,
		   size_t left, size_t width)
{
	struct ticks ticks;

	scale_ticks_across(scale, width, &ticks);
	screen_move(screen, left);
	screen_style(screen, SGR_FAINT);
	for (size_t i = 0; i < ticks.count; i++) {
		size_t column = left + scale_part(scale, ticks.at[i].value, width);

		if (column < screen->column)
			continue;
		screen_put(screen, "─", '-', column - screen->column);
		screen_put(screen, "┬", '+', 1);
	}
	screen_put(screen, "─", '-', left + width - screen->column);
	screen_style(screen, NULL);
	screen_end_line(screen);

	for (size_t i = 0; i < ticks.count; i++) {
		size_t length = strlen(ticks.at[i].label);
		size_t middle = left + scale_part(scale, ticks.at[i].value, width);
		size_t end = at_most(middle + (length + 1) / 2, screen->terminal.width);

		if (end <= screen->column + length)
			continue;
		text_add(&screen->words, ticks.at[i].label);
		screen_words_before(screen, end, NULL);
	}
	screen_end_line(screen);
	screen_name_x_axis(screen, axis, left, width);
}

static void say(struct screen *screen, const char *string, size_t indent, const char *sgr)
{
	label_add(&screen->words, string, LABEL_PARAGRAPH_WIDTH);
	screen_say(screen, indent, sgr);
}

static int draw_body(struct screen *screen, const struct chart *chart)
{
	switch (chart->kind) {
	case CHART_HEAT_MAP:
		return terminal_heat_map(screen, &chart->heat_map);
	case CHART_HISTOGRAM:
		return terminal_histogram(screen, &chart->histogram);
	case CHART_SERIES:
		return terminal_series(screen, &chart->series);
	case CHART_BARS:
		terminal_bars(screen, &chart->bars);
		break;
	case CHART_TABLE:
		terminal_table(screen, &chart->table);
		break;
	case CHART_DISTRIBUTIONS:
		return terminal_distributions(screen, &chart->distributions);
	}
	return 0;
}

static int draw_chart(struct screen *screen, const struct chart *chart)
{
	int err = 0;

	screen_end_line(screen);
	say(screen, chart->title, 0, SGR_BOLD);
	say(screen, chart->caption, 0, SGR_FAINT);
	screen_end_line(screen);
	if (chart_is_empty(chart))
		text_add(&screen->remarks, LABEL_NO_DATA);
	else
		err = draw_body(screen, chart);
	say(screen, text_string(&screen->remarks), SCREEN_INDENT, SGR_FAINT);
	text_truncate(&screen->remarks, 0);
	return err;
}

static void draw_facts(struct screen *screen, const struct chart_page *page)
{
	size_t most = screen->terminal.width / 2;
	size_t widest = 0;

	for (size_t i = 0; i < page->fact_count; i++) {
		size_t width = label_width(page->facts[i].name, most);

		if (width > widest)
			widest = width;
	}
	for (size_t i = 0; i < page->fact_count; i++) {
		const struct page_fact *fact = &page->facts[i];

		if (!i)
			screen_end_line(screen);
		screen_move(screen, SCREEN_INDENT);
		label_add(&screen->words, fact->name, most);
		screen_words(screen, SGR_FAINT);
		screen_move(screen, SCREEN_INDENT + widest + 2);
		label_add(&screen->words, fact->value ? fact->value : LABEL_MISSING,
			  SCREEN_MOST_WIDTH);
		screen_words(screen, NULL);
		screen_end_line(screen);
	}
}

int draw_text(struct text *out, const struct chart_page *page, const struct draw_terminal *terminal)
{
	const unsigned int mark = shortage_mark();
	struct screen screen = { .out = out, .terminal = *terminal };
	int err = 0;

	screen.terminal.width = at_most(terminal->width, SCREEN_MOST_WIDTH);
	if (terminal->width < SCREEN_LEAST_WIDTH)
		screen.terminal.width = SCREEN_LEAST_WIDTH;
	say(&screen, page->title, 0, SGR_BOLD);
	say(&screen, page->subtitle, 0, SGR_FAINT);
	draw_facts(&screen, page);
	for (size_t i = 0; i < page->warning_count; i++) {
		text_add(out, i ? "" : "\n");
		text_add(&screen.words, "Warning: ");
		say(&screen, page->warnings[i], 0, SGR_WARNING);
	}
	for (size_t i = 0; !err && i < page->chart_count; i++)
		err = draw_chart(&screen, &page->charts[i]);
	for (size_t i = 0; i < page->note_count; i++) {
		text_add(out, i ? "" : "\n");
		say(&screen, page->notes[i], 0, NULL);
	}
	out->failed |= screen.words.failed || screen.remarks.failed;
	text_free(&screen.words);
	text_free(&screen.remarks);
	return shortage_check(mark, err ? err : text_check(out));
}
