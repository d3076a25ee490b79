/* SPDX-License-Identifier: MIT */
/* The floor of `stat -I 1`: floor_ticks EVENT COMMAND... prints "time,count" each millisecond. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>

#include "floor.h"

static double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	const struct timespec period = { .tv_nsec = 1000000 };
	const struct itimerspec schedule = { .it_interval = period, .it_value = period };
	uint64_t expirations;
	int status = 1;
	double start;
	pid_t child;
	int counter;
	int timer;
	int gate;

	if (argc < 3)
		errx(1, "usage: floor_ticks EVENT COMMAND...");
	child = fork_waiting(argv + 2, &gate);
	counter = open_event(argv[1], child);

	start = seconds_now();
	timer = timerfd_create(CLOCK_MONOTONIC, 0);
	if (timerfd_settime(timer, 0, &schedule, NULL))
		err(1, "timerfd");
	close(gate);

	setlinebuf(stdout);
	while (read(timer, &expirations, sizeof(expirations)) > 0 &&
	       waitpid(child, &status, WNOHANG) == 0)
		printf("%.9f,%" PRIu64 "\n", seconds_now() - start, read_event(counter).value);
	return status != 0;
}
