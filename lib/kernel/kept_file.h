/* SPDX-License-Identifier: MIT */
/*
 * Small files that are read again and again, at one system call each and without allocating.
 * A read gives what the path holds now, though the file was replaced or was absent for a while.
 * Failures are negative errnos, with no message.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/arena.h"

/* The owner of some files. */
struct kept_files {
	struct arena arena;
	struct kept_file *newest;
	int highest_fd; /* a file that would get a higher one is opened anew for each read */
	int notify_fd; /* inotify, for the files that are not the kernel's own; or -1 */
};

/* Another file, which says what a kept file measures. */
struct kept_label {
	const char *path;
	const char *text;
	struct kept_label *next;
};

struct kept_file {
	const char *path;
	struct kept_label *labels;
	int fd; /* -1 while it is not open */
	int watch; /* of notify_fd, or -1 */
	struct kept_files *owner;
	struct kept_file *older;
};

void kept_files_init(struct kept_files *files);

/* The file need not exist yet. NULL, with the error message set, if memory runs out. */
struct kept_file *kept_files_add(struct kept_files *files, const char *format, ...)
	PRINTF_LIKE(2, 3);

/*
 * The kernel numbers devices in the order in which they appear, so after a hot-plug a path may lead
 * to another one. From now on, reads fail with -ESTALE unless the file at @path still holds @text,
 * which the caller has just read there. This opens @file, and only a later open costs a check.
 */
int kept_file_add_label(struct kept_file *file, const char *path, const char *text);

/* Notices the files that were replaced, moved or removed. Call it before each round of reads. */
void kept_files_refresh(struct kept_files *files);

void kept_files_release(struct kept_files *files);

/* Reads as much as fits, as a string without trailing white space. -ENODATA if that is empty. */
int kept_file_read(struct kept_file *file, char *buffer, size_t size);

/* These read a file that holds one decimal number. -EBADMSG if it holds anything else. */
int kept_file_read_u64(struct kept_file *file, uint64_t *value);
int kept_file_read_i64(struct kept_file *file, int64_t *value);

/* Gives back the descriptor, until the next read. */
void kept_file_close(struct kept_file *file);
