/* SPDX-License-Identifier: MIT */
#include "format/bulk.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

enum {
	BUFFER_SIZE = 256 << 10
};

int bulk_open(struct bulk *bulk, const char *pattern, int fd, bool append)
{
	*bulk = (struct bulk){ .draft.fd = -1, .target.folder = -1 };
	bulk->err = destination_open(&bulk->destination, pattern, fd, append);
	return bulk->err;
}

/* A draft without a name leaves nothing behind after a kill, but NFS, for one, has no such files.
 */
static int start_draft(struct bulk *bulk)
{
	const struct path_target *target = &bulk->target;
	int err = path_resolve(text_string(&bulk->destination.name), &bulk->target);
	mode_t mode;
	int fd;

	if (err) {
		bulk->target.folder = -1;
		return err;
	}
	mode = target->exists ? 0600 : 0666;
	fd = openat(target->folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
	if (fd < 0) {
		path_name_temporary(bulk->draft_name);
		fd = openat(target->folder, bulk->draft_name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC,
			    mode);
	}
	if (fd < 0) {
		bulk->draft_name[0] = 0;
		/* A file in a folder that is not ours can only be written in place. */
		if (errno == EACCES || errno == EPERM || errno == EROFS || errno == ENOENT)
			return 0;
		return path_error(text_string(&bulk->destination.name), errno);
	}
	/* Its errors name the file that the user asked for. */
	bulk->draft = (struct destination){ .name = bulk->destination.name, .fd = fd };
	return 0;
}

static void flush(struct bulk *bulk)
{
	const struct destination *destination = &bulk->destination;

	if (!bulk->err && destination->is_file && !destination->append && bulk->target.folder < 0)
		bulk->err = start_draft(bulk);
	if (!bulk->err)
		bulk->err =
			destination_write(bulk->draft.fd >= 0 ? &bulk->draft : &bulk->destination,
					  bulk->buffer, bulk->length);
	bulk->length = 0;
}

char *bulk_room(struct bulk *bulk, size_t size)
{
	if (bulk->length && bulk->length + size > bulk->capacity)
		flush(bulk);
	if (!bulk->err && size >= bulk->capacity) {
		free(bulk->buffer);
		bulk->capacity = BUFFER_SIZE + size;
		bulk->buffer = malloc(bulk->capacity);
		bulk->err = bulk->buffer ? 0 : error_no_memory();
	}
	return bulk->err ? NULL : bulk->buffer + bulk->length;
}

int bulk_add(struct bulk *bulk, const struct text *text)
{
	char *room;

	bulk->err = bulk->err ?: text_check(text);
	room = bulk_room(bulk, text->length + 1);
	if (room)
		bulk_keep(bulk, mempcpy(room, text_string(text), text->length));
	return bulk->err;
}

static bool rename_draft(struct bulk *bulk)
{
	const struct path_target *target = &bulk->target;
	const struct stat *old = &target->status;
	char link[32];

	if (target->exists &&
	    (target->is_proc_link || fchown(bulk->draft.fd, old->st_uid, old->st_gid) ||
	     fchmod(bulk->draft.fd, old->st_mode & ACCESSPERMS)))
		return false;
	if (!bulk->draft_name[0]) {
		path_name_temporary(bulk->draft_name);
		snprintf(link, sizeof(link), "/proc/self/fd/%d", bulk->draft.fd);
		if (linkat(AT_FDCWD, link, target->folder, bulk->draft_name, AT_SYMLINK_FOLLOW)) {
			bulk->draft_name[0] = 0;
			return false;
		}
	}
	if (renameat(target->folder, bulk->draft_name, target->folder, target->name))
		return false;
	bulk->draft_name[0] = 0;
	return true;
}

/* For a file that is a mount, or whose owner is not ours to give. */
static int copy_draft(struct bulk *bulk)
{
	for (off_t offset = 0;;) {
		const ssize_t length = pread(bulk->draft.fd, bulk->buffer, bulk->capacity, offset);
		int err;

		if (length <= 0)
			return length ? path_error(text_string(&bulk->destination.name), errno) : 0;
		err = destination_write(&bulk->destination, bulk->buffer, (size_t)length);
		if (err)
			return err;
		offset += length;
	}
}

/* A network file system may report a failed write only when a descriptor is closed. */
static int check_draft(const struct bulk *bulk)
{
	const int copy = fcntl(bulk->draft.fd, F_DUPFD_CLOEXEC, 0);

	if (copy >= 0 && close(copy) && errno != EINTR)
		return path_error(text_string(&bulk->destination.name), errno);
	return 0;
}

int bulk_finish(struct bulk *bulk)
{
	if (bulk->draft.fd < 0) {
		/* What fits in one write needs no draft. */
		bulk->err = bulk->err
				    ?: destination_write(&bulk->destination, bulk->buffer,
							 bulk->length);
	} else {
		flush(bulk);
		bulk->err = bulk->err ?: check_draft(bulk);
		if (!bulk->err && !rename_draft(bulk))
			bulk->err = copy_draft(bulk);
	}
	if (!bulk->err) {
		bulk->err = destination_close(&bulk->destination);
		bulk->destination = (struct destination){ .fd = -1, .spare_fds = { -1, -1 } };
	}
	return bulk->err;
}

int bulk_close(struct bulk *bulk)
{
	if (bulk->draft_name[0])
		unlinkat(bulk->target.folder, bulk->draft_name, 0);
	if (bulk->draft.fd >= 0)
		close(bulk->draft.fd);
	if (bulk->target.folder >= 0)
		close(bulk->target.folder);
	free(bulk->buffer);
	return destination_close(&bulk->destination);
}
