/* SPDX-License-Identifier: MIT */
#include "output/path.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/error.h"
#include "base/number.h"
#include "output/escape.h"
#include "output/rank.h"

/* The kernel's own limit. */
enum {
	MOST_LINKS = 40
};

int path_expand(struct text *path, const char *pattern)
{
	struct utsname system;

	if (!*pattern)
		return error_set(EINVAL, "the name of the output file is empty");

	for (const char *at = pattern; *at; at++) {
		if (*at != '%' || *++at == '%')
			text_add_char(path, *at);
		else if (*at == 'h' && !uname(&system))
			text_add(path, system.nodename);
		else if (*at == 'p')
			text_add_i64(path, getpid());
		else if (*at == 'r')
			text_add_i64(path, rank_from_environment().number);
		else
			return error_at(EINVAL, pattern, (size_t)(at - 1 - pattern),
					"expected %%h (host), %%p (pid), %%r (rank) or %%%%");
	}
	return text_check(path);
}

bool path_mentions(const char *pattern, char letter)
{
	for (const char *at = pattern; (at = strchr(at, '%')) && at[1]; at += 2) {
		if (at[1] == letter)
			return true;
	}
	return false;
}

int path_descriptor(const char *path)
{
	static const char *const folders[] = { "/dev/fd/", "/proc/self/fd/" };
	int fd;

	if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
		return STDOUT_FILENO;
	if (strcmp(path, "/dev/stderr") == 0)
		return STDERR_FILENO;
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		size_t length = strlen(folders[i]);

		if (strncmp(path, folders[i], length) == 0 &&
		    !number_parse_int(path + length, 0, INT_MAX, &fd))
			return fd;
	}
	return -1;
}

static int refuse(const char *path, int code, const char *cause, const char *remedy)
{
	struct text name = { 0 };

	escape_plain(&name, path);
	error_describe("cannot write to %s: %s%s", text_string(&name), cause, remedy);
	text_free(&name);
	return -code;
}

static const char *remedy_for(int code)
{
	switch (code) {
	case ENOENT:
		return "; create its folder first";
	case EISDIR:
		return "; name a file in it";
	case EACCES:
	case EPERM:
	case EROFS:
		return "; choose a place where you may write";
	case ENOSPC:
	case EDQUOT:
		return "; free some space, or write elsewhere";
	case EFBIG:
		return "; raise ulimit -f, or write elsewhere";
	case EPIPE:
		return "; its reader has gone";
	case EBADF:
		return "; open it for writing first";
	default:
		return "";
	}
}

int path_error(const char *path, int code)
{
	return refuse(path, code, error_text(code), remedy_for(code));
}

/* A walk holds each folder open, so that a link cannot be put in place of one that was checked. */
struct walk {
	const char *path;
	struct path_target *target;
	char rest[PATH_MAX]; /* what is left to walk */
	unsigned int links;
};

static int enter(struct walk *walk, const char *name, int flags)
{
	int *folder = &walk->target->folder;
	int inner = openat(*folder, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);

	if (inner < 0)
		return path_error(walk->path, errno);
	if (*folder >= 0)
		close(*folder);
	*folder = inner;
	return 0;
}

/* Moves the next name out of the rest, which is then empty or starts with a slash. */
static int take_name(struct walk *walk)
{
	const char *name = walk->rest + strspn(walk->rest, "/");
	size_t length = strcspn(name, "/");

	if (!length || length > NAME_MAX)
		return path_error(walk->path, length ? ENAMETOOLONG : EISDIR);
	memcpy(walk->target->name, name, length);
	walk->target->name[length] = '\0';
	memmove(walk->rest, name + length, strlen(name + length) + 1);
	return 0;
}

static bool is_planted(const struct path_target *link)
{
	struct stat folder;

	if (link->status.st_uid == geteuid())
		return false;
	return fstat(link->folder, &folder) ||
	       ((folder.st_mode & S_ISVTX) && (folder.st_mode & (S_IWGRP | S_IWOTH)) &&
		folder.st_uid != link->status.st_uid);
}

/* Puts the link's contents in front of the rest. */
static int follow_link(struct walk *walk)
{
	struct path_target *link = walk->target;
	size_t rest_size = strlen(walk->rest) + 1;
	char contents[PATH_MAX];
	ssize_t length;

	if (is_planted(link))
		return refuse(walk->path, EACCES,
			      "it leads through another user's symbolic link in a shared folder",
			      "; remove the link, or choose another name");
	if (++walk->links > MOST_LINKS)
		return path_error(walk->path, ELOOP);
	length = readlinkat(link->folder, link->name, contents, sizeof(contents));
	if (length < 0)
		return path_error(walk->path, errno);
	if ((size_t)length + rest_size > sizeof(walk->rest))
		return path_error(walk->path, ENAMETOOLONG);

	memmove(walk->rest + length, walk->rest, rest_size);
	memcpy(walk->rest, contents, (size_t)length);
	if (walk->rest[0] != '/')
		return 0;
	link->descriptor = path_descriptor(walk->rest);
	return enter(walk, "/", 0);
}

static bool is_in_procfs(int folder)
{
	struct statfs system;

	return !fstatfs(folder, &system) && system.f_type == PROC_SUPER_MAGIC;
}

/* Returns 1 at the end of the path. */
static int step(struct walk *walk)
{
	struct path_target *target = walk->target;
	int result = take_name(walk);
	bool is_link;

	if (result)
		return result;
	target->exists =
		!fstatat(target->folder, target->name, &target->status, AT_SYMLINK_NOFOLLOW);
	if (!target->exists)
		return errno == ENOENT && !walk->rest[0] ? 1 : path_error(walk->path, errno);

	is_link = S_ISLNK(target->status.st_mode);
	if (is_link && !is_in_procfs(target->folder))
		return follow_link(walk);
	if (walk->rest[0])
		return enter(walk, target->name, is_link ? 0 : O_NOFOLLOW);
	target->is_proc_link = is_link;
	return 1;
}

int path_resolve(const char *path, struct path_target *target)
{
	struct walk walk = { .path = path, .target = target };
	int result;

	*target = (struct path_target){ .folder = AT_FDCWD, .descriptor = -1 };
	if (snprintf(walk.rest, sizeof(walk.rest), "%s", path) >= (int)sizeof(walk.rest))
		return path_error(path, ENAMETOOLONG);

	result = enter(&walk, path[0] == '/' ? "/" : ".", 0);
	while (!result && target->descriptor < 0)
		result = step(&walk);
	if (result < 0 && target->folder >= 0)
		close(target->folder);
	return result < 0 ? result : 0;
}
