/* SPDX-License-Identifier: MIT */
/* A command as words, with the quoting of a shell and none of its expansions. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

/*
 * Appends the words of @command and then NULL. *@special gets the first unquoted character that a
 * shell would have acted on, or 0.
 */
int words_split(const char *command, struct arena *arena, string_vec *words, char *special);
