/* SPDX-License-Identifier: MIT */
/*
 * The floor of `stat -I 1`, which prints "time,count" each millisecond:
 *
 *	floor_ticks EVENT COMMAND...
 *	floor_ticks -a TICKS GROUPS	the sums of each group, over the CPUs
 */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>

#include "floor.h"

enum {
	MEMBERS = 4
};

static const struct {
	const char *name;
	uint64_t config;
} members[MEMBERS] = {
	{ "cpu-clock", PERF_COUNT_SW_CPU_CLOCK },
	{ "context-switches", PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cpu-migrations", PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "page-faults", PERF_COUNT_SW_PAGE_FAULTS },
};

struct group_count {
	uint64_t members;
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t values[MEMBERS];
};

static double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int start_timer(void)
{
	const struct timespec period = { .tv_nsec = 1000000 };
	const struct itimerspec schedule = { .it_interval = period, .it_value = period };
	int timer = timerfd_create(CLOCK_MONOTONIC, 0);

	if (timerfd_settime(timer, 0, &schedule, NULL))
		err(1, "timerfd");
	return timer;
}

static int tick_on_command(const char *event, char **command)
{
	int gate;
	const pid_t child = fork_waiting(command, &gate);
	const int counter = open_event(event, child);
	const double start = seconds_now();
	const int timer = start_timer();
	uint64_t expirations;
	int status = 1;

	close(gate);
	setlinebuf(stdout);
	while (read(timer, &expirations, sizeof(expirations)) > 0 &&
	       waitpid(child, &status, WNOHANG) == 0)
		printf("%.9f,%" PRIu64 "\n", seconds_now() - start, read_event(counter).value);
	return status != 0;
}

/* Returns the leader, or -1 if the CPU is offline. */
static int open_group(int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
	int leader = -1;

	for (size_t i = 0; i < MEMBERS; i++) {
		long fd;

		attr.config = members[i].config;
		attr.disabled = leader < 0;
		fd = syscall(SYS_perf_event_open, &attr, -1, cpu, leader, 0);
		if (fd < 0 && errno == ENODEV)
			return -1;
		if (fd < 0)
			err(1, "cannot open %s on CPU %d", members[i].name, cpu);
		leader = leader < 0 ? (int)fd : leader;
	}
	if (ioctl(leader, PERF_EVENT_IOC_ENABLE, 0))
		err(1, "cannot start CPU %d", cpu);
	return leader;
}

static struct group_count add_up(const int *leaders, int cpus)
{
	struct group_count sum = { 0 };

	for (int cpu = 0; cpu < cpus; cpu++) {
		struct group_count count = { 0 };

		if (leaders[cpu] >= 0 && read(leaders[cpu], &count, sizeof(count)) != sizeof(count))
			err(1, "read");
		sum.running_ns += count.running_ns;
		for (size_t i = 0; i < MEMBERS; i++)
			sum.values[i] += count.values[i];
	}
	return sum;
}

static int tick_on_cpus(long ticks, long groups)
{
	const int cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
	int *leaders = calloc((size_t)(groups * cpus), sizeof(*leaders));
	struct group_count *lasts = calloc((size_t)groups, sizeof(*lasts));
	uint64_t expirations;

	if (!leaders || !lasts)
		err(1, "calloc");
	for (int i = 0; i < groups * cpus; i++)
		leaders[i] = open_group(i % cpus);

	const double start = seconds_now();
	const int timer = start_timer();

	while (ticks-- > 0 && read(timer, &expirations, sizeof(expirations)) > 0) {
		const double time = seconds_now() - start;

		for (long group = 0; group < groups; group++) {
			const struct group_count sum = add_up(leaders + group * cpus, cpus);
			struct group_count *last = &lasts[group];

			for (size_t i = 0; i < MEMBERS; i++)
				printf("%.9f,%" PRIu64 ",%s,%" PRIu64 "\n", time,
				       sum.values[i] - last->values[i], members[i].name,
				       sum.running_ns - last->running_ns);
			*last = sum;
		}
		if (fflush(stdout))
			err(1, "write");
	}
	free(lasts);
	free(leaders);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc < 3 || (argv[1][0] == '-' && argc != 4))
		errx(1, "usage: floor_ticks EVENT COMMAND..., or floor_ticks -a TICKS GROUPS");
	if (strcmp(argv[1], "-a") == 0)
		return tick_on_cpus(strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10));
	return tick_on_command(argv[1], argv + 2);
}
