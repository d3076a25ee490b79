/* SPDX-License-Identifier: MIT */
/*
 * Where the bytes go. A regular file is checked at once and touched only by the first write,
 * which replaces it whole or not at all. Devices, FIFOs and descriptors are written in place.
 */
#pragma once

#include "base/text.h"

struct destination {
	struct text name; /* the path, or words for a descriptor */
	int fd; /* -1 until the first write to a regular file */
	bool owns_fd;
	bool is_file; /* a regular file, known by its path */
	bool append;
	bool had_contents; /* of a descriptor that appends */
	int spare_fds[2]; /* given up for the first write, when counters may hold all the others */
};

/* Opens the path that @pattern expands to or, if that is NULL, borrows @fd. */
int destination_open(struct destination *destination, const char *pattern, int fd, bool append);

/* Whether the first write will follow something that is there already. */
bool destination_has_contents(const struct destination *destination);

/* A caller that wants an error in place of SIGPIPE and SIGXFSZ blocks or ignores them. */
int destination_write(struct destination *destination, const char *bytes, size_t length);

/* The same, but a regular file is replaced each time. */
int destination_replace(struct destination *destination, const char *bytes, size_t length);

/* Goes on at the end of whatever has the path now. Returns 1 if that file is empty. */
int destination_reopen(struct destination *destination);

/* Also for a destination that failed to open. */
int destination_close(struct destination *destination);

/* Writes to any descriptor, through interruptions. It sets no message. */
int destination_write_all(int fd, const char *bytes, size_t length);
