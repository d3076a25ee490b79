/* SPDX-License-Identifier: MIT */
/* The lines of a stat array, "TSC, value", with a fast and a general parser that agree. */
#pragma once

#include <stdbool.h>

#include <hwtally/hwtally.h>

enum stat_line {
	STAT_LINE_POINT,
	STAT_LINE_BLANK, /* or a comment */
	STAT_LINE_WORDS, /* what a title or a header could be */
	STAT_LINE_DAMAGED,
};

/*
 * The general parser. Reads one line, a byte at a time. @line is followed by a NUL in place of its
 * end. Sets the time and the value of @point, or for words and damage, @cause.
 */
enum stat_line stat_line_parse(const char *line, size_t length, struct hwt_point *point,
			       const char **cause);

/* So many bytes must be readable before and after the text of a scan. */
enum {
	STAT_SCAN_MARGIN = 64
};

/*
 * The fast parser. Reads lines as Cforall writes them, and stops before any other.
 * The text ends with a NUL.
 * Sets times and values, moves *@cursor, and returns how many lines it read.
 */
size_t stat_scan(const char **cursor, struct hwt_point *points, size_t most);

/* The same with SWAR, which is what stat_scan() does on a machine without SSE2. */
size_t stat_scan_portable(const char **cursor, struct hwt_point *points, size_t most);
