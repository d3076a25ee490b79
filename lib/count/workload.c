/* SPDX-License-Identifier: MIT */
#include "count/workload.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fork.h"
#include "base/number.h"
#include "base/options.h"
#include "count/memory_holder.h"
#include "kernel/descriptor.h"
#include "kernel/perf.h"
#include "machine/process.h"

enum {
	STATUS_NEVER_STARTED = 125,
	STATUS_NOT_EXECUTABLE = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL_BASE = 128,
	/* How often to check for the exit, on a kernel that has no pidfd. */
	POLL_PERIOD_MS = 2,
	/* What a child may still map between its gate and its exec. */
	EXEC_SLACK_KIB = 128,
	/* The same for the child of a large program, whose libraries are mapped as they are used.
	 */
	LARGE_EXEC_SLACK_KIB = 2048,
	/* The kernel counts resident pages only roughly. */
	RESIDENT_SLACK_KIB = 64,
	/* The `prepare` callback may redirect descriptors below this, as a shell script may. */
	PREPARE_FDS = 10,
	STDIO_COUNT = 3,
	/* Of struct spawner, with a command's arguments. */
	SPAWNER_SIZE = 2 << 20,
	/* A byte of 0 on the gate starts the command. This one announces a simulation. */
	GATE_SIMULATE = 1,
};

struct exec_error {
	int code; /* an errno, or 0 */
	int program_exists;
	int is_of_input;
};

/* Memory shared with a spawner, which owns it from a byte on its gate until it answers with one. */
struct spawner {
	struct exec_error error;
	int wait_status;
	uint64_t started_ns;
	uint64_t ended_ns;
	struct rusage usage;
	long own_kib;
	bool has_orphans;
	const char *input; /* a file for the command's standard input, or NULL */
	char *argv[]; /* followed by the strings */
};

/* The options, with what the parent opens for them so that it can report the errors. */
struct child_setup {
	struct hwt_workload_options options;
	int stdio[STDIO_COUNT]; /* copies above 2, so that streams can be swapped; or -1 */
	int directory_fd; /* or -1 */
};

/* A simulation, with the descriptor of its log. */
struct descriptor_message {
	struct msghdr header;
	struct iovec bytes;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void describe_message(struct descriptor_message *message,
			     const struct simulator_command *simulator)
{
	*message = (struct descriptor_message){
		.header = { .msg_iov = &message->bytes,
			    .msg_iovlen = 1,
			    .msg_control = message->control,
			    .msg_controllen = sizeof(message->control) },
		.bytes = { (void *)simulator, sizeof(*simulator) },
	};
}

static ssize_t receive(int gate, void *bytes, size_t size)
{
	ssize_t length;

	/* A read() that sleeps on a Unix socket is also woken whenever the other end reads. */
	poll(&(struct pollfd){ .fd = gate, .events = POLLIN }, 1, -1);
	do
		length = read(gate, bytes, size);
	while (length < 0 && errno == EINTR);
	return length;
}

static int exec_status(struct exec_error error)
{
	return error.code == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
}

/*
 * The child's side. The parent may have threads, so all of this is async-signal-safe. Each page
 * that a forked child touches is a page fault, so functions with a path on their stack are
 * NOINLINE.
 */

static bool exists(const char *path)
{
	return !access(path, F_OK);
}

static bool may_execute(const char *path)
{
	return !syscall(SYS_faccessat, AT_FDCWD, path, X_OK);
}

static bool is_executable(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK);
}

/* The first file that @fits among those that execvp() would try, or NULL. It may be in @path. */
static const char *find_program(const char *program, bool (*fits)(const char *path),
				char path[PATH_MAX])
{
	const size_t size = strlen(program) + 1;

	if (strchr(program, '/'))
		return fits(program) ? program : NULL;
	for (const char *rest = getenv("PATH") ?: "/bin:/usr/bin"; rest;) {
		const size_t length = strcspn(rest, ":");

		if (length + 1 + size <= PATH_MAX) {
			memcpy(path, rest, length);
			path[length] = '/';
			memcpy(path + length + 1, program, size);
			if (fits(length ? path : program))
				return length ? path : program;
		}
		rest = rest[length] ? rest + length + 1 : NULL;
	}
	return NULL;
}

/* Only the child has the PATH and the directory that explain a failure. */
static NOINLINE struct exec_error describe_failed_exec(const char *program, int code)
{
	char path[PATH_MAX];

	return (struct exec_error){ .code = code,
				    .program_exists = find_program(program, exists, path) != NULL };
}

static struct exec_error exec_command(char *const *argv)
{
	execvp(argv[0], argv);
	return describe_failed_exec(argv[0], errno);
}

/* Takes what workload_simulate() has sent after its byte, and then awaits the start. */
static NOINLINE struct exec_error exec_simulator(int gate, const char *const *argv)
{
	struct descriptor_message message;
	struct simulator_command simulator = { 0 };
	char path[PATH_MAX];
	const char *program;
	char byte;
	int log_fd;

	describe_message(&message, &simulator);
	if (recvmsg(gate, &message.header, MSG_WAITALL) != sizeof(simulator) ||
	    receive(gate, &byte, sizeof(byte)) <= 0)
		_exit(STATUS_NEVER_STARTED);
	if (!CMSG_FIRSTHDR(&message.header))
		return (struct exec_error){ .code = EMFILE, .program_exists = true };
	memcpy(&log_fd, CMSG_DATA(CMSG_FIRSTHDR(&message.header)), sizeof(log_fd));

	/* Without a program, the plain exec fails and says why. */
	program = find_program(argv[0], is_executable, path);
	if (!program)
		return exec_command((char *const *)argv);
	simulator_exec(&simulator, log_fd, program, argv);
	return (struct exec_error){ .code = errno, .program_exists = true };
}

static _Noreturn void run_child(int gate, const char *const *argv)
{
	struct rusage usage = { 0 };
	struct exec_error error;
	char byte;

	getrusage(RUSAGE_SELF, &usage);
	send(gate, &usage.ru_maxrss, sizeof(usage.ru_maxrss), MSG_NOSIGNAL);
	if (receive(gate, &byte, sizeof(byte)) <= 0)
		_exit(STATUS_NEVER_STARTED);

	error = byte == GATE_SIMULATE ? exec_simulator(gate, argv)
				      : exec_command((char *const *)argv);
	send(gate, &error, sizeof(error), MSG_NOSIGNAL);
	_exit(exec_status(error));
}

/* The command gets the signal settings that the spawner began with. */
struct saved_signals {
	uint64_t mask;
	bool ignores_children;
};

/* NOLINTBEGIN(clang-analyzer-*vfork,clang-analyzer-unix.Vfork): the child shares only a report */
static pid_t start_command(struct spawner *spawner, const struct saved_signals *signals)
{
	/* The search is no part of the command's time, and costs less than a failed exec. */
	char path[PATH_MAX];
	const char *program = find_program(spawner->argv[0], may_execute, path);
	const pid_t pid = vfork();

	if (pid)
		return pid;
	if (signals->ignores_children)
		signal(SIGCHLD, SIG_IGN);
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &signals->mask, NULL, sizeof(signals->mask));
	if (spawner->input) {
		const long fd = syscall(SYS_openat, AT_FDCWD, spawner->input, O_RDONLY | O_CLOEXEC);

		if (fd < 0 || syscall(SYS_dup3, fd, STDIN_FILENO, 0) < 0) {
			spawner->error = (struct exec_error){ .code = errno, .is_of_input = true };
			_exit(1);
		}
	}
	spawner->started_ns = perf_now_ns();
	if (program)
		syscall(SYS_execve, program, spawner->argv, environ);
	spawner->error = exec_command(spawner->argv);
	_exit(1);
}
/* NOLINTEND(clang-analyzer-*vfork,clang-analyzer-unix.Vfork) */

static void close_if_cloexec(long fd, int gate)
{
	if (fd != gate && syscall(SYS_fcntl, fd, F_GETFD) == FD_CLOEXEC)
		syscall(SYS_close, fd);
}

/*
 * The spawner never execs, so it would hold the caller's close-on-exec pipes, sockets and locks for
 * as long as it lives. Without /proc, it has to try every number.
 */
static void close_cloexec_descriptors(int gate)
{
	const long directory =
		syscall(SYS_openat, AT_FDCWD, "/proc/self/fd", O_RDONLY | O_DIRECTORY);
	_Alignas(struct dirent64) char entries[1024];
	struct rlimit limit = { 0 };
	long size;

	if (directory < 0) {
		syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
		for (rlim_t fd = 0; fd < limit.rlim_cur; fd++)
			close_if_cloexec((long)fd, gate);
		return;
	}
	while ((size = syscall(SYS_getdents64, directory, entries, sizeof(entries))) > 0) {
		for (const char *at = entries; at < entries + size;) {
			const struct dirent64 *entry = (const void *)at;
			uint64_t fd;

			if (entry->d_type == DT_LNK && !number_parse_u64(entry->d_name, 10, &fd))
				close_if_cloexec((long)fd, gate);
			at += entry->d_reclen;
		}
	}
	syscall(SYS_close, directory);
}

/* Each further part of libc that it called would add 64 KiB to its size, so it uses syscall(). */
static NOINLINE _Noreturn void run_spawner(struct spawner *spawner, int gate)
{
	const uint64_t all = UINT64_MAX;
	const long parent = syscall(SYS_getppid);
	struct saved_signals signals;
	struct rusage own;
	char byte;

	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &signals.mask, sizeof(all));
	signals.ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
	close_cloexec_descriptors(gate);
	/* What a command leaves running becomes our child, so it can be found without counters. */
	syscall(SYS_prctl, PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
	while (syscall(SYS_read, gate, &byte, sizeof(byte)) > 0) {
		const pid_t pid = start_command(spawner, &signals);
		long orphan;

		if (pid < 0 ||
		    syscall(SYS_wait4, pid, &spawner->wait_status, 0, &spawner->usage) < 0)
			spawner->error =
				(struct exec_error){ .code = errno, .program_exists = true };
		spawner->ended_ns = perf_now_ns();
		do
			orphan = syscall(SYS_wait4, -1, NULL, WNOHANG, NULL);
		while (orphan > 0);
		spawner->has_orphans = !orphan;
		if (!syscall(SYS_getrusage, RUSAGE_SELF, &own))
			spawner->own_kib = own.ru_maxrss;
		if (syscall(SYS_sendto, gate, &byte, sizeof(byte), MSG_NOSIGNAL, NULL, 0) > 0)
			syscall(SYS_kill, parent, SIGCHLD);
	}
	_exit(0);
}

/* Handlers go too, or the caller's would run in the child until its exec. */
static void reset_signals(void)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++) {
		struct sigaction action;

		if (sigaction(number, NULL, &action) || action.sa_handler == SIG_DFL)
			continue;
		if (action.sa_handler != SIG_IGN ||
		    (number != SIGHUP && number != SIGINT && number != SIGQUIT))
			signal(number, SIG_DFL);
	}
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Returns @gate under a number that will not be redirected, if one is free. */
static int set_up_child(const struct child_setup *setup, int gate)
{
	const struct hwt_workload_options *options = &setup->options;
	const int moved = gate < PREPARE_FDS && (options->prepare || options->stdio)
				  ? fcntl(gate, F_DUPFD_CLOEXEC, PREPARE_FDS)
				  : -1;

	if (moved >= 0)
		close(gate);
	if (!(options->flags & HWT_WORKLOAD_KEEP_SIGNALS))
		reset_signals();
	if (setup->directory_fd >= 0 && fchdir(setup->directory_fd))
		_exit(STATUS_NEVER_STARTED);
	for (int fd = 0; fd < STDIO_COUNT; fd++) {
		if (setup->stdio[fd] >= 0 && dup2(setup->stdio[fd], fd) < 0)
			_exit(STATUS_NEVER_STARTED);
	}
	if (options->environment)
		environ = (char **)options->environment;
	if (options->prepare)
		options->prepare(options->prepare_data);
	return moved >= 0 ? moved : gate;
}

/*
 * The parent's side
 */

static int check_descriptor(int fd, const char *purpose)
{
	if (fcntl(fd, F_GETFD) < 0)
		return error_set(EBADF, "descriptor %d, for the workload's %s, is not open", fd,
				 purpose);
	return 0;
}

static int open_setup(struct child_setup *setup)
{
	static const char *const streams[] = { "input", "output", "error output" };
	const struct hwt_workload_options *options = &setup->options;
	int err = options->interrupt_fd ? check_descriptor(*options->interrupt_fd, "wait") : 0;

	if (options->flags & ~(uint64_t)(HWT_WORKLOAD_KEEP_SIGNALS | HWT_WORKLOAD_HOLD_MEMORY))
		return error_set(EINVAL, "the workload's options have an unknown flag");
	/* All are checked first, since a copy could take the number of one that is closed. */
	for (int i = 0; !err && options->stdio && i < STDIO_COUNT; i++)
		err = options->stdio[i] == -1 ? 0 : check_descriptor(options->stdio[i], streams[i]);
	for (int i = 0; !err && options->stdio && i < STDIO_COUNT; i++) {
		if (options->stdio[i] == -1)
			continue;
		setup->stdio[i] = fcntl(options->stdio[i], F_DUPFD_CLOEXEC, STDIO_COUNT);
		if (setup->stdio[i] < 0)
			err = error_from_errno("cannot redirect the workload's %s", streams[i]);
	}
	if (err || !options->directory)
		return err;
	setup->directory_fd = open(options->directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (setup->directory_fd < 0 || faccessat(setup->directory_fd, ".", X_OK, AT_EACCESS))
		return error_from_errno("cannot use '%s' as the working directory",
					options->directory);
	return 0;
}

static void close_setup(const struct child_setup *setup)
{
	for (int i = 0; i < STDIO_COUNT; i++) {
		if (setup->stdio[i] >= 0)
			close(setup->stdio[i]);
	}
	if (setup->directory_fd >= 0)
		close(setup->directory_fd);
}

static int fork_child(struct hwt_workload *workload, const char *const *argv,
		      const struct child_setup *setup)
{
	const bool has_holder =
		setup->options.flags & HWT_WORKLOAD_HOLD_MEMORY && !workload->spawner;
	int ends[2];
	int err = 0;
	pid_t pid;

	/* Unlike a pipe, a socket can be written without the risk of SIGPIPE. */
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_from_errno("cannot start '%s'", argv[0]);
	/* Whatever the caller printed to a closed stream would otherwise start the command. */
	ends[0] = descriptor_move_above_streams(ends[0]);
	if (ends[0] < 0) {
		close(ends[1]);
		return error_set(EMFILE, "cannot start '%s': %s", argv[0], error_text(EMFILE));
	}
	pid = fork();
	if (!pid) {
		close(ends[0]);
		ends[1] = set_up_child(setup, ends[1]);
		if (workload->spawner)
			run_spawner(workload->spawner, ends[1]);
		if (has_holder)
			send(ends[1], &(pid_t){ memory_holder_start() }, sizeof(pid_t),
			     MSG_NOSIGNAL);
		run_child(ends[1], argv);
	}
	workload->pid = pid;
	if (pid < 0) {
		err = error_from_errno("cannot start '%s'", argv[0]);
		close(ends[0]);
	}
	close(ends[1]);
	workload->gate = ends[0];
	/* The holder must exist before any counters that it could inherit. */
	if (!err && has_holder)
		receive(workload->gate, &workload->holder, sizeof(workload->holder));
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

static int new_workload(const char *const *argv, const struct hwt_workload_options *options,
			struct spawner *spawner, struct hwt_workload **workload)
{
	struct child_setup setup = { .stdio = { -1, -1, -1 }, .directory_fd = -1 };
	struct hwt_workload *made;
	int err = options_copy(&setup.options, sizeof(setup.options), options);

	if (err)
		return err;
	made = calloc(1, sizeof(*made) + strlen(argv[0]) + 1);
	if (!made)
		return error_no_memory();
	memcpy(made->program, argv[0], strlen(argv[0]) + 1);
	made->spawner = spawner;
	made->generation = fork_generation();
	made->interrupt_fd = setup.options.interrupt_fd ? *setup.options.interrupt_fd : -1;

	err = open_setup(&setup) ?: fork_child(made, argv, &setup);
	close_setup(&setup);
	if (err)
		free(made);
	else
		*workload = made;
	return err;
}

int hwt_workload_new(const char *const *argv, const struct hwt_workload_options *options,
		     struct hwt_workload **workload)
{
	return check_argv(argv) ? -EINVAL : new_workload(argv, options, NULL, workload);
}

int hwt_workload_new_spawner(const struct hwt_workload_options *options,
			     struct hwt_workload **workload)
{
	static const char *const name[] = { "spawner", NULL };
	struct spawner *spawner = mmap(NULL, SPAWNER_SIZE, PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	int err;

	if (spawner == MAP_FAILED)
		return error_no_memory();
	err = new_workload(name, options, spawner, workload);
	if (err)
		munmap(spawner, SPAWNER_SIZE);
	return err;
}

static int set_command(struct spawner *spawner, const char *const *argv, const char *input)
{
	size_t size = sizeof(*spawner) + sizeof(*argv) + (input ? strlen(input) + 1 : 0);
	size_t count = 0;
	char *strings;

	for (; argv[count]; count++)
		size += sizeof(*argv) + strlen(argv[count]) + 1;
	if (size > SPAWNER_SIZE)
		return error_set(E2BIG, "cannot run '%s': its words are over the limit of %d KiB",
				 argv[0], SPAWNER_SIZE >> 10);
	strings = (char *)&spawner->argv[count + 1];
	for (size_t i = 0; i < count; i++) {
		spawner->argv[i] = strings;
		strings = stpcpy(strings, argv[i]) + 1;
	}
	spawner->argv[count] = NULL;
	spawner->input = input ? memcpy(strings, input, strlen(input) + 1) : NULL;
	spawner->error.code = 0;
	return 0;
}

int workload_spawn(struct hwt_workload *workload, const char *const *argv, const char *input)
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
	err = set_command(workload->spawner, argv, input);
	if (err)
		return err;
	if (send(workload->gate, "", 1, MSG_NOSIGNAL) < 0)
		return error_set(ESRCH, "cannot run '%s': the spawner was killed", argv[0]);
	if (!workload->started_ns)
		workload->started_ns = workload->ended_ns = perf_now_ns();
	workload->has_ended = false;
	return 0;
}

int hwt_workload_spawn(struct hwt_workload *workload, const char *const *argv)
{
	return workload_spawn(workload, argv, NULL);
}

bool workload_has_orphans(const struct hwt_workload *workload)
{
	return workload->spawner && workload->spawner->has_orphans;
}

int hwt_workload_pid(const struct hwt_workload *workload)
{
	return workload->pid;
}

static int explain_failed_exec(const char *program, struct exec_error error)
{
	/* execvp() also gives EACCES for a directory in $PATH that it may not search. */
	if ((error.code == ENOENT || error.code == EACCES) && !error.program_exists &&
	    !strchr(program, '/'))
		return error_set(ENOENT, "cannot run '%s': command not found; check $PATH",
				 program);
	if (error.code == ENOENT && error.program_exists)
		return error_set(ENOENT,
				 "cannot run '%s': its interpreter is missing; see its #! line",
				 program);
	if (error.code == EACCES)
		return error_set(EACCES,
				 "cannot run '%s': it is not an executable file for this user",
				 program);
	return error_set(error.code, "cannot run '%s': %s", program, error_text(error.code));
}

int workload_simulate(struct hwt_workload *workload, const struct simulator_command *simulator,
		      int log_fd)
{
	const char byte = GATE_SIMULATE;
	struct descriptor_message message;
	struct cmsghdr *rights;

	describe_message(&message, simulator);
	rights = (struct cmsghdr *)message.control;
	*rights = (struct cmsghdr){ CMSG_LEN(sizeof(log_fd)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(rights), &log_fd, sizeof(log_fd));
	workload->is_simulated = true;
	if (send(workload->gate, &byte, sizeof(byte), MSG_NOSIGNAL) < 0 ||
	    sendmsg(workload->gate, &message.header, MSG_NOSIGNAL) < 0)
		return error_from_errno("cannot have '%s' simulated", workload->program);
	return 0;
}

int hwt_workload_start(struct hwt_workload *workload)
{
	struct exec_error error = { 0 };
	ssize_t length;

	if (workload_check_fork(workload))
		return -ECHILD;
	if (workload->spawner)
		return error_set(EINVAL, "a spawner needs a command; use hwt_workload_spawn()");
	if (workload->gate < 0)
		return error_set(EALREADY, "'%s' was started already", workload->program);
	/* This also keeps the child's preparations out of the command's time. */
	receive(workload->gate, &workload->forked_kib, sizeof(workload->forked_kib));
	workload->forked_kib +=
		workload->forked_kib > LARGE_EXEC_SLACK_KIB ? LARGE_EXEC_SLACK_KIB : EXEC_SLACK_KIB;
	workload->started_ns = perf_now_ns();

	/* The exec closes the child's end. So does its death, which the wait will report. */
	send(workload->gate, "", 1, MSG_NOSIGNAL);
	length = receive(workload->gate, &error, sizeof(error));
	close(workload->gate);
	workload->gate = -1;
	return length == sizeof(error) ? explain_failed_exec(workload->program, error) : 0;
}

static bool is_alive(const struct descendant *descendant)
{
	struct task_info info;

	return !process_info("/proc", descendant->pid, &info) && !info.has_ended &&
	       info.start_ticks == descendant->start_ticks;
}

/* Children are found through their parents, so all are listed before any is signalled. */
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

/* Takes the result of a spawner's command. It blocks until there is one. */
static int receive_result(struct hwt_workload *workload)
{
	const struct spawner *spawner = workload->spawner;
	struct rusage *usage = &workload->usage;
	char byte;

	workload->has_ended = true;
	if (receive(workload->gate, &byte, sizeof(byte)) <= 0) {
		workload->status = STATUS_SIGNAL_BASE + SIGKILL;
		return 0;
	}
	if (spawner->error.code) {
		workload->status = exec_status(spawner->error);
		if (spawner->error.is_of_input)
			return error_set(spawner->error.code, "cannot read the input '%s': %s",
					 spawner->input, error_text(spawner->error.code));
		return explain_failed_exec(spawner->argv[0], spawner->error);
	}
	workload->status = shell_status(spawner->wait_status);
	workload->ended_ns += spawner->ended_ns - spawner->started_ns;
	workload->forked_kib = spawner->own_kib;
	usage->ru_maxrss = spawner->usage.ru_maxrss;
	timeradd(&usage->ru_utime, &spawner->usage.ru_utime, &usage->ru_utime);
	timeradd(&usage->ru_stime, &spawner->usage.ru_stime, &usage->ru_stime);
	return 0;
}

/* @exit_fd is a spawner's gate, a pidfd, or -1. A timeout returns 0, as the command's exit does. */
static int poll_for_exit(struct hwt_workload *workload, int exit_fd, int timeout_ms, int other_fd)
{
	const uint64_t deadline = perf_now_ns() + (uint64_t)timeout_ms * NS_PER_MS;
	struct pollfd fds[] = { { .fd = exit_fd, .events = POLLIN },
				{ .fd = workload->interrupt_fd, .events = POLLIN },
				{ .fd = other_fd, .events = POLLIN } };

	for (;;) {
		if (poll(fds, ARRAY_SIZE(fds),
			 exit_fd < 0 && timeout_ms ? POLL_PERIOD_MS : timeout_ms) < 0 &&
		    errno != EINTR)
			return error_from_errno("cannot wait for '%s'", workload->program);
		if (workload->spawner && fds[0].revents)
			return receive_result(workload);
		if (!workload->spawner && reap(workload, WNOHANG))
			return 0;
		if (fds[1].revents)
			return error_set(EINTR, "the wait for '%s' was interrupted",
					 workload->program);
		if (timeout_ms >= 0) {
			const uint64_t now = perf_now_ns();

			if (now >= deadline)
				return 0;
			timeout_ms = (int)((deadline - now - 1) / NS_PER_MS) + 1;
		}
		if (fds[2].revents)
			return -EAGAIN;
	}
}

static int await_exit(struct hwt_workload *workload, int timeout_ms, int other_fd)
{
	const bool needs_poll = timeout_ms > 0 || workload->interrupt_fd >= 0 || other_fd >= 0;
	int pidfd;
	int err;

	if (workload->spawner)
		return poll_for_exit(workload, workload->gate, timeout_ms, other_fd);
	if (reap(workload, needs_poll || !timeout_ms ? WNOHANG : 0) || !needs_poll)
		return 0;
	pidfd = process_open_pidfd(workload->pid, false);
	err = poll_for_exit(workload, pidfd, timeout_ms, other_fd);
	if (pidfd >= 0)
		close(pidfd);
	return err;
}

int workload_wait(struct hwt_workload *workload, int timeout_ms, int other_fd, int *status)
{
	int err = workload_check_fork(workload);

	if (!err && !workload->started_ns && timeout_ms < 0)
		return error_set(EINVAL, "'%s' would never end: start it first", workload->program);
	if (!err && !workload->has_ended)
		err = await_exit(workload, timeout_ms, other_fd);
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

int hwt_workload_wait(struct hwt_workload *workload, int timeout_ms, int *status)
{
	return workload_wait(workload, timeout_ms, -1, status);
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
		munmap(workload->spawner, SPAWNER_SIZE);
	} else if (workload->gate >= 0) {
		close(workload->gate);
		if (!workload->has_ended && !kill(workload->pid, SIGKILL))
			reap(workload, 0);
	} else if (!workload->has_ended && !reap(workload, WNOHANG) &&
		   hwt_workload_signal(workload, SIGKILL) >= 0) {
		reap(workload, 0);
	}
	memory_holder_stop(workload->holder);
	vec_free(&workload->descendants);
	free(workload);
}
