/* SPDX-License-Identifier: MIT */
/*
 * A file of saved results as a stream of frames: our JSON Lines and CSV, and perf's -x and -j.
 * The contents show the format. Memory grows with one frame and with the distinct texts.
 */
#pragma once

#include "base/line_reader.h"
#include "format/record.h"
#include "frame/frame.h"
#include "input/pool.h"
#include "input/split.h"

enum {
	SAVED_SCHEMA = 1,
	SAVED_MOST_READINGS = 1 << 20, /* that are held at once */
};

enum saved_item {
	SAVED_END,
	SAVED_FRAME, /* in `frame`, whose unix_ns and elapsed.ns are 0 if they are unknown */
	SAVED_RECORD, /* one that is neither a reading nor meta, in `members` */
};

/* What the last meta record said. What is unknown is 0 or NULL. */
struct saved_meta {
	const char *command;
	const char *host;
	const char *kernel;
	const char *cpu_model;
	string_vec argv;
	uint64_t started_unix_ns;
	struct job_rank rank;
	size_t number; /* it rises with each measurement of the file */
};

/* One line's reading, with what it says of its frame. */
struct saved_row {
	struct hwt_reading reading;
	enum hwt_span span;
	uint64_t time_ns;
	uint64_t unix_ns;
	bool in_stream;
	const char *remark;
};

/* The last header of a CSV. */
struct saved_header {
	char separator[2];
	char mark; /* of decimals */
	string_vec names;
	int_vec fields; /* for each column, an enum record_field or -1 */
	size_t rows;
	bool has_short_rows;
	bool is_padded; /* spaces follow the separators, and so are no part of a text */
};

struct saved_perf {
	char separator[8];
	uint64_t time_ns; /* of the last interval */
	uint64_t before_ns; /* of the one before it */
	struct idmap seen; /* how often the frame has had each name in each place */
	struct idmap indices;
};

struct saved_file {
	const char *name; /* the path, or "standard input" */
	struct saved_meta meta;
	struct hwt_frame frame; /* the caller may change it; its texts are the pool's */
	bool in_stream; /* the frame is an interval, or the total of intervals */
	member_vec members;

	struct pool *pool;
	struct line_reader reader;
	struct text line; /* a copy, to be taken apart */
	cell_vec cells;
	struct listing_column columns[RECORD_FIELD_COUNT];
	struct saved_header header;
	struct saved_perf perf;
	struct idmap natures; /* by the address of a name */
	struct saved_row first; /* of the frame */
	bool is_line_due; /* the last line ended a frame, and is to be read again */
	bool is_frame_given;
	bool is_recognised;
	size_t strange_line; /* the first of those before anything was recognised */
	size_t strange_count;
};

/* @path and @pool must outlive the file. "-" is standard input. Close it after a failure too. */
int saved_open(struct saved_file *file, const char *path, struct pool *pool);

/*
 * Returns an enum saved_item. Fails with -EBADMSG and "NAME:LINE: ..." for a damaged line, after
 * which the next call goes on; with -ENODATA if the file is in no known format; and with -EPROTO
 * for a newer schema.
 */
int saved_next(struct saved_file *file);

/* The labels by which a table should part the readings of @frame. */
label_set saved_split(const struct hwt_frame *frame);

void saved_close(struct saved_file *file);
