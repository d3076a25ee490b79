/* SPDX-License-Identifier: MIT */
/* What the floors share: the least work that counts a command, with no diagnosis or options. */
#pragma once

#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct count {
	uint64_t value;
	uint64_t enabled_ns;
	uint64_t running_ns;
};

/* Forks a child that runs @argv once *@gate is closed. */
static inline pid_t fork_waiting(char **argv, int *gate)
{
	int ends[2];
	pid_t child;
	char byte;

	if (pipe2(ends, O_CLOEXEC))
		err(1, "pipe");
	child = fork();
	if (child < 0)
		err(1, "fork");
	if (child == 0) {
		close(ends[1]);
		if (read(ends[0], &byte, 1) == 0)
			execvp(argv[0], argv);
		_exit(127);
	}
	*gate = ends[1];
	return child;
}

/* Opens task-clock or page-faults on @child and its descendants, from its exec on. */
static inline int open_event(const char *name, pid_t child)
{
	static struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
		.inherit = 1,
		.enable_on_exec = 1,
	};

	if (strcmp(name, "task-clock") == 0)
		attr.config = PERF_COUNT_SW_TASK_CLOCK;
	else if (strcmp(name, "page-faults") == 0)
		attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	else
		errx(1, "unknown event %s", name);

	/* An ordinary user is refused kernel mode once, not once for each event. */
	for (;; attr.exclude_kernel = 1) {
		long fd = syscall(SYS_perf_event_open, &attr, child, -1, -1, 0);

		if (fd >= 0)
			return (int)fd;
		if (attr.exclude_kernel)
			err(1, "cannot open %s", name);
	}
}

static inline struct count read_event(int fd)
{
	struct count count;

	if (read(fd, &count, sizeof(count)) != sizeof(count))
		err(1, "read");
	return count;
}
