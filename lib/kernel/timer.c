/* SPDX-License-Identifier: MIT */
#include "kernel/timer.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/error.h"

int timer_open(int epoll_fd)
{
	struct epoll_event event = { .events = EPOLLIN };
	int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	int err;

	if (fd >= 0 && !epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event))
		return fd;
	err = error_from_errno("cannot start a timer");
	if (fd >= 0)
		close(fd);
	return err;
}

void timer_set(int fd, uint64_t delay_ns)
{
	const struct itimerspec times = {
		.it_value = { (time_t)(delay_ns / NS_PER_SECOND),
			      (long)(delay_ns % NS_PER_SECOND) },
	};

	timerfd_settime(fd, 0, &times, NULL);
}

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t timer_thread_cpu_ns(void)
{
	return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t timer_unix_ns(void)
{
	return read_clock(CLOCK_REALTIME);
}
