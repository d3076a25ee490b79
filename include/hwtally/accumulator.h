/* SPDX-License-Identifier: MIT */
/*
 * Selects and combines the readings of frames, live or saved: over time, CPUs, tasks, runs or
 * the ranks of a job. docs/guides/report.md has the details. The rules of <hwtally/hwtally.h> hold.
 *
 * A reading's kind decides how it is combined. Counts are added. Clocks are added over time, but
 * not over CPUs, tasks or hosts. Levels, such as temperatures, are averaged over time, separately
 * for each CPU or sensor. Ratios are computed again from the sums if possible, and are otherwise
 * averaged over time and marked as estimated. A sum that lacks a part is partial. If frames of one
 * run overlap, such as a total and its intervals, the time that they share is added only once.
 */
#ifndef HWTALLY_ACCUMULATOR_H
#define HWTALLY_ACCUMULATOR_H

#include <hwtally/hwtally.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct hwt_accumulator;
struct hwt_reader;

/** How several frames are combined. */
enum hwt_accumulator_mode {
	HWT_ACCUMULATE_TOTAL, /**< One sum of them all, or with `bin_ns` one for each bin. */
	HWT_ACCUMULATE_FRAMES, /**< Each has its own result. */
	HWT_ACCUMULATE_MEAN, /**< Each is a run. Readings get their mean and standard deviation. */
	/** As FRAMES, unless readings are grouped and are totals or from several files. */
	HWT_ACCUMULATE_AUTO,
};

enum hwt_accumulator_flag {
	/** Add up the counts that agree in the labels of `by`. Otherwise rows stay apart. */
	HWT_ACCUMULATOR_GROUP = 1 << 0,
	/**
	 * Add up each rank's frames, which must come together, and give the sum, min, mean, max and
	 * imbalance over the ranks, by HWT_LABEL_STATISTIC.
	 */
	HWT_ACCUMULATOR_RANKS = 1 << 1,
	/** Readings get the host of their file. If the first frame has a rank, it implies RANKS. */
	HWT_ACCUMULATOR_SEVERAL_FILES = 1 << 2,
	/** SEVERAL_FILES does not imply RANKS. Neither does it if `by` has the host or the rank. */
	HWT_ACCUMULATOR_EACH_RANK = 1 << 3,
	/** The runs of benchmarks get no results of their own, but their medians at the end. */
	HWT_ACCUMULATOR_MEDIANS = 1 << 4,
	/** `from_ns` or `to_ns` is on the wall clock, and not since the measurement began. */
	HWT_ACCUMULATOR_FROM_UNIX_TIME = 1 << 5,
	HWT_ACCUMULATOR_TO_UNIX_TIME = 1 << 6,
	/**
	 * If there were frequencies, the last result has no readings, but a finding for each run on
	 * each host: whether it was throttled. These replace the frames' own.
	 */
	HWT_ACCUMULATOR_THROTTLING = 1 << 7,
};

struct hwt_accumulator_options {
	size_t size;
	enum hwt_accumulator_mode mode;
	uint32_t flags; /**< Of enum hwt_accumulator_flag. */
	/** HWT_BY() of labels. A core implies its die and package, and a tid its pid and comm. */
	uint64_t by;
	/** Bins start at multiples of this on the wall clock. Intervals go by their midpoint. */
	uint64_t bin_ns;
	/** Only the spans whose middle is at or after this. */
	uint64_t from_ns;
	/** Only those whose middle is before this. */
	uint64_t to_ns;
	/** Only the readings that meet all of these: "comm=java*", "cpu=0,1" or "rank!=0". */
	const char *const *conditions;
	size_t condition_count;
	/** Only the results that one of these lists names, and `metrics`: "cycles,inst*". */
	const char *const *names;
	size_t name_count;
	/** Metrics and groups of metrics to compute from the sums: "ipc,TopdownL1". */
	const char *metrics;
	/** Defines those metrics, and must outlive the accumulator. NULL: this machine's. */
	struct hwt_events *events;
	/** The job had at least this many ranks. It implies HWT_ACCUMULATOR_RANKS. */
	uint64_t ranks;
};

int hwt_accumulator_new(const struct hwt_accumulator_options *options,
			struct hwt_accumulator **accumulator);

/**
 * Adds @frame. Returns 1 if it has a result of its own, which one call of hwt_accumulator_next()
 * then gives, and which is valid no longer than @frame. Otherwise it returns 0, and keeps nothing
 * that belongs to @frame.
 *
 * @reader is the one that has just given the frame, or NULL. It supplies the host and the rank, and
 * the damaged lines, which make sums partial. At the end of its file, add a NULL @frame with it.
 *
 * Fails with -EEXIST if the frame is left out, for example for a duplicate rank. You may go on.
 * After -ENOMEM the sums are lost, and hwt_accumulator_next() fails in place of giving them.
 */
int hwt_accumulator_add(struct hwt_accumulator *accumulator, const struct hwt_frame *frame,
			const struct hwt_reader *reader);

/**
 * Returns 1 and the next result, which is valid until the next call of either function, or 0 after
 * the last. A frame that is added after the sums were read starts new ones. If ranks are missing,
 * each result has the remark "ranks_missing".
 */
int hwt_accumulator_next(struct hwt_accumulator *accumulator, const struct hwt_frame **frame);

void hwt_accumulator_free(struct hwt_accumulator *accumulator);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* HWTALLY_ACCUMULATOR_H */
