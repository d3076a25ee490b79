/* SPDX-License-Identifier: MIT */
#include "count/workload.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fork.h"
#include "base/options.h"
#include "count/spawner.h"
#include "kernel/descriptor.h"
#include "kernel/files.h"
#include "kernel/perf.h"
#include "machine/process.h"

enum {
	STATUS_NEVER_STARTED = 125,
	STATUS_NOT_EXECUTABLE = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL_BASE = 128,
	/* How often to look for the end, on a kernel that has no pidfd. */
	NAP_MS = 2,
	/* What a child may still map between its gate and its exec. */
	EXEC_SLACK_KIB = 128,
	/* The kernel counts resident pages only roughly. */
	RESIDENT_SLACK_KIB = 64,
	/* The `prepare` callback may redirect descriptors below this, as a shell script may. */
	PREPARE_FDS = 10,
};

static ssize_t receive(int gate, void *bytes, size_t size)
{
	ssize_t length;

	do
		length = read(gate, bytes, size);
	while (length < 0 && errno == EINTR);
	return length;
}

static _Noreturn void run_child(int gate, const char *const *argv)
{
	struct rusage usage = { 0 };
	char go;
	int code;

	getrusage(RUSAGE_SELF, &usage);
	send(gate, &usage.ru_maxrss, sizeof(usage.ru_maxrss), MSG_NOSIGNAL);
	if (receive(gate, &go, sizeof(go)) <= 0)
		_exit(STATUS_NEVER_STARTED);

	execvp(argv[0], (char *const *)argv);
	code = errno;
	send(gate, &code, sizeof(code), MSG_NOSIGNAL);
	_exit(code == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
}

/* Returns the child's gate under a number that `prepare` will not redirect, if one is free. */
static int prepare_child(int gate, const struct hwt_workload_options *options)
{
	const int moved = gate < PREPARE_FDS ? fcntl(gate, F_DUPFD_CLOEXEC, PREPARE_FDS) : -1;

	if (moved >= 0)
		close(gate);
	options->prepare(options->prepare_data);
	return moved >= 0 ? moved : gate;
}

static int fork_child(struct hwt_workload *workload, const char *const *argv,
		      const struct hwt_workload_options *options)
{
	int ends[2];
	int err = 0;

	/* Unlike a pipe, a socket can be written without the risk of SIGPIPE. */
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_from_errno("cannot start '%s'", argv[0]);
	/* Whatever the caller printed to a closed stream would otherwise start the command. */
	ends[0] = descriptor_move_above_streams(ends[0]);
	if (ends[0] < 0) {
		close(ends[1]);
		return error_set(EMFILE, "cannot start '%s': %s", argv[0], error_text(EMFILE));
	}
	workload->pid = fork();
	if (!workload->pid) {
		close(ends[0]);
		if (options->prepare)
			ends[1] = prepare_child(ends[1], options);
		if (workload->spawner)
			spawner_serve(workload->spawner, ends[1]);
		run_child(ends[1], argv);
	}
	if (workload->pid < 0) {
		err = error_from_errno("cannot start '%s'", argv[0]);
		close(ends[0]);
	}
	close(ends[1]);
	workload->gate = ends[0];
	return err;
}

int workload_check_fork(const struct hwt_workload *workload)
{
	return workload ? fork_check(workload->generation, "workload") : 0;
}

static int check_argv(const char *const *argv)
{
	return argv && argv[0] ? 0 : error_set(EINVAL, "a workload needs a program to run");
}

static int make(const char *const *argv, const struct hwt_workload_options *options,
		struct spawner *spawner, struct hwt_workload **workload)
{
	struct hwt_workload_options ours;
	struct hwt_workload *made;
	int err = options_copy(&ours, sizeof(ours), options);

	if (err)
		return err;
	made = calloc(1, sizeof(*made) + strlen(argv[0]) + 1);
	if (!made)
		return error_no_memory();
	memcpy(made->program, argv[0], strlen(argv[0]) + 1);
	made->spawner = spawner;
	made->generation = fork_generation();

	err = fork_child(made, argv, &ours);
	if (err)
		free(made);
	else
		*workload = made;
	return err;
}

int hwt_workload_new(const char *const *argv, const struct hwt_workload_options *options,
		     struct hwt_workload **workload)
{
	return check_argv(argv) ? -EINVAL : make(argv, options, NULL, workload);
}

int hwt_workload_new_spawner(const struct hwt_workload_options *options,
			     struct hwt_workload **workload)
{
	static const char *const name[] = { "spawner", NULL };
	struct spawner *spawner = spawner_map();
	const int err = spawner ? make(name, options, spawner, workload) : error_no_memory();

	if (err)
		spawner_unmap(spawner);
	return err;
}

int hwt_workload_spawn(struct hwt_workload *workload, const char *const *argv)
{
	int err = workload_check_fork(workload) ?: check_argv(argv);

	if (err)
		return err;
	if (!workload->spawner)
		return error_set(EINVAL,
				 "'%s' is no spawner; make one with hwt_workload_new_spawner()",
				 workload->program);
	if (workload->started_ns && !workload->has_ended)
		return error_set(EBUSY, "the spawner's last command has not been waited for");
	err = spawner_set_command(workload->spawner, argv);
	if (err)
		return err;
	if (send(workload->gate, "", 1, MSG_NOSIGNAL) < 0)
		return error_set(ESRCH, "cannot run '%s': the spawner was killed", argv[0]);
	if (!workload->started_ns)
		workload->started_ns = workload->ended_ns = perf_now_ns();
	workload->has_ended = false;
	return 0;
}

int hwt_workload_pid(const struct hwt_workload *workload)
{
	return workload->pid;
}

static bool is_in_search_path(const char *program)
{
	const char *folders = getenv("PATH");

	while (folders) {
		const int length = (int)strcspn(folders, ":");

		if (file_exists("%.*s%s%s", length, folders, length ? "/" : "", program))
			return true;
		folders = folders[length] ? folders + length + 1 : NULL;
	}
	return false;
}

static int explain_failed_exec(const char *program, int code)
{
	bool is_path = strchr(program, '/');

	/* execvp() also says this of a folder in $PATH that it may not search. */
	if (code == EACCES && !is_path && !is_in_search_path(program))
		code = ENOENT;
	if (code == ENOENT && is_path && !access(program, F_OK))
		return error_set(code,
				 "cannot run '%s': its interpreter is missing; see its #! line",
				 program);
	if (code == ENOENT && !is_path)
		return error_set(code, "cannot run '%s': command not found; check $PATH", program);
	if (code == EACCES)
		return error_set(code,
				 "cannot run '%s': it is not an executable file for this user",
				 program);
	return error_set(code, "cannot run '%s': %s", program, error_text(code));
}

int hwt_workload_start(struct hwt_workload *workload)
{
	ssize_t length;
	int code = 0;

	if (workload_check_fork(workload))
		return -ECHILD;
	if (workload->spawner)
		return error_set(EINVAL, "a spawner needs a command; use hwt_workload_spawn()");
	if (workload->gate < 0)
		return error_set(EALREADY, "'%s' was started already", workload->program);
	/* This also keeps the child's preparations out of the command's time. */
	receive(workload->gate, &workload->forked_kib, sizeof(workload->forked_kib));
	workload->forked_kib += EXEC_SLACK_KIB;
	workload->started_ns = perf_now_ns();

	/* The exec closes the child's end. So does its death, which the wait will report. */
	send(workload->gate, "", 1, MSG_NOSIGNAL);
	length = receive(workload->gate, &code, sizeof(code));
	close(workload->gate);
	workload->gate = -1;
	return length == sizeof(code) ? explain_failed_exec(workload->program, code) : 0;
}

static bool is_alive(const struct descendant *descendant)
{
	struct task_info info;

	return !process_info("/proc", descendant->pid, &info) && !info.has_ended &&
	       info.start_ticks == descendant->start_ticks;
}

/* Children are found by their parents, so all are listed before any is made to end. */
static void list_descendants(struct hwt_workload *workload)
{
	int_vec tree = { 0 };

	/* The pid of a child that was reaped may be someone else's by now. */
	if (!workload->has_ended)
		(void)vec_push(&tree, workload->pid);
	vec_for_each(known, &workload->descendants) {
		if (is_alive(known))
			(void)vec_push(&tree, known->pid);
	}
	(void)process_add_descendants("/proc", &tree);

	workload->descendants.count = 0;
	for (size_t i = workload->has_ended ? 0 : 1; i < tree.count; i++) {
		struct task_info info;

		if (!process_info("/proc", tree.items[i], &info))
			(void)vec_push(&workload->descendants,
				       (struct descendant){ tree.items[i], info.start_ticks });
	}
	vec_free(&tree);
}

int hwt_workload_signal(struct hwt_workload *workload, int signal)
{
	int err = workload_check_fork(workload);

	if (err)
		return err;
	list_descendants(workload);
	if (!workload->has_ended && kill(workload->pid, signal))
		err = error_from_errno("cannot signal '%s'", workload->program);
	vec_for_each(descendant, &workload->descendants)
		kill(descendant->pid, signal);
	return err ? err : !workload->has_ended || workload->descendants.count;
}

static int shell_status(int status)
{
	return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNAL_BASE + WTERMSIG(status);
}

static bool reap(struct hwt_workload *workload, int flags)
{
	int status;
	pid_t pid;

	do
		pid = wait4(workload->pid, &status, flags, &workload->usage);
	while (pid < 0 && errno == EINTR);
	if (!pid)
		return false;

	workload->has_ended = true;
	workload->ended_ns = perf_now_ns();
	workload->status = pid < 0 ? -1 : shell_status(status);
	return true;
}

static void reap_within(struct hwt_workload *workload, int timeout_ms)
{
	const uint64_t deadline = perf_now_ns() + (uint64_t)timeout_ms * NS_PER_MS;
	struct pollfd end = { .fd = process_open_pidfd(workload->pid, false), .events = POLLIN };

	for (uint64_t now; !reap(workload, WNOHANG) && (now = perf_now_ns()) < deadline;)
		poll(&end, 1, end.fd < 0 ? NAP_MS : (int)((deadline - now) / NS_PER_MS) + 1);
	if (end.fd >= 0)
		close(end.fd);
}

/* poll() is never restarted after a signal handler, whatever SA_RESTART says. */
static bool becomes_readable(int fd, int timeout_ms)
{
	const uint64_t deadline = perf_now_ns() + (uint64_t)timeout_ms * NS_PER_MS;
	struct pollfd input = { .fd = fd, .events = POLLIN };
	int ready;

	while ((ready = poll(&input, 1, timeout_ms)) < 0 && errno == EINTR) {
		const uint64_t now = perf_now_ns();

		timeout_ms = now < deadline ? (int)((deadline - now - 1) / NS_PER_MS) + 1 : 0;
	}
	return ready > 0;
}

static int take_report(struct hwt_workload *workload, int timeout_ms)
{
	const struct spawner *spawner = workload->spawner;
	struct rusage *usage = &workload->usage;
	char turn;

	if (timeout_ms >= 0 && !becomes_readable(workload->gate, timeout_ms))
		return 0;
	workload->has_ended = true;
	if (receive(workload->gate, &turn, sizeof(turn)) <= 0) {
		workload->status = STATUS_SIGNAL_BASE + SIGKILL;
		return 0;
	}
	if (spawner->exec_errno) {
		workload->status =
			spawner->exec_errno == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
		return explain_failed_exec(spawner->argv[0], spawner->exec_errno);
	}
	workload->status = shell_status(spawner->wait_status);
	workload->ended_ns += spawner->ended_ns - spawner->started_ns;
	workload->forked_kib = spawner->own_kib;
	usage->ru_maxrss = spawner->usage.ru_maxrss;
	timeradd(&usage->ru_utime, &spawner->usage.ru_utime, &usage->ru_utime);
	timeradd(&usage->ru_stime, &spawner->usage.ru_stime, &usage->ru_stime);
	return 0;
}

int hwt_workload_wait(struct hwt_workload *workload, int timeout_ms, int *status)
{
	int err = workload_check_fork(workload);

	if (err)
		return err;
	if (!workload->started_ns && timeout_ms < 0)
		return error_set(EINVAL, "'%s' would never end: start it first", workload->program);

	if (!workload->has_ended && workload->spawner)
		err = take_report(workload, timeout_ms);
	else if (!workload->has_ended && timeout_ms > 0)
		reap_within(workload, timeout_ms);
	else if (!workload->has_ended)
		reap(workload, timeout_ms ? 0 : WNOHANG);

	if (err)
		return err;
	if (!workload->has_ended)
		return error_set(ETIMEDOUT, "'%s' is still running", workload->program);
	if (workload->status < 0)
		return error_set(
			ECHILD,
			"the status of '%s' is lost; do not ignore SIGCHLD, or wait for it "
			"elsewhere",
			workload->program);
	if (status)
		*status = workload->status;
	return 0;
}

/* The kernel keeps one peak for a process, from before its exec as well as after. */
struct caveat workload_peak_memory(const struct hwt_workload *workload, uint64_t *bytes)
{
	*bytes = 0;
	if (!workload || !workload->has_ended || workload->status < 0)
		return (struct caveat){ HWT_STATUS_NOT_COUNTED,
					"the peak is known only of a command that has ended" };
	*bytes = (uint64_t)workload->usage.ru_maxrss << 10;
	if (workload->usage.ru_maxrss <= workload->forked_kib + RESIDENT_SLACK_KIB)
		return (struct caveat){ HWT_STATUS_ESTIMATED,
					"an upper bound: the command needed no more than the "
					"process that started it" };
	return (struct caveat){ HWT_STATUS_OK, NULL };
}

void hwt_workload_free(struct hwt_workload *workload)
{
	if (!workload || fork_is_child_of(workload->generation))
		return;
	if (workload->spawner) {
		if (workload->has_ended)
			kill(workload->pid, SIGKILL);
		else
			hwt_workload_signal(workload, SIGKILL);
		close(workload->gate);
		reap(workload, 0);
		spawner_unmap(workload->spawner);
	} else if (workload->gate >= 0) {
		close(workload->gate);
		if (!workload->has_ended && !kill(workload->pid, SIGKILL))
			reap(workload, 0);
	} else if (!workload->has_ended && !reap(workload, WNOHANG) &&
		   hwt_workload_signal(workload, SIGKILL) >= 0) {
		reap(workload, 0);
	}
	vec_free(&workload->descendants);
	free(workload);
}
