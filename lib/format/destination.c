/* SPDX-License-Identifier: MIT */
#include "format/destination.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "format/path.h"

/* The functions that take a path_target return negative errnos, and leave the message to others. */

enum {
	NEW_FILE_MODE = 0666,
	FIRST_PRIVATE_FD = 3,
};

static int fail(const struct destination *destination, int result)
{
	return path_error(text_string(&destination->name), -result);
}

int destination_write_all(int fd, const char *bytes, size_t length)
{
	while (length) {
		ssize_t written = write(fd, bytes, length);

		if (written > 0) {
			bytes += written;
			length -= (size_t)written;
		} else if (written == 0) {
			return -ENOSPC;
		} else if (errno == EAGAIN) {
			/* Whoever shares the descriptor may have made it non-blocking. */
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return -errno;
		}
	}
	return 0;
}

static int open_target(const struct path_target *target, int flags)
{
	return path_open(target, O_WRONLY | flags);
}

static int open_temporary(const struct path_target *target, char name[PATH_TEMPORARY_SIZE])
{
	int fd;

	path_name_temporary(name);
	fd = openat(target->folder, name, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL,
		    target->exists ? 0600 : NEW_FILE_MODE);
	return fd < 0 ? -errno : fd;
}

/* Only trying tells: access() knows nothing of quotas, or of file systems that make no files. */
static int check_writable(const struct path_target *target, bool append)
{
	char name[PATH_TEMPORARY_SIZE];
	int fd = target->exists ? open_target(target, append ? O_APPEND : 0)
				: open_temporary(target, name);

	if (fd >= 0 && !target->exists)
		unlinkat(target->folder, name, 0);
	return fd;
}

static int copy_owner_and_mode(int fd, const struct stat *old)
{
	struct stat new;

	if (fstat(fd, &new))
		return -errno;
	if ((new.st_uid != old->st_uid || new.st_gid != old->st_gid) &&
	    fchown(fd, old->st_uid, old->st_gid))
		return -EPERM;
	return fchmod(fd, old->st_mode & ACCESSPERMS) ? -EPERM : 0;
}

/* Returns the descriptor of the new file. */
static int replace(const struct path_target *target, const char *bytes, size_t length)
{
	char name[PATH_TEMPORARY_SIZE];
	int fd = open_temporary(target, name);
	int result;

	if (fd < 0)
		return fd;
	result = target->exists ? copy_owner_and_mode(fd, &target->status) : 0;
	if (!result)
		result = destination_write_all(fd, bytes, length);
	if (!result && renameat(target->folder, name, target->folder, target->name))
		result = -errno;
	if (!result)
		return fd;
	unlinkat(target->folder, name, 0);
	close(fd);
	return result;
}

/* The folder is not ours to write in, the owner is not ours to give, or the file is a mount. */
static bool forbids_replacing(int result)
{
	return result == -EACCES || result == -EPERM || result == -EROFS || result == -EBUSY ||
	       result == -ENOENT;
}

/* Returns the descriptor. The space is claimed first, so that a full disk spoils nothing. */
static int overwrite(const struct path_target *target, const char *bytes, size_t length)
{
	int fd = open_target(target, 0);
	int result;

	if (fd < 0)
		return fd;
	if (length && fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)length) &&
	    (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
		result = -errno;
	else
		result = destination_write_all(fd, bytes, length);
	if (!result && ftruncate(fd, (off_t)length))
		result = -errno;
	if (!result)
		return fd;
	close(fd);
	return result;
}

static bool is_regular_or_new(const struct path_target *target)
{
	return !target->exists || S_ISREG(target->status.st_mode);
}

static bool fd_has_contents(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && S_ISREG(status.st_mode) && status.st_size > 0;
}

static int use_descriptor(struct destination *destination, int fd, bool duplicate)
{
	int flags = fcntl(fd, F_GETFL);

	if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
		return -EBADF;
	destination->fd = duplicate ? fcntl(fd, F_DUPFD_CLOEXEC, FIRST_PRIVATE_FD) : fd;
	if (destination->fd < 0)
		return -errno;
	destination->owns_fd = duplicate;
	destination->had_contents =
		(destination->append || (flags & O_APPEND)) && fd_has_contents(fd);
	return 0;
}

static int use_target(struct destination *destination, const struct path_target *target)
{
	int fd;

	if (target->descriptor >= 0)
		return use_descriptor(destination, target->descriptor, true);

	destination->is_file = is_regular_or_new(target);
	if (destination->is_file)
		fd = check_writable(target, destination->append);
	else
		fd = open_target(target, target->is_proc_link ? O_APPEND : 0);
	if (fd < 0)
		return fd;

	destination->owns_fd = true;
	if (!destination->is_file) {
		destination->fd = fd;
		return 0;
	}
	/* A file that is open for writing could not be executed, so the spares are the folder. */
	close(fd);
	for (size_t i = 0; i < ARRAY_SIZE(destination->spare_fds); i++)
		destination->spare_fds[i] =
			fcntl(target->folder, F_DUPFD_CLOEXEC, FIRST_PRIVATE_FD);
	return 0;
}

static int open_path(struct destination *destination, const char *pattern)
{
	struct path_target target;
	int result = path_expand(&destination->name, pattern);
	int fd;

	if (result)
		return result;
	fd = path_descriptor(text_string(&destination->name));
	if (fd >= 0) {
		result = use_descriptor(destination, fd, true);
	} else {
		result = path_resolve(text_string(&destination->name), &target);
		if (result)
			return result;
		result = use_target(destination, &target);
		close(target.folder);
	}
	return result ? fail(destination, result) : 0;
}

int destination_open(struct destination *destination, const char *pattern, int fd, bool append)
{
	int result;

	*destination = (struct destination){ .fd = -1, .append = append, .spare_fds = { -1, -1 } };
	if (pattern)
		return open_path(destination, pattern);

	if (fd == STDOUT_FILENO || fd == STDERR_FILENO)
		text_add(&destination->name,
			 fd == STDOUT_FILENO ? "standard output" : "standard error");
	else
		text_printf(&destination->name, "descriptor %d", fd);
	result = use_descriptor(destination, fd, false);
	return result ? fail(destination, result) : 0;
}

bool destination_has_contents(const struct destination *destination)
{
	struct stat status;

	if (!destination->is_file)
		return destination->had_contents;
	return destination->append && !stat(text_string(&destination->name), &status) &&
	       status.st_size > 0;
}

static void release_spare_fds(struct destination *destination)
{
	for (size_t i = 0; i < ARRAY_SIZE(destination->spare_fds); i++) {
		if (destination->spare_fds[i] >= 0)
			close(destination->spare_fds[i]);
		destination->spare_fds[i] = -1;
	}
}

/* The path is walked again, since the workload may have made its folder anew. */
static int write_first(struct destination *destination, const char *bytes, size_t length)
{
	struct path_target target;
	bool in_place;
	int result;

	release_spare_fds(destination);
	result = path_resolve(text_string(&destination->name), &target);
	if (result)
		return result;

	in_place = destination->append || !is_regular_or_new(&target);
	result = in_place ? open_target(&target, O_CREAT | O_APPEND)
			  : replace(&target, bytes, length);
	if (!in_place && target.exists && forbids_replacing(result))
		result = overwrite(&target, bytes, length);
	close(target.folder);
	if (result < 0)
		return fail(destination, result);

	destination->fd = result;
	if (in_place)
		result = destination_write_all(destination->fd, bytes, length);
	else /* logrotate's copytruncate would otherwise leave a hole before the next frame. */
		fcntl(destination->fd, F_SETFL, O_APPEND);
	return result < 0 ? fail(destination, result) : 0;
}

int destination_write(struct destination *destination, const char *bytes, size_t length)
{
	int result;

	if (destination->fd < 0)
		return write_first(destination, bytes, length);
	result = destination_write_all(destination->fd, bytes, length);
	return result ? fail(destination, result) : 0;
}

int destination_replace(struct destination *destination, const char *bytes, size_t length)
{
	if (destination->is_file && destination->fd >= 0) {
		close(destination->fd);
		destination->fd = -1;
	}
	return destination_write(destination, bytes, length);
}

int destination_reopen(struct destination *destination)
{
	struct path_target target;
	int result;

	if (!destination->is_file || destination->fd < 0)
		return 0;
	result = path_resolve(text_string(&destination->name), &target);
	if (result)
		return result;
	result = open_target(&target, O_CREAT | O_APPEND);
	close(target.folder);
	if (result < 0)
		return fail(destination, result);

	close(destination->fd);
	destination->fd = result;
	return !fd_has_contents(destination->fd);
}

int destination_close(struct destination *destination)
{
	int result = 0;

	/* A network file system may report a failed write only now. */
	if (destination->owns_fd && destination->fd >= 0 && close(destination->fd) &&
	    errno != EINTR)
		result = fail(destination, -errno);
	release_spare_fds(destination);
	text_free(&destination->name);
	return result;
}
