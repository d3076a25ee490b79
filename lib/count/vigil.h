/* SPDX-License-Identifier: MIT */
/* Waiting for the processes and threads that were attached to, none of which is our child. */
#pragma once

#include "count/target.h"

struct watched_task {
	struct named_task task;
	int pidfd; /* -1 where the kernel has none, and the task is polled */
	uint64_t start_ticks;
};

struct vigil {
	const char *procfs;
	int epoll_fd;
	int timer_fd;
	VEC(struct watched_task) alive;
};

/* Makes @epoll_fd readable whenever a task may have ended. */
int vigil_open(struct vigil *vigil, const struct target *target, const char *procfs, int epoll_fd);

/* Whether all the tasks have ended. */
bool vigil_is_over(struct vigil *vigil);

/* Also for a vigil that is zeroed. */
void vigil_release(struct vigil *vigil);
