/* SPDX-License-Identifier: MIT */
#include "kernel/kept_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/error.h"
#include "base/number.h"
#include "kernel/files.h"

enum {
	MOST_SPARE_FDS = 256,
	NUMBER_SIZE = 64,
	LABEL_SIZE = 64,
};

void kept_files_init(struct kept_files *files)
{
	struct rlimit limit = { .rlim_cur = 0 };
	int most;

	getrlimit(RLIMIT_NOFILE, &limit);
	most = (int)MIN(limit.rlim_cur, INT_MAX);
	*files = (struct kept_files){ .highest_fd = most - MIN(most / 2, MOST_SPARE_FDS),
				      .notify_fd = -1 };
}

struct kept_file *kept_files_add(struct kept_files *files, const char *format, ...)
{
	struct kept_file *file = arena_alloc(&files->arena, sizeof(*file));
	char path[PATH_MAX + 1]; /* so that one that is cut short is too long to open */
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	if (!file)
		return NULL;
	*file = (struct kept_file){ .path = arena_strdup(&files->arena, path),
				    .fd = -1,
				    .watch = -1,
				    .owner = files,
				    .older = files->newest };
	files->newest = file;
	return file->path ? file : NULL;
}

void kept_file_close(struct kept_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	file->fd = -1;
}

/* Changes are rare, and never happen in the real sysfs: so any of them reopens all. */
void kept_files_refresh(struct kept_files *files)
{
	char events[4096];
	bool changed = false;

	while (files->notify_fd >= 0 && read(files->notify_fd, events, sizeof(events)) > 0)
		changed = true;
	for (struct kept_file *file = files->newest; changed && file; file = file->older) {
		if (file->watch >= 0)
			kept_file_close(file);
	}
}

void kept_files_release(struct kept_files *files)
{
	for (struct kept_file *file = files->newest; file; file = file->older)
		kept_file_close(file);
	if (files->notify_fd >= 0)
		close(files->notify_fd);
	arena_free(&files->arena);
	*files = (struct kept_files){ .notify_fd = -1 };
}

/* A file of sysfs or procfs needs no inotify watch: once it is removed, reads fail. */
static bool is_in_sysfs_or_procfs(int fd)
{
	struct statfs system;

	return !fstatfs(fd, &system) &&
	       (system.f_type == SYSFS_MAGIC || system.f_type == PROC_SUPER_MAGIC);
}

/* A link that is replaced is deleted, and a replaced directory has been moved or deleted. */
static void watch_directories(int notify_fd, const char *file)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s", file);
	for (char *slash; (slash = strrchr(path, '/')) && slash > path;) {
		*slash = '\0';
		inotify_add_watch(notify_fd, path,
				  IN_MOVE_SELF | IN_DELETE_SELF | IN_DONT_FOLLOW | IN_MASK_ADD);
	}
}

/* IN_ATTRIB comes with chmod(), and with unlink() or a rename() over the file. */
static bool watch(struct kept_file *file)
{
	struct kept_files *files = file->owner;

	if (files->notify_fd < 0)
		files->notify_fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	if (files->notify_fd < 0)
		return false;
	watch_directories(files->notify_fd, file->path);
	file->watch = inotify_add_watch(files->notify_fd, file->path, IN_ATTRIB | IN_MOVE_SELF);
	return file->watch >= 0;
}

static int open_path(const struct kept_file *file)
{
	const int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	return fd < 0 ? shortage_note(-errno) : fd;
}

/* Returns a descriptor, which is also file->fd if it may be kept. */
static int open_file(struct kept_file *file)
{
	int fd = open_path(file);

	if (fd < 0 || fd > file->owner->highest_fd)
		return fd;
	if (!is_in_sysfs_or_procfs(fd)) {
		if (!watch(file))
			return fd;
		/* Only a file opened after its watch began is sure to be the one watched. */
		close(fd);
		fd = open_path(file);
	}
	file->fd = MAX(fd, -1);
	return fd;
}

int kept_file_add_label(struct kept_file *file, const char *path, const char *text)
{
	struct arena *arena = &file->owner->arena;
	struct kept_label *label = arena_alloc(arena, sizeof(*label));

	if (!label)
		return -ENOMEM;
	*label = (struct kept_label){ arena_strdup(arena, path), arena_strdup(arena, text),
				      file->labels };
	if (!label->path || !label->text)
		return -ENOMEM;
	if (!file->labels && file->fd < 0) {
		const int fd = open_file(file);

		if (fd != file->fd && fd >= 0)
			close(fd);
	}
	file->labels = label;
	return 0;
}

static int check_labels(const struct kept_file *file)
{
	for (const struct kept_label *label = file->labels; label; label = label->next) {
		char text[LABEL_SIZE];
		const int err = file_read(text, sizeof(text), "%s", label->path);

		if (err || strcmp(text, label->text) != 0)
			return err ? err : -ESTALE;
	}
	return 0;
}

static ssize_t read_afresh(struct kept_file *file, char *buffer, size_t size)
{
	const int fd = open_file(file);
	const int err = fd < 0 ? 0 : check_labels(file);
	ssize_t length = err;

	if (fd < 0)
		return fd;
	if (!err) {
		length = pread(fd, buffer, size, 0);
		if (length < 0)
			length = shortage_note(-errno);
	}
	if (fd != file->fd)
		close(fd);
	else if (err)
		kept_file_close(file);
	return length;
}

/* It is inlined, since each return that follows a system call is mispredicted. */
__attribute__((always_inline)) static inline int read_text(struct kept_file *file, char *buffer,
							   size_t size)
{
	ssize_t length = file->fd < 0 ? -1 : pread(file->fd, buffer, size - 1, 0);

	/* The kernel has no value just now. */
	if (length < 0 && file->fd >= 0 && errno == EAGAIN)
		length = 0;
	/* After a hot-plug, the path leads to a new file and the old one always fails. */
	if (length < 0) {
		kept_file_close(file);
		length = read_afresh(file, buffer, size - 1);
	}
	buffer[MAX(length, 0)] = '\0';
	if (length < 0)
		return (int)length;
	while (length && buffer[length - 1] && (unsigned char)buffer[length - 1] <= ' ')
		buffer[--length] = '\0';
	return length ? 0 : -ENODATA;
}

int kept_file_read(struct kept_file *file, char *buffer, size_t size)
{
	return read_text(file, buffer, size);
}

int kept_file_read_u64(struct kept_file *file, uint64_t *value)
{
	char digits[NUMBER_SIZE];
	const int err = read_text(file, digits, sizeof(digits));

	if (err)
		return err;
	return number_parse_u64(digits, 10, value) ? -EBADMSG : 0;
}

int kept_file_read_i64(struct kept_file *file, int64_t *value)
{
	char digits[NUMBER_SIZE];
	const char *cursor = digits;
	const int err = kept_file_read(file, digits, sizeof(digits));
	int64_t number;

	if (err)
		return err;
	if (number_scan_i64(&cursor, &number) || *cursor)
		return -EBADMSG;
	*value = number;
	return 0;
}
