/* SPDX-License-Identifier: MIT */
/*
 * Traces: the points of Cforall's stat arrays and of recordings, as one stream in time order.
 *
 * Add paths to a merge, load it, then take its points. Input need not be sorted, and may be larger
 * than memory. Points of equal time come in the order of their files' names, then as in the file.
 */
#ifndef HWTALLY_TRACE_H
#define HWTALLY_TRACE_H

#include <hwtally/hwtally.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct hwt_merge;

/** This struct never grows. */
struct hwt_point {
	uint64_t time; /**< On the clock that hwt_merge_clock() names. */
	int64_t value;
	uint32_t source; /**< Who logged it: below hwt_merge_source_count(). */
	uint32_t series; /**< What it is a value of: below hwt_merge_series_count(). */
};

enum hwt_source_kind {
	HWT_SOURCE_STAT_ARRAY, /**< The file of one processor or cluster. */
	HWT_SOURCE_THREAD,
};

/** What the values of a series mean. */
enum hwt_series_kind {
	HWT_SERIES_STAT_ARRAY, /**< The file does not say. Named as its files begin: "Cluster". */
	HWT_SERIES_VALUE, /**< A program's trace points, under the name that it gave. */
	HWT_SERIES_MIGRATION, /**< "migration": the former CPU << 32 | the new CPU. */
	HWT_SERIES_SWITCH_IN, /**< "switch-in": the CPU. */
	HWT_SERIES_SWITCH_OUT, /**< "switch-out": the CPU, plus HWT_SWITCH_PREEMPTED. */
	HWT_SERIES_REGION, /**< A region, under its name: 1 at a begin, and 0 at an end. */
};

#define HWT_SWITCH_PREEMPTED (INT64_C(1) << 32)

enum hwt_clock {
	HWT_CLOCK_TICKS, /**< Of the processor's timestamp counter. */
	HWT_CLOCK_NS, /**< Nanoseconds of CLOCK_MONOTONIC. */
};

enum hwt_notice {
	HWT_NOTICE_NOTE, /**< Nothing is known to be lost: a file was skipped, for example. */
	HWT_NOTICE_DAMAGE, /**< A line or a block was left out. */
};

struct hwt_merge_options {
	size_t size;
	/** The rate of stat arrays' ticks. Merging them with recordings needs it. */
	uint64_t tsc_hz;
	/** For unlinked files, about 8 bytes a point. Default: $TMPDIR, or else /tmp. */
	const char *temporary_folder;
	/** Gets each notice as one line, such as "FILE:LINE: cause". */
	void (*notice)(void *data, enum hwt_notice kind, const char *message);
	/** Called now and then while loading, with the bytes of input read and in all. */
	void (*progress)(void *data, uint64_t done, uint64_t total);
	void *data;
	/** While this descriptor is readable, hwt_merge_load() fails with -EINTR. */
	const int *interrupt_fd;
};

int hwt_merge_new(const struct hwt_merge_options *options, struct hwt_merge **merge);

/**
 * Adds a file, or the recordings and `*0x<hex>.data` files that lie directly in a directory. A file
 * that is added twice counts once.
 */
int hwt_merge_add(struct hwt_merge *merge, const char *path);

/**
 * Keeps only the series whose name matches the glob @pattern, or that of another call. A stat
 * array is also matched by its file's name and by its id. A pattern that matches nothing makes
 * hwt_merge_load() fail.
 */
int hwt_merge_select(struct hwt_merge *merge, const char *pattern);

/**
 * Reads all input, once, with one file open at a time. Damaged input is skipped. Fails with -ENOENT
 * if there is no file. After a failure, the merge can only be freed. The functions below need a
 * loaded merge.
 */
int hwt_merge_load(struct hwt_merge *merge);

/** Stores the next points. Returns how many, up to @capacity, and 0 after the last. */
int hwt_merge_next(struct hwt_merge *merge, struct hwt_point *points, size_t capacity);

/** Starts again, with the points from @from to @to, both included. 0 and UINT64_MAX give all. */
int hwt_merge_rewind(struct hwt_merge *merge, uint64_t from, uint64_t to);

void hwt_merge_free(struct hwt_merge *merge);

/** The path of the input file at @position, or NULL past the end. */
const char *hwt_merge_file(const struct hwt_merge *merge, size_t position);

/** The number of points in the selected series. */
uint64_t hwt_merge_size(const struct hwt_merge *merge);

/** The first and last time in any series, selected or not. -ENODATA if there is no point. */
int hwt_merge_span(const struct hwt_merge *merge, uint64_t *first, uint64_t *last);

/** How many damaged lines and blocks were left out. */
uint64_t hwt_merge_damaged(const struct hwt_merge *merge);

/** How many records the recordings say were lost while they were made. */
uint64_t hwt_merge_lost(const struct hwt_merge *merge);

/** Ticks if all input is stat arrays. Among recordings, their ticks are turned into nanoseconds. */
enum hwt_clock hwt_merge_clock(const struct hwt_merge *merge);

/** How many units of time make a second. 0 if that is unknown. */
uint64_t hwt_merge_clock_hz(const struct hwt_merge *merge);

/** Gets a time, and what the wall clock showed then. -ENODATA if no input says. */
int hwt_merge_anchor(const struct hwt_merge *merge, uint64_t *time, uint64_t *unix_ns);

/** One more than the highest CPU number of the recording machine. 0 if no input says. */
size_t hwt_merge_cpu_count(const struct hwt_merge *merge);

/**
 * Returns the HWT_LABEL_CORE, _DIE, _PACKAGE or _NODE of a CPU of that machine, or -ENODATA.
 * A core's number is unique only within its die and package.
 */
int hwt_merge_cpu_place(const struct hwt_merge *merge, int cpu, enum hwt_label label);

size_t hwt_merge_source_count(const struct hwt_merge *merge);

/** Returns an hwt_source_kind, or -EINVAL if there is no such source. */
int hwt_merge_source_kind(const struct hwt_merge *merge, uint32_t source);

/** In lower-case hexadecimal: the address in a stat array's name, or a thread's tid. Or NULL. */
const char *hwt_merge_source_id(const struct hwt_merge *merge, uint32_t source);

/** A stat array's file name without ".data", or a thread's last comm. Or NULL. */
const char *hwt_merge_source_name(const struct hwt_merge *merge, uint32_t source);

/** These return -ENODATA for a source that is no thread. */
int hwt_merge_source_pid(const struct hwt_merge *merge, uint32_t source);
int hwt_merge_source_tid(const struct hwt_merge *merge, uint32_t source);

/** A recorded thread's host, if it has a rank or the trace has several hosts. Or NULL. */
const char *hwt_merge_source_host(const struct hwt_merge *merge, uint32_t source);

/** Returns -ENODATA for a source that was not recorded under mpirun or srun. */
int hwt_merge_source_rank(const struct hwt_merge *merge, uint32_t source);

size_t hwt_merge_series_count(const struct hwt_merge *merge);

/** Returns an hwt_series_kind, or -EINVAL if there is no such series. */
int hwt_merge_series_kind(const struct hwt_merge *merge, uint32_t series);

/** NULL if there is no such series. */
const char *hwt_merge_series_name(const struct hwt_merge *merge, uint32_t series);

/** How many of the merge's points the series has: 0 if it is not selected. */
uint64_t hwt_merge_series_size(const struct hwt_merge *merge, uint32_t series);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* HWTALLY_TRACE_H */
