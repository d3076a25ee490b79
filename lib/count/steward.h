/* SPDX-License-Identifier: MIT */
/* A thread that does the work that is due whenever a descriptor says so. A zeroed one is none. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

struct steward {
	void (*work)(void *context); /* is called with the lock held */
	void *context;
	int fd;
	int stop_fd;
	pthread_t thread;
	pthread_mutex_t lock;
};

/* The thread blocks all signals. It starts out locked, so that the work waits for the caller. */
int steward_start(struct steward *steward, int fd, void (*work)(void *context), void *context);

void steward_lock(struct steward *steward);
void steward_unlock(struct steward *steward);

/* The caller holds the lock, and no work is done after this. */
void steward_stop(struct steward *steward);
