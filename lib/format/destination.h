/* SPDX-License-Identifier: MIT */
/*
 * An output file that is replaced atomically. A regular file is checked when it is opened, and is
 * untouched until a temporary file with the first write, or with all the buffered ones, is renamed
 * over it. Devices, FIFOs and descriptors are written in place.
 */
#pragma once

#include "format/path.h"

struct temp_file {
	int fd; /* -1 if there is none */
	char name[PATH_TEMPORARY_SIZE]; /* "" for one of O_TMPFILE, and after the rename */
};

struct destination {
	struct text name; /* the path, or words for a descriptor */
	int fd; /* -1 until the first write to a regular file */
	bool owns_fd;
	bool is_file; /* a regular file, known by its path */
	bool append;
	bool had_contents; /* of a descriptor that appends */
	int spare_fds[2]; /* closed for the first write, in case counters hold all the others */

	/* Buffered writes */
	char *buffer;
	size_t capacity;
	size_t length;
	int err; /* the first error, after which nothing is written */
	struct path_target target; /* resolved when the buffer first overflows */
	struct temp_file temp;
};

#define DESTINATION_CLOSED     \
	((struct destination){ \
		.fd = -1, .spare_fds = { -1, -1 }, .target.directory = -1, .temp.fd = -1 })

/* Opens the path that @pattern expands to or, if that is NULL, borrows @fd. */
int destination_open(struct destination *destination, const char *pattern, int fd, bool append);

/* Whether the first write will follow something that is there already. */
bool destination_has_contents(const struct destination *destination);

/* Gets the first line of that, without its end, or "" if it cannot be read or does not fit. */
void destination_read_first_line(const struct destination *destination, char *line, size_t size);

/* A caller that wants EPIPE and EFBIG in place of SIGPIPE and SIGXFSZ blocks or ignores those. */
int destination_write(struct destination *destination, const char *bytes, size_t length);

/* The same, but a regular file is replaced each time. */
int destination_replace(struct destination *destination, const char *bytes, size_t length);

/*
 * Buffered writes, for one result that may be too large for memory. destination_reserve() gives
 * room for @size bytes, or NULL after an error, and destination_commit() takes the end of those
 * that were used. The file is replaced only by destination_finish().
 */
char *destination_reserve(struct destination *destination, size_t size);

static inline void destination_commit(struct destination *destination, const char *end)
{
	destination->length = (size_t)(end - destination->buffer);
}

int destination_add(struct destination *destination, const struct text *text);
int destination_finish(struct destination *destination);

/* Continues at the end of whatever file has the path now. Returns 1 if that file is empty. */
int destination_reopen(struct destination *destination);

/* Drops buffered writes that were not finished. Call it also if the open failed. */
int destination_close(struct destination *destination);

/* Writes to any descriptor, and retries after EINTR and EAGAIN. It sets no message. */
int destination_write_all(int fd, const char *bytes, size_t length);
