/* SPDX-License-Identifier: MIT */
#include "count/steward.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/error.h"

static void *serve(void *context)
{
	struct steward *steward = context;
	struct pollfd fds[] = { { steward->stop_fd, POLLIN, 0 }, { steward->fd, POLLIN, 0 } };

	for (bool is_stopped = false; !is_stopped;) {
		poll(fds, ARRAY_SIZE(fds), -1);
		pthread_mutex_lock(&steward->lock);
		/* The stop may have come while we waited for the lock. */
		is_stopped = poll(fds, 1, 0) > 0;
		if (!is_stopped)
			steward->work(steward->context);
		pthread_mutex_unlock(&steward->lock);
	}
	return NULL;
}

int steward_start(struct steward *steward, int fd, void (*work)(void *context), void *context)
{
	sigset_t all;
	sigset_t before;
	int code;

	*steward = (struct steward){ work, context, fd, eventfd(0, EFD_CLOEXEC),
				     .lock = PTHREAD_MUTEX_INITIALIZER };
	code = errno;
	if (steward->stop_fd >= 0) {
		pthread_mutex_lock(&steward->lock);
		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, &before);
		code = pthread_create(&steward->thread, NULL, serve, steward);
		pthread_sigmask(SIG_SETMASK, &before, NULL);
		if (!code)
			return 0;
		pthread_mutex_unlock(&steward->lock);
		close(steward->stop_fd);
	}
	steward->work = NULL;
	return error_set(code, "cannot start a thread to serve the counters: %s", error_text(code));
}

void steward_lock(struct steward *steward)
{
	if (steward->work)
		pthread_mutex_lock(&steward->lock);
}

void steward_unlock(struct steward *steward)
{
	if (steward->work)
		pthread_mutex_unlock(&steward->lock);
}

void steward_stop(struct steward *steward)
{
	if (!steward->work)
		return;
	eventfd_write(steward->stop_fd, 1);
	pthread_mutex_unlock(&steward->lock);
	pthread_join(steward->thread, NULL);
	close(steward->stop_fd);
	steward->work = NULL;
}
