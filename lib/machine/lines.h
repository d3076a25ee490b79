/* SPDX-License-Identifier: MIT */
/* The "name: value" lines of procfs files such as status and cpuinfo. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The value on the first line that is called @name, or NULL. It ends where the line ends. */
const char *line_value(const char *lines, const char *name);

/* Whether there is such a line and its value starts with a number. */
bool line_scan_value(const char *lines, const char *name, unsigned int base, uint64_t *value);

/* Whether @word is an item of @list, which ends with its line. */
bool list_has_word(const char *list, char separator, const char *word);
