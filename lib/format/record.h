/* SPDX-License-Identifier: MIT */
/* The records of JSON Lines and CSV: a reading as a row of fields, the meta record, and others. */
#pragma once

#include "format/format.h"

/* In the order of the CSV's columns, which never move: a new field or label goes at the end. */
enum record_field {
	RECORD_TIME,
	RECORD_ELAPSED,
	RECORD_UNIX_TIME,
	RECORD_SPAN,
	RECORD_INDEX,
	RECORD_NAME,
	RECORD_VALUE,
	RECORD_UNIT,
	RECORD_STATUS,
	RECORD_REASON,
	RECORD_SOURCE,
	RECORD_RAW,
	RECORD_ENABLED,
	RECORD_RUNNING,
	RECORD_RATE,
	RECORD_RUNS,
	RECORD_STDDEV,
	RECORD_LOW,
	RECORD_HIGH,
	RECORD_DERIVED,
	RECORD_DERIVED_UNIT,
	RECORD_REMARK,
	RECORD_FIRST_LABEL,
	RECORD_RUN = RECORD_FIRST_LABEL + HWT_LABEL_RANK + 1,
	RECORD_KIND,
	RECORD_ROLE,
	RECORD_START,
	RECORD_REMARK_CODES,
	RECORD_LATER_LABELS, /* those after HWT_LABEL_RANK */
	RECORD_TEXT = RECORD_LATER_LABELS + HWT_LABEL_FUNCTION - HWT_LABEL_RANK,
	RECORD_PARENT,
	RECORD_DEPTH,
	RECORD_ABOVE_THRESHOLD,
	RECORD_FIELD_COUNT,
};

_Static_assert(LABEL_COUNT == HWT_LABEL_FUNCTION + 1, "a new label needs a column at the end");

static inline size_t record_label_field(enum hwt_label label)
{
	return label <= HWT_LABEL_RANK ? RECORD_FIRST_LABEL + (size_t)label
				       : RECORD_LATER_LABELS + (size_t)(label - HWT_LABEL_RANK - 1);
}

/* Returns a listing without rows that describes the record, and uses @columns. */
struct listing record_describe(struct listing_column columns[RECORD_FIELD_COUNT]);

/* Fills all the fields but those of the remarks. */
void record_fill(struct field row[RECORD_FIELD_COUNT], const struct hwt_frame *frame,
		 const struct hwt_reading *reading, bool in_stream);

/* A `finding` record has a reading's columns, so that a CSV has one header. */
void record_fill_finding(struct field row[RECORD_FIELD_COUNT], const struct hwt_frame *frame,
			 const struct finding *finding);

/* Puts the remarks of @frame in the buffer's `remarks` and `remark_codes`, for the next call. */
int record_join_remarks(struct write_buffer *buffer, const struct hwt_frame *frame);

/* Fills all the fields. */
void record_fill_all(struct field row[RECORD_FIELD_COUNT], const struct write_buffer *buffer,
		     const struct hwt_frame *frame, const struct hwt_reading *reading);

/*
 * Fills in what @meta lacks, as a writer does, and moves its texts to @arena. The CPU model is read
 * only if @procfs is not NULL.
 */
int meta_complete(struct hwt_meta *meta, const char *procfs, struct arena *arena);

/* Adds perf's "# started on" line, if the text goes to a path. */
void meta_add_started(struct write_buffer *buffer);

enum {
	SAVED_RECORD_COLUMNS = 64
};

/* The records of hwt_writer_add_record(). All share one set of columns, so a CSV has one header. */
struct saved_records {
	struct listing listing; /* a row's first field is its type */
	struct listing_column *columns; /* in its arena, since most writers never need them */
};

int saved_records_add(struct saved_records *records, const char *type,
		      const struct hwt_saved_field *fields, size_t count, bool for_people);

/* Makes @listing borrow the rows of one type from *@next on, and advances that. */
bool saved_records_next(const struct saved_records *records, size_t *next, struct listing *listing);
