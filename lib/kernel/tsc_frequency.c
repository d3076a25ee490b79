/* SPDX-License-Identifier: MIT */
#include "kernel/tsc_frequency.h"

#ifdef __x86_64__
#include <cpuid.h>

#include "base/macros.h"
#include "kernel/ticks.h"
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
