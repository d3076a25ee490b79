/* SPDX-License-Identifier: MIT */
/* The variables that steer an instrumented program. */
#pragma once

#include "base/text.h"

/* NULL if it is unset or empty, or if the program has privileges that its caller lacks. */
const char *environment_get(const char *name);

/*
 * Appends @path, made absolute by the folder that the program was in when the library was loaded,
 * so that a later chdir() moves nothing. If @is_pattern, a "%" of that folder's is doubled.
 */
int environment_anchor(struct text *absolute, const char *path, bool is_pattern);
