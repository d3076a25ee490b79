/* SPDX-License-Identifier: MIT */
/* The lines of /proc/self/mountinfo. */
#pragma once

#include <stdbool.h>

struct mount {
	const char *root; /* the part of the file system that is mounted: usually "/" */
	const char *point;
	const char *type;
	const char *options; /* the file system's own */
};

/* Takes the next mount from the text at *@cursor, which it cuts into words. False at the end. */
bool mounts_next(char **cursor, struct mount *mount);
