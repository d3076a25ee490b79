/* SPDX-License-Identifier: MIT */
/* A macro can only begin a statement, so any other bar is left to be the assembler's "or". */
#include "bench/macros.h"

#include <string.h>

#include "base/error.h"
#include "base/match.h"
#include "base/number.h"

#define BLANKS " \t\r"
#define DIGITS "0123456789"

enum {
	LONGEST_NOP = 15
};

struct expander {
	const struct isa *isa;
	const char *source;
	const char *at;
	struct text *out;
};

static int complain(const struct expander *expander, const char *place, const char *complaint)
{
	size_t line = 1;

	for (const char *at = expander->source; at < place; at++)
		line += *at == '\n';
	return error_set(
		ENOEXEC, "line %zu, at '%.*s': %s", line,
		(int)strnlen(place, strcspn(place, "\r\n") < 40 ? strcspn(place, "\r\n") : 40),
		place, complaint);
}

static const char *skip_blanks(const char *at)
{
	return at + strspn(at, BLANKS);
}

static int add_nop(struct expander *expander)
{
	const char *start = expander->at++;
	const size_t unit = expander->isa->unit;
	struct text nop = { 0 };
	uint64_t size;
	int err;

	if (number_scan_u64(&expander->at, 10, &size) || !size || size > LONGEST_NOP ||
	    (unit > 1 && size != unit))
		return complain(expander, start,
				unit > 1 ? "a NOP has 4 bytes" : "a NOP has 1 to 15 bytes");
	expander->isa->pad(&nop, size);
	for (size_t i = 0; i < nop.length; i++)
		text_printf(expander->out, "%s%u", i ? "," : ".byte ", (uint8_t)nop.bytes[i]);
	text_add_char(expander->out, ';');
	err = text_check(&nop);
	text_free(&nop);
	return err;
}

/* What follows "n*|", or NULL if that is not at @at. */
static const char *find_body(const char *at)
{
	const size_t digits = strspn(at, DIGITS);

	at = skip_blanks(at + digits);
	if (!digits || *at != '*')
		return NULL;
	at = skip_blanks(at + 1);
	return *at == '|' ? at + 1 : NULL;
}

/* Whether the bar at @at, within a statement, ends a repetition: no operand follows it. */
static bool closes(const struct expander *expander, const char *at)
{
	at = skip_blanks(at + 1);
	return strchr(";\n|", *at) || match_has_prefix(at, expander->isa->comment) ||
	       find_body(at) || !strchr(at, '|');
}

/* The length of a comment, a string or a character constant, in which nothing is a macro. */
static size_t opaque_length(const char *at)
{
	const char *end = at + 1;

	if (match_has_prefix(at, "/*")) {
		end = strstr(at + 2, "*/");
		return end ? (size_t)(end + 2 - at) : strlen(at);
	}
	if (*at == '\'' && at[1] && at[1] != '\n')
		return at[2] == '\'' ? 3 : 2;
	if (*at != '"')
		return 1;
	while (*end && *end != '"' && *end != '\n')
		end += *end == '\\' && end[1] ? 2 : 1;
	return (size_t)(end - at) + (*end == '"');
}

/* Makes @count copies of what was added since @start. Only the first keeps its line breaks. */
static void repeat(struct text *out, size_t start, uint64_t count)
{
	const size_t length = out->length - start;
	size_t breaks = 0;

	for (size_t i = 0; i < length; i++)
		breaks += out->bytes[start + i] == '\n';
	if (!count) {
		text_truncate(out, start);
		text_add_repeated(out, '\n', breaks);
	}
	for (uint64_t copy = 1; copy < count; copy++) {
		for (size_t i = 0; i < length; i++) {
			const char c = out->bytes[start + i];

			text_add_char(out, (char)(c == '\n' ? ';' : c));
		}
	}
}

static int expand(struct expander *expander, unsigned int depth);

/* NOLINTNEXTLINE(misc-no-recursion) */
static int add_repetition(struct expander *expander, unsigned int depth)
{
	const char *start = expander->at;
	struct text *out = expander->out;
	const size_t before = out->length;
	uint64_t count;
	int err;

	if (depth == MACROS_DEEPEST)
		return complain(expander, start, "repetitions can be 32 deep at most");
	if (number_scan_u64(&expander->at, 10, &count))
		count = UINT64_MAX;
	expander->at = find_body(start);
	err = expand(expander, depth + 1);
	if (err)
		return err;
	if (*expander->at != '|')
		return complain(expander, start, "the repetition lacks its closing '|'");
	expander->at++;
	text_add_char(out, ';');
	if ((double)before + (double)count * (double)(out->length - before) > MACROS_LONGEST)
		return complain(expander, start, "that makes over 64 MiB of text; repeat it less");
	repeat(out, before, count);
	return 0;
}

/* Goes on to the end of the source, or with a @depth to the bar that ends the repetition. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static int expand(struct expander *expander, unsigned int depth)
{
	bool begins_statement = true;
	int err = 0;

	while (!err && *expander->at) {
		const char *at = expander->at;

		if (begins_statement && *at == '|' && strspn(at + 1, DIGITS)) {
			err = add_nop(expander);
		} else if (begins_statement && find_body(at)) {
			err = add_repetition(expander, depth);
		} else if (depth && *at == '|' && (begins_statement || closes(expander, at))) {
			break;
		} else if (match_has_prefix(at, expander->isa->comment)) {
			expander->at += strcspn(at, "\n");
		} else {
			expander->at += opaque_length(at);
			if (*at != '\r')
				text_add_bytes(expander->out, at, (size_t)(expander->at - at));
			if (!strchr(BLANKS, *at))
				begins_statement = strchr(";:\n", *at);
		}
	}
	return err;
}

int macros_expand(const struct isa *isa, const char *source, struct text *out)
{
	struct expander expander = { isa, source, source, out };
	const int err = expand(&expander, 0);

	return err ? err : text_check(out);
}
