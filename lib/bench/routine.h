/* SPDX-License-Identifier: MIT */
/* One run of a snippet as executable code. Routines are built and run in the child alone. */
#pragma once

#include "bench/snippet.h"

/* The memory that routines share: the snippet's areas, and the harness's own. */
struct stage;

/* What a routine reads before and after the copies. */
struct probes;

struct routine_shape {
	struct code init;
	struct code late_init;
	struct code code;
	uint64_t copies;
	uint64_t hollow_copies; /* after those: the code's markers alone, so that they cancel */
	uint64_t loops; /* 0 for no loop */
	uint64_t alignment_offset;
	bool counts_in_memory; /* the loop leaves R15 and the flags to the code */
	bool drains_front_end;
	bool no_mem;
};

struct routine {
	struct stage *stage;
	uint8_t *text; /* NULL in one that is zeroed */
	size_t size;
	uint64_t loops;
};

/* With NULL for @probes it reads the time stamp counter alone, between fences. */
int routine_build(struct routine *routine, struct stage *stage, const struct routine_shape *shape,
		  const struct probes *probes);

/* Returns what each probe has counted, which is valid until the next run. */
const uint64_t *routine_run(const struct routine *routine);

/* Runs a routine that was built without probes. Returns the ticks between its two reads. */
uint64_t routine_ticks(const struct routine *routine);

/* Also for one that is zeroed. */
void routine_free(struct routine *routine);
