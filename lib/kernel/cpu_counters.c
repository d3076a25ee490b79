/* SPDX-License-Identifier: MIT */
#include "kernel/cpu_counters.h"

#include "base/macros.h"

#ifdef __x86_64__

#include <cpuid.h>

#define LEAF_FEATURES 0x7U
#define LEAF_INTEL_PMU 0xaU
#define LEAF_INTEL_PMU_BY_CORE 0x23U
#define LEAF_AMD_FEATURES 0x80000001U
#define LEAF_AMD_PMU 0x80000022U

struct leaf {
	unsigned int eax, ebx, ecx, edx;
};

/* A leaf that the CPU lacks is all zeroes. */
static struct leaf read_leaf(unsigned int number, unsigned int subleaf)
{
	struct leaf leaf = { 0 };

	__get_cpuid_count(number, subleaf, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
	return leaf;
}

static bool ask_intel(bool is_hybrid, int *general, int *fixed)
{
	const bool has_leaf_by_core = read_leaf(LEAF_FEATURES, 1).eax & 1U << 8;
	struct leaf leaf;
	unsigned int version;

	if (has_leaf_by_core && read_leaf(LEAF_INTEL_PMU_BY_CORE, 0).eax & 1U << 1) {
		leaf = read_leaf(LEAF_INTEL_PMU_BY_CORE, 1);
		*general = __builtin_popcount(leaf.eax);
		*fixed = __builtin_popcount(leaf.ebx);
		return *general > 0;
	}
	leaf = read_leaf(LEAF_INTEL_PMU, 0);
	version = leaf.eax & 0xff;
	*general = (int)(leaf.eax >> 8 & 0xff);
	/* EDX counts the fixed counters from 0 up. From version 5, ECX has a bit for any others. */
	*fixed = __builtin_popcount((version >= 2 ? (1U << (leaf.edx & 0x1f)) - 1 : 0) |
				    (version >= 5 ? leaf.ecx : 0));
	return !is_hybrid && version && *general;
}

static bool ask_amd(int *general, int *fixed)
{
	const struct leaf leaf = read_leaf(LEAF_AMD_PMU, 0);
	const bool has_six = read_leaf(LEAF_AMD_FEATURES, 0).ecx & 1U << 23;

	*general = leaf.eax & 1 ? (int)(leaf.ebx & 0xf) : has_six ? 6 : 0;
	*fixed = 0;
	return *general > 0;
}

/* Each vendor leaves the other's leaves empty. */
bool cpu_counters(bool is_hybrid, int *general, int *fixed)
{
	return ask_intel(is_hybrid, general, fixed) || ask_amd(general, fixed);
}

#else

bool cpu_counters(bool is_hybrid UNUSED, int *general UNUSED, int *fixed UNUSED)
{
	return false;
}

#endif
