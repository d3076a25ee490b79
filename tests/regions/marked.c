/* SPDX-License-Identifier: MIT */
/*
 * marked STEP...: a program with regions, whose counts are known. It prints a line for each call
 * of the library that fails, and ends with status 99 if one changes errno.
 *
 *	begin NAME, end NAME	NULL is no name. Every name passes through one buffer
 *	store N			N stores to the address that `address` prints
 *	repeat N STEP... done
 *	threads N STEP... done	N threads at once, which are waited for
 *	lingering STEP... done	a thread that repeats the steps until the exit
 *	fork STEP... done	a child, which is waited for
 *	orphan STEP... done	a child that waits for its parent's end
 *	names N			enters N regions, "n0" and so on
 *	enable EVENTS, read, finish	`read` prints the sums: region, name and value
 *	open FILE		for reading and writing, under every free number below 64
 *	cover FILE		the same, and in place of every descriptor from 3 on
 *	offsets			prints how many of those are still open, and the sum of their
 *offsets memory			prints the peak of resident memory, in KiB run COMMAND,
 *chdir FOLDER, close FD, close-all, exit
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <hwtally/hwtally.h>

enum {
	FAILED = 99,
	MOST_THREADS = 256,
	MOST_FDS = 64
};

static long target;
static sem_t has_lingered;
static pthread_barrier_t all_done;

static char **take_steps(char **step);

static void report(const char *call, int result)
{
	if (result < 0)
		dprintf(STDOUT_FILENO, "%s: %s: %s\n", call, strerrorname_np(-result),
			hwt_error_message());
}

static void mark(const char *call, const char *name)
{
	static _Thread_local char buffer[256];
	const char *given = strcmp(name, "NULL") != 0 ? buffer : NULL;
	int result;

	snprintf(buffer, sizeof(buffer), "%s", name);
	errno = EDOM;
	result = call[0] == 'b' ? hwt_region_begin(given) : hwt_region_end(given);
	if (errno != EDOM)
		errx(FAILED, "%s changed errno", call);
	report(call, result);
}

static long number(const char *text)
{
	return strtol(text, NULL, 10);
}

static __attribute__((no_sanitize("thread", "address"))) void store(long count)
{
	for (long i = 0; i < count; i++)
		*(volatile long *)&target = i;
}

static void print_sums(void)
{
	const struct hwt_frame *frame;
	const int err = hwt_regions_read(&frame);

	report("read", err);
	for (size_t i = 0; !err && i < hwt_frame_size(frame); i++) {
		const struct hwt_reading *reading = hwt_frame_reading(frame, i);
		int64_t tid;
		double value;

		if (hwt_reading_label_number(reading, HWT_LABEL_TID, &tid) &&
		    !hwt_reading_value(reading, &value))
			dprintf(STDOUT_FILENO, "%s %s %.0f\n",
				hwt_reading_label_text(reading, HWT_LABEL_REGION),
				hwt_reading_name(reading), value);
	}
}

static bool open_everywhere(const char *path, bool covers)
{
	const int fd = open(path, O_RDWR);

	for (int copy = STDERR_FILENO + 1; fd >= 0 && copy < MOST_FDS; copy++) {
		if (covers || fcntl(copy, F_GETFD) < 0)
			dup2(fd, copy);
	}
	return fd >= 0;
}

static void print_offsets(void)
{
	long sum = 0;
	int count = 0;

	for (int fd = STDERR_FILENO + 1; fd < MOST_FDS; fd++) {
		const off_t offset = lseek(fd, 0, SEEK_CUR);

		count += offset >= 0;
		sum += offset > 0 ? offset : 0;
	}
	dprintf(STDOUT_FILENO, "%d open, at offset %ld\n", count, sum);
}

static void print_memory(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	dprintf(STDOUT_FILENO, "%ld\n", usage.ru_maxrss);
}

static void *run_thread(void *steps)
{
	take_steps(steps);
	pthread_barrier_wait(&all_done);
	return NULL;
}

static void *linger(void *steps)
{
	take_steps(steps);
	sem_post(&has_lingered);
	for (;;)
		take_steps(steps);
	return NULL;
}

static void run_threads(long count, char **steps)
{
	pthread_t threads[MOST_THREADS];

	pthread_barrier_init(&all_done, NULL, (unsigned int)count);
	for (long i = 0; i < count; i++) {
		if (i == MOST_THREADS || pthread_create(&threads[i], NULL, run_thread, steps))
			errx(FAILED, "cannot start a thread");
	}
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void start_lingering(char **steps)
{
	pthread_t thread;

	sem_init(&has_lingered, 0, 0);
	if (pthread_create(&thread, NULL, linger, steps) || pthread_detach(thread))
		errx(FAILED, "cannot start a thread");
	sem_wait(&has_lingered);
}

static void run_child(char **steps, bool is_orphan)
{
	const pid_t parent = getpid();
	const pid_t child = fork();
	int status = 0;

	if (!child) {
		while (is_orphan && getppid() == parent)
			usleep(1000);
		take_steps(steps);
		exit(0);
	}
	if (child < 0 || (!is_orphan && waitpid(child, &status, 0) < 0) || status)
		errx(FAILED, "the child failed");
}

static bool is(const char *step, const char *word)
{
	return !strcmp(step, word);
}

/* The `done` that closes the block in which @step stands. */
static char **find_done(char **step)
{
	for (; *step && !is(*step, "done"); step++) {
		if (is(*step, "repeat") || is(*step, "threads") || is(*step, "lingering") ||
		    is(*step, "fork") || is(*step, "orphan"))
			step = find_done(step + 1);
	}
	if (!*step)
		errx(FAILED, "a block has no 'done'");
	return step;
}

/* These return the step's last word, or NULL if it is of another kind. */
static char **take_block(char **step)
{
	if (is(*step, "repeat")) {
		for (long i = number(step[1]); i > 0; i--)
			take_steps(step + 2);
	} else if (is(*step, "threads")) {
		run_threads(number(step[1]), step + 2);
	} else if (is(*step, "lingering")) {
		start_lingering(step + 1);
	} else if (is(*step, "fork") || is(*step, "orphan")) {
		run_child(step + 1, is(*step, "orphan"));
	} else {
		return NULL;
	}
	return find_done(step + 1);
}

static char **take_word(char **step)
{
	if (is(*step, "address")) {
		dprintf(STDOUT_FILENO, "%p\n", (void *)&target);
	} else if (is(*step, "read")) {
		print_sums();
	} else if (is(*step, "finish")) {
		report(*step, hwt_regions_finish());
	} else if (is(*step, "close-all")) {
		for (int fd = STDERR_FILENO + 1; fd < MOST_FDS; fd++)
			close(fd);
	} else if (is(*step, "offsets")) {
		print_offsets();
	} else if (is(*step, "memory")) {
		print_memory();
	} else if (is(*step, "exit")) {
		exit(0);
	} else {
		return NULL;
	}
	return step;
}

static char **take_pair(char **step)
{
	bool failed = false;
	char name[32];

	if (!step[1])
		return NULL;
	if (is(*step, "begin") || is(*step, "end")) {
		mark(step[0], step[1]);
	} else if (is(*step, "store")) {
		store(number(step[1]));
	} else if (is(*step, "names")) {
		for (long i = 0; i < number(step[1]); i++) {
			snprintf(name, sizeof(name), "n%ld", i);
			mark("begin", name);
			mark("end", name);
		}
	} else if (is(*step, "enable")) {
		report(*step, hwt_regions_enable(step[1], NULL));
	} else if (is(*step, "run")) {
		failed = system(step[1]); /* NOLINT(cert-env33-c): the test names the command */
	} else if (is(*step, "open") || is(*step, "cover")) {
		failed = !open_everywhere(step[1], is(*step, "cover"));
	} else if (is(*step, "close")) {
		failed = close((int)number(step[1]));
	} else if (is(*step, "chdir")) {
		failed = chdir(step[1]);
	} else {
		return NULL;
	}
	if (failed)
		err(FAILED, "%s %s", step[0], step[1]);
	return step + 1;
}

static char **take_steps(char **step)
{
	for (; *step && !is(*step, "done"); step++) {
		char **last = take_block(step);

		if (!last)
			last = take_word(step);
		if (!last)
			last = take_pair(step);
		if (!last)
			errx(FAILED, "there is no step '%s'", *step);
		step = last;
	}
	return step;
}

int main(int argc, char **argv)
{
	return argc > 0 && *take_steps(argv + 1) ? FAILED : 0;
}
