/* SPDX-License-Identifier: MIT */
#include "machine/program.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/shortage.h"
#include "kernel/files.h"
#include "machine/process.h"

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static void set_name(char **name, const char *text, size_t length)
{
	char *copy = length ? strndup(text, length) : NULL;

	if (copy) {
		free(*name);
		*name = copy;
	} else if (length) {
		shortage_note(-ENOMEM);
	}
}

void program_set_comm(struct program *program, const char *comm)
{
	snprintf(program->comm, sizeof(program->comm), "%s", comm);
}

void program_set_executable(struct program *program, const char *path)
{
	static const char deleted[] = " (deleted)";
	const char *name = base_name(path);
	size_t length = strlen(name);

	if (length > strlen(deleted) && !strcmp(name + length - strlen(deleted), deleted))
		length -= strlen(deleted);
	set_name(&program->executable, name, length);
}

void program_read_executable(struct program *program, const char *procfs, pid_t pid)
{
	char path[PATH_MAX];

	if (!file_read_link(path, sizeof(path), "%s/%d/exe", procfs, pid))
		program_set_executable(program, path);
}

static bool gave_comm(const struct program *program, const char *name)
{
	return !strncmp(name, program->comm, COMM_SIZE - 1);
}

void program_read_invoked(struct program *program, const char *procfs, pid_t pid)
{
	char words[2 * PATH_MAX] = { 0 };
	const char *name;
	struct task_info info;
	int fd = file_open("%s/%d/cmdline", procfs, pid);
	ssize_t length = fd < 0 ? 0 : read(fd, words, sizeof(words) - 1);

	if (length < 0)
		shortage_note(-errno);
	if (fd >= 0)
		close(fd);
	if (length <= 0 || process_info(procfs, pid, &info) ||
	    strcmp(info.comm, program->comm) != 0)
		return;

	/* The kernel puts a script's interpreter, and one option for it, before the script. */
	name = base_name(words);
	for (size_t at = 0, word = 0; word < 3 && at < (size_t)length; word++) {
		if (gave_comm(program, base_name(words + at))) {
			name = base_name(words + at);
			break;
		}
		at += strlen(words + at) + 1;
	}
	set_name(&program->invoked, name, strlen(name));
}

void program_copy(struct program *copy, const struct program *program)
{
	program_set_comm(copy, program->comm);
	if (program->executable)
		set_name(&copy->executable, program->executable, strlen(program->executable));
	if (program->invoked)
		set_name(&copy->invoked, program->invoked, strlen(program->invoked));
}

bool program_is(const struct program *program, const char *name)
{
	name = base_name(name);
	if ((program->executable && !strcmp(program->executable, name)) ||
	    (program->invoked && !strcmp(program->invoked, name)))
		return true;
	if (strcmp(program->comm, name) != 0)
		return false;
	/* A comm that is full may be the start of a longer name. */
	return strlen(name) < COMM_SIZE - 1 ||
	       !((program->executable && gave_comm(program, program->executable)) ||
		 (program->invoked && gave_comm(program, program->invoked)));
}

void program_free(struct program *program)
{
	free(program->executable);
	free(program->invoked);
	*program = (struct program){ 0 };
}
