/* SPDX-License-Identifier: MIT */
/*
 * Writes frames in the formats of the hwtally command: a table for people, JSON Lines, CSV and
 * others. docs/reference/output.md describes them. The rules of <hwtally/hwtally.h> hold.
 */
#ifndef HWTALLY_WRITER_H
#define HWTALLY_WRITER_H

#include <hwtally/hwtally.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

enum hwt_meta_flag {
	/** It was read from a file, so what it lacks is unknown, and is not filled in. */
	HWT_META_SAVED = 1 << 0,
	/** `rank`, `ranks` and `local_rank` are set. */
	HWT_META_HAS_RANK = 1 << 1,
};

/**
 * What was measured, where and when: the meta record of JSON Lines. A writer fills in the host, the
 * kernel, the CPU model and the start, where they are zero, from this machine and the present time.
 */
struct hwt_meta {
	size_t size;
	/** What measured: "stat", or by default "library". "bench" selects its own table. */
	const char *command;
	const char *subject; /**< For titles, and not saved: "'make -j8'", "all CPUs". */
	const char *const *argv; /**< The workload, ending with NULL; or NULL. */
	const char *host;
	const char *kernel;
	const char *cpu_model;
	uint64_t started_unix_ns;
	uint32_t flags; /**< Of enum hwt_meta_flag. */
	int32_t rank; /**< In a parallel job, from 0. */
	int32_t ranks; /**< How many the job has; 0 if that is unknown. */
	int32_t local_rank; /**< Among the ranks of its host; -1 if that is unknown. */
};

/** A format, and the file or function that takes it. */
struct hwt_writer;

enum hwt_writer_flag {
	/** Add to the file. Otherwise the first write replaces it. */
	HWT_WRITER_APPEND = 1 << 0,
	/** Frames will come at intervals. A total among them is marked as their summary. */
	HWT_WRITER_STREAM = 1 << 1,
	/** The frames are one result, and replace the file only at the close. Not for `write`. */
	HWT_WRITER_ATOMIC = 1 << 2,
	/**
	 * Under mpirun or srun, put the rank in the meta record, label each reading with the host
	 * and the rank, and refuse a path that other ranks would replace.
	 */
	HWT_WRITER_RANK = 1 << 3,
	/** Leave out of an interval the threads and processes whose counts are all 0. */
	HWT_WRITER_DROP_IDLE = 1 << 4,
	/** The frames will hold sensors and no counts. A heading before any frame needs this. */
	HWT_WRITER_ONLY_SENSORS = 1 << 5,
	/** "table" and "perf": no thousands separators. */
	HWT_WRITER_PLAIN_DIGITS = 1 << 6,
	/** "table": a line of sensors for each CPU, even if there are more than 32. */
	HWT_WRITER_ALL_CPUS = 1 << 7,
	/** "perf-csv": a stream's total has no "summary" in place of the time. */
	HWT_WRITER_NO_CSV_SUMMARY = 1 << 8,
	/** "nanobench": add "[low;high]" to each value that has bounds. */
	HWT_WRITER_BOUNDS = 1 << 9,
	/** "table": show the nodes of a top-down tree that are under their thresholds too. */
	HWT_WRITER_ALL_NODES = 1 << 10,
	/** perf's layouts: a column for each metric and ratio, and no counts. */
	HWT_WRITER_METRIC_ONLY = 1 << 11,
	/** "perf": the frame of a numbered run gives only a line of times, below the runs' mean. */
	HWT_WRITER_RUN_TABLE = 1 << 12,
	/** "table" and "perf": each interval clears the terminal, and has the headings again. */
	HWT_WRITER_CLEAR = 1 << 13,
	/** perf's layouts: an event that names no mode gains ":u", as for an ordinary user of perf.
	 */
	HWT_WRITER_USER_SUFFIX = 1 << 14,
};

/** The text goes to the first of these that is set: `write`, `path`, `fd`; else standard output. */
struct hwt_writer_options {
	size_t size;
	/**
	 * "table" (the default), "jsonl", "csv", "prometheus", "perf" (perf stat's table),
	 * "perf-csv" (perf stat -x), "perf-json" (perf stat -j), "nanobench" or "coolr".
	 */
	const char *format;
	/** Is given whole lines, without a final NUL. It returns 0, or a negative errno. */
	int (*write)(void *data, const char *bytes, size_t length);
	void *write_data;
	const char *path; /**< %h, %p and %r are the host, the pid and the MPI rank; %% is "%". */
	int32_t fd; /**< It is left open. 0, the default, means standard output. */
	uint32_t width; /**< Of a table, in columns. 0: the terminal's, or else 80. */
	uint64_t flags; /**< Of enum hwt_writer_flag. */
	const char *separator; /**< Between the fields of "perf-csv". The default is ",". */
	/**
	 * Sorts threads and processes by "pid", "tid", "comm", or an event or a metric, the largest
	 * value first. "" means the first event.
	 */
	const char *sort_key;
	const struct hwt_meta *meta;
	const char *procfs; /**< Read the CPU model from this in place of /proc. */
};

/**
 * Checks that the destination can be written, and changes nothing in it yet. The options and their
 * texts are copied. A program that wants -EPIPE and -EFBIG in place of SIGPIPE and SIGXFSZ blocks
 * or ignores those signals.
 */
int hwt_writer_open(const struct hwt_writer_options *options, struct hwt_writer **writer);

/**
 * Writes a stream's heading now, if that is still to come. Otherwise the first frame writes it.
 * A @subject that is not NULL replaces the meta record's, for the frames that follow.
 */
int hwt_writer_begin(struct hwt_writer *writer, const char *subject);

/**
 * Writes a frame with one write(). Fails with -ENOENT if the frame has threads or processes, and
 * no event by the name of `sort_key`, and with -EINVAL if "coolr" is given counts.
 *
 * From the second live measurement on, each gets a `run` of its own, so that their sum is right.
 * Write the totals of each together: those that alternate get the remark "runs_ambiguous".
 */
int hwt_writer_write(struct hwt_writer *writer, const struct hwt_frame *frame);

struct hwt_saved_field;

/**
 * Passes on a record that is not a reading, as a reader gives it: a "verdict" of hwtally compare.
 * Such records are written after all the frames, at the close. Only "table", "jsonl" and "csv" hold
 * them; another format fails with -EINVAL.
 */
int hwt_writer_add_record(struct hwt_writer *writer, const char *type,
			  const struct hwt_saved_field *fields, size_t count);

/** Opens the path again, after a log was rotated. A new file gets the heading again. */
int hwt_writer_reopen(struct hwt_writer *writer);

/**
 * Writes what was held back, as by "prometheus" and HWT_WRITER_ATOMIC, and frees the writer. With a
 * nonzero @abandon, as after a failure, that is dropped, so an older file stays as it was. It is
 * always dropped in a forked child. A file to which nothing was written is untouched.
 */
int hwt_writer_close(struct hwt_writer *writer, int abandon);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* HWTALLY_WRITER_H */
