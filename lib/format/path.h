/* SPDX-License-Identifier: MIT */
/* From the name that a user gives for results to the place that it means. */
#pragma once

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/text.h"

/* Adds @pattern with the host, the pid, the MPI rank and "%" in place of %h, %p, %r and %%. */
int path_expand(struct text *path, const char *pattern);

/* Whether @pattern has the placeholder of @letter. */
bool path_mentions(const char *pattern, char letter);

/* The descriptor that "-", /dev/stdout, /dev/stderr or /dev/fd/N stands for, or -1. */
int path_descriptor(const char *path);

/* Where a path leads once its symbolic links have been followed. */
struct path_target {
	int folder; /* an O_PATH descriptor, which the caller closes */
	char name[NAME_MAX + 1];
	bool exists;
	bool is_proc_link; /* such as /proc/1/fd/2, which only the kernel can follow */
	struct stat status; /* if it exists */
	int descriptor; /* path_descriptor() of a link on the way, or -1 */
};

enum {
	PATH_PLANTED = ENOLINK, /* the errno for a link that is not to be trusted */
	PATH_TEMPORARY_SIZE = 32,
};

/*
 * Refuses a link that another user left in a shared folder, whatever fs.protected_symlinks is.
 * Root follows only its own links, and those of the user who called sudo.
 */
int path_resolve(const char *path, struct path_target *target);

/* Opens what was resolved, and no link that has taken its place since. Leaves no message. */
int path_open(const struct path_target *target, int flags);

/*
 * Returns an O_PATH descriptor of a folder, by the same rule for links, having made what was
 * missing of it. It leaves no message, and may be called in a signal handler.
 */
int path_make_folder(const char *path, mode_t mode);

/* A hidden name that nobody can guess. */
void path_name_temporary(char name[PATH_TEMPORARY_SIZE]);

/* Says that @path cannot be written because of the errno @code, and what to do. Returns -@code. */
int path_error(const char *path, int code);
