/* SPDX-License-Identifier: MIT */
#include "kernel/exit_records.h"

#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/macros.h"
#include "kernel/ring.h"

enum {
	STACK_SIZE = 16 << 10
};

static int do_nothing(void *data UNUSED)
{
	return 0;
}

/* The child runs none of the program's handlers, and sends it no SIGCHLD. */
static bool let_a_child_exit(void)
{
	_Alignas(16) char stack[STACK_SIZE];
	sigset_t former;
	sigset_t all;
	pid_t child;
	bool has_exited;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &former);
	child = clone(do_nothing, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | CLONE_FILES,
		      NULL);
	has_exited = child > 0 && waitpid(child, NULL, __WALL) == child;
	sigprocmask(SIG_SETMASK, &former, NULL);
	return has_exited;
}

static int open_dummy(int cpu, bool inherit)
{
	const union perf_attr dummy = { .attr = {
						.type = PERF_TYPE_SOFTWARE,
						.size = sizeof(dummy.attr),
						.config = PERF_COUNT_SW_DUMMY,
						.exclude_kernel = 1,
						.exclude_hv = 1,
						.inherit = inherit,
						.inherit_stat = inherit,
					} };

	return perf_open(&dummy, 0, cpu, -1, 0);
}

bool exit_records_are_missing(int cpu)
{
	/* An event that is not inherited keeps the kernel from swapping ours with the child's. */
	const int anchor = open_dummy(cpu, false);
	const int fd = anchor < 0 ? anchor : open_dummy(cpu, true);
	struct ring ring = { 0 };
	bool are_missing = false;

	if (fd >= 0 && !ring_map(&ring, fd, ring_page_size()) && let_a_child_exit()) {
		ring_begin(&ring);
		are_missing = ring_is_empty(&ring);
	}
	ring_unmap(&ring);
	if (fd >= 0)
		perf_close(fd);
	if (anchor >= 0)
		perf_close(anchor);
	return are_missing;
}
