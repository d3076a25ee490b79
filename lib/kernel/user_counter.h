/* SPDX-License-Identifier: MIT */
/*
 * Reading a counter of the calling thread in user space: rdpmc on x86, mrs on arm64. The event's
 * mapped page says which hardware counter it is on. That holds only while the page's sequence
 * number stays, which the kernel changes whenever it moves or reloads the counter.
 */
#pragma once

#include <stdbool.h>

#include "kernel/perf.h"

/* What the page said at one moment. */
struct counter_seat {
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
				     struct counter_seat *seat)
{
	uint32_t index;

	seat->sequence = page->lock;
	index = page->index;
	seat->number = index - 1;
	seat->width = page->pmc_width;
	seat->offset = page->offset;
	return page->cap_user_rdpmc && index && seat->width - 1 < 64;
}

/* Whether all that was read since user_counter_find() is good. */
static inline bool user_counter_has_stayed(const volatile struct perf_event_mmap_page *page,
					   const struct counter_seat *seat)
{
	return page->lock == seat->sequence;
}

/* A difference of the hardware's values, which wrap at the counter's width. */
static inline uint64_t user_counter_wrap(const struct counter_seat *seat, uint64_t difference)
{
	return difference & UINT64_MAX >> (64 - seat->width);
}

/* Gets the event's count without a system call. False as for user_counter_find(). */
bool user_counter_read(const struct perf_event_mmap_page *page, uint64_t *count);
