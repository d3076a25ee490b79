/* SPDX-License-Identifier: MIT */
/* Hands frames and verdicts to the output, with the labels that a table has no column for. */
#pragma once

#include "input/saved_file.h"

enum {
	VERDICT_MOST_FIELDS = 48
};

/* Set `pool`, and zero the rest. */
struct printer {
	struct pool *pool;
	struct output *output;
	struct output_options options;
	struct output_meta meta;
	string_vec argv;
	bool has_begun;
	size_t printed; /* readings and verdicts */
	size_t missing; /* of those, how many had no value */
	label_set hidden; /* the labels that the title has told */

	struct hwt_frame part;
	struct text name;
	struct listing_column columns[VERDICT_MOST_FIELDS];
	struct listing verdicts;
};

/* The records say of their origin what @meta does. */
int printer_open(struct printer *printer, const struct output_options *options,
		 const struct saved_meta *meta, const char *subject);

/* These may reorder and rename the frame's readings. */
int printer_frame(struct printer *printer, struct hwt_frame *frame);
int printer_statistics(struct printer *printer, struct hwt_frame *frame);

/* Keeps a verdict for the end, where it does not part a CSV's readings from their header. */
int printer_keep_verdict(struct printer *printer, const member_vec *members, char mark);

/* Writes the verdicts unless @err is set, and frees the printer. Returns the first error. */
int printer_close(struct printer *printer, int err);
