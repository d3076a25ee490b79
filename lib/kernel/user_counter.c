/* SPDX-License-Identifier: MIT */
#include "kernel/user_counter.h"

#include "kernel/ring.h"

const struct perf_event_mmap_page *user_counter_map(int fd)
{
	void *page;

	return perf_map(fd, ring_page_size(), &page) ? NULL : page;
}

void user_counter_unmap(const struct perf_event_mmap_page *page)
{
	if (page)
		perf_unmap((void *)page, ring_page_size());
}

uint64_t user_clock_ns(uint64_t difference)
{
#ifdef __aarch64__
	uint64_t hz;

	__asm__("mrs %0, cntfrq_el0" : "=r"(hz));
	return difference / hz * NS_PER_SECOND + difference % hz * NS_PER_SECOND / hz;
#else
	return difference;
#endif
}
