/* SPDX-License-Identifier: MIT */
#include "instrument/environment.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/error.h"

static char first_directory[PATH_MAX];
static int first_directory_error;

static void find_first_directory(void)
{
	const int saved = errno;

	if (!getcwd(first_directory, sizeof(first_directory)))
		first_directory_error = errno;
	errno = saved;
}

/* In a static link, one of the program's own constructors may still come first. */
__attribute__((constructor(101))) static void note_first_directory(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_first_directory);
}

const char *environment_get(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

int environment_anchor(struct text *absolute, const char *path, bool is_pattern)
{
	note_first_directory();
	if (path[0] != '/') {
		if (first_directory_error)
			return error_set(first_directory_error,
					 "cannot find the directory of %s: %s; give its whole path",
					 path, error_text(first_directory_error));
		for (const char *at = first_directory; *at; at++)
			text_add_repeated(absolute, *at, is_pattern && *at == '%' ? 2 : 1);
		if (first_directory[1])
			text_add_char(absolute, '/');
	}
	text_add(absolute, path);
	return text_check(absolute);
}

bool environment_is_literal(const char *text)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const Elf64_Phdr *segments = (const Elf64_Phdr *)getauxval(AT_PHDR);
	const size_t count = getauxval(AT_PHNUM);
	uintptr_t address = (uintptr_t)text;

	/* PT_PHDR comes first, and gives the load bias. */
	for (size_t i = 0; i < count; i++) {
		const Elf64_Phdr *segment = &segments[i];

		if (segment->p_type == PT_PHDR)
			address -= (uintptr_t)segments - segment->p_vaddr;
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz)
			return !(segment->p_flags & PF_W);
	}
	return false;
}
