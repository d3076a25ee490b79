/* SPDX-License-Identifier: MIT */
#include "format/escape.h"

#include <string.h>

#include "base/match.h"

/* wcwidth() needs a locale. These are the large blocks of marks, East Asian scripts and emoji. */
static const struct {
	uint32_t first;
	uint32_t last;
	size_t width;
} unusual_widths[] = {
	{ 0x0300, 0x036f, 0 },	 { 0x1100, 0x115f, 2 },	  { 0x200b, 0x200f, 0 },
	{ 0x2e80, 0xa4cf, 2 },	 { 0xac00, 0xd7a3, 2 },	  { 0xf900, 0xfaff, 2 },
	{ 0xfe00, 0xfe0f, 0 },	 { 0xfe30, 0xfe6f, 2 },	  { 0xff01, 0xff60, 2 },
	{ 0xffe0, 0xffe6, 2 },	 { 0x1f300, 0x1f64f, 2 }, { 0x1f680, 0x1f6ff, 2 },
	{ 0x1f900, 0x1faff, 2 }, { 0x20000, 0x3fffd, 2 },
};

size_t utf8_decode(const char *bytes, size_t length, uint32_t *code)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	uint32_t lead = (unsigned char)bytes[0];
	size_t size = 2 + (size_t)(lead >= 0xe0) + (size_t)(lead >= 0xf0);

	*code = lead;
	if (lead < 0x80)
		return 1;
	if (lead < 0xc0 || lead > 0xf4 || size > length)
		return 0;

	*code = lead & (0x7fU >> size);
	for (size_t i = 1; i < size; i++) {
		uint32_t byte = (unsigned char)bytes[i];

		if ((byte & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (byte & 0x3f);
	}
	if (*code < least[size] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return size;
}

static size_t code_width(uint32_t code)
{
	for (size_t i = 0; i < ARRAY_SIZE(unusual_widths) && code >= unusual_widths[i].first; i++)
		if (code <= unusual_widths[i].last)
			return unusual_widths[i].width;
	return 1;
}

size_t utf8_width(const char *bytes, size_t length)
{
	size_t at = 0;
	size_t width;

	while (at < length && (unsigned char)bytes[at] < 0x80)
		at++;
	for (width = at; at < length;) {
		uint32_t code;
		size_t size = utf8_decode(bytes + at, length - at, &code);

		width += size ? code_width(code) : 1;
		at += size ? size : 1;
	}
	return width;
}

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

/* Escapes the start of @bytes, and returns how many of them that took. */
static size_t add_escape(struct text *text, const char *bytes, size_t length, bool in_json)
{
	static const char specials[] = "\n\r\t\"\\";
	static const char *const escapes[] = { "\\n", "\\r", "\\t", "\\\"", "\\\\" };
	const char *special = memchr(specials, bytes[0], ARRAY_SIZE(escapes));
	uint32_t code = 0;
	const size_t size = in_json ? utf8_decode(bytes, length, &code) : 0;

	if (special)
		text_add(text, escapes[special - specials]);
	else if (size)
		text_printf(text, "\\u%04x", code);
	else
		text_printf(text, in_json ? "\\\\x%02x" : "\\x%02x", (unsigned char)bytes[0]);
	return size ?: 1;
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
