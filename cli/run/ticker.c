/* SPDX-License-Identifier: MIT */
#include "run/ticker.h"

#include <sys/timerfd.h>
#include <unistd.h>

#include "base/error.h"

uint64_t ticker_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

struct timespec ticker_timespec(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };
}

int ticker_open(uint64_t origin_ns, uint64_t period_ns)
{
	const struct itimerspec times = {
		.it_value = ticker_timespec(origin_ns + period_ns),
		.it_interval = ticker_timespec(period_ns),
	};
	int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	int err;

	if (fd >= 0 && !timerfd_settime(fd, TFD_TIMER_ABSTIME, &times, NULL))
		return fd;
	err = error_from_errno("cannot start the interval timer");
	if (fd >= 0)
		close(fd);
	return err;
}

bool ticker_take(int fd)
{
	uint64_t ticks;

	return read(fd, &ticks, sizeof(ticks)) == sizeof(ticks);
}
