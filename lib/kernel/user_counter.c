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

#ifdef __aarch64__
#define CASE(n, name)                                                         \
	case n:                                                               \
		__asm__ volatile("mrs %0, " name : "=r"(value) : : "memory"); \
		break;
#define GENERAL(n) CASE(n, "pmevcntr" #n "_el0")
#define FIVE(a, b, c, d, e) GENERAL(a) GENERAL(b) GENERAL(c) GENERAL(d) GENERAL(e)

/* Each counter is a system register, whose number is a part of the instruction. */
static uint64_t read_hardware(uint32_t number)
{
	uint64_t value = 0;

	switch (number) {
		FIVE(0, 1, 2, 3, 4)
		FIVE(5, 6, 7, 8, 9)
		FIVE(10, 11, 12, 13, 14)
		FIVE(15, 16, 17, 18, 19)
		FIVE(20, 21, 22, 23, 24)
		FIVE(25, 26, 27, 28, 29)
		GENERAL(30)
		CASE(31, "pmccntr_el0")
		CASE(32, "s3_3_c9_c4_0") /* PMICNTR_EL0 */
	default:
		break;
	}
	return value;
}
#else
static uint64_t read_hardware(uint32_t number)
{
	uint32_t low;
	uint32_t high;

	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number) : "memory");
	return (uint64_t)high << 32 | low;
}
#endif

bool user_counter_read(const struct perf_event_mmap_page *page, uint64_t *count)
{
	struct counter_seat seat;
	uint64_t value;

	do {
		if (!user_counter_find(page, &seat))
			return false;
		value = read_hardware(seat.number);
	} while (!user_counter_has_stayed(page, &seat));
	/* The kernel starts a counter below 0, so its value has a sign. */
	*count = (uint64_t)seat.offset +
		 (uint64_t)((int64_t)(value << (64 - seat.width)) >> (64 - seat.width));
	return true;
}
