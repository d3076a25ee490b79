/* SPDX-License-Identifier: MIT */
/* Splits a flat JSON object in place, which is several times faster than building a tree. */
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

char *json_take_string(char *at, char **out)
{
	static const char letters[] = "\"\\/bfnrt";
	char *to = *out;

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
	*to++ = '\0';
	*out = to;
	return at + 1;
}

static char *take_nested(char *at, struct saved_member *member)
{
	char *out = at;
	size_t depth = 0;

	member->text = *at == '[' ? at : NULL;
	do {
		if (*at == '"') {
			at = json_take_string(at, &out);
			member->items++;
		} else if (*at) {
			depth += *at == '[' || *at == '{';
			depth -= *at == ']' || *at == '}';
			at++;
		} else {
			return NULL;
		}
	} while (at && depth);
	if (!member->items)
		member->text = NULL;
	return at;
}

/* A literal moves back over its colon, to make room for its NUL. It may have a decimal comma. */
static char *take_value(char *at, struct saved_member *member)
{
	char *out = at - 1;

	member->text = out;
	member->is_quoted = *at == '"';
	if (member->is_quoted)
		return json_take_string(at, &out);
	if (*at == '[' || *at == '{')
		return take_nested(at, member);
	while (*at > ' ' && *at != '}' && (*at != ',' || (at[1] >= '0' && at[1] <= '9')))
		*out++ = *at++;
	*out = '\0';
	if (out == member->text)
		return NULL;
	if (!strcmp(member->text, "null"))
		member->text = NULL;
	return at;
}

int json_line_split(struct hwt_reader *reader)
{
	char *at = skip_blanks(reader->input.line);

	do {
		struct saved_member member = { 0 };
		char *out = at = skip_blanks(at + 1);

		member.name = out;
		at = *at == '"' ? json_take_string(at, &out) : NULL;
		at = at ? skip_blanks(at) : NULL;
		at = at && *at == ':' ? take_value(skip_blanks(at + 1), &member) : NULL;
		at = at ? skip_blanks(at) : NULL;
		if (!at || !*at)
			return error_set(EBADMSG, "the record is cut short, or is not JSON");
		if (vec_push(&reader->members, member))
			return -ENOMEM;
	} while (*at == ',');
	if (*at != '}' || *skip_blanks(at + 1))
		return error_set(EBADMSG, "the line is not one JSON object");
	return 0;
}
