/* SPDX-License-Identifier: MIT */
/* Waits for the exit of the tasks that were attached to, which are not our children. */
#pragma once

#include "task/target.h"

struct watched_task {
	struct named_task task;
	int pidfd; /* -1 where the kernel has none, and the task is polled */
	uint64_t start_ticks;
};

struct exit_watch {
	const char *procfs;
	int epoll_fd;
	int timer_fd;
	VEC(struct watched_task) alive;
};

/* Makes @epoll_fd readable whenever a task may have exited. */
int exit_watch_open(struct exit_watch *watch, const struct target *target, const char *procfs,
		    int epoll_fd);

/* Whether all the tasks have ended. */
bool exit_watch_all_ended(struct exit_watch *watch);

/* @watch may be zeroed. */
void exit_watch_release(struct exit_watch *watch);
