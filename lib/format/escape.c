/* SPDX-License-Identifier: MIT */
#include "format/escape.h"

#include <string.h>

#include "base/match.h"
#include "format/utf8.h"

/* Beside C0 and C1, the characters that break a line or turn the direction of what follows. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* The length of the start of @bytes that needs no escape. */
static inline size_t harmless_length(const char *bytes, size_t length, bool in_json)
{
	size_t at = 0;

	while (at < length) {
		uint32_t code = (unsigned char)bytes[at];
		size_t size = 1;

		if (code < ' ' || code > '~') {
			size = utf8_decode(bytes + at, length - at, &code);
			if (!size || is_control(code))
				break;
		} else if (in_json && (code == '"' || code == '\\')) {
			break;
		}
		at += size;
	}
	return at;
}

static void add_hex(struct text *text, const char *prefix, uint32_t value, unsigned int digits)
{
	text_add(text, prefix);
	while (digits--)
		text_add_char(text, "0123456789abcdef"[value >> 4 * digits & 0xf]);
}

static const char *short_escape(char c)
{
	switch (c) {
	case '\n':
		return "\\n";
	case '\r':
		return "\\r";
	case '\t':
		return "\\t";
	case '"':
		return "\\\"";
	case '\\':
		return "\\\\";
	default:
		return NULL;
	}
}

/* Escapes the start of @bytes, and returns how many of them that took. */
static size_t add_escape(struct text *text, const char *bytes, size_t length, bool in_json)
{
	const char *known = short_escape(bytes[0]);
	uint32_t code;
	size_t size;

	if (known) {
		text_add(text, known);
		return 1;
	}
	size = in_json ? utf8_decode(bytes, length, &code) : 0;
	if (size) {
		add_hex(text, "\\u", code, 4);
		return size;
	}
	add_hex(text, in_json ? "\\\\x" : "\\x", (unsigned char)bytes[0], 2);
	return 1;
}

static inline void escape(struct text *text, const char *bytes, size_t length, bool in_json)
{
	for (size_t at = 0; at < length;) {
		size_t harmless = harmless_length(bytes + at, length - at, in_json);

		text_add_bytes(text, bytes + at, harmless);
		at += harmless;
		if (at < length)
			at += add_escape(text, bytes + at, length - at, in_json);
	}
}

void escape_plain_bytes(struct text *text, const char *bytes, size_t length)
{
	escape(text, bytes, length, false);
}

void escape_plain(struct text *text, const char *string)
{
	escape_plain_bytes(text, string, strlen(string));
}

void escape_json(struct text *text, const char *string)
{
	escape(text, string, strlen(string), true);
}

void escape_json_quoted(struct text *text, const char *string)
{
	text_add_char(text, '"');
	escape_json(text, string);
	text_add_char(text, '"');
}

void escape_markup(struct text *text, const char *string)
{
	static const struct {
		const char *bytes;
		const char *entity;
	} specials[] = {
		{ "&", "&amp;" },
		{ "<", "&lt;" },
		{ ">", "&gt;" },
		{ "\"", "&quot;" },
		{ "'", "&#39;" },
		/* U+FFFE and U+FFFF are valid UTF-8, but XML forbids them. */
		{ "\xef\xbf\xbe", "&#xfffd;" },
		{ "\xef\xbf\xbf", "&#xfffd;" },
	};
	const char *start = string;

	while (*(string += strcspn(string, "&<>\"'\xef"))) {
		size_t i = 0;

		while (i < ARRAY_SIZE(specials) && !match_has_prefix(string, specials[i].bytes))
			i++;
		if (i == ARRAY_SIZE(specials)) {
			string++;
			continue;
		}
		escape_plain_bytes(text, start, (size_t)(string - start));
		text_add(text, specials[i].entity);
		start = string += strlen(specials[i].bytes);
	}
	escape_plain(text, start);
}

/* Quotes the end of the text where it stands, working backwards. */
static void quote_from(struct text *text, size_t start)
{
	size_t from = text->length;
	size_t quotes = 2;
	size_t to;

	for (size_t i = start; i < from; i++)
		quotes += text->bytes[i] == '"';
	text_add_repeated(text, '"', quotes);
	if (text->failed)
		return;

	for (to = text->length - 1; from > start;) {
		char c = text->bytes[--from];

		text->bytes[--to] = c;
		if (c == '"')
			text->bytes[--to] = c;
	}
	text->bytes[start] = '"';
}

void escape_quote_field(struct text *text, size_t start, const char *separator)
{
	for (size_t i = start; i < text->length; i++) {
		const char *rest = text->bytes + i;

		if (*rest == '"' || (*separator && *rest == *separator &&
				     strncmp(rest, separator, strlen(separator)) == 0)) {
			quote_from(text, start);
			return;
		}
	}
}

void escape_csv(struct text *text, const char *string)
{
	char first = string[strspn(string, " ")];
	size_t start = text->length;

	/* A text's own apostrophe is guarded too, so that a reader can always take one off. */
	if (first && strchr("=+-@'", first))
		text_add_char(text, '\'');
	escape_plain(text, string);

	/* Spreadsheets in much of the world split at semicolons. */
	if (strpbrk(string, ",;\""))
		quote_from(text, start);
}
