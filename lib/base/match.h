/* SPDX-License-Identifier: MIT */
/* Comparing names, in the same way in every locale. */
#pragma once

#include <stdbool.h>

/* As strcasecmp(). */
int match_compare_folded(const char *a, const char *b);

bool match_has_prefix(const char *text, const char *prefix);

/* Whether @pattern holds one of the shell's wildcards. */
bool match_is_glob(const char *pattern);

bool match_glob(const char *pattern, const char *text);

/* Whether @text matches the glob @pattern, or holds it if it is no glob, ignoring letter case. */
bool match_search(const char *pattern, const char *text);
