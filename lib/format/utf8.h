/* SPDX-License-Identifier: MIT */
/* UTF-8, whatever the locale. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The length of the character that starts @bytes, or 0 if it is not valid. @length is not 0. */
size_t utf8_decode(const char *bytes, size_t length, uint32_t *code);

/* How many columns a terminal gives to valid text without control characters. */
size_t utf8_width(const char *bytes, size_t length);
