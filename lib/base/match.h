/* SPDX-License-Identifier: MIT */
/* Comparing names, in the same way in every locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* As strcasecmp(). */
int match_compare_folded(const char *a, const char *b);

/* Turns ASCII letters to lower case in place, and returns @text. */
char *text_lower(char *text);

/* Whether the strings are equal, or both NULL. */
bool match_equal(const char *a, const char *b);

bool match_has_prefix(const char *text, const char *prefix);

/* Whether @pattern holds one of the shell's wildcards. */
bool match_is_glob(const char *pattern);

bool match_glob(const char *pattern, const char *text);

/*
 * Whether @text is one of the names or globs that @list has between commas. If @is_event, the
 * commas between an event's slashes belong to it.
 */
bool match_list(const char *list, const char *text, bool is_event);

/* Whether @text matches the glob @pattern, or holds it if it is no glob, ignoring letter case. */
bool match_search(const char *pattern, const char *text);

/* "Did you mean ...?": the known names that are nearest to a misspelt one. */

enum {
	SUGGEST_MOST = 3,
	SUGGEST_NAME_SIZE = 96
};

struct suggestions {
	char wanted[SUGGEST_NAME_SIZE];
	char names[SUGGEST_MOST][SUGGEST_NAME_SIZE];
	size_t count;
	size_t distance;
	char sentence[SUGGEST_MOST * SUGGEST_NAME_SIZE + 64];
};

void suggest_begin(struct suggestions *suggestions, const char *wanted, size_t length);

/* Keeps a copy of @name if no nearer one was offered. */
void suggest_offer(struct suggestions *suggestions, const char *name);

/* "did you mean a, b or c?", or @otherwise if nothing was near. */
const char *suggest_sentence(struct suggestions *suggestions, const char *otherwise);
