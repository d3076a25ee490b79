/* SPDX-License-Identifier: MIT */
#include "count/spawner.h"

#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "kernel/perf.h"

enum {
	SPAWNER_SIZE = SPAWNER_MOST_KIB << 10
};

struct spawner *spawner_map(void)
{
	void *address = mmap(NULL, SPAWNER_SIZE, PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return address == MAP_FAILED ? NULL : address;
}

void spawner_unmap(struct spawner *spawner)
{
	if (spawner)
		munmap(spawner, SPAWNER_SIZE);
}

int spawner_set_command(struct spawner *spawner, const char *const *argv)
{
	size_t size = sizeof(*spawner) + sizeof(*argv);
	size_t count = 0;
	char *words;

	for (; argv[count]; count++)
		size += sizeof(*argv) + strlen(argv[count]) + 1;
	if (size > SPAWNER_SIZE)
		return error_set(E2BIG, "cannot run '%s': its words are over the limit of %d KiB",
				 argv[0], SPAWNER_MOST_KIB);
	words = (char *)&spawner->argv[count + 1];
	for (size_t i = 0; i < count; i++) {
		spawner->argv[i] = words;
		words = stpcpy(words, argv[i]) + 1;
	}
	spawner->argv[count] = NULL;
	spawner->exec_errno = 0;
	return 0;
}

/* The command gets the signal settings that the spawner began with. */
struct signals {
	uint64_t mask;
	bool ignores_children;
};

/* NOLINTBEGIN(clang-analyzer-*vfork,clang-analyzer-unix.Vfork): the child shares only a report */
static pid_t start_command(struct spawner *spawner, const struct signals *signals)
{
	const pid_t pid = vfork();

	if (pid)
		return pid;
	if (signals->ignores_children)
		signal(SIGCHLD, SIG_IGN);
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &signals->mask, NULL, sizeof(signals->mask));
	spawner->started_ns = perf_now_ns();
	execvp(spawner->argv[0], spawner->argv);
	spawner->exec_errno = errno;
	_exit(1);
}
/* NOLINTEND(clang-analyzer-*vfork,clang-analyzer-unix.Vfork) */

/* Each further part of libc that it called would add 64 KiB to its size, so it uses syscall(). */
void spawner_serve(struct spawner *spawner, int gate)
{
	const uint64_t all = UINT64_MAX;
	const long parent = syscall(SYS_getppid);
	struct signals signals;
	struct rusage own;
	char turn;

	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &signals.mask, sizeof(all));
	signals.ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
	while (syscall(SYS_read, gate, &turn, sizeof(turn)) > 0) {
		const pid_t pid = start_command(spawner, &signals);

		if (pid < 0 ||
		    syscall(SYS_wait4, pid, &spawner->wait_status, 0, &spawner->usage) < 0)
			spawner->exec_errno = errno;
		spawner->ended_ns = perf_now_ns();
		if (!syscall(SYS_getrusage, RUSAGE_SELF, &own))
			spawner->own_kib = own.ru_maxrss;
		if (syscall(SYS_sendto, gate, &turn, sizeof(turn), MSG_NOSIGNAL, NULL, 0) > 0)
			syscall(SYS_kill, parent, SIGCHLD);
	}
	_exit(0);
}
