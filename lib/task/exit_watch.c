/* SPDX-License-Identifier: MIT */
#include "task/exit_watch.h"

#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "kernel/timer.h"
#include "machine/process.h"

enum {
	POLL_MS = 20
};

static int wake_on(const struct exit_watch *watch, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	if (epoll_ctl(watch->epoll_fd, EPOLL_CTL_ADD, fd, &event))
		return error_from_errno("cannot watch for the target's end");
	return 0;
}

static int start_polling(struct exit_watch *watch)
{
	if (watch->timer_fd < 0)
		watch->timer_fd = timer_open(watch->epoll_fd);
	if (watch->timer_fd < 0)
		return watch->timer_fd;
	timer_set(watch->timer_fd, POLL_MS * NS_PER_MS);
	return 0;
}

static pid_t task_id(const struct named_task *task)
{
	return task->thread_alone ? task->id.tid : task->id.pid;
}

static int watch_task(struct exit_watch *watch, const struct named_task *task)
{
	struct watched_task watched = { *task, -1, 0 };
	struct task_info info;

	if (vec_reserve(&watch->alive, watch->alive.count + 1))
		return -ENOMEM;
	if (!thread_info(watch->procfs, task_id(task), &info))
		watched.start_ticks = info.start_ticks;
	/* A leader's pidfd does not become readable while other threads are alive. */
	if (!task->thread_alone || task->id.tid != task->id.pid)
		watched.pidfd = process_open_pidfd(task_id(task), task->thread_alone);
	watch->alive.items[watch->alive.count++] = watched;
	return watched.pidfd < 0 ? start_polling(watch) : wake_on(watch, watched.pidfd);
}

int exit_watch_open(struct exit_watch *watch, const struct target *target, const char *procfs,
		    int epoll_fd)
{
	int err = 0;

	*watch = (struct exit_watch){ .procfs = procfs, .epoll_fd = epoll_fd, .timer_fd = -1 };
	for (size_t i = 0; !err && i < target->named.count; i++)
		err = watch_task(watch, &target->named.items[i]);
	return err;
}

/* A process whose leader has exited is shown as a zombie, even if other threads run. */
static bool has_other_threads(const char *procfs, pid_t pid)
{
	int_vec tids = { 0 };
	bool has = process_threads(procfs, pid, &tids) != -ESRCH && tids.count != 1;

	vec_free(&tids);
	return has;
}

static bool has_ended(const struct exit_watch *watch, const struct watched_task *watched)
{
	const struct named_task *task = &watched->task;
	struct pollfd end = { .fd = watched->pidfd, .events = POLLIN };
	struct task_info info;
	int err;

	if (watched->pidfd >= 0)
		return poll(&end, 1, 0) > 0;
	err = thread_info(watch->procfs, task_id(task), &info);
	if (err)
		return err == -ESRCH;
	if (watched->start_ticks && info.start_ticks != watched->start_ticks)
		return true;
	return info.has_ended &&
	       (task->thread_alone || !has_other_threads(watch->procfs, task->id.pid));
}

static void stop_watching(const struct exit_watch *watch, int fd)
{
	if (fd < 0)
		return;
	/* A forked child may have a copy of the descriptor, which keeps it in the epoll set. */
	epoll_ctl(watch->epoll_fd, EPOLL_CTL_DEL, fd, NULL);
	close(fd);
}

bool exit_watch_all_ended(struct exit_watch *watch)
{
	if (watch->timer_fd >= 0)
		timer_set(watch->timer_fd, POLL_MS * NS_PER_MS);
	for (size_t i = watch->alive.count; i--;) {
		if (!has_ended(watch, &watch->alive.items[i]))
			continue;
		stop_watching(watch, watch->alive.items[i].pidfd);
		watch->alive.items[i] = watch->alive.items[--watch->alive.count];
	}
	return !watch->alive.count;
}

void exit_watch_release(struct exit_watch *watch)
{
	if (!watch->procfs)
		return;
	vec_for_each(watched, &watch->alive) {
		if (watched->pidfd >= 0)
			close(watched->pidfd);
	}
	if (watch->timer_fd >= 0)
		close(watch->timer_fd);
	vec_free(&watch->alive);
}
