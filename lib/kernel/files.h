/* SPDX-License-Identifier: MIT */
/*
 * Reading sysfs and procfs. A path is given as a format, whose first argument is one of the
 * machine's roots. Failures are negative errnos with no message, since absent files are normal.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/text.h"
#include "base/vec.h"

/* Reads as much as fits in @buffer, as a string without trailing white space. */
int file_read(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);

/* Replaces @contents with the whole file, without trailing white space. */
int file_read_all(struct text *contents, const char *format, ...) PRINTF_LIKE(2, 3);

/* Reads a file that holds one decimal number. */
int file_read_int(int *value, const char *format, ...) PRINTF_LIKE(2, 3);

/* Reads where a symbolic link points, as a string. */
int file_read_link(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);

bool file_exists(const char *format, ...) PRINTF_LIKE(1, 2);

/* Returns a close-on-exec descriptor for reading. */
int file_open(const char *format, ...) PRINTF_LIKE(1, 2);

/* Appends a directory's entries: "cpu2" before "cpu10", and none that starts with ".". */
int directory_list(struct arena *arena, string_vec *names, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Appends the N of each entry that is called @prefix followed by a number N, in rising order. */
int directory_list_numbers(int_vec *numbers, const char *prefix, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* The lines of /proc/self/mountinfo. */

struct mount {
	const char *root; /* the part of the file system that is mounted: usually "/" */
	const char *point;
	const char *type;
	const char *options; /* the file system's own */
};

/* Takes the next mount from the text at *@cursor, which it cuts into words. False at the end. */
bool mounts_next(char **cursor, struct mount *mount);

/*
 * In "name: value" lines, as of /proc/PID/status: the value on the first line that is called @name,
 * or NULL. It ends where the line ends.
 */
const char *line_value(const char *lines, const char *name);

/* Whether there is such a line and its value starts with a number. */
bool line_scan_value(const char *lines, const char *name, unsigned int base, uint64_t *value);

/* Whether @word is an item of @list, which ends with its line. */
bool list_has_word(const char *list, char separator, const char *word);
