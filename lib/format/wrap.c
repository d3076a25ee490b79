/* SPDX-License-Identifier: MIT */
#include "format/wrap.h"

#include <string.h>

#include "format/escape.h"
#include "format/utf8.h"

/* Adds a word after @spaces, and returns the width of both. */
static size_t add_word(struct text *text, size_t spaces, const char *word, size_t length)
{
	size_t start = text->length;

	text_add_repeated(text, ' ', spaces);
	escape_plain_bytes(text, word, length);
	return utf8_width(text_string(text) + start, text->length - start);
}

void wrap_add(struct text *text, const char *string, size_t column, size_t indent, size_t width)
{
	while (*string) {
		size_t spaces = strspn(string, " ");
		const char *word = string + spaces;
		size_t length = strcspn(word, " \n");
		size_t start = text->length;
		size_t former = column;

		if (length)
			column += add_word(text, column ? spaces : indent + spaces, word, length);
		if (length && column > width && former > indent) {
			text_truncate(text, start);
			text_add_char(text, '\n');
			column = add_word(text, indent, word, length);
		}
		string = word + length;
		if (*string == '\n' && *++string) {
			text_add_char(text, '\n');
			column = 0;
		}
	}
	text_add_char(text, '\n');
}
