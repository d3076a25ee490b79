/* SPDX-License-Identifier: MIT */
#include "kernel/ticks.h"

#include <time.h>

#include "base/macros.h"

/*
 * The addend is a register that the core cannot see through: Golden Cove folds additions of small
 * constants away. cpuid would serialise too, but traps in a virtual machine.
 */
#if defined(__x86_64__)
#include <cpuid.h>
#define READ(into) "lfence; rdtsc; lfence; shl $32, %%rdx; or %%rdx, %%rax; mov %%rax, " into "\n"
#define READ_CLOBBERS "rax", "rdx", "cc"
#define MULTIPLY "imul %[value], %[value]"
#define ADD "add %[addend], %[value]"
#define LOOP_BACK "dec %[left]; jnz 1b\n"
#elif defined(__aarch64__)
#define READ(into) "isb; mrs " into ", cntvct_el0; isb\n"
#define READ_CLOBBERS "cc"
#define MULTIPLY "mul %[value], %[value], %[value]"
#define ADD "add %[value], %[value], %[addend]"
#define LOOP_BACK "subs %[left], %[left], #1; b.ne 1b\n"
#else
#error "hwtally knows the tick counters of x86-64 and arm64 only"
#endif

/* clang-format off */
#define DEFINE_TIMED_LOOP(name, instruction, copies)					\
	static __attribute__((noinline)) uint64_t name(uint64_t iterations)		\
	{										\
		uint64_t value = 3;							\
		uint64_t start;								\
		uint64_t end;								\
											\
		__asm__ volatile(READ("%[start]")					\
				 ".p2align 6\n"						\
				 "1: .rept %c[count]\n" instruction "\n.endr\n"		\
				 LOOP_BACK						\
				 READ("%[end]")						\
				 : [start] "=&r"(start), [end] "=&r"(end),		\
				   [value] "+&r"(value), [left] "+&r"(iterations)	\
				 : [addend] "r"(UINT64_C(0x123456789abcdef)),		\
				   [count] "i"(copies)					\
				 : READ_CLOBBERS);					\
		return end - start;							\
	}
/* clang-format on */

DEFINE_TIMED_LOOP(time_multiply, MULTIPLY, TICKS_CHAIN_LENGTH)
DEFINE_TIMED_LOOP(time_add, ADD, TICKS_CHAIN_LENGTH)
/*
 * A loop, not a straight block. That would be bound by the decoders, of which Zen 5 has a set for
 * each SMT thread, so a busy sibling would not show. It would also empty the micro-op cache.
 */
DEFINE_TIMED_LOOP(time_nop, "nop", TICKS_NOP_LENGTH)
DEFINE_TIMED_LOOP(time_empty, "", 0)

uint64_t ticks_time(enum ticks_loop loop, uint64_t iterations)
{
	if (loop == TICKS_MULTIPLY)
		return time_multiply(iterations);
	return loop == TICKS_ADD ? time_add(iterations) : time_nop(iterations);
}

uint64_t ticks_time_empty(uint64_t iterations)
{
	return time_empty(iterations);
}

uint64_t ticks_now(void)
{
	uint64_t now;

	__asm__ volatile(READ("%0") : "=r"(now) : : READ_CLOBBERS);
	return now;
}

struct ticks_moment ticks_moment(void)
{
	struct ticks_moment best = { 0 };
	uint64_t narrowest = UINT64_MAX;

	/* An interrupt may fall between the clocks, so the tightest of a few tries counts. */
	for (int tries = 0; tries < 4; tries++) {
		const uint64_t before = ticks_now();
		struct timespec now;
		uint64_t width;

		clock_gettime(CLOCK_MONOTONIC_RAW, &now);
		width = ticks_now() - before;
		if (width < narrowest) {
			narrowest = width;
			best.ticks = before + width / 2;
			best.ns = (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
		}
	}
	return best;
}

uint64_t tsc_reported_frequency(void)
{
#ifdef __x86_64__
	const unsigned int crystal_leaf = 0x15;
	unsigned int over;
	unsigned int times;
	unsigned int crystal_hz;
	unsigned int unused;

	if (__get_cpuid(crystal_leaf, &over, &times, &crystal_hz, &unused) && over)
		return (uint64_t)crystal_hz * times / over;
#endif
	return 0;
}

uint64_t tsc_measured_frequency(void)
{
#ifdef __x86_64__
	const uint64_t span_ns = 500000;
	const struct ticks_moment start = ticks_moment();
	struct ticks_moment end;

	do
		end = ticks_moment();
	while (end.ns - start.ns < span_ns);
	if (end.ticks > start.ticks)
		return (uint64_t)((double)(end.ticks - start.ticks) * (double)NS_PER_SECOND /
				  (double)(end.ns - start.ns));
#endif
	return 0;
}
