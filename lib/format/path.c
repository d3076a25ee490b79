/* SPDX-License-Identifier: MIT */
#include "format/path.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/number.h"
#include "format/escape.h"

/* The kernel's MAXSYMLINKS. */
enum {
	MOST_LINKS = 40
};

/* Slurm comes last: an mpirun inside an allocation passes on the variables of its own daemons. */
static const struct launcher {
	const char *number;
	const char *count;
	const char *local;
	const char *job; /* names this launch, with @step if there is one */
	const char *step;
} launchers[] = {
	{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK", NULL,
	  NULL },
	{ "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK", NULL, NULL },
	{ "PALS_RANKID", NULL, "PALS_LOCAL_RANKID", NULL, NULL },
	{ "PMIX_RANK", NULL, NULL, "PMIX_NAMESPACE", NULL },
	{ "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", NULL, NULL },
	{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", "SLURM_JOB_ID",
	  "SLURM_STEP_ID" },
	{ "SLURM_PROCID", "SLURM_NTASKS", NULL, NULL, NULL },
};

static const char *get_variable(const char *name)
{
	return name ? getenv(name) : NULL;
}

/* -1 if there is no such number. */
static int read_variable(const char *name)
{
	const char *value = get_variable(name);
	int number = -1;

	return value && !number_parse_int(value, 0, INT_MAX, &number) ? number : -1;
}

/* sbatch gives its script the variables of a task, though the script is not one. */
static bool is_batch_script(const struct launcher *launcher, int number)
{
	return !number && !strcmp(launcher->number, "SLURM_PROCID") && getenv("SLURM_JOB_ID") &&
	       !getenv("SLURM_STEP_ID") && !getenv("SLURM_STEP_NUM_TASKS");
}

struct job_rank rank_from_environment(void)
{
	struct job_rank rank = { .local = -1 };

	for (size_t i = 0; i < ARRAY_SIZE(launchers); i++) {
		const struct launcher *launcher = &launchers[i];
		const int number = read_variable(launcher->number);
		const char *job = get_variable(launcher->job);
		const char *step = get_variable(launcher->step);

		if (number < 0 || is_batch_script(launcher, number))
			continue;
		/* One that agrees on the rank may fill in what another leaves out. */
		if (rank.is_launched && number != rank.number)
			continue;
		rank.is_launched = true;
		rank.number = number;
		if (!rank.count && read_variable(launcher->count) > number)
			rank.count = read_variable(launcher->count);
		if (rank.local < 0)
			rank.local = read_variable(launcher->local);
		if (!rank.job[0] && job)
			snprintf(rank.job, sizeof(rank.job), "%s%s%s", job, step ? "." : "",
				 step ?: "");
	}
	return rank;
}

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

static bool path_mentions(const char *pattern, char letter)
{
	for (const char *at = pattern; (at = strchr(at, '%')) && at[1]; at += 2) {
		if (at[1] == letter)
			return true;
	}
	return false;
}

int path_descriptor(const char *path)
{
	static const char *const directories[] = { "/dev/fd/", "/proc/self/fd/" };
	int fd;

	if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
		return STDOUT_FILENO;
	if (strcmp(path, "/dev/stderr") == 0)
		return STDERR_FILENO;
	for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
		size_t length = strlen(directories[i]);

		if (strncmp(path, directories[i], length) == 0 &&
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
		return "; create its directory first";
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
	if (code == PATH_UNTRUSTED_LINK)
		return refuse(path, EACCES, "it leads through another user's symbolic link",
			      "; remove the link, or name its target");
	return refuse(path, code, error_text(code), remedy_for(code));
}

static bool is_own(const struct job_rank *rank, const char *pattern)
{
	if (!rank->number && rank->count <= 1)
		return true;
	return path_mentions(pattern, 'r') || path_mentions(pattern, 'p') ||
	       (path_mentions(pattern, 'h') && rank_leads_host(rank));
}

int rank_check_path(const struct job_rank *rank, const char *pattern)
{
	struct stat status;

	if (!pattern || is_own(rank, pattern) || path_descriptor(pattern) >= 0 ||
	    (!stat(pattern, &status) && !S_ISREG(status.st_mode)))
		return 0;
	return refuse(pattern, EINVAL, "other ranks would replace it",
		      "; put %r, the rank, in its name");
}

const char *rank_path_without_readings(const struct job_rank *rank, const char *pattern)
{
	return pattern && path_mentions(pattern, 'h') && rank_check_path(rank, pattern)
		       ? "/dev/null"
		       : pattern;
}

/*
 * A walk holds each directory open, so that a link cannot be put in place of one that was checked.
 * It sets no message and allocates nothing, since a trace point may be in a signal handler.
 */
struct walk {
	struct path_target *target;
	char rest[PATH_MAX]; /* what is left to walk */
	unsigned int links;
	mode_t directory_mode; /* of the directories that it makes, or 0 if it makes none */
};

static int enter(struct walk *walk, const char *name, int flags)
{
	int *directory = &walk->target->directory;
	int inner = openat(*directory, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);

	if (inner < 0)
		return -errno;
	if (*directory >= 0)
		close(*directory);
	*directory = inner;
	return 0;
}

/* Moves the next name out of the rest, which is then empty or starts with a slash. */
static int take_name(struct walk *walk)
{
	const char *name = walk->rest + strspn(walk->rest, "/");
	size_t length = strcspn(name, "/");

	if (!length || length > NAME_MAX)
		return length ? -ENAMETOOLONG : -EISDIR;
	memcpy(walk->target->name, name, length);
	walk->target->name[length] = '\0';
	memmove(walk->rest, name + length, strlen(name + length) + 1);
	return 0;
}

static bool has_called_sudo(uid_t user)
{
	const char *text = secure_getenv("SUDO_UID");
	uint64_t caller;

	return text && !number_parse_u64(text, 10, &caller) && caller == user;
}

/* Root can overwrite anything, so it does not even trust a link in its owner's own directory. */
static bool is_untrusted(const struct path_target *link)
{
	const uid_t owner = link->status.st_uid;
	struct stat directory;

	if (!owner || owner == geteuid())
		return false;
	if (!geteuid())
		return !has_called_sudo(owner);
	if (fstat(link->directory, &directory))
		return true;
	return directory.st_uid != owner &&
	       (directory.st_mode & S_IWOTH ||
		(directory.st_mode & S_ISVTX && directory.st_mode & S_IWGRP));
}

/* Puts the link's contents in front of the rest. */
static int follow_link(struct walk *walk)
{
	struct path_target *link = walk->target;
	const size_t rest_size = strlen(walk->rest) + 1;
	const size_t room = sizeof(walk->rest) - rest_size;
	ssize_t length;

	if (is_untrusted(link))
		return -PATH_UNTRUSTED_LINK;
	if (++walk->links > MOST_LINKS)
		return -ELOOP;
	memmove(walk->rest + room, walk->rest, rest_size);
	length = readlinkat(link->directory, link->name, walk->rest, room);
	if (length < 0 || (size_t)length == room)
		return length < 0 ? -errno : -ENAMETOOLONG;
	memmove(walk->rest + length, walk->rest + room, rest_size);
	if (walk->rest[0] != '/')
		return 0;
	link->descriptor = path_descriptor(walk->rest);
	return enter(walk, "/", 0);
}

static bool is_in_procfs(int directory)
{
	struct statfs system;

	return !fstatfs(directory, &system) && system.f_type == PROC_SUPER_MAGIC;
}

static int stat_target(struct path_target *target)
{
	target->exists =
		!fstatat(target->directory, target->name, &target->status, AT_SYMLINK_NOFOLLOW);
	return target->exists ? 0 : -errno;
}

/* Returns 1 at the end of the path. */
static int step(struct walk *walk)
{
	struct path_target *target = walk->target;
	int result = take_name(walk) ?: stat_target(target);
	bool is_link;

	if (result == -ENOENT && !walk->rest[0])
		return 1;
	if (result == -ENOENT && walk->directory_mode)
		result = mkdirat(target->directory, target->name, walk->directory_mode) &&
					 errno != EEXIST
				 ? -errno
				 : stat_target(target);
	if (result)
		return result;

	is_link = S_ISLNK(target->status.st_mode);
	if (is_link && !is_in_procfs(target->directory))
		return follow_link(walk);
	if (walk->rest[0])
		return enter(walk, target->name, is_link ? 0 : O_NOFOLLOW);
	target->is_proc_link = is_link;
	return 1;
}

/* Walks @path with @suffix after it. */
static int walk_to(const char *path, const char *suffix, mode_t directory_mode,
		   struct path_target *target)
{
	struct walk walk = { .target = target, .directory_mode = directory_mode };
	int result;

	*target = (struct path_target){ .directory = AT_FDCWD, .descriptor = -1 };
	if (strlen(path) + strlen(suffix) >= sizeof(walk.rest))
		return -ENAMETOOLONG;
	stpcpy(stpcpy(walk.rest, path), suffix);

	result = enter(&walk, path[0] == '/' ? "/" : ".", 0);
	while (!result && target->descriptor < 0)
		result = step(&walk);
	if (result < 0 && target->directory >= 0)
		close(target->directory);
	return result < 0 ? result : 0;
}

int path_resolve(const char *path, struct path_target *target)
{
	const int result = walk_to(path, "", 0, target);

	return result ? path_error(path, -result) : 0;
}

int path_open(const struct path_target *target, int flags)
{
	const int follow = target->is_proc_link ? 0 : O_NOFOLLOW;
	const int fd = openat(target->directory, target->name,
			      flags | follow | O_CLOEXEC | O_NOCTTY, 0666);

	return fd < 0 ? -errno : fd;
}

int path_make_directory(const char *path, mode_t mode)
{
	struct path_target target;

	return walk_to(path, "/.", mode, &target) ?: target.directory;
}

void path_name_temporary(char name[PATH_TEMPORARY_SIZE])
{
	uint64_t noise;

	/* getrandom() fails early in a boot. O_EXCL keeps a guessed name harmless. */
	if (getrandom(&noise, sizeof(noise), GRND_NONBLOCK) != sizeof(noise)) {
		struct timespec now;

		clock_gettime(CLOCK_MONOTONIC, &now);
		noise = (uint64_t)getpid() << 32 | (uint64_t)now.tv_nsec;
	}
	snprintf(name, PATH_TEMPORARY_SIZE, ".hwtally-%016" PRIx64, noise);
}
