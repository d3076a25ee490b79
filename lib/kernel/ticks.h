/* SPDX-License-Identifier: MIT */
/*
 * The counter that ticks at a fixed rate whatever the core's clock does: x86's TSC, arm64's
 * CNTVCT_EL0. And loops of known shape, timed by it.
 */
#pragma once

#include <stdint.h>

enum ticks_loop {
	TICKS_MULTIPLY, /* each waits for the last: a whole number of cycles */
	TICKS_ADD, /* likewise, and one cycle on every core */
	TICKS_NOP, /* as fast as the core takes instructions in */
	TICKS_LOOPS
};

/* The instructions in one iteration of each loop. */
enum {
	TICKS_CHAIN_LENGTH = 100,
	TICKS_NOP_LENGTH = 200,
};

/* The ticks that @iterations of @loop take, with the cost of one reading. Give at least 1. */
uint64_t ticks_time(enum ticks_loop loop, uint64_t iterations);

/* Likewise for a loop with nothing in it, whose time grows in steps of about a cycle. */
uint64_t ticks_time_empty(uint64_t iterations);

/* One moment by two clocks. */
struct ticks_moment {
	uint64_t ticks;
	uint64_t ns; /* CLOCK_MONOTONIC_RAW, which NTP does not slew */
};

struct ticks_moment ticks_moment(void);

uint64_t ticks_now(void);

/* Cheaper, as it does not wait for the instructions before it. */
static inline uint64_t ticks_now_unordered(void)
{
#if defined(__x86_64__)
	return __builtin_ia32_rdtsc();
#else
	uint64_t now;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(now));
	return now;
#endif
}

/* The rate of x86's time stamp counter in Hz, as the CPU itself reports it; 0 if it does not. */
uint64_t tsc_reported_frequency(void);

/* The same, timed against the kernel's clock for half a millisecond; 0 on other CPUs. */
uint64_t tsc_measured_frequency(void);
