/* SPDX-License-Identifier: MIT */
/* What saved_file.c asks of the reader of each format. */
#pragma once

#include "input/saved_file.h"

/* Each reader returns one of these, or an error whose message lacks the place. */
enum line_kind {
	LINE_NOTHING,
	LINE_READING, /* in the row */
	LINE_RECORD, /* in the file's members */
	LINE_START, /* of a new measurement, which the reader has not yet taken in */
};

/* What a name says of its readings. */
struct nature {
	bool is_known;
	enum role role;
	bool is_gauge; /* a sensor's level */
	bool is_meter; /* a sensor's sum */
};

/* Reads the file's members, which are a record of ours. */
int saved_read_members(struct saved_file *file, struct saved_row *row);
int saved_take_meta(struct saved_file *file);
int saved_check_schema(const char *text);

/* @fields has a text or NULL for each enum record_field. */
int saved_read_fields(struct saved_file *file, char *const *fields, char mark,
		      struct saved_row *row);

/* The enum record_field called @name, or -1. The search starts at @guess. */
int saved_find_field(const struct saved_file *file, const char *name, int guess);

/* Sets what no record says: the role, and whether it is a sensor's. */
int saved_infer(struct saved_file *file, struct hwt_reading *reading);

/* Returns 1 if the line is a header, which it then takes in. */
int saved_read_header(struct saved_file *file);
int saved_read_csv(struct saved_file *file, struct saved_row *row);

int saved_read_perf_cells(struct saved_file *file, struct saved_row *row);
int saved_read_perf_members(struct saved_file *file, struct saved_row *row);

/* Gives a row of perf's its index and its span's length, once it is known to join the frame. */
int saved_place_perf_row(struct saved_file *file, struct saved_row *row);

/* A fresh copy of the line from @skip on, or NULL without memory. */
char *saved_copy_line(struct saved_file *file, size_t skip);
