/* SPDX-License-Identifier: MIT */
/* "Did you mean ...?": the known names that are nearest to a misspelt one. */
#pragma once

#include <stddef.h>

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
