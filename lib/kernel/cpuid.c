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
#else
bool cpuid_read_signature(UNUSED struct x86_signature *signature)
{
	return false;
}
#endif
