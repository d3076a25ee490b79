/* SPDX-License-Identifier: MIT */
/*
 * The lines of a user's text. They read the same with LF, CRLF or CR, with byte-order marks, and
 * without a final line end. Nothing is awaited beyond a line's end, so a pipe can be answered.
 */
#pragma once

#include <stdio.h>

#include "base/text.h"

enum {
	/* It keeps a file without line ends from exhausting memory. */
	LINE_MOST_MIB = 1,
	LINE_MOST_BYTES = LINE_MOST_MIB << 20,
	/* A bad line is passed over, but that of a pipe or a device may never end. */
	LINE_ENDLESS_MIB = 64,
};

/* Set `stream` and `name`, and zero the rest. */
struct line_reader {
	FILE *stream; /* borrowed */
	const char *name; /* for messages */
	size_t number; /* of the last line, from 1 */
	struct text line; /* without its end */
	bool after_return;
	bool in_bad_line;
};

/*
 * Returns 1 for a line and 0 at the end. Fails with -EBADMSG for a line that is too long or is no
 * text, after which the next call goes on with the next line. That call fails with -EFBIG if
 * the bad line seems to be endless.
 */
int line_reader_next(struct line_reader *reader);

/* The same, but passes over blank lines and '#' comments, and gets @content without its margins. */
int line_reader_next_content(struct line_reader *reader, const char **content);

/* Puts "NAME:NUMBER: " before the last error's message, and returns @err. */
int line_reader_blame(const struct line_reader *reader, int err);

void line_reader_release(struct line_reader *reader);
