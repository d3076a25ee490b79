/* SPDX-License-Identifier: MIT */
/* Splits JSON in place, which is several times faster than building a tree. */
#include "saved/reader.h"

static char *skip_blanks(char *at)
{
	while (*at == ' ' || *at == '\t')
		at++;
	return at;
}

static bool take_hex(char **at, uint64_t *code)
{
	char digits[5] = { 0 };

	if (strnlen(*at, 4) < 4)
		return false;
	memcpy(digits, *at, 4);
	*at += 4;
	return !number_parse_u64(digits, 16, code);
}

/* Converts what follows "\u" to UTF-8, which is never longer. */
static bool take_code(char **at, char **out)
{
	uint64_t code;
	uint64_t low;
	int more;

	if (!take_hex(at, &code) || !code)
		return false;
	if (code >> 10 == 0x36 && !strncmp(*at, "\\u", 2)) {
		*at += 2;
		if (!take_hex(at, &low) || low >> 10 != 0x37)
			return false;
		code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
	}
	more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	*(*out)++ = (char)(more ? 0xff80U >> more | code >> 6 * more : code);
	while (more--)
		*(*out)++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return true;
}

/* Moves the string whose quote is at @at to @to. Returns what follows it, or NULL. */
static char *take_string(char *at, char *to)
{
	static const char letters[] = "\"\\/bfnrt";

	for (at++; *at != '"';) {
		const char *letter;

		if (!*at)
			return NULL;
		if (*at != '\\') {
			*to++ = *at++;
			continue;
		}
		letter = at[1] ? strchr(letters, at[1]) : NULL;
		if (!letter && at[1] != 'u')
			return NULL;
		at += 2;
		if (letter)
			*to++ = "\"\\/\b\f\n\r\t"[letter - letters];
		else if (!take_code(&at, &to))
			return NULL;
	}
	*to = '\0';
	return at + 1;
}

static char *skip_nested(char *at)
{
	bool is_quoted = false;
	size_t depth = 0;

	for (; *at; at++) {
		is_quoted ^= *at == '"';
		if (is_quoted)
			at += *at == '\\' && at[1];
		else if (*at == '[' || *at == '{')
			depth++;
		else if ((*at == ']' || *at == '}') && !--depth)
			return at + 1;
	}
	return NULL;
}

/*
 * A literal moves back over the character before it, to make room for its NUL. In an object it may
 * have a decimal comma, as perf writes in some locales.
 */
static char *take_value(char *at, char closer, struct saved_member *member)
{
	char *out = at - 1;

	if (*at == '[' || *at == '{') {
		member->nested = at;
		return skip_nested(at);
	}
	member->text = out;
	member->is_quoted = *at == '"';
	if (member->is_quoted)
		return take_string(at, out);
	while (*at > ' ' && *at != closer &&
	       (*at != ',' || (closer == '}' && at[1] >= '0' && at[1] <= '9')))
		*out++ = *at++;
	*out = '\0';
	if (out == member->text)
		return NULL;
	if (!strcmp(member->text, "null"))
		member->text = NULL;
	return at;
}

struct json_cursor json_enter(char *nested, char opener)
{
	struct json_cursor cursor = { .closer = opener == '[' ? ']' : '}' };

	if (nested && *nested == opener) {
		cursor.at = skip_blanks(nested + 1);
		/* Then the first member is read like any other. */
		if (*cursor.at != cursor.closer)
			*--cursor.at = ',';
	}
	return cursor;
}

bool json_next(struct json_cursor *cursor, struct saved_member *member)
{
	char *at = cursor->at;

	if (!at || *at != ',')
		return false;
	at = skip_blanks(at + 1);
	*member = (struct saved_member){ .name = "" };
	if (cursor->closer == '}') {
		member->name = at;
		at = *at == '"' ? take_string(at, at) : NULL;
		at = at ? skip_blanks(at) : NULL;
		at = at && *at == ':' ? skip_blanks(at + 1) : NULL;
	}
	at = at ? take_value(at, cursor->closer, member) : NULL;
	at = at ? skip_blanks(at) : NULL;
	cursor->at = at && *at ? at : NULL;
	return cursor->at;
}

int json_line_split(struct hwt_reader *reader)
{
	struct json_cursor line = json_enter(skip_blanks(reader->input.line), '{');

	for (struct saved_member member; json_next(&line, &member);) {
		if (vec_push(&reader->members, member))
			return -ENOMEM;
	}
	if (!line.at)
		return error_set(EBADMSG, "the record is cut short, or is not JSON");
	if (!json_has_ended(&line) || *skip_blanks(line.at + 1))
		return error_set(EBADMSG, "the line is not one JSON object");
	return 0;
}
