/* SPDX-License-Identifier: MIT */
/* The registry of formats, and what a format implements. A format makes text and does no I/O. */
#pragma once

#include "base/text.h"
#include "format/listing.h"
#include "frame/frame.h"

/* What a format is given. */
struct write_buffer {
	struct text text; /* what the next write() takes */
	struct hwt_writer_options options;
	struct hwt_meta meta;
	const char *job; /* of a rank's meta record; or NULL */
	bool follows_contents; /* the heading is appended to a file that is not empty */
	char first_line[512]; /* of that file, if the format `has_header`; else "" */
	bool holds_snippets; /* a table may keep them until the close, to open with their finding */
	bool is_terminal;
	bool colour;
	size_t width; /* in columns */
	struct text remarks; /* of the current frame, as record_join_remarks() left them */
	struct text remark_codes;
	void *state; /* the format's own, zeroed at first */
};

static inline bool buffer_has_flag(const struct write_buffer *buffer, enum hwt_writer_flag flag)
{
	return buffer->options.flags & flag;
}

/* What a format can hold. A command offers the formats that hold what it writes. */
enum format_content {
	FORMAT_COUNTS = 1 << 0, /* stat, top, topdown and report */
	FORMAT_SENSORS = 1 << 1, /* freq and report */
	FORMAT_BENCHMARKS = 1 << 2,
	FORMAT_LISTINGS = 1 << 3, /* list, doctor and import */
	FORMAT_COMPARISON = 1 << 4,
	FORMAT_TRACE_POINTS = 1 << 5, /* trace merge */
	FORMAT_TRACE_REPORT = 1 << 6,

	FORMAT_READINGS = FORMAT_COUNTS | FORMAT_SENSORS | FORMAT_BENCHMARKS,
	FORMAT_RECORDS = FORMAT_READINGS | FORMAT_LISTINGS | FORMAT_COMPARISON |
			 FORMAT_TRACE_POINTS | FORMAT_TRACE_REPORT,
};

/*
 * A format that one command writes by itself, such as markdown, has only a name and contents.
 * The functions need not check what they add to the buffer: the writer does.
 */
struct format {
	const char *name;
	unsigned int contents; /* of enum format_content; 0 if --format does not offer it */
	bool for_people; /* it takes notes, colour and the terminal's width */
	bool shows_cpu_model; /* which is read from /proc only then */
	bool has_header; /* its first line names the columns of all the rows, as in CSV */
	bool is_one_value; /* such as a JSON array, to which nothing can be appended */
	size_t state_size;

	/* Called before the first frame of a file. */
	void (*heading)(struct write_buffer *buffer);
	int (*frame)(struct write_buffer *buffer, const struct hwt_frame *frame);
	/* Called at the close, after the last frame. */
	void (*ending)(struct write_buffer *buffer);

	/* @is_first says that nothing was written before it. */
	int (*listing)(struct write_buffer *buffer, const struct listing *listing, bool is_first);

	/*
	 * For a format that is one document, whose `frame` only collects. It is called at the
	 * close, and with `renews_document` after each frame of a stream, to replace the file.
	 */
	int (*document)(struct write_buffer *buffer);
	bool renews_document;

	void (*free_state)(void *state);
};

/* The library's formats, in the order of --help. The file of each defines NAME_format. */
#define LIBRARY_FORMATS(X)                                                                \
	X(table), X(jsonl), X(csv), X(prometheus), X(nanobench), X(coolr), X(perf_table), \
		X(perf_csv), X(perf_json)

#define FORMAT_OBJECT(name) name##_format
extern const struct format LIBRARY_FORMATS(FORMAT_OBJECT);

/* Adds the command's own @formats, which end with NULL, after the library's. */
void format_register(const struct format *const *formats);

/* The format at @position among those that hold any of @contents (0: all), or NULL past the end. */
const struct format *format_at(unsigned int contents, size_t position);

/* Fails with -EINVAL, and their names, if none of those is called @name. */
int format_find(const char *name, unsigned int contents, const struct format **format);
