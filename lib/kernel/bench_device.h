/* SPDX-License-Identifier: MIT */
/*
 * The interface of /dev/hwtally_bench, which is private to the module and libhwtally.
 *
 * Each open file has an address space for ring 0. mmap() allocates zeroed memory, and maps it at
 * the same address there and in the caller, until munmap(). Its offset is an enum
 * hwtally_bench_mapping, in pages.
 */
#pragma once

#include <linux/ioctl.h>
#include <linux/types.h>

#define HWTALLY_BENCH_DEVICE "hwtally_bench"

enum hwtally_bench_mapping {
	HWTALLY_BENCH_DATA,
	HWTALLY_BENCH_CONTIGUOUS_DATA, /* physically; else the call fails with ENOMEM */
	HWTALLY_BENCH_CODE, /* read-only in ring 0, and executable there alone */
};

enum {
	HWTALLY_BENCH_MOST_CALLS = 2,
	/* What ended a run, unless it is the vector of an exception. */
	HWTALLY_BENCH_TIMED_OUT = 2, /* the vector of the NMI */
	HWTALLY_BENCH_RETURNED = 32,
};

struct hwtally_bench_run {
	__u64 entry; /* of a function without arguments, in HWTALLY_BENCH_CODE */
	__u32 calls; /* back to back */
	__u32 limit_ms; /* for them all; it is lowered to the module's longest_ms */

	/* The result. The addresses are 0 where they do not apply. */
	__u64 vector;
	__u64 instruction_address;
	__u64 fault_address;
};

/* Runs on the caller's CPU. Fails with ENXIO if no other CPU is online to enforce the limit. */
#define HWTALLY_BENCH_RUN _IOWR('h', 0xb0, struct hwtally_bench_run)
