/* SPDX-License-Identifier: MIT */
/* The identity by which vendors' tables name a CPU, spelled as in perf's PERF_CPUID. */
#pragma once

#include "machine/pmu.h"

#define MIDR_ARCHITECTURE UINT64_C(0x000f0000) /* the same in every arm64 core */

enum {
	CPU_IDENTITY_SIZE = 48
};

struct cpu_identity {
	/* "GenuineIntel-6-8F-8", or a MIDR without variant and revision: "0x00000000410fd0c0" */
	char text[CPU_IDENTITY_SIZE];
	uint64_t revision; /* the MIDR's variant and revision bits; else 0 */
	const struct pmu *pmu; /* of this kind of core on big.LITTLE; else NULL */
};

typedef VEC(struct cpu_identity) cpu_identity_vec;

/* Checks what a user gave, and spells it as above. The stepping may be left out. */
int cpu_identity_parse(const char *given, struct cpu_identity *identity);

/*
 * Appends the machine's cpuid if it has one, or else the identity of its CPU: one for each kind of
 * core on big.LITTLE, and none if it cannot be found. The running CPU is never used for a copy
 * of sysfs.
 */
int cpu_identities(struct machine *machine, cpu_identity_vec *identities);

/*
 * @glob is matched against the text with a '-' after it, so "...-8F-*" needs no stepping. It may be
 * several, with commas between them.
 */
bool cpu_identity_matches(const struct cpu_identity *identity, const char *glob);

/* Returns 1 if the CPUs of @core match one of @globs, which a NULL ends; else 0 or an error. */
int cpu_matches(struct machine *machine, const struct pmu *core, const char *const *globs);
