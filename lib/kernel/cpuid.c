/* SPDX-License-Identifier: MIT */
#include "kernel/cpuid.h"

#include "base/macros.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <string.h>

#define LEAF_FEATURES 0x7U
#define LEAF_INTEL_PMU 0xaU
#define LEAF_CORE_KIND 0x1aU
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

/* Each CPUID traps to a hypervisor, so the leaves that every x86-64 has are not probed for. */
bool cpuid_read_signature(struct x86_signature *signature)
{
	unsigned int words[3];
	unsigned int eax;

	__cpuid(0, eax, words[0], words[2], words[1]);
	memcpy(signature->vendor, words, sizeof(words));
	signature->vendor[sizeof(words)] = '\0';

	__cpuid(1, eax, words[0], words[1], words[2]);
	signature->stepping = eax & 0xf;
	signature->model = eax >> 4 & 0xf;
	signature->family = eax >> 8 & 0xf;
	if (signature->family >= 6)
		signature->model |= (eax >> 16 & 0xf) << 4;
	if (signature->family == 0xf)
		signature->family += eax >> 20 & 0xff;
	return true;
}

unsigned long cpuid_core_kind(void)
{
	return read_leaf(LEAF_CORE_KIND, 0).eax;
}

enum vector_level {
	VECTOR_UNKNOWN,
	VECTOR_SSE,
	VECTOR_AVX,
	VECTOR_AVX512,
};

static enum vector_level ask_for_vectors(void)
{
	const unsigned int avx_state = 0x6;
	const unsigned int avx512_state = 0xe6;
	unsigned int features;
	unsigned int saved;
	unsigned int unused[3];

	__cpuid(1, unused[0], unused[1], features, unused[2]);
	if (!(features & bit_AVX) || !(features & bit_OSXSAVE))
		return VECTOR_SSE;
	__asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
	if ((saved & avx512_state) == avx512_state &&
	    read_leaf(LEAF_FEATURES, 0).ebx & bit_AVX512VL)
		return VECTOR_AVX512;
	return (saved & avx_state) == avx_state ? VECTOR_AVX : VECTOR_SSE;
}

static enum vector_level vector_level(void)
{
	static _Atomic enum vector_level answer;

	if (answer == VECTOR_UNKNOWN)
		answer = ask_for_vectors();
	return answer;
}

bool cpuid_has_avx(void)
{
	return vector_level() >= VECTOR_AVX;
}

bool cpuid_has_avx512(void)
{
	return vector_level() >= VECTOR_AVX512;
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
	/* On Alder Lake and Raptor Lake, this leaf is the same for both kinds of core. */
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

/* Intel and AMD each return zeroes for the other's CPUID leaves. */
bool cpu_counters(bool is_hybrid, int *general, int *fixed)
{
	return ask_intel(is_hybrid, general, fixed) || ask_amd(general, fixed);
}
#else
#include <sys/auxv.h>

bool cpuid_read_signature(UNUSED struct x86_signature *signature)
{
	return false;
}

unsigned long cpuid_core_kind(void)
{
	unsigned long kind = 0;

	/* The kernel emulates this read if it says so. */
	if (getauxval(AT_HWCAP) & HWCAP_CPUID)
		__asm__ volatile("mrs %0, midr_el1" : "=r"(kind));
	return kind;
}

bool cpuid_has_avx(void)
{
	return false;
}

bool cpuid_has_avx512(void)
{
	return false;
}

bool cpu_counters(bool is_hybrid UNUSED, int *general UNUSED, int *fixed UNUSED)
{
	return false;
}
#endif
