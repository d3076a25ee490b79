/* SPDX-License-Identifier: MIT */
/* The areas that a snippet's registers point to, in user mode or in ring 0. */
#pragma once

#include <sys/types.h>

#include "bench/codegen.h"

/* An area, around the address in its register. */
struct area_extent {
	size_t below;
	size_t size;
};

struct snippet_memory {
	pid_t pid; /* of the process that uses it */
	uint64_t areas[AREA_COUNT]; /* what the registers point to */
	struct area_extent extents[AREA_COUNT]; /* zeroed for one that is not mapped */
	bool is_kept; /* the caller of the library has opened it, and each child shares it */
	const char *pages; /* what the first area is made of, for people */
	const struct routine *volatile running; /* for the handler of a crash */

	int device; /* the module's, which has the memory; -1 in user mode */
	uint32_t timeout_ms; /* of a run in ring 0 */
	bool is_scattered; /* the module had no contiguous range for the first area */
	bool warms_each_run; /* by a discarded one, since entering ring 0 flushes the TLB */
};

enum {
	/* A kept device's descriptor is above those that a child moves its own to. */
	LOWEST_KEPT_DEVICE = 5
};

static inline bool is_in_ring_0(const struct snippet_memory *memory)
{
	return memory->device >= 0;
}

/* Chooses addresses that are free in this process. @numbers are by enum hwt_bench_number. */
int snippet_memory_plan(const int64_t *numbers, uint64_t areas[AREA_COUNT]);

/* Maps the areas at those addresses. */
int snippet_memory_open(struct snippet_memory *memory, const int64_t *numbers);

/* In the child: opens @memory, or prepares the use of the parent's if that is kept. */
int snippet_memory_enter(struct snippet_memory *memory, const int64_t *numbers);

/* Closes a kept @memory, unless it is what @numbers ask for. NULL asks for none. */
void snippet_memory_release(struct snippet_memory *memory, const int64_t *numbers);
