/* SPDX-License-Identifier: MIT */
/*
 * Stands between a program and libc, by the linker's --wrap, and fails the call that it is told to.
 * Calls are numbered from 1 across threads and forked children.
 *
 * FAULT_LOG=FILE gets a line for each call that is failed, and "exit DESCRIPTORS" at the end.
 * FAULT_AT=N fails call N. With 0, none fails, and each is logged with a hash of its stack.
 * FAULT_LASTS=1 also fails every later call that would give the same errno, unless that is EIO.
 * FAULT_GAUGE=1 logs "gauge HEAP_BYTES DESCRIPTORS" at each write(), in place of all that.
 */
#include <dirent.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

enum {
	DEEPEST_STACK = 9,
};

/* Every argument and result of the wrapped calls fits a register, so one type serves for all. */
typedef long any_call(long first, ...);

any_call __real_syscall, __real_mmap;
size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

static struct {
	long calls;
	int lasting_errno;
} * shared;
static const char *log_path;
static long fault_at;
static bool fault_lasts;
static bool is_gauging;
static _Thread_local bool is_spared;

/* The log is opened for each line, since programs close and count their descriptors. */
static void log_line(const char *word, unsigned long first, unsigned long second)
{
	const int saved = errno;
	const long fd = __real_syscall(SYS_openat, AT_FDCWD, log_path, O_WRONLY | O_APPEND);
	char line[128];

	__real_syscall(SYS_write, fd, line,
		       (long)snprintf(line, sizeof(line), "%s %lu %lu\n", word, first, second));
	__real_syscall(SYS_close, fd);
	errno = saved;
}

static unsigned long count_descriptors(void)
{
	const int saved = errno;
	const long folder = __real_syscall(SYS_openat, AT_FDCWD, "/proc/self/fd", O_RDONLY);
	_Alignas(struct dirent64) char entries[4096];
	unsigned long count = 0;

	for (long size;
	     (size = __real_syscall(SYS_getdents64, folder, entries, sizeof(entries))) > 0;) {
		for (long at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen)
			count++;
	}
	__real_syscall(SYS_close, folder);
	errno = saved;
	return count - 3; /* ".", ".." and the folder itself */
}

static unsigned long heap_bytes(void)
{
	if (__sanitizer_get_current_allocated_bytes)
		return __sanitizer_get_current_allocated_bytes();
#if __GLIBC_PREREQ(2, 33)
	return mallinfo2().uordblks + mallinfo2().hblkhd;
#else
	return (unsigned long)mallinfo().uordblks + (unsigned long)mallinfo().hblkhd;
#endif
}

static unsigned long hash_stack(void)
{
	void *frames[DEEPEST_STACK];
	unsigned long hash = 0;

	/* Only the program's own addresses are the same in every run. */
	for (int i = backtrace(frames, DEEPEST_STACK); i--;) {
		if ((uintptr_t)frames[i] <= UINT32_MAX)
			hash = hash * 1000003 + (uintptr_t)frames[i];
	}
	return hash;
}

__attribute__((constructor(101))) static void start(void)
{
	const char *at = getenv("FAULT_AT");

	log_path = getenv("FAULT_LOG");
	is_gauging = getenv("FAULT_GAUGE");
	fault_lasts = getenv("FAULT_LASTS");
	if (!log_path || !at)
		return;
	fault_at = strtol(at, NULL, 10);
	/* The first backtrace loads a library, which a forked child could not do safely. */
	if (!fault_at)
		hash_stack();
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	shared = (void *)__real_mmap(0, sizeof(*shared), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0L);
}

__attribute__((destructor(101))) static void stop(void)
{
	if (shared)
		log_line("exit", count_descriptors(), 0);
}

static bool fails(const char *name, int code)
{
	long number;

	if (is_gauging && !strcmp(name, "write"))
		log_line("gauge", heap_bytes(), count_descriptors());
	if (!shared || is_spared)
		return false;
	number = __atomic_add_fetch(&shared->calls, 1, __ATOMIC_RELAXED);
	if (!fault_at)
		log_line(name, (unsigned long)number, hash_stack());
	if (number == fault_at && fault_lasts && code != EIO)
		shared->lasting_errno = code;
	if (number != fault_at && code != shared->lasting_errno)
		return false;
	log_line(name, (unsigned long)number, 0);
	errno = code;
	return true;
}

/* Reading a timer, a signal or a socket of one's own cannot fail. A file or a counter can. */
static bool can_fail_to_read(long fd)
{
	const int saved = errno;
	struct stat status;
	uint64_t id;
	const bool can = !__real_syscall(SYS_ioctl, fd, PERF_EVENT_IOC_ID, &id) ||
			 (!__real_syscall(SYS_fstat, fd, &status) && S_ISREG(status.st_mode));

	errno = saved;
	return can;
}

static bool makes_descriptor(long call)
{
	return call == SYS_perf_event_open || call == SYS_pidfd_open || call == SYS_fsopen ||
	       call == SYS_fsmount;
}

/* json-c 0.16 itself crashes or leaks when its parser gets no memory, so it is spared. */
any_call __real_json_tokener_parse_ex __attribute__((weak));
long __wrap_json_tokener_parse_ex(long tokener, long text, long length);
long __wrap_json_tokener_parse_ex(long tokener, long text, long length)
{
	long root;

	is_spared = true;
	root = __real_json_tokener_parse_ex(tokener, text, length);
	is_spared = false;
	return root;
}

/* CMakeLists.txt reads the names from these lines. @applies may look at the arguments. */
#define WRAP_IF(name, result, code, applies)                                                 \
	any_call __real_##name;                                                              \
	long __wrap_##name(long a, long b, long c, long d, long e, long f, long g);          \
	long __wrap_##name(long a, long b, long c, long d, long e, long f, long g)           \
	{                                                                                    \
		return (applies) && fails(#name, code) ? (result)                            \
						       : __real_##name(a, b, c, d, e, f, g); \
	}
#define WRAP(name, result, code) WRAP_IF(name, result, code, true)

/* Memory */
WRAP(malloc, 0, ENOMEM)
WRAP(calloc, 0, ENOMEM)
WRAP(realloc, 0, ENOMEM)
WRAP(reallocarray, 0, ENOMEM)
WRAP(aligned_alloc, 0, ENOMEM)
WRAP(posix_memalign, ENOMEM, ENOMEM)
WRAP(strdup, 0, ENOMEM)
WRAP(strndup, 0, ENOMEM)
WRAP(__sched_cpualloc, 0, ENOMEM)
WRAP(setenv, -1, ENOMEM)
WRAP(fmemopen, 0, ENOMEM)
WRAP(fdopendir, 0, ENOMEM)
WRAP(scandir, -1, ENOMEM)
WRAP(realpath, 0, ENOMEM)
WRAP(mmap, -1, ENOMEM)
WRAP(mprotect, -1, ENOMEM)
WRAP(epoll_ctl, -1, ENOMEM)
WRAP(ppoll, -1, ENOMEM)
WRAP_IF(read, -1, ENOMEM, shared &&can_fail_to_read(a))
WRAP(pread, -1, ENOMEM)
WRAP(readdir, 0, ENOMEM)
WRAP(readlinkat, -1, ENOMEM)
WRAP(stat, -1, ENOMEM)
WRAP(fstatat, -1, ENOMEM)

/* Descriptors */
WRAP(open, -1, EMFILE)
WRAP(openat, -1, EMFILE)
WRAP(fopen, 0, EMFILE)
WRAP(opendir, 0, EMFILE)
WRAP(mkostemp, -1, EMFILE)
WRAP(pipe2, -1, EMFILE)
WRAP(socketpair, -1, EMFILE)
WRAP(epoll_create1, -1, EMFILE)
WRAP(eventfd, -1, EMFILE)
WRAP(signalfd, -1, EMFILE)
WRAP(timerfd_create, -1, EMFILE)
WRAP(memfd_create, -1, EMFILE)
WRAP(inotify_init1, -1, EMFILE)
WRAP_IF(fcntl, -1, EMFILE, (int)b == F_DUPFD_CLOEXEC)
WRAP_IF(syscall, -1, EMFILE, makes_descriptor(a))

/* Space */
WRAP_IF(write, -1, ENOSPC, (int)a != STDERR_FILENO)
WRAP(pwrite, -1, ENOSPC)
WRAP(fallocate, -1, ENOSPC)
WRAP(posix_fallocate, ENOSPC, ENOSPC)
WRAP(mkdir, -1, ENOSPC)
WRAP(mkdirat, -1, ENOSPC)
WRAP(mkdtemp, 0, ENOSPC)
WRAP(linkat, -1, ENOSPC)
WRAP(renameat, -1, ENOSPC)
WRAP(inotify_add_watch, -1, ENOSPC)

/* Devices */
WRAP(fstat, -1, EIO)
WRAP(ftruncate, -1, EIO)
WRAP(ioctl, -1, EIO)

/* Tasks, and the rest */
WRAP(fork, -1, EAGAIN)
WRAP(clone, -1, EAGAIN)
WRAP(pthread_create, EAGAIN, EAGAIN)
WRAP(getrandom, -1, EAGAIN)
WRAP(flock, -1, ENOLCK)
WRAP(fchown, -1, EPERM)
WRAP(fchmod, -1, EPERM)
WRAP(setrlimit, -1, EPERM)
WRAP(sched_setaffinity, -1, EPERM)

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
