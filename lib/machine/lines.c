/* SPDX-License-Identifier: MIT */
#include "machine/lines.h"

#include <string.h>

#include "base/number.h"

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t");
}

const char *line_value(const char *lines, const char *name)
{
	size_t length = strlen(name);

	while (*lines) {
		if (strncmp(lines, name, length) == 0 && *skip_blanks(lines + length) == ':')
			return skip_blanks(skip_blanks(lines + length) + 1);
		lines = strchrnul(lines, '\n');
		lines += *lines == '\n';
	}
	return NULL;
}

bool line_scan_value(const char *lines, const char *name, unsigned int base, uint64_t *value)
{
	const char *text = line_value(lines, name);

	return text && number_scan_u64(&text, base, value) == 0;
}

bool list_has_word(const char *list, char separator, const char *word)
{
	const char ends[] = { separator, '\n', '\0' };

	for (;; list++) {
		size_t length = strcspn(list, ends);

		if (length == strlen(word) && strncmp(list, word, length) == 0)
			return true;
		list += length;
		if (*list != separator)
			return false;
	}
}
