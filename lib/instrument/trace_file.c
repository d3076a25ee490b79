/* SPDX-License-Identifier: MIT */
#include "instrument/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "format/path.h"
#include "trace/recording.h"

enum {
	/* It stays in the cache, and the fixed cost of a write is small against it. */
	MAPPED_SIZE = 64 << 10,
	/* Where there is no room for that, this still has some points and counts the others. */
	SMALL_MAPPED_SIZE = 2 << 10,
	/* Descriptors are the program's: we keep only those in this lowest part of its range. */
	KEPT_SHARE = 8,
};

/* What the file starts with, and is mapped. The area follows. */
#define HEADER_SIZE sizeof(struct recording_header)

static rlim_t limit_of(unsigned int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) ? RLIM_INFINITY : limit.rlim_cur;
}

/* Going past the limit would raise SIGXFSZ, which ends the program. */
static bool is_too_large(uint64_t size)
{
	return size > limit_of(RLIMIT_FSIZE);
}

/* A program that has closed its standard output must not print into our file. */
static int open_above_streams(int directory, const char *path, int flags)
{
	const int fd =
		openat(directory, path, flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY, 0666);
	const int moved = fd < 0 ? -errno : descriptor_move_above_streams(fd);

	if (fd >= 0 && moved < 0 && (flags & O_EXCL))
		unlinkat(directory, path, 0);
	return moved;
}

/* HOST-PID-N.hwt, with the first N that is free: pids come again, and exec keeps them. */
static int open_new(struct trace_file *file, const char *directory, int directory_fd)
{
	static unsigned int next_number;
	struct utsname host = { 0 };
	const size_t length = (size_t)snprintf(file->path, sizeof(file->path), "%s/", directory);
	int result;

	if (length + sizeof(host.nodename) + sizeof("-4294967295-4294967295.hwt") > PATH_MAX)
		return -ENAMETOOLONG;
	uname(&host);
	for (char *slash; (slash = strchr(host.nodename, '/'));)
		*slash = '_';
	do {
		snprintf(file->path + length, sizeof(file->path) - length, "%s-%d-%u.hwt",
			 host.nodename, getpid(),
			 __atomic_fetch_add(&next_number, 1, __ATOMIC_RELAXED));
		result = open_above_streams(directory_fd, file->path + length, O_CREAT | O_EXCL);
	} while (result == -EEXIST);
	return result;
}

/* A kept descriptor still works when the program has none left, or has dropped its privileges. */
static void keep_or_close(struct trace_file *file, int fd)
{
	if (fd == file->fd || (rlim_t)fd < limit_of(RLIMIT_NOFILE) / KEPT_SHARE)
		file->fd = fd;
	else
		close(fd);
}

static int get_descriptor(struct trace_file *file)
{
	int fd;

	if (descriptor_has_identity(file->fd, &file->identity))
		return file->fd;
	file->fd = -1;
	fd = open_above_streams(AT_FDCWD, file->path, O_NONBLOCK);
	if (fd < 0 || descriptor_has_identity(fd, &file->identity))
		return fd;
	close(fd);
	return -ESTALE;
}

static int write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
	if (is_too_large(offset + size))
		return -EFBIG;
	for (size_t done = 0; done < size;) {
		const ssize_t length =
			pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done));

		if (!length || (length < 0 && errno != EINTR))
			return length ? -errno : -ENOSPC;
		done += length > 0 ? (size_t)length : 0;
	}
	return 0;
}

static int write_block(int fd, struct block_header *block, uint64_t offset)
{
	block->marker = BLOCK_MARKER;
	block->checksum = recording_checksum(block->type, block + 1, block->size);
	return write_at(fd, block, sizeof(*block) + block->size, offset);
}

/* A store to a page that has no space on a full disk would raise SIGBUS. */
static int lay_out(struct trace_file *file, int fd, uint32_t size)
{
	struct {
		struct block_header block;
		struct recorded_anchor anchor;
	} first = { { .type = BLOCK_ANCHOR, .size = sizeof(first.anchor) },
		    recording_anchor_now() };
	struct recording_header *header;
	struct recorded_area *area;
	int err = ftruncate(fd, 0) ? -errno : write_block(fd, &first.block, size);

	while (!err && (err = -posix_fallocate(fd, 0, size)) == -EINTR)
		err = 0;
	if (err)
		return err;
	header = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (header == MAP_FAILED)
		return -errno;

	area = (struct recorded_area *)(header + 1);
	area->marker = AREA_MARKER;
	area->state = AREA_STATE(size + sizeof(first), 0);
	header->version = RECORDING_VERSION;
	header->size = size;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	memcpy(header->magic, RECORDING_MAGIC, sizeof(header->magic));
	file->capacity = (uint32_t)((size - HEADER_SIZE - sizeof(*area)) / sizeof(area->words[0]));
	file->area = area;
	return 0;
}

static int create_in(struct trace_file *file, const char *directory, int directory_fd)
{
	const int fd = open_new(file, directory, directory_fd);
	int err;

	if (fd < 0)
		return fd;
	err = descriptor_identify(fd, &file->identity);
	if (!err) {
		file->fd = -1;
		if (is_too_large((uint64_t)2 * MAPPED_SIZE) || lay_out(file, fd, MAPPED_SIZE))
			err = lay_out(file, fd, SMALL_MAPPED_SIZE);
	}
	if (err) {
		unlinkat(directory_fd, strrchr(file->path, '/') + 1, 0);
		close(fd);
		return err;
	}
	keep_or_close(file, fd);
	return 0;
}

int trace_file_create(struct trace_file *file, const char *directory)
{
	const int directory_fd = path_make_directory(directory, 0777);
	int err;

	if (directory_fd < 0)
		return directory_fd;
	err = create_in(file, directory, directory_fd);
	close(directory_fd);
	return err;
}

/* Readers look no further than the end in the area, so half a block does no harm. */
static int append(struct trace_file *file, struct block_header *block, uint16_t words_left)
{
	const uint64_t end = AREA_END(file->area->state);
	const int fd = get_descriptor(file);
	int err;

	if (fd < 0)
		return fd;
	err = write_block(fd, block, end);
	keep_or_close(file, fd);
	if (!err)
		__atomic_store_n(&file->area->state,
				 AREA_STATE(end + sizeof(*block) + block->size, words_left),
				 __ATOMIC_SEQ_CST);
	return err;
}

int trace_file_append(struct trace_file *file, struct block_header *block)
{
	return append(file, block, AREA_COUNT(file->area->state));
}

int trace_file_drain(struct trace_file *file)
{
	struct recorded_area *area = file->area;

	area->next_block.type = BLOCK_PACKED_POINTS;
	area->next_block.size = AREA_COUNT(area->state) * (uint32_t)sizeof(area->words[0]);
	return append(file, &area->next_block, 0);
}

/* The area is covered and not unmapped, for a handler may have forked in the middle of a call. */
void trace_file_disown(struct trace_file *file)
{
	struct recording_header *header;

	if (!file->area)
		return;
	header = (struct recording_header *)file->area - 1;
	(void)mmap(header, header->size, PROT_READ | PROT_WRITE,
		   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	if (descriptor_has_identity(file->fd, &file->identity))
		close(file->fd);
	file->fd = -1;
	file->path[0] = '\0';
}
