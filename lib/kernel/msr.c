/* SPDX-License-Identifier: MIT */
#include "kernel/msr.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

static int open_path(const char *path, bool for_writing)
{
	/* Without O_NONBLOCK, a FIFO that was named by mistake would hang. */
	int fd = open(path, (for_writing ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NONBLOCK);

	return fd < 0 ? -errno : fd;
}

static int open_node(const char *dev, int cpu, const char *node, bool for_writing)
{
	char path[PATH_MAX];

	if (snprintf(path, sizeof(path), "%s/cpu/%d/%s", dev, cpu, node) >= (int)sizeof(path))
		return -ENAMETOOLONG;
	return open_path(path, for_writing);
}

int msr_device_open(const char *dev, int cpu, bool for_writing)
{
	const char *root = dev ? dev : "/dev";
	struct stat status;
	int safe;
	int fd;

	if (dev && (stat(dev, &status) || !S_ISDIR(status.st_mode))) {
		fd = open_path(dev, for_writing);
		return fd >= 0 ? fd : error_set(-fd, "cannot open %s: %s", dev, error_text(-fd));
	}
	fd = open_node(root, cpu, "msr", for_writing);
	if (fd >= 0)
		return fd;
	safe = open_node(root, cpu, "msr_safe", for_writing);
	if (safe >= 0)
		return safe;
	return error_set(-fd, "cannot open %s/cpu/%d/msr: %s; %s", root, cpu, error_text(-fd),
			 fd == -EACCES || fd == -EPERM
				 ? "run as root, or install msr-safe"
				 : "on an x86 machine, 'modprobe msr' makes it");
}

static int check_transfer(ssize_t size)
{
	if (size < 0)
		return -errno;
	return size == sizeof(uint64_t) ? 0 : -EIO;
}

int msr_device_read(int fd, uint32_t address, uint64_t *value)
{
	return check_transfer(pread(fd, value, sizeof(*value), address));
}

int msr_device_write(int fd, uint32_t address, uint64_t value)
{
	return check_transfer(pwrite(fd, &value, sizeof(value), address));
}
