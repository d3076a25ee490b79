/* SPDX-License-Identifier: MIT */
/* The memory that a snippet's registers point to. */
#pragma once

#include <sys/types.h>

#include "bench/isa.h"

enum {
	AREA_SIZE = 1 << 20
};

struct stage {
	pid_t pid; /* of the process that it was opened in */
	uint64_t areas[AREA_COUNT]; /* the middle of each */
	struct {
		void *start;
		size_t size;
	} mappings[AREA_COUNT];
	const char *pages; /* what the first area is made of, for people */
	const struct routine *volatile running; /* for the handler of a crash */
};

/* The first area has @size bytes, and the others AREA_SIZE. It is to be closed in any case. */
int stage_open(struct stage *stage, size_t size);
void stage_close(struct stage *stage);
