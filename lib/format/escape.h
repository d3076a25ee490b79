/* SPDX-License-Identifier: MIT */
/*
 * Escapes, measures and wraps text from users, as UTF-8 whatever the locale. No control character
 * and no invalid UTF-8 gets through, and each field stays on its line.
 */
#pragma once

#include "base/text.h"

/* Adds @string with \n, \t, \r or \xNN in place of each byte that must not pass. */
void escape_plain(struct text *text, const char *string);
void escape_plain_bytes(struct text *text, const char *bytes, size_t length);

/* Adds the inside of a JSON string. JSON cannot hold an invalid byte: it becomes the text \xNN. */
void escape_json(struct text *text, const char *string);

/* Adds a JSON string with its quotes. */
void escape_json_quoted(struct text *text, const char *string);

/* As escape_plain(), for the text or a quoted attribute of XML and HTML. */
void escape_markup(struct text *text, const char *string);

/* Quotes what was added since @start as RFC 4180 does, if it holds @separator or a quote. */
void escape_quote_field(struct text *text, size_t start, const char *separator);

/* Adds a CSV field that no spreadsheet takes for a formula. */
void escape_csv(struct text *text, const char *string);

/* The length of the character that starts @bytes, or 0 if it is not valid. @length is not 0. */
size_t utf8_decode(const char *bytes, size_t length, uint32_t *code);

/* How many columns a terminal gives to valid text without control characters. */
size_t utf8_width(const char *bytes, size_t length);

/*
 * Adds @string, escaped and broken at spaces to end within @width, and a newline. The line so far
 * is @column wide, and further lines start at @indent. A newline in @string starts a line. No word
 * is split, so that a path or a command can be copied.
 */
void wrap_add(struct text *text, const char *string, size_t column, size_t indent, size_t width);
