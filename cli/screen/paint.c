/* SPDX-License-Identifier: MIT */
#include "screen/paint.h"

#include <curses.h>
#include <langinfo.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "format/escape.h"

enum {
	TERMINAL_DEFAULT = -1
};

static const struct style_attributes {
	attr_t without_colour;
	attr_t with_colour;
	short foreground;
	short background;
} styles[STYLE_COUNT] = {
	[STYLE_PLAIN] = { A_NORMAL, A_NORMAL, TERMINAL_DEFAULT, TERMINAL_DEFAULT },
	[STYLE_STRONG] = { A_BOLD, A_BOLD, TERMINAL_DEFAULT, TERMINAL_DEFAULT },
	[STYLE_FAINT] = { A_DIM, A_DIM, TERMINAL_DEFAULT, TERMINAL_DEFAULT },
	[STYLE_ACCENT] = { A_BOLD, A_NORMAL, COLOR_CYAN, TERMINAL_DEFAULT },
	[STYLE_WARNING] = { A_NORMAL, A_NORMAL, COLOR_YELLOW, TERMINAL_DEFAULT },
	[STYLE_HEADING] = { A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_GREEN },
	[STYLE_SORTED] = { A_UNDERLINE | A_BOLD, A_NORMAL, COLOR_BLACK, COLOR_CYAN },
	[STYLE_SELECTED] = { A_REVERSE, A_REVERSE, TERMINAL_DEFAULT, TERMINAL_DEFAULT },
};

/* Global, since curses has only one screen. */
static bool is_set_up;
static bool has_colour;
static bool is_utf8;

static void set_up(void)
{
	const char *no_colour = getenv("NO_COLOR");

	is_set_up = true;
	is_utf8 = !strcmp(nl_langinfo(CODESET), "UTF-8");
	has_colour = !(no_colour && *no_colour) && has_colors() && start_color() == OK &&
		     use_default_colors() == OK;
	for (short style = 1; has_colour && style < STYLE_COUNT; style++)
		init_pair(style, styles[style].foreground, styles[style].background);
}

static void move_to(const struct paint_cursor *cursor)
{
	const struct style_attributes *attributes = &styles[cursor->style];

	move(cursor->y, cursor->x);
	attr_set(has_colour ? attributes->with_colour : attributes->without_colour,
		 (short)(has_colour ? cursor->style : 0), NULL);
}

int paint_screen_width(void)
{
	return COLS;
}

int paint_screen_height(void)
{
	return LINES;
}

void paint_begin(void)
{
	if (!is_set_up)
		set_up();
	erase();
}

void paint_end(void)
{
	refresh();
}

const char *paint_symbol(const char *fancy, const char *plain)
{
	return is_utf8 ? fancy : plain;
}

/* What is shown for a character, or for one byte of it. */
struct screen_glyph {
	wchar_t shown[sizeof("\\xNN")];
	int width;
	size_t bytes;
};

/* Terminals disagree on what joiners and selectors do to a width, so only accents may have none. */
static bool is_safe(uint32_t code, int width)
{
	if (iswcntrl(code) || (code > '~' && !is_utf8))
		return false;
	return width > 0 || (width == 0 && (code < 0x370 || iswalpha(code)));
}

static struct screen_glyph glyph_at(const char *text)
{
	static const char digits[] = "0123456789abcdef";
	static const char controls[] = { '\n', '\r', '\t' };
	const unsigned char byte = (unsigned char)*text;
	const char *named = memchr(controls, byte, sizeof(controls));
	uint32_t code;
	const size_t bytes = utf8_decode(text, strnlen(text, 4), &code);
	const int width = bytes ? wcwidth((wchar_t)code) : -1;

	if (is_safe(code, width))
		return (struct screen_glyph){ { (wchar_t)code }, width, bytes };
	if (named)
		return (struct screen_glyph){ { '\\', (wchar_t) "nrt"[named - controls] }, 2, 1 };
	return (struct screen_glyph){
		{ '\\', 'x', (wchar_t)digits[byte >> 4], (wchar_t)digits[byte & 15] }, 4, 1
	};
}

/* The end of the longest start of @text that fits in *@width columns, and the width of that. */
static const char *fit(const char *text, int *width)
{
	int used = 0;

	while (*text) {
		const struct screen_glyph glyph = glyph_at(text);

		if (used + glyph.width > *width)
			break;
		used += glyph.width;
		text += glyph.bytes;
	}
	*width = used;
	return text;
}

int paint_width(const char *text)
{
	int width = INT_MAX;

	fit(text, &width);
	return width;
}

static void paint_span(struct paint_cursor *cursor, const char *text, const char *end)
{
	move_to(cursor);
	while (text < end) {
		const struct screen_glyph glyph = glyph_at(text);

		if (cursor->x < COLS && cursor->x + glyph.width <= COLS)
			addwstr(glyph.shown);
		cursor->x += glyph.width;
		text += glyph.bytes;
	}
}

void paint_text(struct paint_cursor *cursor, const char *text)
{
	paint_span(cursor, text, text + strlen(text));
}

void paint_printf(struct paint_cursor *cursor, enum paint_style style, const char *format, ...)
{
	char text[128];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	cursor->style = style;
	paint_text(cursor, text);
}

static void pad_to(struct paint_cursor *cursor, int x)
{
	move_to(cursor);
	for (; cursor->x < x; cursor->x++) {
		if (cursor->x < COLS)
			addch(' ');
	}
}

void paint_left(struct paint_cursor *cursor, const char *text, int width)
{
	const int end = cursor->x + width;
	int room = width - 1;

	if (paint_width(text) <= width) {
		paint_text(cursor, text);
	} else if (width > 0) {
		paint_span(cursor, text, fit(text, &room));
		paint_text(cursor, paint_symbol("…", "$"));
	}
	pad_to(cursor, end);
}

void paint_right(struct paint_cursor *cursor, const char *text, int width)
{
	const int end = cursor->x + width;

	pad_to(cursor, end - paint_width(text));
	paint_left(cursor, text, end - cursor->x);
}

void paint_fill(struct paint_cursor *cursor)
{
	pad_to(cursor, COLS);
}

static const char *find_break(const char *text, int width)
{
	const char *end = fit(text, &width);
	const char *newline = memchr(text, '\n', (size_t)(end - text));
	const char *space = memrchr(text, ' ', (size_t)(end - text));

	if (newline)
		return newline;
	if (*end && *end != ' ' && space && space > text)
		return space;
	return end > text ? end : text + glyph_at(text).bytes;
}

int paint_paragraph(struct paint_cursor cursor, const char *text, int top, int bottom)
{
	int count = 0;

	for (; *text; count++) {
		const char *end = find_break(text, COLS - cursor.x);
		struct paint_cursor line = { cursor.y + count, cursor.x, cursor.style };

		if (line.y >= top && line.y < bottom)
			paint_span(&line, text, end);
		text = end + (*end == ' ' || *end == '\n');
	}
	return count;
}
