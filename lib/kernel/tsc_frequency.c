/* SPDX-License-Identifier: MIT */
#include "kernel/tsc_frequency.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <time.h>

#include "base/macros.h"
#endif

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

#ifdef __x86_64__
struct instant {
	uint64_t ticks;
	uint64_t ns;
};

/* Of a few tries, the quickest was not interrupted between the two clocks. */
static struct instant read_both_clocks(void)
{
	struct instant best = { 0 };
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 8; i++) {
		const uint64_t before = __builtin_ia32_rdtsc();
		struct timespec now;
		uint64_t took;

		clock_gettime(CLOCK_MONOTONIC_RAW, &now);
		took = __builtin_ia32_rdtsc() - before;
		if (took < least) {
			least = took;
			best.ticks = before + took / 2;
			best.ns = (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
		}
	}
	return best;
}
#endif

uint64_t tsc_measured_frequency(void)
{
#ifdef __x86_64__
	const uint64_t span_ns = 500000;
	const struct instant start = read_both_clocks();
	struct instant end;

	do
		end = read_both_clocks();
	while (end.ns - start.ns < span_ns);
	if (end.ticks > start.ticks)
		return (uint64_t)((double)(end.ticks - start.ticks) * (double)NS_PER_SECOND /
				  (double)(end.ns - start.ns));
#endif
	return 0;
}
