/* SPDX-License-Identifier: MIT */
#include "kernel/perf.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/macros.h"
#include "kernel/descriptor.h"

int perf_open(const union perf_attr *attr, pid_t pid, int cpu, int group_fd, unsigned long flags)
{
	/* The kernel overwrites a size that it refuses. It accepts unknown fields that are 0. */
	union perf_attr sized = *attr;
	long fd;

	sized.attr.size = sizeof(sized);
	fd = syscall(SYS_perf_event_open, &sized, pid, cpu, group_fd, flags | PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : descriptor_move_above_streams((int)fd);
}

ssize_t perf_read(int fd, void *buffer, size_t size)
{
	ssize_t length = read(fd, buffer, size);

	return length < 0 ? -errno : length;
}

int perf_ioctl(int fd, unsigned long request, unsigned long argument)
{
	return ioctl(fd, request, argument) < 0 ? -errno : 0;
}

int perf_map(int fd, size_t size, void **address)
{
	void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (mapped == MAP_FAILED)
		return -errno;
	*address = mapped;
	return 0;
}

void perf_unmap(void *address, size_t size)
{
	munmap(address, size);
}

void perf_close(int fd)
{
	close(fd);
}

void perf_close_range(int first, int last)
{
	if (first < last && !syscall(SYS_close_range, first, last, 0))
		return;
	while (last >= first)
		close(last--);
}

uint64_t perf_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}
