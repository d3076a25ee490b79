/* SPDX-License-Identifier: MIT */
/* The x86 CPUID instruction. */
#pragma once

#include <stdbool.h>

struct x86_signature {
	char vendor[13]; /* "GenuineIntel" */
	unsigned int family;
	unsigned int model;
	unsigned int stepping;
};

/* Returns false on any other architecture. */
bool cpuid_read_signature(struct x86_signature *signature);

/* A number that differs between the kinds of core of a hybrid CPU, for the one that runs this. */
unsigned long cpuid_core_kind(void);

/*
 * Whether both the CPU and the kernel support AVX. __builtin_cpu_supports() would link in a
 * constructor whose CPUIDs, each a trap to a hypervisor, slow the start of every program.
 */
bool cpuid_has_avx(void);

/* Likewise for AVX-512, with its instructions of 128 and 256 bits. */
bool cpuid_has_avx512(void);

/*
 * Asks the core that runs this thread. False if it does not say: on arm64, where only the kernel
 * may ask; in a guest without a PMU; and on a hybrid chip that describes all its cores alike.
 */
bool cpu_counters(bool is_hybrid, int *general, int *fixed);
