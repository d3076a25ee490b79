/* SPDX-License-Identifier: MIT */
/* Where frames go, and in which format. A writer never knows which command ran. */
#pragma once

#include "format/path.h"
#include "frame/frame.h"

enum output_format {
	OUTPUT_TABLE,
	OUTPUT_JSONL,
	OUTPUT_CSV,
	OUTPUT_PERF_CSV, /* -x */
	OUTPUT_PERF_JSON, /* -j */
	OUTPUT_NANOBENCH, /* "Name: 1.23" */
	OUTPUT_COOLR, /* sensors only */
	OUTPUT_PROMETHEUS,
	OUTPUT_HTML, /* its writer draws, and so is the caller's to give */
};

struct output_options {
	enum output_format format;
	const struct format *writer; /* of OUTPUT_HTML */
	const char *path; /* %h, %p and %r are the host, the pid and the MPI rank */
	int fd; /* used, and left open, if there is no path */
	bool append;
	bool stream; /* frames will come at intervals; a total among them is their summary */
	bool is_bulk; /* the frames are parts of one result, which replaces a file only at the close
		       */
	const char *separator; /* of OUTPUT_PERF_CSV */
	bool plain_digits; /* no thousands separators in the table */
	bool only_sensors; /* no frame will hold counts */
	bool lists_every_cpu; /* the table of sensors, however many there are */
	bool unmarked_summary; /* OUTPUT_PERF_CSV: no "summary" in place of the time */
	struct job_rank rank; /* if it is launched, every reading gets the labels host and rank */
	bool is_bystander; /* another rank of this host takes all the readings */
};

#define output_meta hwt_meta

struct output;

/* Parses a name that --format takes. */
int output_parse_format(const char *name, enum output_format *format);

/* Checks that the destination can be written, and changes nothing in it yet. */
int output_open(const struct output_options *options, struct output **output);

/* A stream's heading is written now; any other waits for its frame. */
int output_begin(struct output *output, const struct output_meta *meta);

/* Writes a frame with one write(). Once its buffer has grown, it allocates nothing. */
int output_frame(struct output *output, const struct hwt_frame *frame);

/* Opens the path again, after a log was rotated. */
int output_reopen(struct output *output);

/* After a failure: a format or a result that is one whole is not written, so an older file stays.
 */
void output_abandon(struct output *output);

/* Writes a format that is one whole, and frees the output. A file that existed is untouched if
 * nothing was written. */
int output_close(struct output *output);

/* Whether @fd is a terminal. If so, gets its @width where it has one, and whether to use @colour.
 */
bool output_probe_terminal(int fd, size_t *width, bool *colour);
