/* SPDX-License-Identifier: MIT */
/* Generates the machine code of a routine: one run of a snippet, between reads of the counters. */
#pragma once

#include <stdbool.h>

#include <hwtally/bench.h>

#include "base/text.h"

enum {
	PIECE_COUNT = HWT_BENCH_ONE_TIME_INIT + 1,
	NUMBER_COUNT = HWT_BENCH_KEEP_MEMORY + 1,
};

/* Machine code that someone else owns. */
struct code {
	const uint8_t *bytes;
	size_t size;
};

static inline struct code code_of(const struct text *text)
{
	return (struct code){ (const uint8_t *)text_string(text), text->length };
}

struct snippet {
	struct code pieces[PIECE_COUNT]; /* by enum hwt_bench_piece */
	const int64_t *numbers; /* by enum hwt_bench_number */
	bool has_unroll_count;
	bool keeps_registers; /* HWT_BENCH_KEEP_REGISTERS, once its default is resolved */
};

/*
 * The machine code of a harness, for each instruction set. Both are built everywhere, so that both
 * can be tested anywhere. Code is appended to a text, and finds its data just before that text.
 */

enum {
	AREA_COUNT = 5, /* in the order of the registers in <hwtally/bench.h> */
	AREA_SIZE = 1 << 20, /* the first may be larger */
	/* From the stack pointer to where registers are kept between runs: the end of its area. */
	KEPT_REGISTERS_AT = AREA_SIZE / 2 - 256,
	MOST_READS = 16, /* in one routine */
	MARKER_SIZE = 8,
	CACHE_LINE = 64,
	LONGEST_READ = 128 + 64 * MOST_READS, /* bytes */
	/* From a routine's data to its text: a whole number of pages of any size. */
	DATA_DISTANCE = 1 << 16,
};

enum read_method {
	READ_TICKS, /* rdtsc, or CNTVCT_EL0 */
	READ_USER, /* rdpmc or mrs, of the hardware counter `number` */
	READ_RDMSR, /* of the register `number`, in ring 0 */
	READ_SYSCALL, /* read() of the perf event `fd`; a routine in ring 0 leaves it out */
	READ_MSR, /* pread() of `fd` at `number` */
};

struct counter_read {
	enum read_method kind;
	int fd;
	uint32_t number;
};

/* The first is read last before the code, and first after it. */
struct counter_reads {
	struct counter_read items[MOST_READS];
	size_t count;
};

struct routine_data {
	uint64_t spilled[8]; /* the snippet's registers, during a read */
	uint64_t buffer[3]; /* for read(): the count and two times */
	uint64_t stack_pointer;
	uint64_t thread_pointer;
	uint64_t float_control[2];
	uint64_t loops_left;
	uint64_t loops; /* a routine in ring 0 sets loops_left and clears the sums itself */
	uint64_t zeros[2]; /* for the vector registers */
	uint64_t sums[MOST_READS]; /* the reads that stop counting, minus those that start it */
	bool has_run;
};

#define DATA_AT(member) offsetof(struct routine_data, member)

struct emitter {
	struct text out;
	const struct counter_reads *reads;
	const uint64_t *areas; /* what the registers point to */
	bool sums_in_registers;
	bool counts_in_memory;
	bool is_in_ring_0;
};

struct isa {
	const char *name;
	const char *ticks_name;
	const char *area_registers[AREA_COUNT];
	const char *prelude; /* of the assembler's input */
	const char *comment; /* starts one that ends with the line */
	uint16_t elf_machine;
	size_t unit; /* every instruction's size is a multiple of it */
	size_t longest_routine; /* that a jump can cross */
	size_t register_sums; /* how many counters can be summed in registers */

	/* Saves the caller's state, and sets the registers for the snippet. */
	void (*enter)(struct emitter *emitter);
	/* Returns to the caller, from any state. */
	void (*leave)(struct emitter *emitter);
	/* These two keep the flags, and all registers but those of sums_in_registers. */
	void (*clear_sums)(struct emitter *emitter);
	void (*read)(struct emitter *emitter, bool starts);

	/* Loads or stores all general registers at @address. Storing leaves them undefined. */
	void (*load_registers)(struct emitter *emitter, uint64_t address);
	void (*store_registers)(struct emitter *emitter, uint64_t address);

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

static inline bool reads_call_kernel(const struct counter_reads *reads)
{
	for (size_t i = 0; i < reads->count; i++) {
		if (reads->items[i].kind >= READ_SYSCALL)
			return true;
	}
	return false;
}

struct routine_shape {
	struct code init;
	struct code late_init;
	struct code code;
	struct code one_time_init; /* before the others */
	uint64_t copies;
	uint64_t marker_only_copies; /* follow those, so that the markers' cost cancels */
	uint64_t loops; /* 0 for no loop */
	uint64_t alignment_offset;
	uint64_t code_offset;
	bool loads_registers; /* after the late init, from KEPT_REGISTERS_AT */
	bool stores_registers; /* there, after the last read */
	bool counts_in_memory; /* the loop leaves R15 and the flags to the code */
	bool drains_front_end;
	bool no_mem;
	bool is_in_ring_0; /* x86-64 only */
};

/* Where each piece is in a routine. */
struct routine_map {
	struct piece_span {
		size_t start; /* of its first copy */
		size_t second; /* the first copy's markers may need other reads than the rest do */
		size_t stride;
		size_t end;
		size_t size; /* of the piece itself; its markers' reads follow each copy */
	} pieces[PIECE_COUNT];
};

/* A byte of a snippet. A zeroed one is none. */
struct code_location {
	bool is_known;
	enum hwt_bench_piece piece;
	size_t offset;
};

/* What is at offset @at of a routine. It is inline for the handler of a crash. */
static ALWAYS_INLINE struct code_location routine_map_find(const struct routine_map *map, size_t at)
{
	for (size_t i = 0; i < PIECE_COUNT; i++) {
		const struct piece_span *span = &map->pieces[i];

		if (at >= span->start && at < span->end) {
			at = at < span->second ? at - span->start
					       : (at - span->second) % span->stride;
			return (struct code_location){ at < span->size, (enum hwt_bench_piece)i,
						       at };
		}
	}
	return (struct code_location){ .is_known = false };
}

/* How many markers pause or resume counting in @code. */
size_t generate_count_markers(const struct isa *isa, struct code code);

/* Whether it pauses or resumes counting. */
static inline bool snippet_has_markers(const struct snippet *snippet)
{
	return generate_count_markers(ISA_NATIVE, snippet->pieces[HWT_BENCH_CODE]) ||
	       generate_count_markers(ISA_NATIVE, snippet->pieces[HWT_BENCH_LATE_INIT]);
}

/* No routine of @shape is longer. It is a double, since an integer could overflow. */
double generate_size_bound(const struct isa *isa, const struct routine_shape *shape);

/* Sets @out, which the caller frees. It is to start DATA_DISTANCE after its data, on a page. */
int generate(const struct isa *isa, const struct routine_shape *shape,
	     const struct counter_reads *reads, const uint64_t areas[AREA_COUNT], struct text *out,
	     struct routine_map *map);
