/* SPDX-License-Identifier: MIT */
/*
 * Writes the totals to $HWTALLY_OUTPUT. Children inherit that variable, so several processes may
 * have one file. It is replaced if it is from an earlier run, and added to if it has been written
 * since this one began. $HWTALLY_STARTED passes that time to a child.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/number.h"
#include "format/destination.h"
#include "format/writer.h"
#include "instrument/environment.h"
#include "instrument/region.h"
#include "kernel/descriptor.h"
#include "kernel/timer.h"

enum {
	/* The directory is the user's, and whoever else locks it must not keep us from exiting. */
	LOCK_TIMEOUT_MS = 3000
};

static struct text pattern; /* absolute; empty if there is no file */
static bool wants_table;
static uint64_t run_started_ns;

/* The descriptor that the output names, if any, and the file that the user meant by it. */
static int named_fd = -1;
static struct file_identity named_file;

/* Returns the descriptor that @name refers to, itself or through symbolic links, or -1. */
static int find_descriptor(const char *name)
{
	struct path_target target;
	const int fd = strcmp(name, "-") ? path_descriptor(name) : STDERR_FILENO;

	if (fd >= 0 || path_resolve(name, &target))
		return fd;
	close(target.directory);
	return target.descriptor;
}

/* This is done when the library is loaded, and again at the first region if the name is new. */
static void note_descriptor(const char *name)
{
	const int fd = find_descriptor(name);

	if (fd == named_fd)
		return;
	named_fd = fd;
	named_file = (struct file_identity){ 0 };
	if (fd >= 0)
		descriptor_identify(fd, &named_file);
}

static void join_run(void)
{
	const char *started = environment_get("HWTALLY_STARTED");
	char digits[24];

	if (run_started_ns || (started && !number_parse_u64(started, 10, &run_started_ns)))
		return;
	run_started_ns = timer_unix_ns();
	snprintf(digits, sizeof(digits), "%" PRIu64, run_started_ns);
	setenv("HWTALLY_STARTED", digits, 1);
}

/* A program may start children before its first region, and has no other threads as yet. */
__attribute__((constructor(101))) static void join_run_at_load(void)
{
	const char *name = environment_get("HWTALLY_OUTPUT");
	const int saved = errno;

	if (name) {
		join_run();
		note_descriptor(name);
	}
	errno = saved;
}

/* Opening a FIFO would wait for its reader, and closing it would give that reader EOF. */
static bool is_fifo(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISFIFO(status.st_mode);
}

static int check_writable(void)
{
	struct destination destination = DESTINATION_CLOSED;
	struct text path = { 0 };
	int err = path_expand(&path, text_string(&pattern));

	if (!err && !is_fifo(text_string(&path)))
		err = destination_open(&destination, text_string(&pattern), -1, false);
	destination_close(&destination);
	text_free(&path);
	return err;
}

int region_output_prepare(void)
{
	const char *name = environment_get("HWTALLY_OUTPUT");
	int err;

	wants_table = name && !strcmp(name, "-");
	if (wants_table)
		note_descriptor(name);
	if (!name || wants_table)
		return 0;
	join_run();
	err = environment_anchor(&pattern, name, true);
	if (err)
		return err;
	note_descriptor(text_string(&pattern));
	return check_writable();
}

static int write_totals(struct region_registry *registry, bool append)
{
	char subject[128];
	const struct hwt_meta meta = {
		.size = sizeof(meta),
		.command = "regions",
		.subject = subject,
		.argv = (const char *const[]){ program_invocation_name, NULL },
		.started_unix_ns = registry->started_unix_ns,
	};
	const struct hwt_writer_options options = {
		.size = sizeof(options),
		.format = wants_table ? "table" : "jsonl",
		.path = wants_table ? NULL : text_string(&pattern),
		.fd = STDERR_FILENO,
		.flags = HWT_WRITER_ATOMIC | (append ? HWT_WRITER_APPEND : 0U),
		.meta = &meta,
	};
	const struct job_rank rank = rank_from_environment();
	struct region_report report = { 0 };
	struct hwt_writer *writer = NULL;
	int err;

	snprintf(subject, sizeof(subject), "the regions of '%.64s', process %d",
		 program_invocation_short_name, getpid());
	err = hwt_writer_open(&options, &writer) ?: writer_set_rank(writer, &rank) ?: region_report_make(&report, registry, writer);
	region_report_free(&report);
	return hwt_writer_close(writer, err) ?: err;
}

static int write_to_descriptor(struct region_registry *registry, int fd)
{
	/* A standard stream may be redirected. Any other descriptor may have been reused. */
	const bool is_stream = fd <= STDERR_FILENO && named_file.inode;

	if (fd != named_fd || (!is_stream && !descriptor_has_identity(fd, &named_file)))
		return error_set(EBADF,
				 "cannot write the totals to descriptor %d, which the program has "
				 "closed or replaced; name a file in HWTALLY_OUTPUT",
				 fd);
	return write_totals(registry, false);
}

/* The file itself is replaced by a rename, so the lock is its directory's. Returns it, or -1. */
static int lock_directory(const struct path_target *target)
{
	const int fd = openat(target->directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	for (int waited = 0; fd >= 0 && waited < LOCK_TIMEOUT_MS; waited++) {
		if (!flock(fd, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK)
			break;
		usleep(1000);
	}
	return fd;
}

static bool is_of_this_run(const struct stat *status)
{
	return (uint64_t)status->st_mtim.tv_sec * NS_PER_SECOND +
		       (uint64_t)status->st_mtim.tv_nsec >=
	       run_started_ns;
}

/* The kernel's own mtime is up to a jiffy behind, and could seem older than the run. */
static void set_mtime(const struct path_target *target)
{
	struct timespec times[2] = { { .tv_nsec = UTIME_OMIT } };

	clock_gettime(CLOCK_REALTIME, &times[1]);
	utimensat(target->directory, target->name, times, AT_SYMLINK_NOFOLLOW);
}

/* A partial last line would corrupt the next process's first line. */
static void truncate_to(const struct path_target *target, off_t size)
{
	const int fd = path_open(target, O_WRONLY | O_NONBLOCK);

	if (fd < 0 || ftruncate(fd, size))
		error_describe("%s, and its last line may be cut short", error_message());
	if (fd >= 0)
		close(fd);
}

static int write_locked(struct region_registry *registry, const char *path,
			const struct path_target *target)
{
	struct stat before = { .st_mode = S_IFREG };
	const bool exists = !fstatat(target->directory, target->name, &before, 0);
	const bool is_file = S_ISREG(before.st_mode);
	const bool append = exists && is_file && is_of_this_run(&before);
	int reader_test = -1;
	int err;

	/* To replace a file for which stat() fails might lose the other processes' totals. */
	if (!exists && errno != ENOENT)
		return path_error(path, errno);
	/* A FIFO without a reader would keep the program from ever exiting. */
	if (S_ISFIFO(before.st_mode)) {
		reader_test = path_open(target, O_WRONLY | O_NONBLOCK);
		if (reader_test < 0)
			return path_error(path, reader_test == -ENXIO ? EPIPE : -reader_test);
	}
	err = write_totals(registry, append);
	if (err && append)
		truncate_to(target, before.st_size);
	if (is_file && (!err || append))
		set_mtime(target);
	if (reader_test >= 0)
		close(reader_test);
	return err;
}

static int write_file(struct region_registry *registry, const char *path)
{
	struct path_target target;
	int lock;
	int err;

	if (path_descriptor(path) >= 0)
		return write_to_descriptor(registry, path_descriptor(path));
	err = path_resolve(path, &target);
	if (err)
		return err;
	if (target.descriptor >= 0) {
		close(target.directory);
		return write_to_descriptor(registry, target.descriptor);
	}
	lock = lock_directory(&target);
	err = write_locked(registry, path, &target);
	if (lock >= 0)
		close(lock);
	close(target.directory);
	return err;
}

static int write_report(struct region_registry *registry)
{
	struct text path = { 0 };
	int err;

	if (wants_table)
		return write_to_descriptor(registry, STDERR_FILENO);
	err = path_expand(&path, text_string(&pattern));
	if (!err)
		err = write_file(registry, text_string(&path));
	text_free(&path);
	return err;
}

/* SIGPIPE and SIGXFSZ go to the writing thread, which blocks and then discards them. */
int region_output_write(struct region_registry *registry)
{
	static const int signals[] = { SIGPIPE, SIGXFSZ };
	sigset_t ours;
	sigset_t former;
	sigset_t pending;
	int err;

	if (!wants_table && !pattern.length)
		return 0;
	sigemptyset(&ours);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaddset(&ours, signals[i]);
	pthread_sigmask(SIG_BLOCK, &ours, &former);
	sigpending(&pending);

	err = write_report(registry);

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		if (sigismember(&pending, signals[i]))
			sigdelset(&ours, signals[i]);
	}
	while (err && sigtimedwait(&ours, NULL, &(struct timespec){ 0 }) > 0)
		continue;
	pthread_sigmask(SIG_SETMASK, &former, NULL);
	return err;
}
