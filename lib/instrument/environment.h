/* SPDX-License-Identifier: MIT */
/* The instrumented program's environment variables, the paths that they name, and its literals. */
#pragma once

#include <stdbool.h>

#include "base/text.h"

/* NULL if it is unset or empty, or if the program has privileges that its caller lacks. */
const char *environment_get(const char *name);

/*
 * Appends @path, made absolute by the directory that the program was in when the library was
 * loaded, so that a later chdir() moves nothing. If @is_pattern, a "%" of that directory's is
 * doubled.
 */
int environment_anchor(struct text *absolute, const char *path, bool is_pattern);

/*
 * Whether @text is a string literal of the executable, so that its address stands for it for good.
 * A library's literal does not, since the library may be unloaded.
 */
bool environment_is_literal(const char *text);
