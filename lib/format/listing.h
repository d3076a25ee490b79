/* SPDX-License-Identifier: MIT */
/* Records that are not readings, such as a list of events: named columns and rows of fields. */
#pragma once

#include <math.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/text.h"
#include "base/vec.h"

enum field_type {
	FIELD_ABSENT, /* blank in a table and in CSV, left out of a JSON record */
	FIELD_TEXT,
	FIELD_WHOLE,
	FIELD_NUMBER,
	FIELD_BOOLEAN, /* "yes" or "no" in a table */
	FIELD_SIGNED,
	FIELD_RATIO, /* a number whose last digits would be noise */
	FIELD_SECONDS, /* whole nanoseconds, written as seconds */
	FIELD_NULL, /* like an absent field, but null in JSON */
};

/* A zeroed field is absent. */
struct field {
	enum field_type type;
	union {
		const char *text;
		uint64_t whole;
		int64_t integer; /* FIELD_SIGNED */
		double number;
		bool boolean;
	};
};

static inline struct field field_absent(void)
{
	return (struct field){ .type = FIELD_ABSENT };
}

/* A NULL @text is absent. */
static inline struct field field_text(const char *text)
{
	return (struct field){ .type = text ? FIELD_TEXT : FIELD_ABSENT, .text = text };
}

static inline struct field field_whole(uint64_t whole)
{
	return (struct field){ .type = FIELD_WHOLE, .whole = whole };
}

static inline struct field field_signed(int64_t integer)
{
	return (struct field){ .type = FIELD_SIGNED, .integer = integer };
}

static inline struct field field_seconds(uint64_t ns)
{
	return (struct field){ .type = FIELD_SECONDS, .whole = ns };
}

/* What is not finite is null. */
static inline struct field field_number(double number)
{
	return (struct field){ .type = isfinite(number) ? FIELD_NUMBER : FIELD_NULL,
			       .number = number };
}

/* What is not finite is absent. */
static inline struct field field_ratio(double ratio)
{
	return (struct field){ .type = isfinite(ratio) ? FIELD_RATIO : FIELD_ABSENT,
			       .number = ratio };
}

static inline struct field field_boolean(bool boolean)
{
	return (struct field){ .type = FIELD_BOOLEAN, .boolean = boolean };
}

/* Adds a number or a boolean as JSON and CSV both spell it, and nothing for any other field. */
void field_add_literal(struct text *text, const struct field *field);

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
	bool never_wraps; /* the last column is no prose, so a row stays one line */

	VEC(struct field) fields; /* row after row */
	struct arena texts;
};

/* Appends a row, which has one field for each column. Its texts are copied. */
int listing_add(struct listing *listing, const struct field *row);

/* Frees the rows, and leaves a listing that can be filled again. */
void listing_free(struct listing *listing);
