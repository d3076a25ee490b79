/* SPDX-License-Identifier: MIT */
/* Splits a command with the quoting of a shell, and none of its expansions. */
#include <string.h>

#include "compare/comparison.h"

static const char blanks[] = " \t\r\n";

static bool needs_shell(const char *at, const char *word, bool is_first)
{
	/* "LC_ALL=C sort" */
	if (*at == '=')
		return is_first && !memchr(word, '/', (size_t)(at - word));
	return strchr(at == word ? "|&;<>$`*?~(" : "|&;<>$`*?", *at);
}

/*
 * Copies the word at *@cursor to *@out, and moves both. Returns a quote left open, or NULL.
 * *@special gets the first unquoted character that a shell would have acted on.
 */
static const char *take_word(const char **cursor, char **out, bool is_first, char *special)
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
			if (!quote && !*special && needs_shell(at, *cursor, is_first))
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

int shell_words_split(const char *command, struct arena *arena, string_vec *words, char *special)
{
	char *out = arena_alloc(arena, strlen(command) + 1);
	const char *first = skip_blanks(command);

	*special = '\0';
	if (!out)
		return -ENOMEM;
	for (const char *at = first; *at; at = skip_blanks(at)) {
		const char *quote;

		if (vec_push(words, out))
			return -ENOMEM;
		quote = take_word(&at, &out, at == first, special);
		if (quote)
			return error_at(EINVAL, command, (size_t)(quote - command),
					"this quote is not closed");
	}
	return 0;
}
