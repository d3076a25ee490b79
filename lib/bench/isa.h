/* SPDX-License-Identifier: MIT */
/*
 * The machine code of a harness, for each instruction set. Both are built everywhere, so that both
 * can be tested anywhere. Code is appended to a text, and finds its data just before that text.
 */
#pragma once

#include "base/text.h"
#include "bench/snippet.h"

enum {
	AREA_COUNT = 5, /* in the order of the registers in <hwtally/bench.h> */
	MOST_PROBES = 16, /* in one routine */
	MARKER_SIZE = 8,
	LONGEST_READ = 128 + 64 * MOST_PROBES, /* bytes */
	/* From a routine's data to its text: a whole number of pages of any size. */
	DATA_DISTANCE = 1 << 16,
};

enum probe_kind {
	PROBE_TICKS, /* rdtsc, or CNTVCT_EL0 */
	PROBE_COUNTER, /* rdpmc or mrs, of the hardware counter `number` */
	PROBE_READ, /* read() of the perf event `fd` */
	PROBE_MSR, /* pread() of `fd` at `number` */
};

struct probe {
	enum probe_kind kind;
	int fd;
	uint32_t number;
};

/* The first is read last before the code, and first after it. */
struct probes {
	struct probe items[MOST_PROBES];
	size_t count;
};

struct routine_data {
	uint64_t spilled[8]; /* the snippet's registers, during a read */
	uint64_t buffer[3]; /* for read(): the count and two times */
	uint64_t stack_pointer;
	uint64_t thread_pointer;
	uint64_t float_control[2];
	uint64_t loops_left;
	uint64_t sums[MOST_PROBES]; /* each read that stops counting, less each that starts it */
	bool has_run;
};

#define DATA_AT(member) offsetof(struct routine_data, member)

struct emitter {
	struct text out;
	const struct probes *probes;
	const uint64_t *areas; /* the middle of each */
	bool sums_in_registers;
	bool counts_in_memory;
};

struct isa {
	const char *name;
	const char *ticks_name;
	const char *prelude; /* of the assembler's input */
	const char *comment; /* starts one that ends with the line */
	uint16_t elf_machine;
	size_t unit; /* every instruction's size is a multiple of it */
	size_t longest_routine; /* that a jump can cross */
	size_t register_sums; /* how many probes can do without memory */

	/* Saves the caller's state, and sets the registers for the snippet. */
	void (*enter)(struct emitter *emitter);
	/* Returns to the caller, from any state. */
	void (*leave)(struct emitter *emitter);
	/* These two keep the flags, and all registers but those of sums_in_registers. */
	void (*clear_sums)(struct emitter *emitter);
	void (*read)(struct emitter *emitter, bool starts);

	void (*set_loop)(struct emitter *emitter, uint64_t loops);
	void (*close_loop)(struct emitter *emitter, size_t top);
	void (*drain)(struct emitter *emitter);
	/* As few NOPs as fill @size bytes. */
	void (*pad)(struct text *out, size_t size);
	/* Makes the MARKER_SIZE bytes at offset @from a jump to offset @to. */
	void (*patch_jump)(struct text *out, size_t from, size_t to);
};

extern const struct isa isa_x86_64;
extern const struct isa isa_arm64;

#ifdef __aarch64__
#define ISA_NATIVE (&isa_arm64)
#else
#define ISA_NATIVE (&isa_x86_64)
#endif

static inline bool probes_call_kernel(const struct probes *probes)
{
	for (size_t i = 0; i < probes->count; i++) {
		if (probes->items[i].kind >= PROBE_READ)
			return true;
	}
	return false;
}
