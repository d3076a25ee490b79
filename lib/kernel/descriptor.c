/* SPDX-License-Identifier: MIT */
#include "kernel/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int descriptor_identify(int fd, struct file_identity *identity)
{
	struct stat status;

	if (fstat(fd, &status))
		return -errno;
	*identity = (struct file_identity){ status.st_dev, status.st_ino };
	return 0;
}

bool descriptor_has_identity(int fd, const struct file_identity *identity)
{
	struct file_identity now = { 0 };

	return fd >= 0 && !descriptor_identify(fd, &now) && now.device == identity->device &&
	       now.inode == identity->inode;
}

int descriptor_move_up(int fd, int lowest)
{
	int moved;

	if (fd < 0 || fd >= lowest)
		return fd;
	moved = fcntl(fd, F_DUPFD_CLOEXEC, lowest);
	close(fd);
	return moved < 0 ? -EMFILE : moved;
}

int descriptor_move_above_streams(int fd)
{
	return descriptor_move_up(fd, STDERR_FILENO + 1);
}
