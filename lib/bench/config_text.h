/* SPDX-License-Identifier: MIT */
/* What the two kinds of config have in common: their lines, numbers and names. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

/* Calls @parse for each line of @text that says something. A failure gets @origin and its line. */
int config_text_each(const char *text, const char *origin,
		     int (*parse)(void *config, const char *line), void *config);

/* As number_scan_u64() for a number of C, where a leading zero means octal. */
int config_text_number(const char **cursor, uint64_t *value);

/* The same for hexadecimal digits, with or without "0x". */
int config_text_hex(const char **cursor, uint64_t *value);

/* A copy of the name that follows @end, or else of the text from @start to @end. */
const char *config_text_name(struct arena *arena, const char *start, const char *end);
