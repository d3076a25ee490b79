/* SPDX-License-Identifier: MIT */
/*
 * Writes the totals to $HWTALLY_OUTPUT. Children inherit that variable, so several processes may
 * have one file. It is replaced if it is from an earlier run, and added to if it has been written
 * since this one began. $HWTALLY_STARTED tells a child when that was.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/number.h"
#include "format/output.h"
#include "format/path.h"
#include "format/table_regions.h"
#include "instrument/lifecycle.h"
#include "instrument/region.h"
#include "kernel/descriptor.h"
#include "kernel/timer.h"

enum {
	/* The folder is the user's, and whoever else locks it must not keep us from exiting. */
	LOCK_PATIENCE_MS = 3000
};

static struct text pattern; /* absolute; empty if there is no file */
static bool wants_table;
static uint64_t run_started_ns;

/* The descriptor that the output names, if any, and the file that the user meant by it. */
static int named_fd = -1;
static struct file_identity named_file;

/* Returns the descriptor that @name stands for, itself or through symbolic links, or -1. */
static int find_descriptor(const char *name)
{
	struct path_target target;
	const int fd = strcmp(name, "-") ? path_descriptor(name) : STDERR_FILENO;

	if (fd >= 0 || path_resolve(name, &target))
		return fd;
	close(target.folder);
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

/* Opening a FIFO would wait for its reader, and closing it would send that reader away. */
static bool is_fifo(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISFIFO(status.st_mode);
}

static int check_writable(void)
{
	const struct output_options options = { .format = OUTPUT_JSONL,
						.path = text_string(&pattern) };
	struct text path = { 0 };
	struct output *output = NULL;
	int err = path_expand(&path, options.path);

	if (!err && !is_fifo(text_string(&path)))
		err = output_open(&options, &output);
	output_close(output);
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

static int write_batch(void *output, struct hwt_frame *batch)
{
	if (wants_table)
		region_table_prune(batch);
	return output_frame(output, batch);
}

static int write_totals(struct region_registry *registry, struct output_options options)
{
	struct region_report report = { 0 };
	const char *const argv[] = { program_invocation_name, NULL };
	struct output_meta meta = { .command = "regions",
				    .argv = argv,
				    .started_unix_ns = registry->started_unix_ns };
	struct output *output = NULL;
	struct utsname system;
	char subject[128];
	int err;

	options.is_bulk = true;
	err = output_open(&options, &output);
	snprintf(subject, sizeof(subject), "the regions of '%.64s', process %d",
		 program_invocation_short_name, getpid());
	meta.subject = subject;
	if (!uname(&system)) {
		meta.host = system.nodename;
		meta.kernel = system.release;
	}
	meta.cpu_model = machine_cpu_model(&registry->events->machine);
	if (!err)
		err = output_begin(output, &meta);
	if (!err)
		err = region_report_make(&report, registry, write_batch, output);
	if (err)
		output_abandon(output);
	const int closed = output_close(output);

	region_report_free(&report);
	return err ? err : closed;
}

static int write_to_descriptor(struct region_registry *registry, int fd)
{
	/* A standard stream may be redirected. Another number's new file is the program's own. */
	const bool is_stream = fd <= STDERR_FILENO && named_file.inode;

	if (fd != named_fd || (!is_stream && !descriptor_has_identity(fd, &named_file)))
		return error_set(EBADF,
				 "cannot write the totals to descriptor %d, which the program has "
				 "closed or replaced; name a file in HWTALLY_OUTPUT",
				 fd);
	return write_totals(registry, (struct output_options){
					      .format = wants_table ? OUTPUT_TABLE : OUTPUT_JSONL,
					      .path = wants_table ? NULL : text_string(&pattern),
					      .fd = fd });
}

/* The file itself is replaced by a rename, so the lock is its folder's. Returns it, or -1. */
static int lock_folder(const struct path_target *target)
{
	const int fd = openat(target->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	for (int waited = 0; fd >= 0 && waited < LOCK_PATIENCE_MS; waited++) {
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

/* The kernel's own stamp is milliseconds behind, and could seem older than the run. */
static void stamp(const struct path_target *target)
{
	struct timespec times[2] = { { .tv_nsec = UTIME_OMIT } };

	clock_gettime(CLOCK_REALTIME, &times[1]);
	utimensat(target->folder, target->name, times, AT_SYMLINK_NOFOLLOW);
}

/* Half a line would spoil the next process's first. */
static void cut_back(const struct path_target *target, off_t size)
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
	struct output_options options = { .format = OUTPUT_JSONL, .path = text_string(&pattern) };
	struct stat before = { .st_mode = S_IFREG };
	const bool exists = !fstatat(target->folder, target->name, &before, 0);
	const bool is_file = S_ISREG(before.st_mode);
	int reader_test = -1;
	int err;

	/* To replace a file that cannot be looked at might lose the other processes' totals. */
	if (!exists && errno != ENOENT)
		return path_error(path, errno);
	/* A FIFO without a reader would keep the program from ever exiting. */
	if (S_ISFIFO(before.st_mode)) {
		reader_test = path_open(target, O_WRONLY | O_NONBLOCK);
		if (reader_test < 0)
			return path_error(path, reader_test == -ENXIO ? EPIPE : -reader_test);
	}
	options.append = exists && is_file && is_of_this_run(&before);
	err = write_totals(registry, options);
	if (err && options.append)
		cut_back(target, before.st_size);
	if (is_file && (!err || options.append))
		stamp(target);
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
		close(target.folder);
		return write_to_descriptor(registry, target.descriptor);
	}
	lock = lock_folder(&target);
	err = write_locked(registry, path, &target);
	if (lock >= 0)
		close(lock);
	close(target.folder);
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

/* A failed write sends its signal to the writing thread, which takes it unseen. */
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
