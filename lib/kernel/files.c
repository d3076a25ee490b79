/* SPDX-License-Identifier: MIT */
#include "kernel/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/match.h"
#include "base/number.h"

/* A root that the user sets may hold anything, /dev/zero too. */
enum {
	LARGEST_FILE = 64 << 20
};

PRINTF_LIKE(2, 0) static int open_formatted(int flags, const char *format, va_list args)
{
	char path[PATH_MAX];
	int fd;

	if (vsnprintf(path, sizeof(path), format, args) >= (int)sizeof(path))
		return -ENAMETOOLONG;
	fd = open(path, flags | O_CLOEXEC | O_NONBLOCK);
	return fd < 0 ? shortage_note(-errno) : fd;
}

/* Opens the path that the enclosing function's format and variable arguments spell. */
#define OPEN_PATH(fd, flags, format)                        \
	do {                                                \
		va_list args;                               \
		va_start(args, format);                     \
		(fd) = open_formatted(flags, format, args); \
		va_end(args);                               \
	} while (0)

static size_t trimmed_length(const char *bytes, size_t length)
{
	while (length && strchr(" \t\r\n", bytes[length - 1]))
		length--;
	return length;
}

static int read_and_close(int fd, char *buffer, size_t size)
{
	ssize_t length;
	int err;

	buffer[0] = '\0';
	if (fd < 0)
		return fd;
	length = read(fd, buffer, size - 1);
	err = length < 0 ? shortage_note(-errno) : 0;
	close(fd);
	if (length >= 0)
		buffer[trimmed_length(buffer, (size_t)length)] = '\0';
	return err;
}

int file_read(char *buffer, size_t size, const char *format, ...)
{
	int fd;

	OPEN_PATH(fd, O_RDONLY, format);
	return read_and_close(fd, buffer, size);
}

int file_read_int(int *value, const char *format, ...)
{
	char digits[32];
	int err;
	int fd;

	OPEN_PATH(fd, O_RDONLY, format);
	err = read_and_close(fd, digits, sizeof(digits));
	return err ? err : number_parse_int(digits, INT_MIN, INT_MAX, value);
}

int file_read_all(struct text *contents, const char *format, ...)
{
	char block[4096];
	ssize_t length = 0;
	int err;
	int fd;

	text_truncate(contents, 0);
	OPEN_PATH(fd, O_RDONLY, format);
	if (fd < 0)
		return fd;
	while (contents->length <= LARGEST_FILE && !contents->failed &&
	       (length = read(fd, block, sizeof(block))) > 0)
		text_add_bytes(contents, block, (size_t)length);
	err = length < 0 ? shortage_note(-errno) : text_check(contents);
	close(fd);
	if (contents->length > LARGEST_FILE)
		return -EFBIG;
	text_truncate(contents, trimmed_length(text_string(contents), contents->length));
	return err;
}

int file_read_link(char *buffer, size_t size, const char *format, ...)
{
	ssize_t length;
	int fd;

	OPEN_PATH(fd, O_PATH | O_NOFOLLOW, format);
	if (fd < 0)
		return fd;
	length = readlinkat(fd, "", buffer, size - 1);
	if (length < 0)
		length = shortage_note(-errno);
	else
		buffer[length] = '\0';
	close(fd);
	return length < 0 ? (int)length : 0;
}

bool file_exists(const char *format, ...)
{
	int fd;

	OPEN_PATH(fd, O_PATH, format);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

int file_open(const char *format, ...)
{
	int fd;

	OPEN_PATH(fd, O_RDONLY, format);
	return fd;
}

/* Appends the entries of the directory @fd, which it closes. */
static int list_and_close(int fd, struct arena *arena, string_vec *names)
{
	DIR *directory = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;
	int err = 0;

	if (fd < 0)
		return fd;
	if (!directory) {
		close(fd);
		return shortage_note(error_no_memory());
	}
	for (errno = 0; !err && (entry = readdir(directory)); errno = 0) {
		const char *copy;

		if (entry->d_name[0] == '.')
			continue;
		copy = arena_strdup(arena, entry->d_name);
		err = copy ? vec_push(names, copy) : -ENOMEM;
	}
	err = err ? err : -errno;
	closedir(directory);
	return shortage_note(err);
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

int directory_list(struct arena *arena, string_vec *names, const char *format, ...)
{
	int err;
	int fd;

	OPEN_PATH(fd, O_RDONLY | O_DIRECTORY, format);
	err = list_and_close(fd, arena, names);
	vec_sort(names, compare_names);
	return err;
}

static int compare_numbers(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

int directory_list_numbers(int_vec *numbers, const char *prefix, const char *format, ...)
{
	struct arena arena = { 0 };
	string_vec names = { 0 };
	int number;
	int err;
	int fd;

	OPEN_PATH(fd, O_RDONLY | O_DIRECTORY, format);
	err = list_and_close(fd, &arena, &names);
	for (size_t i = 0; !err && i < names.count; i++) {
		if (match_has_prefix(names.items[i], prefix) &&
		    !number_parse_int(names.items[i] + strlen(prefix), 0, INT_MAX, &number))
			err = vec_push(numbers, number);
	}
	vec_sort(numbers, compare_numbers);
	vec_free(&names);
	arena_free(&arena);
	return err;
}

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
