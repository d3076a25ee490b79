/* SPDX-License-Identifier: MIT */
/*
 * A user's text file as bytes, lines or cells. It reads the same in UTF-8 and in UTF-16 with a
 * byte-order mark, with LF, CRLF or CR, and without a final line end. Nothing beyond a line's end
 * is waited for, so a pipe can be answered line by line.
 */
#pragma once

#include <iconv.h>
#include <sys/types.h>

#include "base/text.h"
#include "base/vec.h"

enum {
	/* It keeps a file without line ends from exhausting memory. */
	TEXT_LINE_MOST_MIB = 1,
	TEXT_LINE_MOST_BYTES = TEXT_LINE_MOST_MIB << 20,
	/* A bad line is skipped, but that of a pipe or a device may never end. */
	TEXT_LINE_ENDLESS_MIB = 64,
};

/* Call text_input_open(), or else set `name` and either `fd` or `memory`, and zero the rest. */
struct text_input {
	const char *name; /* for messages */
	int fd;
	const char *memory;
	size_t memory_size;
	bool is_interruptible; /* -EINTR is returned, and the next call goes on where it stopped */

	char *line; /* the last, without its end; the caller may change its bytes */
	size_t length;
	size_t number; /* of that line, from 1 */
	uint64_t offset; /* how many bytes were read from the file */
	bool at_end; /* after a line: the file ends in it, without a line end */

	bool owns_fd;
	bool after_return;
	bool in_bad_line;
	iconv_t decoder; /* NULL unless the file is UTF-16 */
	struct text undecoded;
	VEC(char) buffer;
	size_t next; /* where the next line starts in `buffer` */
};

/* @path must outlive the input. "-" is standard input. Close it after a failure too. */
int text_input_open(struct text_input *input, const char *path);

/*
 * Reads up to @size bytes, which must be 4 or more, and returns how many; 0 at the end. Line ends
 * and byte-order marks are left in. What cannot be decoded becomes a NUL. Do not mix it with lines.
 */
ssize_t text_input_read(struct text_input *input, char *bytes, size_t size);

/* Appends the whole text, with "\n" for each line end. Fails with -EINVAL at a NUL byte. */
int text_input_read_all(struct text_input *input, size_t most_mib, struct text *text);

/*
 * Returns 1 for a line and 0 at the end. Fails with -EBADMSG for a line that is too long or is not
 * text, after which the next call goes on with the next line. That call fails with -EFBIG if the
 * bad line seems to be endless.
 */
int text_input_next_line(struct text_input *input);

/* The same, but skips blank lines and '#' comments, and trims `line`. */
int text_input_next_content(struct text_input *input);

/* Puts "NAME:NUMBER: " before the last error's message, and returns @err. */
int text_input_blame(const struct text_input *input, int err);

void text_input_close(struct text_input *input);

/* The length of the byte-order marks at @text. Files that were joined have one at each seam. */
size_t text_mark_length(const char *text);

/* The cells of a delimited row. Set the first three members, and zero the rest. */
struct cells {
	char separator[8];
	bool trims; /* blanks around a cell are no part of it */
	bool ignores_quotes; /* otherwise cells may be quoted as in RFC 4180 */

	char **items; /* into a copy of the row, which the caller may change */
	size_t count;
	size_t capacity;
	bool is_open; /* the row so far ends inside quotes */
	VEC(char) bytes;
};

/* Sets the separator to the one that @header uses: a tab, ";", "," or "|". */
void cells_guess_separator(struct cells *cells, const char *header);

/* Whether @line is the "sep=;" with which Excel names the separator above the header. */
bool cells_is_separator_hint(const char *line);

/* Fails with -EBADMSG for a bad quote. If that sets `is_open`, the row may go on in a next line. */
int cells_split(struct cells *cells, const char *line);
int cells_continue(struct cells *cells, const char *line);

/* The number of cells without the empty ones at the end, but at least @least if there are. */
size_t cells_width(const struct cells *cells, size_t least);

void cells_free(struct cells *cells);
