/* SPDX-License-Identifier: MIT */
#include "commands/import/temp_dir.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/match.h"
#include "base/temp_path.h"

enum {
	PROGRESS_MS = 500,
	ERRORS_SIZE = 4096,
};

static int open_temp_dir(struct temp_dir *temp_dir)
{
	const char *parent = temp_path_parent();
	int err = process_set_up(&temp_dir->process);

	if (err)
		return err;
	temp_dir->path = arena_printf(temp_dir->arena, "%s/hwtally-XXXXXX", parent);
	if (temp_dir->path && mkdtemp(temp_dir->path))
		return 0;
	err = temp_dir->path ? errno : ENOMEM;
	temp_dir->path = NULL;
	close(temp_dir->process.signal_fd);
	process_restore(&temp_dir->process);
	return error_set(err, "cannot make a directory in %s: %s; set TMPDIR", parent,
			 error_text(err));
}

int temp_dir_add_directory(struct temp_dir *temp_dir, const char **path)
{
	const int err = temp_dir->path ? 0 : open_temp_dir(temp_dir);
	char real[PATH_MAX];

	if (err)
		return err;
	/* The paths of sources are real ones, and are compared with this. */
	if (!realpath(temp_dir->path, real))
		return error_from_errno("cannot read '%s'", temp_dir->path);
	*path = arena_printf(temp_dir->arena, "%s/%u", real, ++temp_dir->directory_count);
	if (!*path)
		return -ENOMEM;
	return mkdir(*path, S_IRWXU) ? error_from_errno("cannot make '%s'", *path) : 0;
}

static int wait_for(struct temp_dir *temp_dir, const char *activity, struct hwt_workload *workload,
		    int *status)
{
	for (;;) {
		const int err = hwt_workload_wait(workload, PROGRESS_MS, status);
		struct received_signal received;

		while ((received = process_take_signal(&temp_dir->process)).number) {
			if (received.number == SIGCHLD || received.ignored)
				continue;
			/* It is blocked, and so stays pending until the directory is removed. */
			raise(received.number);
			return error_set(EINTR, "a signal ended the import");
		}
		if (err != -ETIMEDOUT && err != -EINTR)
			return err;
		progress_show(temp_dir->progress, "%s", activity);
	}
}

static int describe_failure(const char *program, int status, int errors_fd)
{
	char errors[ERRORS_SIZE] = "";
	char *rest = pread(errors_fd, errors, sizeof(errors) - 1, 0) > 0 ? errors : NULL;

	while (rest) {
		const char *line = strsep(&rest, "\r\n");

		if (*line && !match_has_prefix(line, "warning:"))
			return error_set(EIO, "%s says \"%.300s\"", program, line);
	}
	return error_set(EIO, "%s ended with status %d", program, status);
}

int temp_dir_run(struct temp_dir *temp_dir, const char *activity, const char *const *argv)
{
	const int errors_fd = memfd_create("errors", MFD_CLOEXEC);
	const struct hwt_workload_options options = {
		.size = sizeof(options),
		.prepare = process_restore,
		.prepare_data = &temp_dir->process,
		.stdio = (const int[]){ -1, errors_fd, errors_fd },
		.interrupt_fd = &temp_dir->process.signal_fd,
	};
	struct hwt_workload *workload = NULL;
	int status = 0;
	int err;

	if (errors_fd < 0)
		return error_from_errno("cannot run %s", argv[0]);
	err = hwt_workload_new(argv, &options, &workload) ?: hwt_workload_start(workload);
	if (err == -ENOENT)
		err = error_set(ENOEXEC, "%s is not installed", argv[0]);
	err = err ?: wait_for(temp_dir, activity, workload, &status);
	hwt_workload_free(workload);
	progress_erase(temp_dir->progress);
	if (!err && status)
		err = describe_failure(argv[0], status, errors_fd);
	close(errors_fd);
	return err;
}

void temp_dir_close(struct temp_dir *temp_dir)
{
	if (!temp_dir->path)
		return;
	temp_path_remove(temp_dir->path);
	temp_dir->path = NULL;
	close(temp_dir->process.signal_fd);
	process_restore(&temp_dir->process);
}
