/* SPDX-License-Identifier: MIT */
#include "instrument/environment.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"

static char first_folder[PATH_MAX];
static int first_folder_error;

static void find_first_folder(void)
{
	const int saved = errno;

	if (!getcwd(first_folder, sizeof(first_folder)))
		first_folder_error = errno;
	errno = saved;
}

/* In a static link, one of the program's own constructors may still come first. */
__attribute__((constructor(101))) static void note_first_folder(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_first_folder);
}

const char *environment_get(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

int environment_anchor(struct text *absolute, const char *path, bool is_pattern)
{
	note_first_folder();
	if (path[0] != '/') {
		if (first_folder_error)
			return error_set(
				first_folder_error,
				"cannot tell which folder %s is in: %s; give its whole path", path,
				error_text(first_folder_error));
		for (const char *at = first_folder; *at; at++)
			text_add_repeated(absolute, *at, is_pattern && *at == '%' ? 2 : 1);
		if (first_folder[1])
			text_add_char(absolute, '/');
	}
	text_add(absolute, path);
	return text_check(absolute);
}
