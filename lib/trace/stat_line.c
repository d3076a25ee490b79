/* SPDX-License-Identifier: MIT */
#include "trace/stat_line.h"

#include <errno.h>
#include <string.h>

#include "base/number.h"

/* ^Z ends a file from DOS. */
#define BLANKS " \t\x1a"
#define QUOTES "\"'"
#define SEPARATORS ",;|"
#define DIGITS "0123456789"

static const char byte_order_mark[] = "\xef\xbb\xbf";

static const char *skip_padding(const char *at)
{
	while (*at == ' ' || *at == '\t' || *at == '\x1a' || *at == '"' || *at == '\'')
		at++;
	return at;
}

static bool ends_field(const char *at)
{
	return strchr(BLANKS QUOTES SEPARATORS, *at);
}

static bool is_filler(const char *at)
{
	return !*at || !at[strspn(at, BLANKS QUOTES SEPARATORS)];
}

static bool has_open_quote(const char *line)
{
	char open = 0;

	for (; (line = strpbrk(line, QUOTES)); line++) {
		if (!open)
			open = *line;
		else if (*line == open)
			open = 0;
	}
	return open;
}

/* Reads a sign and the digits after it. */
static int scan_field(const char **at, bool *negative, uint64_t *magnitude)
{
	int err;

	*negative = **at == '-';
	*at += *negative || **at == '+';
	err = number_scan_u64(at, 10, magnitude);
	return err || ends_field(*at) ? err : -EINVAL;
}

/* Returns what is wrong, or NULL. */
static const char *parse_point(const char *line, struct hwt_point *point)
{
	const char *at = skip_padding(line);
	uint64_t magnitude;
	bool negative;
	int err = scan_field(&at, &negative, &point->time);

	if (err)
		return err == -ERANGE ? "the timestamp does not fit in 64 bits"
				      : "the timestamp is not a whole decimal number";
	if (negative)
		return "the timestamp is negative";

	at = skip_padding(at);
	if (*at && strchr(SEPARATORS, *at))
		at = skip_padding(at + 1);
	if (is_filler(at))
		return "the value is missing";

	err = scan_field(&at, &negative, &magnitude);
	if (err == -EINVAL)
		return "the value is not a whole decimal number";
	if (err || magnitude > (uint64_t)INT64_MAX + negative)
		return "the value does not fit in 64 bits with a sign";
	point->value = (int64_t)(negative ? -magnitude : magnitude);

	if (!is_filler(at))
		return "there are more than two fields";
	return has_open_quote(line) ? "a quote is not closed" : NULL;
}

static bool is_letter(char c)
{
	return (unsigned char)c >= 0x80 || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* A field that is a number makes the line a damaged point: "foo, 2" is no header. */
static bool is_words(const char *line)
{
	bool has_letter = false;

	for (const char *at = line; *at; at++) {
		if ((unsigned char)*at < ' ' && *at != '\t')
			return false;
		has_letter |= is_letter(at[0]) && (at == line || !strchr(DIGITS, at[-1]));
	}
	for (const char *field = line; *field; field += *field != 0) {
		const size_t length = strcspn(field, SEPARATORS "\t");

		if (strspn(field, DIGITS QUOTES " +-") >= length && strcspn(field, DIGITS) < length)
			return false;
		field += length;
	}
	return has_letter;
}

enum stat_line stat_line_parse(const char *line, size_t length, struct hwt_point *point,
			       const char **cause)
{
	if (memchr(line, 0, length)) {
		*cause = "there is a NUL byte";
		return STAT_LINE_DAMAGED;
	}
	/* On any line, since files that were joined have one at each seam. */
	while (!strncmp(line, byte_order_mark, strlen(byte_order_mark)))
		line += strlen(byte_order_mark);
	if (is_filler(line) || *skip_padding(line) == '#')
		return STAT_LINE_BLANK;

	*cause = parse_point(line, point);
	if (!*cause)
		return STAT_LINE_POINT;
	return is_words(line) ? STAT_LINE_WORDS : STAT_LINE_DAMAGED;
}
