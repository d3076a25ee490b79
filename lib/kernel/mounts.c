/* SPDX-License-Identifier: MIT */
#include "kernel/mounts.h"

#include <string.h>

/* mountinfo writes a space, tab, newline or backslash as \ and three octal digits. */
static const char *unescape(char *path)
{
	char *to = path;

	for (const char *from = path; *from; to++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0'));
			from += 4;
		} else {
			*to = *from++;
		}
	}
	*to = '\0';
	return path;
}

static char *word_after(char **cursor, int skipped)
{
	while (skipped--)
		strsep(cursor, " ");
	return strsep(cursor, " ");
}

/* "36 27 0:32 ROOT POINT rw,relatime [TAG...] - TYPE SOURCE OPTIONS" */
static bool parse_mount(char *line, struct mount *mount)
{
	char *root = word_after(&line, 3);
	char *point = word_after(&line, 0);

	line = line ? strstr(line, " - ") : NULL;
	mount->type = word_after(&line, 2);
	mount->options = word_after(&line, 1);
	if (!root || !point || !mount->type || !mount->options)
		return false;
	mount->root = unescape(root);
	mount->point = unescape(point);
	return true;
}

bool mounts_next(char **cursor, struct mount *mount)
{
	while (*cursor) {
		if (parse_mount(strsep(cursor, "\n"), mount))
			return true;
	}
	return false;
}
