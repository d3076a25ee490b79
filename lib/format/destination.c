/* SPDX-License-Identifier: MIT */
#include "format/destination.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

/* The functions that take a path_target return negative errnos, and leave the message to others. */

enum {
	NEW_FILE_MODE = 0666,
	FIRST_PRIVATE_FD = 3,
	BUFFER_SIZE = 256 << 10,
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

/* An unnamed file leaves nothing behind after a kill, but NFS, for one, lacks O_TMPFILE. */
static int temp_open(struct temp_file *temp, const struct path_target *target, bool tries_unnamed)
{
	const mode_t mode = target->exists ? 0600 : NEW_FILE_MODE;

	temp->name[0] = '\0';
	temp->fd = tries_unnamed
			   ? openat(target->directory, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, mode)
			   : -1;
	if (temp->fd >= 0)
		return 0;
	path_name_temporary(temp->name);
	temp->fd =
		openat(target->directory, temp->name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
	if (temp->fd >= 0)
		return 0;
	temp->name[0] = '\0';
	return -errno;
}

static void temp_discard(struct temp_file *temp, const struct path_target *target)
{
	if (temp->name[0])
		unlinkat(target->directory, temp->name, 0);
	if (temp->fd >= 0)
		close(temp->fd);
	*temp = (struct temp_file){ .fd = -1 };
}

/* access() would miss quotas, and file systems in which no file can be created. */
static int check_writable(const struct path_target *target, bool append)
{
	struct temp_file temp = { .fd = -1 };
	int result;

	if (target->exists)
		result = temp.fd = open_target(target, append ? O_APPEND : 0);
	else
		result = temp_open(&temp, target, false);
	temp_discard(&temp, target);
	return result < 0 ? result : 0;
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

/* Puts the file in the target's place, with the owner and mode of the old one. */
static int temp_rename(struct temp_file *temp, const struct path_target *target)
{
	const int err = target->exists ? copy_owner_and_mode(temp->fd, &target->status) : 0;
	char link[32];

	if (err)
		return err;
	if (!temp->name[0]) {
		path_name_temporary(temp->name);
		snprintf(link, sizeof(link), "/proc/self/fd/%d", temp->fd);
		if (linkat(AT_FDCWD, link, target->directory, temp->name, AT_SYMLINK_FOLLOW)) {
			temp->name[0] = '\0';
			return -errno;
		}
	}
	if (renameat(target->directory, temp->name, target->directory, target->name))
		return -errno;
	temp->name[0] = '\0';
	return 0;
}

/* Returns the descriptor of the new file. */
static int replace(const struct path_target *target, const char *bytes, size_t length)
{
	struct temp_file temp;
	int err = temp_open(&temp, target, false);

	if (!err)
		err = destination_write_all(temp.fd, bytes, length) ?: temp_rename(&temp, target);
	if (err)
		temp_discard(&temp, target);
	return err ? err : temp.fd;
}

/* The directory is not writable, fchown() is not permitted, or the file is a mount point. */
static bool forbids_replacing(int result)
{
	return result == -EACCES || result == -EPERM || result == -EROFS || result == -EBUSY ||
	       result == -ENOENT;
}

/* Returns the descriptor. fallocate() comes first, so that ENOSPC leaves the old contents. */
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
	int result;

	if (target->descriptor >= 0)
		return use_descriptor(destination, target->descriptor, true);
	destination->owns_fd = true;
	destination->is_file = is_regular_or_new(target);
	if (!destination->is_file) {
		destination->fd = open_target(target, target->is_proc_link ? O_APPEND : 0);
		return destination->fd < 0 ? destination->fd : 0;
	}
	result = check_writable(target, destination->append);
	/* To hold the file itself open would give ETXTBSY to a workload that executes it. */
	for (size_t i = 0; !result && i < ARRAY_SIZE(destination->spare_fds); i++)
		destination->spare_fds[i] =
			fcntl(target->directory, F_DUPFD_CLOEXEC, FIRST_PRIVATE_FD);
	return result;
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
		close(target.directory);
	}
	return result ? fail(destination, result) : 0;
}

int destination_open(struct destination *destination, const char *pattern, int fd, bool append)
{
	int result;

	*destination = DESTINATION_CLOSED;
	destination->append = append;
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

void destination_read_first_line(const struct destination *destination, char *line, size_t size)
{
	ssize_t length;
	char *end;
	int fd;

	/* A descriptor that appends is rarely open for reading. */
	snprintf(line, size, "/proc/self/fd/%d", destination->fd);
	fd = open(destination->is_file ? text_string(&destination->name) : line,
		  O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	length = fd < 0 ? -1 : pread(fd, line, size, 0);
	end = length > 0 ? memchr(line, '\n', (size_t)length) : NULL;
	if (end && end > line && end[-1] == '\r')
		end--;
	*(end ? end : line) = '\0';
	if (fd >= 0)
		close(fd);
}

static void release_spare_fds(struct destination *destination)
{
	for (size_t i = 0; i < ARRAY_SIZE(destination->spare_fds); i++) {
		if (destination->spare_fds[i] >= 0)
			close(destination->spare_fds[i]);
		destination->spare_fds[i] = -1;
	}
}

/* The path is walked again, since the workload may have recreated its directory. */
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
	close(target.directory);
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
	close(target.directory);
	if (result < 0)
		return fail(destination, result);

	close(destination->fd);
	destination->fd = result;
	return !fd_has_contents(destination->fd);
}

/* A network file system may report a failed write only at close(). */
static int close_checked(const struct destination *destination, int fd)
{
	return fd >= 0 && close(fd) && errno != EINTR ? fail(destination, -errno) : 0;
}

static int start_temp(struct destination *destination)
{
	int err = path_resolve(text_string(&destination->name), &destination->target);

	if (err) {
		destination->target.directory = -1;
		return err;
	}
	err = temp_open(&destination->temp, &destination->target, true);
	return err && !forbids_replacing(err) ? fail(destination, err) : 0;
}

static void flush(struct destination *destination)
{
	int err = destination->err;

	if (!err && destination->is_file && !destination->append &&
	    destination->target.directory < 0)
		err = start_temp(destination);
	if (!err && destination->temp.fd < 0)
		err = destination_write(destination, destination->buffer, destination->length);
	else if (!err && (err = destination_write_all(destination->temp.fd, destination->buffer,
						      destination->length)))
		err = fail(destination, err);
	destination->err = err;
	destination->length = 0;
}

char *destination_reserve(struct destination *destination, size_t size)
{
	if (destination->length && destination->length + size > destination->capacity)
		flush(destination);
	if (!destination->err && size >= destination->capacity) {
		free(destination->buffer);
		destination->capacity = BUFFER_SIZE + size;
		destination->buffer = malloc(destination->capacity);
		destination->err = destination->buffer ? 0 : error_no_memory();
	}
	return destination->err ? NULL : destination->buffer + destination->length;
}

int destination_add(struct destination *destination, const struct text *text)
{
	char *room;

	destination->err = destination->err ?: text_check(text);
	room = destination_reserve(destination, text->length + 1);
	if (room)
		destination_commit(destination, mempcpy(room, text_string(text), text->length));
	return destination->err;
}

/* A file that cannot be replaced gets a copy of the temporary one. */
static int finish_temp(struct destination *destination)
{
	const int fd = destination->temp.fd;
	int err = close_checked(destination, fcntl(fd, F_DUPFD_CLOEXEC, 0));
	ssize_t length;

	if (err || (is_regular_or_new(&destination->target) &&
		    !temp_rename(&destination->temp, &destination->target)))
		return err;
	for (off_t offset = 0; !err; offset += length) {
		length = pread(fd, destination->buffer, destination->capacity, offset);
		if (length <= 0)
			return length ? fail(destination, -errno) : 0;
		err = destination_write(destination, destination->buffer, (size_t)length);
	}
	return err;
}

int destination_finish(struct destination *destination)
{
	if (destination->temp.fd >= 0) {
		flush(destination);
		destination->err = destination->err ?: finish_temp(destination);
	} else if (!destination->err) {
		destination->err =
			destination_write(destination, destination->buffer, destination->length);
	}
	return destination->err ?: destination_close(destination);
}

int destination_close(struct destination *destination)
{
	const int err = destination->owns_fd ? close_checked(destination, destination->fd) : 0;

	temp_discard(&destination->temp, &destination->target);
	if (destination->target.directory >= 0)
		close(destination->target.directory);
	release_spare_fds(destination);
	free(destination->buffer);
	text_free(&destination->name);
	*destination = DESTINATION_CLOSED;
	return err;
}
