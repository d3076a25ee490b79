/* SPDX-License-Identifier: MIT */
#include "bench/whole_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"

int whole_file_read(int fd, const char *name, struct text *contents)
{
	char buffer[1 << 14];
	ssize_t length;

	while ((length = read(fd, buffer, sizeof(buffer)))) {
		if (length < 0 && errno == EINTR)
			continue;
		if (length < 0)
			return error_from_errno("cannot read %s", name);
		if (contents->length + (size_t)length > WHOLE_FILE_LONGEST)
			return error_set(E2BIG, "%s is too large; the limit is 64 MiB", name);
		text_add_bytes(contents, buffer, (size_t)length);
		if (contents->failed)
			break;
	}
	return text_check(contents);
}

int whole_file_load(const char *path, struct text *contents)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	int err;

	if (fd < 0)
		return error_from_errno("cannot read %s", path);
	err = whole_file_read(fd, path, contents);
	close(fd);
	return err;
}
