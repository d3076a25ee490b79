/* SPDX-License-Identifier: MIT */
/*
 * Reads saved results as frames: hwtally's JSON Lines and CSV, perf stat's output and hyperfine's
 * JSON. The format is detected from the contents. docs/guides/report.md has the details. The rules
 * of <hwtally/hwtally.h> hold.
 */
#ifndef HWTALLY_READER_H
#define HWTALLY_READER_H

#include <hwtally/hwtally.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/** An open file. Its memory grows with the largest frame and with the distinct texts. */
struct hwt_reader;

struct hwt_meta;

/** A field of a record that is not a reading. */
struct hwt_saved_field {
	const char *name;
	const char *value; /**< NULL for null. */
	int is_text; /**< Otherwise it is a number, "true" or "false", as JSON spells them. */
};

struct hwt_reader_options {
	size_t size;
	/**
	 * Is given each record that is neither a reading nor meta, such as a "verdict", in its turn
	 * among the frames. The texts last until it returns 0, or a negative errno, which is passed
	 * on. Without it, such records are skipped.
	 */
	int (*record)(void *data, const char *type, const struct hwt_saved_field *fields,
		      size_t count);
	void *record_data;
	int fd; /**< Is read, and left open, if there is no path. */
};

/** Opens @path, in which "-" means standard input. Nothing is read yet. */
int hwt_reader_open(const char *path, const struct hwt_reader_options *options,
		    struct hwt_reader **reader);

/**
 * Returns 1 and the next @frame, or 0 at the end. The frame is valid until the next call, and its
 * texts until the reader is closed. Times that the file does not give are 0. Runs that were
 * appended to one file differ in their `run`; totals of one run overlap.
 *
 * Fails with -EBADMSG and "NAME:LINE: ..." for a damaged line, after which the next call goes on.
 * It also goes on after -EINTR, from a signal handler without SA_RESTART, and after -EAGAIN, from a
 * nonblocking descriptor. Nothing is lost by either.
 *
 * Fails permanently with -ENODATA if the file is empty or in another format, and with -EPROTO if it
 * is of a newer schema.
 */
int hwt_reader_next(struct hwt_reader *reader, const struct hwt_frame **frame);

/** Where the last frame or record came from. */
struct hwt_reader_info {
	size_t size; /**< Set by the caller. */
	const char *name; /**< Of the file, for messages: its path, or "standard input". */
	const struct hwt_meta *meta; /**< Never NULL. It changes with `measurement`. */
	uint64_t measurement; /**< Rises with each meta record, CSV header or heading of perf's. */
	uint32_t is_stream; /**< The frame is an interval, or a total of intervals. */
};

int hwt_reader_get_info(const struct hwt_reader *reader, struct hwt_reader_info *info);

void hwt_reader_close(struct hwt_reader *reader);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* HWTALLY_READER_H */
