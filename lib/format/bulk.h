/* SPDX-License-Identifier: MIT */
/*
 * One result that is too large for one write. A regular file is built beside its path, and takes
 * the place of the old one only when it is whole. All else is written as it comes.
 */
#pragma once

#include "format/destination.h"
#include "format/path.h"

struct bulk {
	struct destination destination;
	struct destination draft; /* its fd is -1 where there is no draft */
	struct path_target target;
	char draft_name[PATH_TEMPORARY_SIZE]; /* "" while it has none */
	char *buffer;
	size_t capacity;
	size_t length;
	int err; /* the first failure, after which nothing is written */
};

#define BULK_CLOSED                                                           \
	((struct bulk){ .destination = { .fd = -1, .spare_fds = { -1, -1 } }, \
			.draft.fd = -1,                                       \
			.target.folder = -1 })

/* As destination_open(). It must be closed even after a failure. */
int bulk_open(struct bulk *bulk, const char *pattern, int fd, bool append);

/* Gives room for @size bytes, or NULL after a failure. bulk_keep() takes the end of those used. */
char *bulk_room(struct bulk *bulk, size_t size);

static inline void bulk_keep(struct bulk *bulk, const char *end)
{
	bulk->length = (size_t)(end - bulk->buffer);
}

int bulk_add(struct bulk *bulk, const struct text *text);

/* Writes the rest, and puts the file in its place. */
int bulk_finish(struct bulk *bulk);

/* Unless it was finished, a file that was to be replaced is as it was. */
int bulk_close(struct bulk *bulk);
