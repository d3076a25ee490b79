/* SPDX-License-Identifier: MIT */
/* A reading as a row of named fields: what JSON Lines and CSV both say. */
#pragma once

#include "format/listing.h"

/* Labels come last, so that a new one moves no column of the CSV. */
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
	RECORD_FIELD_COUNT = RECORD_FIRST_LABEL + LABEL_COUNT,
};

/* Returns a listing without rows that describes the record, and uses @columns. */
struct listing record_describe(struct listing_column columns[RECORD_FIELD_COUNT]);

void record_fill(struct field row[RECORD_FIELD_COUNT], const struct hwt_frame *frame,
		 const struct hwt_reading *reading, bool in_stream);
