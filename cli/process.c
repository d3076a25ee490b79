/* SPDX-License-Identifier: MIT */
#include "process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/error.h"

int process_reserve_standard_fds(void)
{
	struct pollfd fds[] = { { .fd = STDIN_FILENO },
				{ .fd = STDOUT_FILENO },
				{ .fd = STDERR_FILENO } };

	if (poll(fds, ARRAY_SIZE(fds), 0) < 0)
		return error_from_errno("cannot examine the standard descriptors");

	/* Reads and writes fail on the placeholder as they did before, and an exec closes it. */
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		if ((fds[i].revents & POLLNVAL) && open("/", O_PATH | O_CLOEXEC) < 0)
			return error_from_errno("cannot reserve the closed descriptor %zu", i);
	}
	return 0;
}

int process_check_fd(const char *option, int fd, int access)
{
	int flags = fcntl(fd, F_GETFL);

	if (flags >= 0 && !(flags & O_PATH) &&
	    ((flags & O_ACCMODE) == access || (flags & O_ACCMODE) == O_RDWR))
		return 0;
	return error_set(EBADF, "%s: descriptor %d is not open for %s; open it, as with %d%cFILE",
			 option, fd, access == O_RDONLY ? "reading" : "writing", fd,
			 access == O_RDONLY ? '<' : '>');
}

/* There is a descriptor for each event on each CPU or thread. */
static int raise_file_limit(struct process *process)
{
	struct rlimit raised;

	if (getrlimit(RLIMIT_NOFILE, &process->files))
		return error_from_errno("cannot read the limit of open files");
	raised = (struct rlimit){ process->files.rlim_max, process->files.rlim_max };

	/* If this is refused, the open that runs out of descriptors says so. */
	if (process->files.rlim_cur < raised.rlim_cur)
		setrlimit(RLIMIT_NOFILE, &raised);
	return 0;
}

static int catch_signals(struct process *process)
{
	static const int wanted[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1 };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		sigaddset(&set, wanted[i]);
	process->signal_fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (process->signal_fd < 0)
		return error_from_errno("cannot open a descriptor for signals");

	/* With these two blocked, a write fails with EPIPE or EFBIG, which can be reported. */
	sigaddset(&set, SIGPIPE);
	sigaddset(&set, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &set, &process->mask);

	/* While SIGCHLD is ignored, the kernel discards a child's exit status. */
	process->ignored_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
	return 0;
}

int process_set_up(struct process *process)
{
	int err = raise_file_limit(process);

	return err ? err : catch_signals(process);
}

/* The kernel queues a blocked signal even if it is ignored, so this can wait until one comes. */
static bool is_ignored(int number)
{
	struct sigaction action;

	return number != SIGCHLD && !sigaction(number, NULL, &action) &&
	       action.sa_handler == SIG_IGN;
}

int process_open_interrupt_fd(void)
{
	static const int ending[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(ending); i++) {
		if (!is_ignored(ending[i]))
			sigaddset(&set, ending[i]);
	}
	return signalfd(-1, &set, SFD_CLOEXEC);
}

struct received_signal process_take_signal(const struct process *process)
{
	struct signalfd_siginfo info;

	if (read(process->signal_fd, &info, sizeof(info)) != sizeof(info))
		return (struct received_signal){ 0 };
	return (struct received_signal){
		.number = (int)info.ssi_signo,
		.from_terminal = info.ssi_code == SI_KERNEL,
		/* A script's background jobs ignore SIGINT, yet `kill -INT $!` must end one. */
		.ignored = is_ignored((int)info.ssi_signo) &&
			   (info.ssi_signo != SIGINT || info.ssi_code == SI_KERNEL),
	};
}

void process_restore(void *data)
{
	const struct process *process = data;

	if (process->files.rlim_cur < process->files.rlim_max)
		setrlimit(RLIMIT_NOFILE, &process->files);
	if (process->ignored_children)
		signal(SIGCHLD, SIG_IGN);
	sigprocmask(SIG_SETMASK, &process->mask, NULL);
}
