/* SPDX-License-Identifier: MIT */
/* A thread that does the work that is due whenever a descriptor says so. A zeroed one is none. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

struct service_thread {
	void (*work)(void *context); /* is called with the lock held */
	void *context;
	int fd;
	int stop_fd;
	pthread_t thread;
	pthread_mutex_t lock;
	sem_t has_tid;
	pid_t tid;
};

/* The thread blocks all signals. It starts out locked, so that the work waits for the caller. */
int service_thread_start(struct service_thread *service, int fd, void (*work)(void *context),
			 void *context);

void service_thread_lock(struct service_thread *service);
void service_thread_unlock(struct service_thread *service);

/* The caller holds the lock, and no work is done after this. */
void service_thread_stop(struct service_thread *service);
