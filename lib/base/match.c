/* SPDX-License-Identifier: MIT */
#include "base/match.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "base/number.h"

int match_compare_folded(const char *a, const char *b)
{
	return strcasecmp_l(a, b, number_c_locale());
}

char *text_lower(char *text)
{
	for (char *at = text; *at; at++)
		*at = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
	return text;
}

bool match_equal(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

bool match_has_prefix(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool match_is_glob(const char *pattern)
{
	return strpbrk(pattern, "*?[") != NULL;
}

bool match_glob(const char *pattern, const char *text)
{
	locale_t former = uselocale(number_c_locale());
	bool matches = !fnmatch(pattern, text, 0);

	uselocale(former);
	return matches;
}

bool match_list(const char *list, const char *text, bool is_event)
{
	char pattern[1024];

	do {
		bool in_terms = false;
		size_t length = 0;

		for (; list[length] && (in_terms || list[length] != ','); length++)
			in_terms ^= is_event && list[length] == '/';
		if (strlen(text) == length && !strncmp(list, text, length))
			return true;
		if (length < sizeof(pattern)) {
			*(char *)mempcpy(pattern, list, length) = '\0';
			if (*text && match_is_glob(pattern) && match_glob(pattern, text))
				return true;
		}
		list += length;
	} while (*list++);
	return false;
}

bool match_search(const char *pattern, const char *text)
{
	locale_t former = uselocale(number_c_locale());
	bool matches = match_is_glob(pattern) ? !fnmatch(pattern, text, FNM_CASEFOLD)
					      : strcasestr(text, pattern) != NULL;

	uselocale(former);
	return matches;
}

/* Letter case and the choice of separator are the commonest typos, so they add no distance. */
static int fold(char c)
{
	if (c == '_' || c == '.')
		return '-';
	return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t rows[3][SUGGEST_NAME_SIZE] = { 0 };

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3];
		const size_t *two_above = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			size_t replace = above[j - 1] + (fold(a[i - 1]) != fold(b[j - 1]));
			size_t insert_or_delete = MIN(above[j], row[j - 1]) + 1;

			row[j] = MIN(replace, insert_or_delete);
			if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) &&
			    fold(a[i - 2]) == fold(b[j - 1]))
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

void suggest_begin(struct suggestions *suggestions, const char *wanted, size_t length)
{
	length = MIN(length, SUGGEST_NAME_SIZE - 1);
	memcpy(suggestions->wanted, wanted, length);
	suggestions->wanted[length] = '\0';
	suggestions->count = 0;
	suggestions->distance = length < 3 ? 1 : length / 3;
}

void suggest_offer(struct suggestions *suggestions, const char *name)
{
	size_t wanted_length = strlen(suggestions->wanted);
	size_t length = strlen(name);
	size_t distance;

	if (length >= SUGGEST_NAME_SIZE)
		return;
	distance = edit_distance(suggestions->wanted, wanted_length, name, length);
	/* A name that was only cut short is near, however much is missing. */
	if (wanted_length >= 3 && !strncmp(name, suggestions->wanted, wanted_length))
		distance = MIN(distance, wanted_length < 6 ? 1 : 2);
	if (distance > suggestions->distance)
		return;
	if (distance < suggestions->distance)
		suggestions->count = 0;
	suggestions->distance = distance;

	for (size_t i = 0; i < suggestions->count; i++) {
		if (!strcmp(suggestions->names[i], name))
			return;
	}
	if (suggestions->count < SUGGEST_MOST)
		memcpy(suggestions->names[suggestions->count++], name, length + 1);
}

const char *suggest_sentence(struct suggestions *suggestions, const char *otherwise)
{
	char *end = suggestions->sentence;

	if (!suggestions->count)
		return otherwise;
	end = stpcpy(end, "did you mean ");
	for (size_t i = 0; i < suggestions->count; i++) {
		if (i)
			end = stpcpy(end, i + 1 < suggestions->count ? ", " : " or ");
		end = stpcpy(end, suggestions->names[i]);
	}
	stpcpy(end, "?");
	return suggestions->sentence;
}
