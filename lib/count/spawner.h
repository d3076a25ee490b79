/* SPDX-License-Identifier: MIT */
/*
 * A small process that runs one command after another. It never execs, so the counters that wait
 * for its exec stay off in it, and start in each command that inherits them. It can use vfork()
 * since it is small: the kernel credits a command with the peak memory of the image that it left.
 */
#pragma once

#include <sys/resource.h>

#include <hwtally/hwtally.h>

enum {
	SPAWNER_MOST_KIB = 2048 /* of a command's words */
};

/* Shared with the spawner, whose turn it is between a byte to it and a byte from it. */
struct spawner {
	int exec_errno;
	int wait_status;
	uint64_t started_ns;
	uint64_t ended_ns;
	struct rusage usage;
	long own_kib;
	char *argv[]; /* and then the words */
};

/* NULL, with errno set, on failure. */
struct spawner *spawner_map(void);
void spawner_unmap(struct spawner *spawner);

int spawner_set_command(struct spawner *spawner, const char *const *argv);

/* Runs the command for each byte from @gate, and answers with a byte and SIGCHLD. */
_Noreturn void spawner_serve(struct spawner *spawner, int gate);
