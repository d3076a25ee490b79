/* SPDX-License-Identifier: MIT */
/* Each piece of a pattern turns the set of positions that were reached into the next such set. */
#include "event/table_pattern.h"

#include <stdint.h>
#include <string.h>

#include "base/match.h"

typedef uint64_t position_set;

struct matcher {
	const char *at; /* in the pattern */
	const char *text;
	size_t length;
	int depth;
	bool reads_all; /* even when no position is left */
	bool is_invalid;
};

static const struct {
	const char *name;
	const char *ranges;
} classes[] = {
	{ "[:xdigit:]", "09afAF" }, { "[:digit:]", "09" }, { "[:alnum:]", "09azAZ" },
	{ "[:alpha:]", "azAZ" },    { "[:upper:]", "AZ" }, { "[:lower:]", "az" },
};

static position_set match_alternatives(struct matcher *matcher, position_set from);

/* The positions of @from that hold a character from @low to @high. */
static position_set holding(const struct matcher *matcher, position_set from, char low, char high)
{
	position_set found = 0;

	for (; from; from &= from - 1) {
		int position = __builtin_ctzll(from);
		char c = matcher->text[position];

		if (c && c >= low && c <= high)
			found |= UINT64_C(1) << position;
	}
	return found;
}

static position_set holding_any(const struct matcher *matcher, position_set from)
{
	return from & ~(UINT64_C(1) << matcher->length);
}

static position_set holding_class(struct matcher *matcher, position_set from)
{
	position_set found = 0;

	for (size_t i = 0; i < sizeof(classes) / sizeof(*classes); i++) {
		if (!match_has_prefix(matcher->at, classes[i].name))
			continue;
		matcher->at += strlen(classes[i].name);
		for (const char *range = classes[i].ranges; *range; range += 2)
			found |= holding(matcher, from, range[0], range[1]);
		return found;
	}
	matcher->is_invalid = true;
	return 0;
}

static void expect(struct matcher *matcher, char c)
{
	if (*matcher->at == c)
		matcher->at++;
	else
		matcher->is_invalid = true;
}

static position_set match_bracket(struct matcher *matcher, position_set from)
{
	bool is_negated = *matcher->at == '^';
	const char *first = matcher->at += is_negated;
	position_set found = 0;

	while (*matcher->at && !matcher->is_invalid &&
	       (*matcher->at != ']' || matcher->at == first)) {
		const char *at = matcher->at;
		size_t span = at[1] == '-' && at[2] && at[2] != ']' ? 2 : 0;

		if (at[0] == '[' && at[1] == ':') {
			found |= holding_class(matcher, from);
		} else {
			found |= holding(matcher, from, at[0], at[span]);
			matcher->at += span + 1;
		}
	}
	expect(matcher, ']');
	return (is_negated ? holding_any(matcher, from) & ~found : found) << 1;
}

/* NOLINTBEGIN(misc-no-recursion): PATTERN_MOST_DEPTH bounds it */
static position_set match_atom(struct matcher *matcher, position_set from)
{
	char c = *matcher->at++;

	switch (c) {
	case '(':
		if (matcher->depth == PATTERN_MOST_DEPTH)
			break;
		matcher->depth++;
		from = match_alternatives(matcher, from);
		matcher->depth--;
		expect(matcher, ')');
		return from;
	case '[':
		return match_bracket(matcher, from);
	case '.':
		return holding_any(matcher, from) << 1;
	case '^':
		return from & 1;
	case '$':
		return from & ~holding_any(matcher, from);
	case '*':
	case '+':
	case '?':
	case '{':
		break;
	case '\\':
		if (!*matcher->at)
			break;
		c = *matcher->at++;
		return holding(matcher, from, c, c) << 1;
	default:
		return holding(matcher, from, c, c) << 1;
	}
	matcher->is_invalid = true;
	return 0;
}

static position_set match_repeats(struct matcher *matcher, position_set from)
{
	const char *atom = matcher->at;
	position_set reached = match_atom(matcher, from);
	const char *end = matcher->at;

	if (matcher->is_invalid || (*end != '*' && *end != '+' && *end != '?'))
		return reached;
	for (position_set fresh = *end == '?' ? 0 : reached; fresh; reached |= fresh) {
		matcher->at = atom;
		fresh = match_atom(matcher, fresh) & ~reached;
	}
	matcher->at = end + 1;
	return *end == '+' ? reached : reached | from;
}

static position_set match_alternatives(struct matcher *matcher, position_set from)
{
	position_set reached = 0;
	position_set current = from;

	while (*matcher->at && *matcher->at != ')' && !matcher->is_invalid) {
		if (*matcher->at == '|') {
			matcher->at++;
			reached |= current;
			current = from;
		} else if (current || matcher->depth || matcher->reads_all ||
			   strchr(matcher->at, '|')) {
			current = match_repeats(matcher, current);
		} else {
			matcher->at += strlen(matcher->at);
		}
	}
	return reached | current;
}
/* NOLINTEND(misc-no-recursion) */

/* The lengths of the starts of @text that match. */
static position_set match(const char *pattern, const char *text)
{
	struct matcher matcher = { .at = pattern, .text = text, .length = strlen(text) };
	position_set ends;

	if (matcher.length > PATTERN_LONGEST_TEXT)
		return 0;
	ends = match_alternatives(&matcher, 1);
	return matcher.is_invalid || *matcher.at ? 0 : ends;
}

bool pattern_is_valid(const char *pattern)
{
	struct matcher matcher = { .at = pattern, .text = "", .reads_all = true };

	if (strlen(pattern) > PATTERN_LONGEST)
		return false;
	match_alternatives(&matcher, 0);
	return !matcher.is_invalid && !*matcher.at;
}

bool pattern_matches(const char *pattern, const char *text)
{
	position_set ends = match(pattern, text);

	return ends && ends >> strlen(text) & 1;
}

bool pattern_matches_cpu(const char *pattern, const char *cpuid)
{
	position_set ends = match(pattern, cpuid);
	int dashes = 0;

	for (size_t i = 0; ends; i++, ends >>= 1) {
		dashes += cpuid[i] == '-';
		if (ends & 1 && (!cpuid[i] || (cpuid[i] == '-' && dashes == 3)))
			return true;
	}
	return false;
}
