/* SPDX-License-Identifier: MIT */
/* Paragraphs for people. */
#pragma once

#include "base/text.h"

/*
 * Adds @string, escaped and broken at spaces to end within @width, and a newline. The line so far
 * is @column wide, and further lines start at @indent. A newline in @string starts a line. No word
 * is split, so that a path or a command can be copied.
 */
void wrap_add(struct text *text, const char *string, size_t column, size_t indent, size_t width);
