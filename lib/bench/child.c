/* SPDX-License-Identifier: MIT */
#include "bench/child.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "machine/process.h"

enum {
	NAP_MS = 1, /* between looks, on a kernel that has no pidfd */
	WATCH_MS = 50, /* between looks for a signal that is being held back */
	MOST_CLOSED_ONE_BY_ONE = 4096,
	/* A limit of one byte also stops a dump to a pipe, which a limit of 0 does not. */
	NO_CORE = 1,
};

static const int ending_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

static void close_from(int first)
{
	if (!syscall(SYS_close_range, first, ~0U, 0))
		return;
	for (int fd = first; fd < MOST_CLOSED_ONE_BY_ONE; fd++)
		close(fd);
}

/* The snippet keeps standard error, and gets at no other descriptor of the caller's. */
static int shed_descriptors(struct msr_device *msr)
{
	/* If the caller has closed standard error, the number may be a file of ours by now. */
	const bool has_stderr = fcntl(STDERR_FILENO, F_GETFD) == 0;
	int next = STDERR_FILENO + 1;

	if (msr->fd >= 0)
		msr->fd = dup2(msr->fd, next++);
	close_from(next);
	close(STDIN_FILENO);
	if (open("/dev/null", O_RDWR) != STDIN_FILENO || dup2(STDIN_FILENO, STDOUT_FILENO) < 0 ||
	    (!has_stderr && dup2(STDIN_FILENO, STDERR_FILENO) < 0))
		return error_from_errno("cannot give the snippet /dev/null");
	return 0;
}

static void shed_handlers(void)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	/* Its process group is not the terminal's, and it may write to standard error. */
	signal(SIGTTOU, SIG_IGN);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static _Noreturn void be_child(struct job *job, pid_t parent)
{
	struct report *report = job->report;

	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(1);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ NO_CORE, NO_CORE });
	shed_handlers();
	report->err = shed_descriptors(&job->msr);
	if (!report->err)
		report->err = measure(job);
	snprintf(report->message, sizeof(report->message), "%s", error_message());
	report->is_done = true;
	_exit(0);
}

/* It is not reaped yet, so that its id still stands for its process group. */
static bool has_ended(pid_t pid)
{
	siginfo_t info = { 0 };

	return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
}

static bool is_pending(const sigset_t *held)
{
	sigset_t pending;

	sigpending(&pending);
	sigandset(&pending, &pending, held);
	return !sigisemptyset(&pending);
}

static int await(const struct job *job, pid_t pid, const sigset_t *held)
{
	struct pollfd end = { .fd = process_open_pidfd(pid, false), .events = POLLIN };
	int err = 0;

	while (!err && !has_ended(pid)) {
		const uint64_t now_ns = perf_now_ns();

		if (job->deadline_ns && now_ns >= job->deadline_ns)
			err = error_set(
				ETIMEDOUT,
				"the snippet timed out after %g s; look for an endless loop, "
				"or raise --timeout",
				(double)job->snippet.numbers[HWT_BENCH_TIMEOUT_MS] / 1000);
		else if (is_pending(held))
			err = error_set(EINTR, "the benchmark was interrupted");
		else
			poll(&end, 1, end.fd < 0 ? NAP_MS : WATCH_MS);
	}
	if (end.fd >= 0)
		close(end.fd);
	return err;
}

static int supervise(struct job *job, const sigset_t *held)
{
	const struct report *report = job->report;
	const pid_t parent = getpid();
	const pid_t pid = fork();
	int status = -1;
	int err;

	if (pid < 0)
		return error_from_errno("cannot start a process for the snippet");
	if (!pid)
		be_child(job, parent);
	setpgid(pid, pid);
	err = await(job, pid, held);
	if (err)
		kill(pid, SIGKILL);
	kill(-pid, SIGKILL);
	while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;

	if (report->crash.signal || (!err && !report->is_done))
		return crash_explain(&report->crash, status);
	if (!err && report->err)
		return error_set(-report->err, "%s", report->message);
	return err;
}

/* A signal must not end the caller before the registers have their old values again. */
static void hold_signals(sigset_t *held)
{
	sigset_t blocked;

	pthread_sigmask(SIG_SETMASK, NULL, &blocked);
	for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++) {
		struct sigaction action;

		sigaction(ending_signals[i], NULL, &action);
		if (!sigismember(&blocked, ending_signals[i]) && action.sa_handler != SIG_IGN)
			sigaddset(held, ending_signals[i]);
	}
	pthread_sigmask(SIG_BLOCK, held, NULL);
}

int child_run(struct job *job)
{
	sigset_t held;
	int restored;
	int err;

	sigemptyset(&held);
	if (job->msr.saved.count)
		hold_signals(&held);
	err = supervise(job, &held);
	restored = msr_restore(&job->msr);
	pthread_sigmask(SIG_UNBLOCK, &held, NULL);
	return restored ? restored : err;
}
