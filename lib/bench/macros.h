/* SPDX-License-Identifier: MIT */
/* nanoBench's macros: "|n" is one NOP of n bytes, and "n*|x|" is x, n times. Pure. */
#pragma once

#include "bench/isa.h"

enum {
	MACROS_LONGEST = 64 << 20, /* bytes, after expanding */
	MACROS_DEEPEST = 32,
};

/* Appends @source to @out, without its macros and comments. Each line keeps its number. */
int macros_expand(const struct isa *isa, const char *source, struct text *out);
