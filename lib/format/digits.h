/* SPDX-License-Identifier: MIT */
/* Numbers as the writers spell them, without printf() for any ordinary value. */
#pragma once

#include "base/text.h"

/* A finite value to @significant digits (at most 15). Whole digits are never rounded away. */
void digits_add_number(struct text *text, double value, unsigned int significant);

/* Nanoseconds as seconds, cut after 1 to 9 @decimals. */
void digits_add_seconds(struct text *text, uint64_t ns, unsigned int decimals);

/* Puts a comma between the thousands of the number that was added since @start. */
void digits_group(struct text *text, size_t start);
