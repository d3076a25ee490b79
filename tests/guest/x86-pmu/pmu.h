/* SPDX-License-Identifier: MIT */
/* What QEMU's own files see of the model. `insert-hooks` says where each call goes. */
#ifndef X86_PMU_H
#define X86_PMU_H

enum {
	PMU_INSTRUCTIONS,
	PMU_BRANCHES
};

/* The only thing that is measured. Every counter is derived from it when somebody looks. */
typedef struct PMUTally {
	uint64_t retired[2][2]; /* [in user mode][PMU_INSTRUCTIONS or PMU_BRANCHES] */
	uint32_t in_branch; /* whether the current instruction was counted as a branch too */
} PMUTally;

/* The guest's clock gives each instruction 1 ns. A TSC of 1 GHz would hide a forgotten scale. */
#define PMU_TSC_GHZ 2

struct CPUArchState;
void pmu_cpuid(struct CPUArchState *env, uint32_t *a, uint32_t *b, uint32_t *c, uint32_t *d);
bool pmu_rdmsr(struct CPUArchState *env);
bool pmu_wrmsr(struct CPUArchState *env, uint64_t value);
void pmu_take_back(struct CPUArchState *env);
int64_t pmu_begin_slice(CPUState *cpu, int64_t budget);

#endif
