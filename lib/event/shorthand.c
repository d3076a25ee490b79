/* SPDX-License-Identifier: MIT */
#include "event/shorthand.h"

#include "base/match.h"
#include "base/number.h"

/* A number follows each. "u0x" keeps its "0x", which tells it from libpfm4's "u=1". */
static const struct {
	const char *prefix;
	size_t value_at;
	const char *term;
} shorthands[] = {
	{ "c", 1, "cmask" }, { "c=", 2, "cmask" }, { "e", 1, "edge" },	  { "e=", 2, "edge" },
	{ "i", 1, "inv" },   { "i=", 2, "inv" },   { "u0x", 1, "umask" },
};

bool shorthand_expand(struct token qualifier, struct term *term)
{
	for (size_t i = 0; i < ARRAY_SIZE(shorthands); i++) {
		size_t at = shorthands[i].value_at;
		uint64_t value;

		if (!match_has_prefix(qualifier.text, shorthands[i].prefix) ||
		    number_parse_u64(qualifier.text + at, NUMBER_DECIMAL_OR_HEX, &value) == -EINVAL)
			continue;
		term->name = (struct token){ shorthands[i].term, qualifier.at };
		term->value = (struct token){ qualifier.text + at, qualifier.at + at };
		return true;
	}
	return false;
}
