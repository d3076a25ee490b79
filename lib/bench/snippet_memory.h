/* SPDX-License-Identifier: MIT */
/* The areas that a snippet's registers point to, in user mode or in ring 0. */
#pragma once

#include <sys/types.h>

#include "bench/codegen.h"

struct snippet_memory {
	pid_t pid; /* of the process that it was opened in */
	uint64_t areas[AREA_COUNT]; /* what the registers point to */
	const char *pages; /* what the first area is made of, for people */
	const struct routine *volatile running; /* for the handler of a crash */

	int device; /* the module's, which has the memory; -1 in user mode */
	uint32_t timeout_ms; /* of a run in ring 0 */
	bool is_scattered; /* the module had no contiguous range for the first area */
	bool warms_each_run; /* by a discarded one, since entering ring 0 flushes the TLB */
};

static inline bool is_in_ring_0(const struct snippet_memory *memory)
{
	return memory->device >= 0;
}

/* Chooses addresses that are free in this process. @numbers are by enum hwt_bench_number. */
int snippet_memory_plan(const int64_t *numbers, uint64_t areas[AREA_COUNT]);

/* Maps the areas at those addresses. They last until the exit. */
int snippet_memory_open(struct snippet_memory *memory, const int64_t *numbers);
