/* SPDX-License-Identifier: MIT */
/*
 * What a snippet of assembly costs: its cycles and events, for each copy of it.
 *
 * A run is: init, read the counters, late init, copies of the code, read the counters. The result
 * is the difference between two series of runs, with U and 2U copies, so the reads cancel out.
 * The code runs in a child process, with the caller's rights: it is not sandboxed.
 *
 *                                    x86-64                   arm64
 *   The middle of an area each       R14, RDI, RSI, RBP, RSP  X14, X0, X1, X29, SP
 *   Taken by a loop                  R15                      X15
 *   Taken by HWT_BENCH_NO_MEM        R8 to R13                X8 to X13
 *
 * The areas start zeroed, and have 1 MiB each. Other general registers start at 0. R14 or X14 is
 * 0x2000000000 if that address is free, so that a breakpoint can be aimed at its area; see
 * hwt_bench_get_address(). Vector registers start with zeros.
 *
 * ".quad 0xF0B513B1C2813F04" pauses counting, and ".quad 0xE0B513B1C2813F04" resumes it. Their
 * own cost cancels if each is passed once in a copy.
 *
 * The code is read-only, and must not fork. Its standard input and output are /dev/null.
 */
#ifndef HWTALLY_BENCH_H
#define HWTALLY_BENCH_H

#include <hwtally/hwtally.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/** A snippet, and how to measure it. All that is set stays so from one run to the next. */
struct hwt_bench;

/** The pieces of a snippet. Each starts empty. */
enum hwt_bench_piece {
	HWT_BENCH_CODE, /**< What is measured. */
	HWT_BENCH_INIT, /**< Before the first read, in every run. */
	HWT_BENCH_LATE_INIT, /**< After the first read, outside the loop. */
	HWT_BENCH_ONE_TIME_INIT, /**< Once. Only its effects on memory survive. */
};

enum hwt_bench_form {
	/** For GNU as, in Intel syntax on x86-64. "|n" is a NOP of n bytes; "n*|x|" repeats x. */
	HWT_BENCH_ASSEMBLY,
	HWT_BENCH_BYTES, /**< Machine code. */
	HWT_BENCH_OBJECT, /**< An ELF object file, whose .text needs no relocation. */
};

enum hwt_bench_aggregate {
	HWT_BENCH_AVG, /**< The mean, without the lowest and the highest fifth. */
	HWT_BENCH_MEDIAN,
	HWT_BENCH_MIN,
	HWT_BENCH_MAX,
};

/** The parameters that are numbers, with their defaults. A switch is 0 or 1, and starts at 0. */
enum hwt_bench_number {
	HWT_BENCH_MEASUREMENTS, /**< Recorded runs in a series: 10. */
	HWT_BENCH_WARM_UP_COUNT, /**< Discarded runs before each series: 5. */
	HWT_BENCH_INITIAL_WARM_UP_COUNT, /**< Discarded runs at the start: 0. */
	HWT_BENCH_UNROLL_COUNT, /**< U: 1000. Estimates keep to one that was set; -1 unsets it. */
	HWT_BENCH_LOOP_COUNT, /**< Iterations of a loop around the copies: 0, for no loop. */
	HWT_BENCH_ALIGNMENT_OFFSET, /**< Of the first copy, from a multiple of 64 bytes: 0. */
	HWT_BENCH_AGGREGATE, /**< An enum hwt_bench_aggregate: HWT_BENCH_AVG. */
	HWT_BENCH_CPU, /**< Where to run: -1, for the CPU that the caller is on. */
	HWT_BENCH_USER_MODE, /**< Count it, for events that name no level: 1. */
	HWT_BENCH_KERNEL_MODE, /**< Likewise: 0. */
	HWT_BENCH_MEMORY_SIZE, /**< Of the area at R14, in bytes: 1 MiB, which is the least. */
	HWT_BENCH_TIMEOUT_MS, /**< For hwt_bench_run(): 10000. 0 is none. */
	/** Switch: RDTSC, instructions, core and reference cycles. Implied if nothing is chosen. */
	HWT_BENCH_FIXED_COUNTERS,
	HWT_BENCH_RANGE, /**< Switch: counted readings get bounds, from the extreme runs. */
	HWT_BENCH_BASIC_MODE, /**< Switch: the series have no copy and U copies. */
	HWT_BENCH_NO_MEM, /**< Switch: the reads touch no memory. */
	HWT_BENCH_NO_NORMALIZATION, /**< Switch: do not divide by the number of copies. */
	HWT_BENCH_DRAIN_FRONT_END, /**< Switch: do so after init, late init and the code. */
	HWT_BENCH_REMOVE_EMPTY_EVENTS, /**< Switch: leave out readings that round to 0.00. */
	HWT_BENCH_ALLOW_MSR_WRITES, /**< Switch: an MSR config may write registers. */
	HWT_BENCH_CODE_OFFSET, /**< Bytes that are skipped before all the code of a run: 0. */
	HWT_BENCH_MEMORY_FROM_START, /**< Switch: R14 points to the start of its area. */
	/**
	 * 1: the copies start with the general registers as the last run left them, so that a
	 * pointer chase goes on. The inits set them for the first run only. They are kept in the
	 * last 256 bytes of the stack's area. 0: each run starts anew. -1, the default: 1 if there
	 * is a one-time init and an enlarged area, no unroll or loop count is set, and the snippet
	 * does not crash that way; the frame then has a remark.
	 */
	HWT_BENCH_KEEP_REGISTERS,
	/**
	 * Switch: run in ring 0 without interrupts, by the module hwtally_bench, and count kernel
	 * mode. A snippet can then destroy the machine's data: see docs/guides/bench-kernel.md.
	 */
	HWT_BENCH_RING_0,
	/**
	 * Switch: the areas keep their contents and physical pages from one hwt_bench_run() to the
	 * next, even across hwt_bench_reset(). They are mapped in the caller, with R14 at
	 * 0x3000000000, until a run has another size, start or ring, or lacks this switch.
	 */
	HWT_BENCH_KEEP_MEMORY,
};

/** The parameters that are texts. Each starts as NULL. */
enum hwt_bench_text {
	HWT_BENCH_NAME, /**< The readings' HWT_LABEL_BENCHMARK. */
	HWT_BENCH_ASSEMBLER, /**< The program. NULL means $AS, or else "as". */
	HWT_BENCH_CONFIG, /**< Events in nanoBench's lines: "A3.04.CMSK=4 STALLS_TOTAL". */
	HWT_BENCH_MSR_CONFIG, /**< Registers in nanoBench's lines: "msr_E8 APERF". */
	HWT_BENCH_MSR_DEVICE, /**< A file to use in place of /dev/cpu/N/msr. */
	HWT_BENCH_PARAMETER, /**< The readings' HWT_LABEL_PARAMETER, such as "size=4096". */
};

int hwt_bench_new(struct hwt_bench **bench);

/** Sets a piece to a copy of the @size bytes at @data. Assembly needs no final NUL. */
int hwt_bench_set_code(struct hwt_bench *bench, enum hwt_bench_piece piece,
		       enum hwt_bench_form form, const void *data, size_t size);

/** The same with the contents of a file, which is read now. */
int hwt_bench_load_code(struct hwt_bench *bench, enum hwt_bench_piece piece,
			enum hwt_bench_form form, const char *path);

/**
 * Assembles now, and gives the machine code of @piece. It is valid until that piece or the
 * assembler is next set.
 */
int hwt_bench_get_code(struct hwt_bench *bench, enum hwt_bench_piece piece, const void **bytes,
		       size_t *size);

/** Fails with -ERANGE, and keeps the old value, if the parameter cannot be @value. */
int hwt_bench_set_number(struct hwt_bench *bench, enum hwt_bench_number which, int64_t value);

int hwt_bench_get_number(const struct hwt_bench *bench, enum hwt_bench_number which,
			 int64_t *value);

/**
 * The address that the register @name will hold at the start of a run, with the parameters as they
 * are now. @name is one of the five that point to an area, such as "r14", in either case.
 */
int hwt_bench_get_address(struct hwt_bench *bench, const char *name, uint64_t *address);

/** Copies @text, which may be NULL. A config is checked now; after a failure the old one stays. */
int hwt_bench_set_text(struct hwt_bench *bench, enum hwt_bench_text which, const char *text);

/** The same with the contents of a file, which is read now. It is meant for the configs. */
int hwt_bench_load_text(struct hwt_bench *bench, enum hwt_bench_text which, const char *path);

/** Also measures these events and metrics; NULL for none. They must outlive their use here. */
void hwt_bench_set_events(struct hwt_bench *bench, struct hwt_events *events);

/** @log gets a line for each counter that is opened and each series of runs. It may be NULL. */
void hwt_bench_set_log(struct hwt_bench *bench, void (*log)(void *data, const char *line),
		       void *data);

/** While @fd is readable, hwt_bench_run() ends the snippet and fails with -EINTR. -1 is none. */
void hwt_bench_set_interrupt_fd(struct hwt_bench *bench, int fd);

/**
 * Assembles and measures. The readings are in this order: the fixed counters, the config, the
 * events and metrics, the MSR config. What cannot be counted is no failure, but a reading that
 * says why. Without a PMU, "Core cycles" is HWT_STATUS_ESTIMATED or HWT_STATUS_CONTENDED, and has
 * bounds. The frame is valid until the handle is next run, reset or freed.
 *
 * Fails with -ENOEXEC if a piece cannot be assembled, -EFAULT if the snippet crashes or exits,
 * -ETIMEDOUT if it does not end, and -E2BIG if it would not fit the memory. HWT_BENCH_RING_0
 * adds -ENODEV if the module is not loaded, -EPERM if it refuses, and -ENOTSUP on arm64.
 */
int hwt_bench_run(struct hwt_bench *bench, const struct hwt_frame **frame);

/** Makes the handle as it was when new. */
void hwt_bench_reset(struct hwt_bench *bench);

void hwt_bench_free(struct hwt_bench *bench);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* HWTALLY_BENCH_H */
