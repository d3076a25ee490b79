/* SPDX-License-Identifier: MIT */
/*
 * Reading a counter of the calling thread in user space: rdpmc on x86, mrs on arm64. The event's
 * mapped page says which hardware counter it is on. That holds only while the page's sequence
 * number stays, which the kernel changes whenever it moves or reloads the counter.
 */
#pragma once

#include <stdbool.h>

#include "base/macros.h"
#include "kernel/perf.h"

/* A snapshot of the perf_event_mmap_page. */
struct counter_page_state {
	uint32_t sequence;
	uint32_t number; /* of the hardware counter */
	unsigned int width; /* in bits */
	int64_t offset; /* from the hardware's value to the event's count */
};

/* What config1 of an event of the core PMU must have for user access. Only arm64 needs asking. */
#ifdef __aarch64__
#define USER_COUNTER_CONFIG1 UINT64_C(2)
#else
#define USER_COUNTER_CONFIG1 UINT64_C(0)
#endif

/* NULL if the page cannot be mapped. It is not inherited by a fork. */
const struct perf_event_mmap_page *user_counter_map(int fd);
void user_counter_unmap(const struct perf_event_mmap_page *page);

/* False if user access is off, or the event is on no counter now: then only read() will do. */
static inline bool user_counter_find(const volatile struct perf_event_mmap_page *page,
				     struct counter_page_state *state)
{
	uint32_t index;

	state->sequence = page->lock;
	__asm__ volatile("" : : : "memory");
	index = page->index;
	state->number = index - 1;
	state->width = page->pmc_width;
	state->offset = page->offset;
	return index && page->cap_user_rdpmc && state->width - 1 < 64;
}

/* Whether all that was read since user_counter_find() is good. */
static inline bool user_counter_is_unchanged(const volatile struct perf_event_mmap_page *page,
					     const struct counter_page_state *state)
{
	__asm__ volatile("" : : : "memory");
	return page->lock == state->sequence;
}

/* A difference of the hardware's values, which wrap at the counter's width. */
static inline uint64_t user_counter_wrap(const struct counter_page_state *state,
					 uint64_t difference)
{
	return difference & UINT64_MAX >> (64 - state->width);
}

#ifdef __aarch64__
#define CASE(n, name)                                                         \
	case n:                                                               \
		__asm__ volatile("mrs %0, " name : "=r"(value) : : "memory"); \
		break;
#define GENERAL(n) CASE(n, "pmevcntr" #n "_el0")
#define FIVE(a, b, c, d, e) GENERAL(a) GENERAL(b) GENERAL(c) GENERAL(d) GENERAL(e)

/* Each counter is a system register, whose number is a part of the instruction. */
static ALWAYS_INLINE uint64_t user_counter_hardware(uint32_t number)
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
#undef FIVE
#undef GENERAL
#undef CASE
#else
static inline uint64_t user_counter_hardware(uint32_t number)
{
	uint32_t low;
	uint32_t high;

	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number) : "memory");
	return (uint64_t)high << 32 | low;
}
#endif

static ALWAYS_INLINE uint64_t user_counter_count(const struct counter_page_state *state)
{
	const unsigned int spare = 64 - state->width;
	const uint64_t value = user_counter_hardware(state->number);

	/* The kernel starts a counter below 0, so its value has a sign. */
	return (uint64_t)state->offset + (uint64_t)((int64_t)(value << spare) >> spare);
}

/* Gets the event's count without a system call. False as for user_counter_find(). */
static ALWAYS_INLINE bool user_counter_read(const struct perf_event_mmap_page *page,
					    uint64_t *count)
{
	struct counter_page_state state;

	do {
		if (!user_counter_find(page, &state))
			return false;
		*count = user_counter_count(&state);
	} while (!user_counter_is_unchanged(page, &state));
	return true;
}

/* The clock that the page's times refer to. The read waits for the instructions before it. */
static inline uint64_t user_counter_ticks(void)
{
	uint64_t ticks;

#ifdef __aarch64__
	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
#else
	uint64_t high;

	__asm__ volatile("lfence; rdtsc" : "=a"(ticks), "=d"(high) : : "memory");
	ticks |= high << 32;
#endif
	return ticks;
}

/* How long ago, at @ticks, the kernel wrote the page's times. It needs cap_user_time. */
static inline uint64_t user_counter_age_ns(const struct perf_event_mmap_page *page, uint64_t ticks)
{
	const unsigned int shift = page->time_shift & 63;
	uint64_t high;

	if (page->cap_user_time_short)
		ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);
	/* In two parts, since the whole product overflows within minutes of the boot. */
	high = ticks >> shift;
	return page->time_offset + high * page->time_mult +
	       ((ticks - (high << shift)) * page->time_mult >> shift);
}

/*
 * Gets the count, and in @times for how long the event has been enabled and running. False also if
 * the page has no cap_user_time, without which a multiplexed count could not be scaled.
 */
static ALWAYS_INLINE bool user_counter_read_timed(const struct perf_event_mmap_page *page,
						  uint64_t *count, uint64_t times[2])
{
	struct counter_page_state state;

	do {
		uint64_t age_ns;

		if (!user_counter_find(page, &state) || !page->cap_user_time)
			return false;
		age_ns = user_counter_age_ns(page, user_counter_ticks());
		times[0] = page->time_enabled + age_ns;
		times[1] = page->time_running + age_ns;
		*count = user_counter_count(&state);
	} while (!user_counter_is_unchanged(page, &state));
	return true;
}

/* A moment, by the cheapest clock that all CPUs agree on. Only differences mean anything. */
static inline uint64_t user_clock_now(void)
{
#ifdef __aarch64__
	return user_counter_ticks();
#else
	return perf_now_ns(); /* Only the kernel knows whether the TSC can be trusted. */
#endif
}

/* A difference of user_clock_now() in nanoseconds. */
uint64_t user_clock_ns(uint64_t difference);
