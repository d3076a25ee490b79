/* SPDX-License-Identifier: MIT */
#include "kernel/cpuid.h"

#include "base/macros.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <string.h>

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
	const unsigned int hybrid_leaf = 0x1a;
	unsigned int kind = 0;
	unsigned int unused[3];

	__get_cpuid_count(hybrid_leaf, 0, &kind, &unused[0], &unused[1], &unused[2]);
	return kind;
}

static bool ask_for_avx(void)
{
	const unsigned int sse_and_avx_state = 0x6;
	unsigned int features;
	unsigned int saved;
	unsigned int unused[3];

	__cpuid(1, unused[0], unused[1], features, unused[2]);
	if (!(features & bit_AVX) || !(features & bit_OSXSAVE))
		return false;
	__asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
	return (saved & sse_and_avx_state) == sse_and_avx_state;
}

bool cpuid_has_avx(void)
{
	static _Atomic int answer = -1;

	if (answer < 0)
		answer = ask_for_avx();
	return answer;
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
#endif
