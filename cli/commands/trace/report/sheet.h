/* SPDX-License-Identifier: MIT */
/*
 * What a report is written on: records, which go out as they come, or a page of charts, which is
 * drawn at the end. A failure is remembered, so that a view adds freely and checks once.
 */
#pragma once

#include "commands/trace/report/settings.h"
#include "draw/page.h"
#include "format/bulk.h"
#include "format/format.h"
#include "format/listing.h"
#include "run/meta.h"

/* All kinds of record share these, so that CSV has one header. */
enum column {
	COLUMN_SERIES,
	COLUMN_SOURCE,
	COLUMN_PID,
	COLUMN_TID,
	COLUMN_COMM,
	COLUMN_BIN,
	COLUMN_TIME,
	COLUMN_ELAPSED,
	COLUMN_TIME_TICKS,
	COLUMN_ELAPSED_TICKS,
	COLUMN_CPU,
	COLUMN_FROM_CPU,
	COLUMN_TO_CPU,
	COLUMN_LOW,
	COLUMN_HIGH,
	COLUMN_NAME,
	COLUMN_COUNT,
	COLUMN_VALUE,
	COLUMN_MIN,
	COLUMN_MEAN,
	COLUMN_MAX,
	COLUMN_DENSITY,
	COLUMN_RUN_NS,
	COLUMN_BUSY,
	COLUMN_CROSS_CORE,
	COLUMN_CROSS_PACKAGE,
	COLUMN_CROSS_NODE,
	COLUMN_REASON,
	COLUMNS
};

struct sheet {
	const struct report_settings *settings;
	bool is_drawn;
	int err;
	struct bulk out;

	const struct format *writer;
	struct write_buffer page;
	bool has_records;
	struct meta_texts meta;
	struct listing listing;

	struct arena arena; /* whatever the charts borrow */
	const char *subtitle;
	VEC(struct page_fact) facts;
	string_vec warnings;
	string_vec notes;
	VEC(struct chart) charts;
};

/* Checks the destination, and changes nothing in it. It must be closed even after a failure. */
int sheet_open(struct sheet *sheet, const struct report_settings *settings);

/* Writes what is left unless @err is a failure, and frees the sheet. Returns the first failure. */
int sheet_close(struct sheet *sheet, int err);

/* Only for a sheet that is not drawn. */
int sheet_record(struct sheet *sheet, const char *kind, const struct field row[COLUMNS]);

/* What the reader must know to trust the numbers. */
void sheet_caveat(struct sheet *sheet, const char *caveat);

/* A caveat that goes to standard error too, unless the sheet is drawn beside it. */
void sheet_warn(struct sheet *sheet, const char *format, ...) PRINTF_LIKE(2, 3);

/* Only a drawn sheet shows these. */
int sheet_chart(struct sheet *sheet, const struct chart *chart);
void sheet_fact(struct sheet *sheet, const char *name, const char *value);
void sheet_note(struct sheet *sheet, const char *note);

/* These live as long as the sheet. Where memory runs out, an array is NULL and a text is "". */
void *sheet_array(struct sheet *sheet, size_t count, size_t size);
const char *sheet_text(struct sheet *sheet, const char *format, ...) PRINTF_LIKE(2, 3);
const char *sheet_count(struct sheet *sheet, uint64_t count); /* "1,204" */
const char *sheet_whole(struct sheet *sheet, int64_t value);
const char *sheet_number(struct sheet *sheet, double value); /* to four digits */
