/* SPDX-License-Identifier: MIT */
#include "kernel/service_thread.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/error.h"

static void *serve(void *context)
{
	struct service_thread *service = context;
	struct pollfd fds[] = { { service->stop_fd, POLLIN, 0 }, { service->fd, POLLIN, 0 } };

	service->tid = gettid();
	sem_post(&service->has_tid);
	for (bool is_stopped = false; !is_stopped;) {
		poll(fds, ARRAY_SIZE(fds), -1);
		pthread_mutex_lock(&service->lock);
		/* The stop may have come while we waited for the lock. */
		is_stopped = poll(fds, 1, 0) > 0;
		if (!is_stopped)
			service->work(service->context);
		pthread_mutex_unlock(&service->lock);
	}
	return NULL;
}

int service_thread_start(struct service_thread *service, int fd, void (*work)(void *context),
			 void *context)
{
	sigset_t all;
	sigset_t before;
	int code;

	*service = (struct service_thread){ work, context, fd, eventfd(0, EFD_CLOEXEC),
					    .lock = PTHREAD_MUTEX_INITIALIZER };
	code = errno;
	if (service->stop_fd >= 0) {
		sem_init(&service->has_tid, 0, 0);
		pthread_mutex_lock(&service->lock);
		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, &before);
		code = pthread_create(&service->thread, NULL, serve, service);
		pthread_sigmask(SIG_SETMASK, &before, NULL);
		while (!code && sem_wait(&service->has_tid))
			continue;
		if (!code)
			return 0;
		pthread_mutex_unlock(&service->lock);
		close(service->stop_fd);
	}
	service->work = NULL;
	return error_set(code, "cannot start a thread to serve the counters: %s", error_text(code));
}

void service_thread_lock(struct service_thread *service)
{
	if (service->work)
		pthread_mutex_lock(&service->lock);
}

void service_thread_unlock(struct service_thread *service)
{
	if (service->work)
		pthread_mutex_unlock(&service->lock);
}

void service_thread_stop(struct service_thread *service)
{
	if (!service->work)
		return;
	eventfd_write(service->stop_fd, 1);
	pthread_mutex_unlock(&service->lock);
	pthread_join(service->thread, NULL);
	close(service->stop_fd);
	service->work = NULL;
}
