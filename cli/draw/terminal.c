/* SPDX-License-Identifier: MIT */
#include "draw/terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <string.h>

#include "format/escape.h"
#include "format/writer.h"

static bool locale_is_utf8(void)
{
	locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
	bool is_utf8 = locale && strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;

	if (locale)
		freelocale(locale);
	return is_utf8;
}

struct terminal_traits terminal_traits_of(int fd)
{
	struct terminal_traits terminal = { .width = 80, .unicode = locale_is_utf8() };

	terminal_probe(fd, &terminal.width, &terminal.colour);
	return terminal;
}

void terminal_style(struct text_canvas *term, const char *sgr)
{
	if (term->traits.colour)
		text_printf(term->out, "\033[%sm", sgr ? sgr : "0");
}

void terminal_move(struct text_canvas *term, size_t column)
{
	if (column > term->cursor) {
		term->spaces += column - term->cursor;
		term->cursor = column;
	}
}

static void write_spaces(struct text_canvas *term)
{
	text_add_repeated(term->out, ' ', term->spaces);
	term->spaces = 0;
}

void terminal_put(struct text_canvas *term, const char *unicode, char ascii, size_t count)
{
	for (; count && term->cursor < term->traits.width; count--, term->cursor++) {
		write_spaces(term);
		if (term->traits.unicode && unicode)
			text_add(term->out, unicode);
		else
			text_add_char(term->out, ascii);
	}
}

void terminal_flush(struct text_canvas *term, const char *sgr)
{
	if (term->label.length && term->cursor < term->traits.width) {
		write_spaces(term);
		if (sgr)
			terminal_style(term, sgr);
		term->cursor += label_add(term->out, text_string(&term->label),
					  term->traits.width - term->cursor);
		if (sgr)
			terminal_style(term, NULL);
	}
	text_truncate(&term->label, 0);
}

void terminal_flush_before(struct text_canvas *term, size_t column, const char *sgr)
{
	size_t width = utf8_width(text_string(&term->label), term->label.length);

	terminal_move(term, column - at_most(width, column));
	terminal_flush(term, sgr);
}

void terminal_end_line(struct text_canvas *term)
{
	text_add_char(term->out, '\n');
	term->cursor = term->spaces = 0;
}

void terminal_paragraph(struct text_canvas *term, size_t indent, const char *sgr)
{
	if (!term->label.length)
		return;
	if (sgr)
		terminal_style(term, sgr);
	wrap_add(term->out, text_string(&term->label), 0, indent, term->traits.width);
	text_truncate(term->out, term->out->length - (term->out->length > 0));
	if (sgr)
		terminal_style(term, NULL);
	terminal_end_line(term);
	text_truncate(&term->label, 0);
}

void terminal_axis_caption(struct text_canvas *term, const struct chart_axis *axis)
{
	label_add_axis(&term->label, axis);
	terminal_paragraph(term, TERMINAL_INDENT, SGR_FAINT);
}

void terminal_name_x_axis(struct text_canvas *term, const struct chart_axis *axis, size_t left,
			  size_t width)
{
	label_add_axis(&term->label, axis);
	if (!term->label.length)
		return;
	terminal_flush_before(term, left + at_most((width + term->label.length) / 2, width),
			      SGR_FAINT);
	terminal_end_line(term);
}

void terminal_x_axis(struct text_canvas *term, const struct chart_axis *axis,
		     const struct scale *scale, size_t left, size_t width)
{
	struct axis_ticks ticks;

	scale_ticks_across(scale, width, &ticks);
	terminal_move(term, left);
	terminal_style(term, SGR_FAINT);
	for (size_t i = 0; i < ticks.count; i++) {
		size_t column = left + scale_part(scale, ticks.at[i].value, width);

		if (column < term->cursor)
			continue;
		terminal_put(term, "─", '-', column - term->cursor);
		terminal_put(term, "┬", '+', 1);
	}
	terminal_put(term, "─", '-', left + width - term->cursor);
	terminal_style(term, NULL);
	terminal_end_line(term);

	for (size_t i = 0; i < ticks.count; i++) {
		size_t length = strlen(ticks.at[i].label);
		size_t middle = left + scale_part(scale, ticks.at[i].value, width);
		size_t end = at_most(middle + (length + 1) / 2, term->traits.width);

		if (end <= term->cursor + length)
			continue;
		text_add(&term->label, ticks.at[i].label);
		terminal_flush_before(term, end, NULL);
	}
	terminal_end_line(term);
	terminal_name_x_axis(term, axis, left, width);
}
