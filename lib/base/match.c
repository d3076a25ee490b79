/* SPDX-License-Identifier: MIT */
#include "base/match.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"

int match_compare_folded(const char *a, const char *b)
{
	return strcasecmp_l(a, b, number_c_locale());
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

bool match_search(const char *pattern, const char *text)
{
	locale_t former = uselocale(number_c_locale());
	bool matches = match_is_glob(pattern) ? !fnmatch(pattern, text, FNM_CASEFOLD)
					      : strcasestr(text, pattern) != NULL;

	uselocale(former);
	return matches;
}
