/* SPDX-License-Identifier: MIT */
#include "commands/compare/words.h"

#include <string.h>

static const char blanks[] = " \t\r\n";

/* Copies the word at *@cursor to *@out, and moves both. Returns a quote left open, or NULL. */
static const char *take_word(const char **cursor, char **out, char *special)
{
	const char *quote = NULL;
	const char *at = *cursor;

	for (; *at && (quote || !strchr(blanks, *at)); at++) {
		if (quote && *at == *quote) {
			quote = NULL;
		} else if (!quote && (*at == '\'' || *at == '"')) {
			quote = at;
		} else if (*at == '\\' && at[1] &&
			   (!quote || (*quote == '"' && strchr("\"\\$`\n", at[1])))) {
			if (*++at != '\n')
				*(*out)++ = *at;
		} else {
			if (!quote && !*special && strchr("|&;<>$`*", *at))
				*special = *at;
			*(*out)++ = *at;
		}
	}
	*(*out)++ = '\0';
	*cursor = at;
	return quote;
}

static const char *skip_blanks(const char *at)
{
	for (at += strspn(at, blanks); at[0] == '\\' && at[1] == '\n';)
		at += 2 + strspn(at + 2, blanks);
	return at;
}

int words_split(const char *command, struct arena *arena, string_vec *words, char *special)
{
	char *out = arena_alloc(arena, strlen(command) + 1);

	*special = '\0';
	if (!out)
		return -ENOMEM;
	for (const char *at = skip_blanks(command); *at; at = skip_blanks(at)) {
		const char *quote;

		if (vec_push(words, out))
			return -ENOMEM;
		quote = take_word(&at, &out, special);
		if (quote)
			return error_at(EINVAL, command, (size_t)(quote - command),
					"this quote is not closed");
	}
	return vec_push(words, NULL);
}
