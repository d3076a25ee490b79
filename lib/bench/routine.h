/* SPDX-License-Identifier: MIT */
/* One run of a snippet as executable code. Routines are built and run in the child alone. */
#pragma once

#include "bench/ring0.h"
#include "bench/snippet_memory.h"

/* The child's signal handler fills it in, in shared memory. A zeroed one means no crash. */
struct crash {
	int signal; /* SIGCHLD if the snippet has forked */
	int code; /* si_code */
	uint64_t address;
	uint8_t instruction[16]; /* zeros, unless it is in the routine */
	struct code_location location; /* of the instruction */
	bool is_in_ring_0; /* then there is no signal, but the outcome */
	struct ring0_outcome outcome;
};

/* In the child: from now on a fault or a fork is recorded in @crash, and ends the process. */
int crash_watch(struct crash *crash, const struct snippet_memory *memory);

/* After crash_watch(), exits if the snippet has forked: in the parent and in the forked copy. */
void crash_if_forked(void);

/* Sets the message, and returns a negative errno. @status is that of waitpid(), or -1 if it is
 * unknown. */
int crash_explain(const struct crash *crash, int status);

struct routine {
	struct snippet_memory *memory;
	uint8_t *text; /* NULL in one that is zeroed */
	size_t size;
	uint64_t loops;
	struct routine_map map;
	struct counter_reads reads;
};

/* With NULL for @reads it reads the time stamp counter alone, between fences. */
int routine_build(struct routine *routine, struct snippet_memory *memory,
		  const struct routine_shape *shape, const struct counter_reads *reads);

/* Returns the count of each read, which is valid until the next run. */
const uint64_t *routine_run(const struct routine *routine);

/* Sets *@is_readable to whether ring 0 can read the MSR at @address on this CPU. */
int routine_probe_msr(struct snippet_memory *memory, uint32_t address, bool *is_readable);

/* Also for one that is zeroed. */
void routine_free(struct routine *routine);

/* Pins the calling thread. */
int pin_to_cpu(int cpu);
