/* SPDX-License-Identifier: MIT */
/* Records that are not readings, such as a list of events: named columns and rows of fields. */
#pragma once

#include "base/arena.h"
#include "format/field.h"
#include "format/output.h"

struct listing_column {
	const char *name; /* the field's name in JSON Lines and CSV; NULL for the table alone */
	const char *heading; /* in the table; NULL keeps the column out of it, and "" is no title */
};

/*
 * Set the first three members, and zero the rest. A table wraps its last column to the width of
 * the terminal, or to 80 columns, and a newline in that column starts a line. It leaves out a
 * column in which every field is absent, and has no line of headings if all of them are "".
 */
struct listing {
	const char *record; /* the kind of record: "event" */
	const struct listing_column *columns;
	size_t column_count;

	VEC(struct field) fields; /* row after row */
	struct arena texts;
};

/* Appends a row, which has one field for each column. Its texts are copied. */
int listing_add(struct listing *listing, const struct field *row);

/* Frees the rows, and leaves a listing that can be filled again. */
void listing_free(struct listing *listing);

/*
 * Writes all the rows with one write(). Call output_begin() first if JSON Lines are to start with
 * a meta record. perf's layouts have no listings.
 */
int output_listing(struct output *output, const struct listing *listing);

/* Writes a paragraph for people, wrapped like a listing. Only a table shows it. "" is a gap. */
int output_note(struct output *output, const char *note);
