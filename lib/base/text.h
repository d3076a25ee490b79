/* SPDX-License-Identifier: MIT */
/*
 * A growing string. A zeroed one is empty. Running out of memory is remembered, so that a caller
 * appends freely and checks once.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"

struct text {
	char *bytes;
	size_t length;
	size_t capacity;
	bool failed;
};

void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_add(struct text *text, const char *string);
void text_add_char(struct text *text, char c);
void text_add_repeated(struct text *text, char c, size_t count);
void text_add_u64(struct text *text, uint64_t value);
void text_add_i64(struct text *text, int64_t value);

/* Appends a copy of its own bytes from @start up to @end. */
void text_add_again(struct text *text, size_t start, size_t end);

/* As "%.*f" in the C locale. */
void text_add_fixed(struct text *text, double value, unsigned int decimals);

/* The shortest of 15 to 17 digits that reads back as the same finite value. */
void text_add_double(struct text *text, double value);

/* Formats in the C locale. */
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);

/* What was appended so far; never NULL. */
const char *text_string(const struct text *text);

/* Returns 0, or -ENOMEM if something could not be appended. */
int text_check(const struct text *text);

/* Keeps the first @length bytes, and the memory. */
void text_truncate(struct text *text, size_t length);

void text_free(struct text *text);
