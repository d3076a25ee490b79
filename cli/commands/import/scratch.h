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
struct scratch {
	struct arena *arena;
	struct progress *progress;

	char *directory; /* NULL until it is needed */
	unsigned int path_count;
	struct process process;
};

/* Makes a new, empty directory in it. */
int scratch_make_directory(struct scratch *scratch, const char **path);

/*
 * Runs a program to its end, and shows @activity meanwhile. If it fails, the message is the first
 * error that it printed. Fails with -EINTR after a signal.
 */
int scratch_run(struct scratch *scratch, const char *activity, const char *const *argv);

void scratch_close(struct scratch *scratch);
