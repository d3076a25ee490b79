/* SPDX-License-Identifier: MIT */
/* Finding the simulator, which is a program of its own, and starting a command under it. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* It holds no pointer, since it is sent to a workload that was forked before it was made. */
struct simulator_command {
	unsigned int events; /* a bit for each of enum simulated_event */
	bool counts_functions;
	char path[PATH_MAX];
};

/* Sets `path`. If there is none, the message says how to get it. */
int simulator_find(struct simulator_command *simulator);

/*
 * Execs the simulator, to run the file @program with @argv and report to @log_fd. It returns only
 * after a failure, with errno set. It is async-signal-safe.
 */
void simulator_exec(const struct simulator_command *simulator, int log_fd, const char *program,
		    const char *const *argv);
