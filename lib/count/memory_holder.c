/* SPDX-License-Identifier: MIT */
#include "count/memory_holder.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	STACK_SIZE = 64 << 10
};

/* It shares errno with the child, and so makes only calls that do not fail. */
static int hold(void *argument)
{
	const long exec_fd = (long)argument;
	const uint64_t all = UINT64_MAX;
	char byte;

	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof(all));
	if (exec_fd)
		syscall(SYS_close_range, 0, exec_fd - 1, 0);
	syscall(SYS_close_range, exec_fd + 1, ~0U, 0);
	syscall(SYS_read, exec_fd, &byte, sizeof(byte));
	syscall(SYS_ppoll, NULL, 0, &(struct timespec){ .tv_sec = 1 }, NULL, 0);
	return 0;
}

pid_t memory_holder_start(void)
{
	char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	int ends[2]; /* the exec closes the second */

	/* Linux has close_range() since 5.9. */
	if (stack == MAP_FAILED || syscall(SYS_close_range, ~0U, ~0U, 0) || pipe2(ends, O_CLOEXEC))
		return -1;
	return clone(hold, stack + STACK_SIZE, CLONE_VM | CLONE_PARENT | SIGCHLD,
		     (void *)(long)ends[0]);
}

void memory_holder_stop(pid_t pid)
{
	/* If the caller has reaped it, the pid may be another's by now. */
	if (pid <= 0 || waitpid(pid, NULL, WNOHANG))
		return;
	kill(pid, SIGKILL);
	while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
		continue;
}
