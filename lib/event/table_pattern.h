/* SPDX-License-Identifier: MIT */
/*
 * The patterns that name CPUs and PMUs in vendors' tables: POSIX extended regular expressions,
 * less counted repeats. regcomp() follows the locale, and costs 0.15 ms at start-up even if only
 * the patterns whose literal prefix matches are compiled. That is half of what a name costs now.
 */
#pragma once

#include <stdbool.h>

enum {
	PATTERN_LONGEST = 255,
	PATTERN_MOST_DEPTH = 3,
	PATTERN_LONGEST_TEXT = 63,
};

bool pattern_is_valid(const char *pattern);

/* Whether @pattern matches the whole of @text. */
bool pattern_matches(const char *pattern, const char *text);

/* The same, but a pattern need not mention the stepping of an x86 @cpuid. */
bool pattern_matches_cpu(const char *pattern, const char *cpuid);
