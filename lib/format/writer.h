/* SPDX-License-Identifier: MIT */
/* What a format has to provide, and what it is given. A writer makes text and does no I/O. */
#pragma once

#include "base/text.h"
#include "format/listing.h"

struct write_buffer {
	struct text text; /* what the next write() takes */
	struct output_options options;
	struct output_meta meta; /* its command is NULL before output_begin() */
	bool follows_contents; /* the heading is appended to a file that is not empty */
	bool is_terminal;
	bool colour;
	size_t width; /* in columns */
	void *state; /* the writer's own, zeroed at first */
};

/* Only `frame` is required. Memory that runs out while adding to the page is noticed later. */
struct writer {
	const char *name; /* for --format */
	bool for_people; /* it takes notes, colour and the terminal's width */
	size_t state_size;

	/* Called before the first frame of a file. */
	void (*heading)(struct write_buffer *page);
	int (*frame)(struct write_buffer *page, const struct hwt_frame *frame);

	/* @is_first says that nothing was written before it. */
	int (*listing)(struct write_buffer *page, const struct listing *listing, bool is_first);

	/*
	 * A format that is one whole has this, and its `frame` only takes notes. It is called at
	 * the close. If it `renews_document`, each frame of a stream replaces a file with a new
	 * one.
	 */
	int (*document)(struct write_buffer *page);
	bool renews_document;

	void (*free_state)(void *state);
};

extern const struct writer table_writer;
extern const struct writer jsonl_writer;
extern const struct writer csv_writer;
extern const struct writer perf_csv_writer;
extern const struct writer perf_json_writer;
extern const struct writer nanobench_writer;
extern const struct writer coolr_writer;
extern const struct writer prometheus_writer;
