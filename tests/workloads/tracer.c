/* SPDX-License-Identifier: MIT */
/*
 * A program with trace points, which takes the steps on its command line. Each thread's values
 * count up from 0 across its steps, so that a lost, repeated or misplaced point shows. It fails if
 * a call changes errno.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <hwtally/hwtally.h>

static _Thread_local int64_t next_value;
static char **rest; /* the words after the step in hand */
static long amount; /* the points of a thread, or of an exit handler */
static volatile sig_atomic_t signals_handled;

static long number(void)
{
	if (!*rest)
		errx(2, "a step lacks its number");
	return strtol(*rest++, NULL, 10);
}

static void note(const char *series, int64_t value)
{
	errno = EDOM;
	hwt_trace_value(series, value);
	if (errno != EDOM)
		abort();
}

static void count_up(long count)
{
	while (count--)
		note("count", next_value++);
}

static void points(void)
{
	count_up(number());
}

static void *run_thread(void *unused)
{
	count_up(amount);
	prctl(PR_SET_NAME, "worker");
	return unused;
}

/* threads ROUNDS AT_ONCE POINTS */
static void threads(void)
{
	const long rounds = number();
	const long at_once = number();
	pthread_t ids[64];

	amount = number();
	for (long round = 0; round < rounds; round++) {
		for (long i = 0; i < at_once; i++) {
			if (i == 64 || pthread_create(&ids[i], NULL, run_thread, NULL))
				errx(2, "cannot start a thread");
		}
		for (long i = 0; i < at_once; i++)
			pthread_join(ids[i], NULL);
	}
}

/* Each of so many names gets its own number, twice, from one buffer. */
static void names(void)
{
	const long count = number();
	char name[32];

	for (long i = 0; i < 2 * count; i++) {
		snprintf(name, sizeof(name), "%ld", i % count);
		note(name, i % count);
	}
}

static void long_name(void)
{
	static char name[1 << 20];
	const long length = number();

	memset(name, 'x', (size_t)length);
	name[length] = '\0';
	note(name, length);
}

static void null_name(void)
{
	note(NULL, 0);
}

static void extremes(void)
{
	note("", INT64_MIN);
	note("a,\"b\"\n", INT64_MAX);
}

/* timed POINTS MICROSECONDS: each value is the kernel's time just before the call. */
static void timed(void)
{
	const long count = number();
	const long pause = number();

	for (long i = 0; i < count; i++) {
		struct timespec now;

		clock_gettime(CLOCK_MONOTONIC, &now);
		note("time", (int64_t)now.tv_sec * 1000000000 + now.tv_nsec);
		if (pause)
			usleep((useconds_t)pause);
	}
}

static void on_signal(int signal)
{
	(void)signal;
	/* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): it is made for this. */
	hwt_trace_value("signal", signals_handled++);
}

/* Counts up until so many signals have come, and prints how many points there are in all. */
static void interrupted(void)
{
	const long wanted = number();

	signal(SIGALRM, on_signal);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 100 }, { 0, 100 } }, NULL);
	while (signals_handled < wanted && next_value < 2000000)
		count_up(1);
	signal(SIGALRM, SIG_IGN);
	printf("%lld\n", (long long)next_value + signals_handled);
}

static void count_in_child(pid_t child)
{
	const long count = number();
	int status;

	if (!child) {
		next_value = 0;
		count_up(count);
		_exit(0);
	}
	if (waitpid(child, &status, 0) != child || status)
		errx(1, "the child failed");
}

static void forked(void)
{
	count_in_child(fork());
}

/* No handler of pthread_atfork() runs. */
static void cloned(void)
{
	count_in_child((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
}

/* Closes all descriptors, and opens the file "own" under their numbers. */
static void close_all(void)
{
	for (int fd = 0; fd < 1024; fd++)
		close(fd);
	for (int i = 0; i < 16; i++)
		open("own", O_RDWR | O_CREAT, 0666);
}

static void close_output(void)
{
	close(STDOUT_FILENO);
	count_up(1);
	if (fcntl(STDOUT_FILENO, F_GETFD) >= 0)
		errx(1, "standard output is open again");
}

static void descriptors(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = (rlim_t)number();
	setrlimit(RLIMIT_NOFILE, &limit);
	usleep(2000); /* until a failed write is tried again */
}

static void change_folder(void)
{
	if (chdir(*rest++))
		err(2, "chdir");
}

static void set_folder(void)
{
	setenv("HWTALLY_TRACE", *rest++, 1);
}

static void count_late(void)
{
	count_up(amount);
}

__attribute__((destructor(101))) static void count_last(void)
{
	if (getenv("COUNT_LAST"))
		count_up(1);
}

static void at_exit(void)
{
	amount = number();
	atexit(count_late);
}

static void *run_for_ever(void *unused)
{
	for (;;)
		count_up(1);
	return unused;
}

static void leave_running(void)
{
	pthread_t id;

	pthread_create(&id, NULL, run_for_ever, NULL);
	pthread_detach(id);
}

static void region(void)
{
	hwt_region_begin("empty");
	hwt_region_end("empty");
}

static void die(void)
{
	const int number_of_signal = (int)number();

	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	signal(number_of_signal, SIG_DFL);
	kill(getpid(), number_of_signal);
}

static void quit(void)
{
	_exit(0);
}

static void execute(void)
{
	execvp(rest[0], rest);
	err(2, "%s", rest[0]);
}

static const struct {
	const char *name;
	void (*take)(void);
} steps[] = {
	{ "points", points },
	{ "threads", threads },
	{ "names", names },
	{ "long-name", long_name },
	{ "null-name", null_name },
	{ "extremes", extremes },
	{ "timed", timed },
	{ "interrupted", interrupted },
	{ "fork", forked },
	{ "clone", cloned },
	{ "close-all", close_all },
	{ "close-output", close_output },
	{ "descriptors", descriptors },
	{ "chdir", change_folder },
	{ "setenv", set_folder },
	{ "at-exit", at_exit },
	{ "leave-running", leave_running },
	{ "region", region },
	{ "die", die },
	{ "quit", quit },
	{ "exec", execute },
	{ NULL, NULL },
};

int main(int argc, char **argv)
{
	for (rest = argv + (argc > 0); *rest;) {
		size_t i = 0;

		while (steps[i].name && strcmp(steps[i].name, *rest) != 0)
			i++;
		if (!steps[i].name)
			errx(2, "there is no step '%s'", *rest);
		rest++;
		steps[i].take();
	}
	return 0;
}
