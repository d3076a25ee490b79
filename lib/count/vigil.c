/* SPDX-License-Identifier: MIT */
#include "count/vigil.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "machine/process.h"

enum {
	POLL_MS = 20
};

static int wake_on(const struct vigil *vigil, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	if (fd < 0 || epoll_ctl(vigil->epoll_fd, EPOLL_CTL_ADD, fd, &event))
		return error_from_errno("cannot watch for the target's end");
	return 0;
}

static int start_polling(struct vigil *vigil)
{
	const struct timespec period = { .tv_nsec = POLL_MS * (long)NS_PER_MS };
	const struct itimerspec schedule = { period, period };

	if (vigil->timer_fd >= 0)
		return 0;
	vigil->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (vigil->timer_fd >= 0)
		timerfd_settime(vigil->timer_fd, 0, &schedule, NULL);
	return wake_on(vigil, vigil->timer_fd);
}

static pid_t id_of(const struct named_task *task)
{
	return task->thread_alone ? task->id.tid : task->id.pid;
}

static int watch(struct vigil *vigil, const struct named_task *task)
{
	struct watched_task watched = { *task, -1, 0 };
	struct task_info info;

	if (vec_reserve(&vigil->alive, vigil->alive.count + 1))
		return -ENOMEM;
	if (!thread_info(vigil->procfs, id_of(task), &info))
		watched.start_ticks = info.start_ticks;
	/* The pidfd of a first thread stays silent for as long as the other threads live. */
	if (!task->thread_alone || task->id.tid != task->id.pid)
		watched.pidfd = process_open_pidfd(id_of(task), task->thread_alone);
	vigil->alive.items[vigil->alive.count++] = watched;
	return watched.pidfd < 0 ? start_polling(vigil) : wake_on(vigil, watched.pidfd);
}

int vigil_open(struct vigil *vigil, const struct target *target, const char *procfs, int epoll_fd)
{
	int err = 0;

	*vigil = (struct vigil){ .procfs = procfs, .epoll_fd = epoll_fd, .timer_fd = -1 };
	for (size_t i = 0; !err && i < target->named.count; i++)
		err = watch(vigil, &target->named.items[i]);
	return err;
}

/* A process whose first thread has ended looks ended itself. */
static bool has_other_threads(const char *procfs, pid_t pid)
{
	int_vec tids = { 0 };
	bool has = process_threads(procfs, pid, &tids) != -ESRCH && tids.count != 1;

	vec_free(&tids);
	return has;
}

static bool has_ended(const struct vigil *vigil, const struct watched_task *watched)
{
	const struct named_task *task = &watched->task;
	struct pollfd end = { .fd = watched->pidfd, .events = POLLIN };
	struct task_info info;
	int err;

	if (watched->pidfd >= 0)
		return poll(&end, 1, 0) > 0;
	err = thread_info(vigil->procfs, id_of(task), &info);
	if (err)
		return err == -ESRCH;
	if (watched->start_ticks && info.start_ticks != watched->start_ticks)
		return true;
	return info.has_ended &&
	       (task->thread_alone || !has_other_threads(vigil->procfs, task->id.pid));
}

static void stop_watching(const struct vigil *vigil, int fd)
{
	if (fd < 0)
		return;
	/* A child that was forked meanwhile may hold the descriptor open, and so in the set. */
	epoll_ctl(vigil->epoll_fd, EPOLL_CTL_DEL, fd, NULL);
	close(fd);
}

bool vigil_is_over(struct vigil *vigil)
{
	uint64_t ticks;

	if (vigil->timer_fd >= 0 && read(vigil->timer_fd, &ticks, sizeof(ticks)) < 0)
		ticks = 0;
	for (size_t i = vigil->alive.count; i--;) {
		if (!has_ended(vigil, &vigil->alive.items[i]))
			continue;
		stop_watching(vigil, vigil->alive.items[i].pidfd);
		vigil->alive.items[i] = vigil->alive.items[--vigil->alive.count];
	}
	return !vigil->alive.count;
}

void vigil_release(struct vigil *vigil)
{
	if (!vigil->procfs)
		return;
	vec_for_each(watched, &vigil->alive) {
		if (watched->pidfd >= 0)
			close(watched->pidfd);
	}
	if (vigil->timer_fd >= 0)
		close(vigil->timer_fd);
	vec_free(&vigil->alive);
}
