/* SPDX-License-Identifier: MIT */
#include "base/fork.h"

#include <pthread.h>
#include <sys/mman.h>

#include "base/error.h"

static unsigned int last_generation;
static unsigned int unmapped_generation;
/* It reads 0 in a new process, until that process makes its first handle. */
static unsigned int *own_generation = &unmapped_generation;

static void clear_generation(void)
{
	*own_generation = 0;
}

/* MADV_WIPEONFORK also covers clone() and _Fork(), which run no pthread_atfork() handlers. */
static void watch_forks(void)
{
	unsigned int *page = mmap(NULL, sizeof(*page), PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page != MAP_FAILED)
		own_generation = page;
	if (page == MAP_FAILED || madvise(page, sizeof(*page), MADV_WIPEONFORK))
		pthread_atfork(NULL, NULL, clear_generation);
	/* A read of the fresh page, and then a write, would be two page faults. */
	clear_generation();
}

unsigned int fork_generation(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	unsigned int found;
	unsigned int fresh;

	pthread_once(&once, watch_forks);
	found = __atomic_load_n(own_generation, __ATOMIC_RELAXED);
	if (found)
		return found;
	fresh = __atomic_add_fetch(&last_generation, 1, __ATOMIC_RELAXED);
	return __atomic_compare_exchange_n(own_generation, &found, fresh, false, __ATOMIC_RELAXED,
					   __ATOMIC_RELAXED)
		       ? fresh
		       : found;
}

bool fork_is_child_of(unsigned int generation)
{
	return __atomic_load_n(own_generation, __ATOMIC_RELAXED) != generation;
}

int fork_check(unsigned int generation, const char *handle)
{
	if (!fork_is_child_of(generation))
		return 0;
	return error_set(ECHILD,
			 "this %s belongs to the parent process; make another after the fork",
			 handle);
}
