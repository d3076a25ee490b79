/* SPDX-License-Identifier: MIT */
/*
 * A temporary directory, into which git and tar put tables. While it exists, signals wait, so that
 * it is always removed. Closing it lets them take effect.
 */
#pragma once

#include "base/arena.h"
#include "command.h"
#include "process.h"

/* Set the first two members, and zero the rest. */
struct temp_dir {
	struct arena *arena;
	struct progress *progress;

	char *path; /* NULL until it is needed */
	unsigned int directory_count;
	struct process process;
};

/* Makes a new, empty directory in it. */
int temp_dir_add_directory(struct temp_dir *temp_dir, const char **path);

/*
 * Runs a program to its end, and shows @activity meanwhile. If it fails, the message is the first
 * error that it printed. Fails with -EINTR after a signal.
 */
int temp_dir_run(struct temp_dir *temp_dir, const char *activity, const char *const *argv);

void temp_dir_close(struct temp_dir *temp_dir);
