/* SPDX-License-Identifier: MIT */
#include "kernel/tsc_frequency.h"

#ifdef __x86_64__
#include <cpuid.h>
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
