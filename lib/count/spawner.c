/* SPDX-License-Identifier: MIT */
#include "count/spawner.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "base/number.h"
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
	const long folder = syscall(SYS_openat, AT_FDCWD, "/proc/self/fd", O_RDONLY | O_DIRECTORY);
	_Alignas(struct dirent64) char entries[1024];
	struct rlimit limit = { 0 };
	long size;

	if (folder < 0) {
		syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
		for (rlim_t fd = 0; fd < limit.rlim_cur; fd++)
			close_if_cloexec((long)fd, gate);
		return;
	}
	while ((size = syscall(SYS_getdents64, folder, entries, sizeof(entries))) > 0) {
		for (const char *at = entries; at < entries + size;) {
			const struct dirent64 *entry = (const void *)at;
			uint64_t fd;

			if (entry->d_type == DT_LNK && !number_parse_u64(entry->d_name, 10, &fd))
				close_if_cloexec((long)fd, gate);
			at += entry->d_reclen;
		}
	}
	syscall(SYS_close, folder);
}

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
	close_cloexec_descriptors(gate);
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
