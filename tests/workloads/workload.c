/* SPDX-License-Identifier: MIT */
/*
 * A program with known answers, which takes the steps on its command line in order:
 *
 *	workload touch 100 thread store 1000 end join exit 7
 *
 * The table of steps is at the end. It needs libc alone, so that it can be built for a guest.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	FAILED = 99, /* No test expects this status. */
	LIFETIME_S = 60, /* Even a test that is killed leaves no process behind for long. */
	LINE_SIZE = 128,
	MAX_THREADS = 1024,
	SMALL_STACK = 1 << 17,
};

/* What one thread is to do, and the threads that it has started. */
struct task {
	char **next;
	pthread_t threads[MAX_THREADS];
	size_t thread_count;
};

struct step {
	const char *name;
	void (*take)(struct task *task);
	int arguments;
	bool opens_block; /* The steps up to the matching "end" are its own. */
};

/* Each thread starts the next and ends. The one that finds the gate open takes the steps. */
struct relay {
	char **steps;
	int gate;
	sem_t done;
};

static volatile uint64_t variable;
static volatile uint64_t *watched = &variable;

static const struct step *find_step(const char *name);
static void take_steps(char **steps);

static const char *next_word(struct task *task)
{
	if (!*task->next)
		errx(FAILED, "a word is missing after '%s'", task->next[-1]);
	return *task->next++;
}

static size_t next_number(struct task *task)
{
	const char *word = next_word(task);
	char *end;
	size_t number = strtoul(word, &end, 10);

	if (end == word || *end)
		errx(FAILED, "'%s' is not a number", word);
	return number;
}

/* Moves past the matching "end", and returns the block's first step. */
static char **next_block(struct task *task)
{
	char **block = task->next;

	for (int depth = 1; depth > 0;) {
		const char *word = next_word(task);

		if (strcmp(word, "end") == 0) {
			depth--;
			continue;
		}
		const struct step *step = find_step(word);

		depth += step->opens_block;
		for (int i = 0; i < step->arguments; i++)
			next_word(task);
	}
	return block;
}

static int open_next(struct task *task, int flags)
{
	const char *path = next_word(task);
	int fd = open(path, flags | O_CLOEXEC, 0666);

	if (fd < 0)
		err(FAILED, "%s", path);
	return fd;
}

static struct rusage thread_usage(void)
{
	struct rusage usage;

	if (getrusage(RUSAGE_THREAD, &usage))
		err(FAILED, "getrusage");
	return usage;
}

static uint64_t thread_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void move_to(size_t cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(FAILED, "cannot move to CPU %zu", cpu);
}

static void print_address(struct task *task)
{
	(void)task;
	dprintf(STDOUT_FILENO, "%#lx\n", (unsigned long)watched);
}

static void move_variable(struct task *task)
{
	void *wanted = (void *)next_number(task); /* NOLINT(performance-no-int-to-ptr) */

	watched = mmap(wanted, sizeof(*watched), PROT_READ | PROT_WRITE,
		       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (watched != wanted)
		errx(FAILED, "cannot map %p", wanted);
}

static void print_switches(struct task *task)
{
	struct rusage usage = thread_usage();

	dprintf(open_next(task, O_WRONLY | O_CREAT | O_TRUNC), "%ld\n",
		usage.ru_nvcsw + usage.ru_nivcsw);
}

static void store(struct task *task)
{
	volatile uint64_t *const address = watched;

	for (size_t left = next_number(task); left > 0; left--)
		*address = left;
}

static void touch_pages(struct task *task)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	size_t size = next_number(task) * page;
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		err(FAILED, "mmap");
	/* One huge page would stand for many faults. A kernel without them refuses the advice. */
	madvise(pages, size, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < size; offset += page)
		((volatile char *)pages)[offset] = 1;
	munmap(pages, size);
}

static void call_getppid(struct task *task)
{
	for (size_t left = next_number(task); left > 0; left--)
		syscall(SYS_getppid);
}

/* A short sleep can be over before the thread has left its CPU, so ask the kernel how many did. */
static void take_naps(struct task *task)
{
	const struct timespec nap = { .tv_nsec = 50000 };
	long goal = thread_usage().ru_nvcsw + (long)next_number(task);

	while (thread_usage().ru_nvcsw < goal)
		nanosleep(&nap, NULL);
}

static void pin(struct task *task)
{
	move_to(next_number(task));
}

static void migrate(struct task *task)
{
	size_t count = next_number(task);
	size_t first = next_number(task);
	size_t second = next_number(task);

	for (size_t i = 0; i < count; i++)
		move_to((size_t)sched_getcpu() == first ? second : first);
}

static void spin(struct task *task)
{
	uint64_t goal = thread_time_ns() + next_number(task) * 1000000;

	/* Reading this clock is a system call, so the inner loop keeps the time in user mode. */
	while (thread_time_ns() < goal)
		for (volatile int i = 0; i < 20000; i++)
			continue;
}

/* dprintf() lists a stream on its stack, which hangs a child that another thread forks meanwhile.
 */
static void append(int fd, const char *line)
{
	if (write(fd, line, strlen(line)) < 0)
		err(FAILED, "write");
	close(fd);
}

static void say(struct task *task)
{
	char line[LINE_SIZE];

	snprintf(line, sizeof(line), "%ld\n", syscall(SYS_gettid));
	append(open_next(task, O_WRONLY | O_CREAT | O_APPEND), line);
}

static void log_text(struct task *task)
{
	int fd = open_next(task, O_WRONLY | O_CREAT | O_APPEND);
	char line[LINE_SIZE];

	snprintf(line, sizeof(line), "%d %ld %.64s\n", getpid(), syscall(SYS_gettid),
		 next_word(task));
	append(fd, line);
}

/* A gate is a FIFO that nobody reads, so one line opens it for all threads and processes. */
static bool is_open(int gate, int timeout_ms)
{
	return poll(&(struct pollfd){ .fd = gate, .events = POLLIN }, 1, timeout_ms) > 0;
}

static void await_gate(struct task *task)
{
	int gate = open_next(task, O_RDWR);

	while (!is_open(gate, -1))
		continue;
	close(gate);
}

static void wait_for_line(struct task *task)
{
	/* A FIFO that is open both ways neither blocks the open nor reads as ended. */
	int fd = open_next(task, O_RDWR);

	for (char byte = 0; byte != '\n';)
		if (read(fd, &byte, 1) != 1)
			err(FAILED, "read");
	close(fd);
}

static void set_name(struct task *task)
{
	if (prctl(PR_SET_NAME, next_word(task)))
		err(FAILED, "prctl");
}

static void *run_thread(void *steps)
{
	take_steps(steps);
	return NULL;
}

static void start_thread(struct task *task)
{
	if (task->thread_count == MAX_THREADS)
		errx(FAILED, "too many threads");
	errno = pthread_create(&task->threads[task->thread_count++], NULL, run_thread,
			       (void *)next_block(task));
	if (errno)
		err(FAILED, "pthread_create");
}

static void start_process(struct task *task)
{
	char **block = next_block(task);
	pid_t child = fork();

	if (child < 0)
		err(FAILED, "fork");
	if (child == 0) {
		alarm(LIFETIME_S);
		take_steps(block);
		_exit(0);
	}
}

/* The new program gets the block's steps, and stops at its "end". */
static void execute(struct task *task)
{
	char **arguments = task->next;

	execv(next_word(task), arguments);
	err(FAILED, "%s", *arguments);
}

/* A @gate of -1 never opens. */
static void repeat_block(struct task *task, int gate)
{
	size_t count = next_number(task);
	char **block = next_block(task);

	while (count-- && (gate < 0 || !is_open(gate, 0))) {
		for (task->next = block; strcmp(*task->next, "end") != 0;)
			find_step(next_word(task))->take(task);
	}
	task->next = block;
	next_block(task);
}

static void repeat(struct task *task)
{
	repeat_block(task, -1);
}

static void repeat_until(struct task *task)
{
	int gate = open_next(task, O_RDWR);

	repeat_block(task, gate);
	close(gate);
}

static void start_detached(void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, SMALL_STACK);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	errno = pthread_create(&thread, &attributes, run, argument);
	if (errno)
		err(FAILED, "pthread_create");
	pthread_attr_destroy(&attributes);
}

static void *run_relay(void *argument)
{
	struct relay *relay = argument;

	if (is_open(relay->gate, 0)) {
		take_steps(relay->steps);
		sem_post(&relay->done);
	} else {
		start_detached(run_relay, relay);
	}
	return NULL;
}

static void relay_until(struct task *task)
{
	struct relay relay = { .gate = open_next(task, O_RDWR) };

	relay.steps = next_block(task);
	sem_init(&relay.done, 0, 0);
	start_detached(run_relay, &relay);
	while (sem_wait(&relay.done))
		continue;
	close(relay.gate);
}

static void *do_nothing(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static void start_idlers(struct task *task)
{
	for (size_t left = next_number(task); left > 0; left--)
		start_detached(do_nothing, NULL);
}

static void yield(struct task *task)
{
	for (size_t left = next_number(task); left > 0; left--)
		sched_yield();
}

static void set_lifetime(struct task *task)
{
	alarm((unsigned int)next_number(task));
}

static void join(struct task *task)
{
	while (task->thread_count > 0)
		pthread_join(task->threads[--task->thread_count], NULL);
	while (wait(NULL) > 0)
		continue;
}

static void exit_process(struct task *task)
{
	_exit((int)next_number(task));
}

static void exit_thread(struct task *task)
{
	(void)task;
	/* pthread_exit() would load the unwinder, which a guest may not have. */
	syscall(SYS_exit, 0);
}

static void raise_signal(struct task *task)
{
	/* No core file, and no crash handler to wait for. */
	prctl(PR_SET_DUMPABLE, 0);
	raise((int)next_number(task));
}

static void ignore_signal(struct task *task)
{
	if (signal((int)next_number(task), SIG_IGN) == SIG_ERR)
		err(FAILED, "signal");
}

static const struct step known_steps[] = {
	{ "address", print_address, 0, false }, /* Print the watched variable's address. */
	{ "watch", move_variable, 1, false }, /* ADDRESS: move it to a new page there. */
	{ "store", store, 1, false }, /* N: write its 8 bytes N times. */
	{ "touch", touch_pages, 1, false }, /* N: fault in N fresh pages. */
	{ "getppid", call_getppid, 1, false }, /* N: make the system call N times. */
	{ "sleep", take_naps, 1, false }, /* N: give up the CPU N times. */
	{ "switches", print_switches, 1, false }, /* FILE: write this thread's switches so far. */
	{ "pin", pin, 1, false }, /* CPU: stay there. */
	{ "migrate", migrate, 3, false }, /* N CPU CPU: move between the two N times. */
	{ "spin", spin, 1, false }, /* MS: use that much CPU time. */
	{ "say", say, 1, false }, /* FILE: append this thread's id as a line. */
	{ "wait", wait_for_line, 1, false }, /* FIFO: block until a line arrives. */
	{ "log", log_text, 2, false }, /* FILE TEXT: append "PID TID TEXT" as a line. */
	{ "await", await_gate, 1, false }, /* FIFO: block until it holds a line, and leave that. */
	{ "name", set_name, 1, false }, /* TEXT: name this thread. */
	{ "thread", start_thread, 0, true }, /* STEP... end: take them in a new thread. */
	{ "fork", start_process, 0, true }, /* STEP... end: take them in a new process. */
	{ "repeat", repeat, 1, true }, /* N STEP... end: take them N times. */
	{ "until", repeat_until, 2, true }, /* FIFO N STEP... end: the same, till it has a line. */
	{ "relay", relay_until, 1, true }, /* FIFO STEP... end: see struct relay. */
	{ "exec", execute, 1, true }, /* PROGRAM STEP... end: a workload there takes them. */
	{ "idlers", start_idlers, 1, false }, /* N: start threads that sleep for ever. */
	{ "yield", yield, 1, false }, /* N: let another thread of this CPU run N times. */
	{ "lifetime", set_lifetime, 1, false }, /* SECONDS: die after them, and not after 60. */
	{ "join", join, 0, false }, /* Wait for those threads and processes. */
	{ "exit", exit_process, 1, false }, /* STATUS */
	{ "exit-thread", exit_thread, 0, false }, /* End this thread alone, even the first. */
	{ "signal", raise_signal, 1, false }, /* NUMBER: raise it. */
	{ "ignore", ignore_signal, 1, false }, /* NUMBER: ignore that signal. */
};

static const struct step *find_step(const char *name)
{
	for (size_t i = 0; i < sizeof(known_steps) / sizeof(known_steps[0]); i++)
		if (strcmp(known_steps[i].name, name) == 0)
			return &known_steps[i];
	errx(FAILED, "'%s' is not a step", name);
}

static void take_steps(char **steps)
{
	struct task task = { .next = steps };

	while (*task.next && strcmp(*task.next, "end") != 0)
		find_step(next_word(&task))->take(&task);
}

int main(int argc, char **argv)
{
	(void)argc;
	alarm(LIFETIME_S);
	take_steps(argv + 1);
	return 0;
}
