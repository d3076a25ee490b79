/* SPDX-License-Identifier: MIT */
/* The child process of a job, and the parent's wait for it. */
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/job.h"
#include "machine/process.h"

static int run_once(struct snippet_memory *memory, struct routine_shape shape)
{
	struct routine routine;
	const int err = routine_build(&routine, memory, &shape, NULL);

	if (!err)
		routine_run(&routine);
	routine_free(&routine);
	return err;
}

/* Runs the one-time init, and then the inits if their registers are to be kept. */
static int initialise(const struct run_context *context)
{
	const struct code *pieces = context->snippet->pieces;
	const struct routine_shape once = { .one_time_init = pieces[HWT_BENCH_ONE_TIME_INIT] };
	const struct routine_shape first = { .init = pieces[HWT_BENCH_INIT],
					     .late_init = pieces[HWT_BENCH_LATE_INIT],
					     .stores_registers = true };
	const int err = once.one_time_init.size ? run_once(context->memory, once) : 0;

	return err || !context->snippet->keeps_registers ? err : run_once(context->memory, first);
}

static void log_areas(const struct log *log, const struct snippet_memory *memory)
{
	for (size_t i = 0; i < AREA_COUNT; i++)
		log_line(log, "%s is %#" PRIx64 "%s%s", ISA_NATIVE->area_registers[i],
			 memory->areas[i], i ? "" : ", in ", i ? "" : memory->pages);
}

static int measure_msr(struct bench_job *job, struct run_context *context, size_t position)
{
	const struct msr_line *line = &job->msr_config->lines.items[position];
	const enum read_method method = is_in_ring_0(context->memory) ? READ_RDMSR : READ_MSR;
	struct measured_counter counter = { line->name,
					    { method, job->msr.fd, line->address },
					    .page = NULL };
	struct caveat caveat = { 0 };
	bool is_readable = true;
	int err = 0;

	/* Ring 0 needs the MSR device only for writes, which the parent must be able to undo. */
	if (method == READ_MSR || line->write_count)
		caveat = msr_prepare(&job->msr, line);
	else
		err = routine_probe_msr(context->memory, line->address, &is_readable);
	if (!is_readable)
		caveat = msr_refusal(&job->msr, -EIO, "read", line->address);
	if (!err && status_has_value(caveat.status))
		err = difference_measure(context, &counter, 1);
	if (job->msr.fd >= 0 && fcntl(job->msr.fd, F_GETFD) < 0)
		caveat = (struct caveat){ HWT_STATUS_NOT_COUNTED,
					  "the snippet has closed the MSR device's descriptor" };
	else if (!err)
		err = msr_restore(&job->msr);
	shared_result_add(job->shared, job->layout.first_msr + position,
			  status_has_value(caveat.status) ? &counter.cost : NULL, caveat);
	return err;
}

/* All that the child does. It pins the process, and installs signal handlers. */
static int measure(struct bench_job *job)
{
	const struct log log = { job->is_logged ? shared_result_log : NULL, job->shared };
	const struct event_layout *layout = &job->layout;
	/* The crash handler may read it until the process exits. */
	static struct snippet_memory memory;
	struct run_context context = { .snippet = &job->snippet, .memory = &memory, .log = &log };
	int err = pin_to_cpu(job->cpu);

	memory = job->memory;
	if (!err)
		err = snippet_memory_enter(&memory, job->snippet.numbers);
	if (!err)
		err = crash_watch(&job->shared->crash, &memory);
	if (err)
		return err;
	log_line(&log, "on CPU %d", job->cpu);
	log_areas(&log, &memory);
	job->shared->is_scattered = memory.is_scattered;

	err = initialise(&context);
	memory.warms_each_run = job->snippet.numbers[HWT_BENCH_WARM_UP_COUNT];
	if (!err)
		err = rounds_measure(job, &context);
	for (size_t i = 0; !err && i < job->msr_config->lines.count; i++)
		err = measure_msr(job, &context, i);
	/* This comes last, since it may move to another CPU. */
	if (!err && layout->has_fixed &&
	    !status_has_value(job->shared->results[layout->cycles].status))
		err = estimate_cycles(job, &context);
	crash_if_forked();
	return err;
}

enum {
	POLL_WITHOUT_PIDFD_MS = 1,
	SIGNAL_CHECK_MS = 50, /* between checks for a blocked signal */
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

/* The snippet keeps standard error, and no other descriptor of the caller's. */
static int close_descriptors(struct msr_device *msr, struct snippet_memory *memory)
{
	/* If the caller has closed standard error, the number may be a file of ours by now. */
	const bool has_stderr = fcntl(STDERR_FILENO, F_GETFD) == 0;
	int next = STDERR_FILENO + 1;

	if (msr->fd >= 0)
		msr->fd = dup2(msr->fd, next++);
	if (memory->is_kept && is_in_ring_0(memory))
		memory->device = dup2(memory->device, next++);
	close_from(next);
	close(STDIN_FILENO);
	if (open("/dev/null", O_RDWR) != STDIN_FILENO || dup2(STDIN_FILENO, STDOUT_FILENO) < 0 ||
	    (!has_stderr && dup2(STDIN_FILENO, STDERR_FILENO) < 0))
		return error_from_errno("cannot give the snippet /dev/null");
	return 0;
}

static void reset_signals(void)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	/* Its process group is not the terminal's, and it may write to standard error. */
	signal(SIGTTOU, SIG_IGN);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static _Noreturn void child_main(struct bench_job *job, pid_t parent)
{
	struct shared_result *shared = job->shared;

	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(1);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ NO_CORE, NO_CORE });
	reset_signals();
	shared->err = close_descriptors(&job->msr, &job->memory);
	if (!shared->err)
		shared->err = measure(job);
	snprintf(shared->message, sizeof(shared->message), "%s", error_message());
	shared->is_done = true;
	_exit(0);
}

/* It is not reaped yet, so that its pid cannot be reused for another process group. */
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

static int await(const struct bench_job *job, pid_t pid, const sigset_t *held)
{
	const int pidfd = process_open_pidfd(pid, false);
	struct pollfd fds[] = { { pidfd, POLLIN, 0 }, { job->interrupt_fd, POLLIN, 0 } };
	int err = 0;

	while (!err && !has_ended(pid)) {
		const uint64_t now_ns = perf_now_ns();

		if (job->deadline_ns && now_ns >= job->deadline_ns)
			err = error_set(
				ETIMEDOUT,
				"the snippet timed out after %g s; look for an endless loop, "
				"or raise --timeout",
				(double)job->snippet.numbers[HWT_BENCH_TIMEOUT_MS] / 1000);
		else if (fds[1].revents || is_pending(held))
			err = error_set(EINTR, "the benchmark was interrupted");
		else
			poll(fds, ARRAY_SIZE(fds),
			     pidfd < 0 ? POLL_WITHOUT_PIDFD_MS : SIGNAL_CHECK_MS);
	}
	if (pidfd >= 0)
		close(pidfd);
	return err;
}

static int supervise(struct bench_job *job, const sigset_t *held)
{
	const struct shared_result *shared = job->shared;
	const pid_t parent = getpid();
	const pid_t pid = fork();
	int status = -1;
	int err;

	if (pid < 0)
		return error_from_errno("cannot start a process for the snippet");
	if (!pid)
		child_main(job, parent);
	setpgid(pid, pid);
	err = await(job, pid, held);
	if (err)
		kill(pid, SIGKILL);
	kill(-pid, SIGKILL);
	while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;

	if (shared->crash.signal || (!err && !shared->is_done))
		return crash_explain(&shared->crash, status);
	if (!err && shared->err)
		return error_set(-shared->err, "%s", shared->message);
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

int child_run(struct bench_job *job)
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
