/* SPDX-License-Identifier: MIT */
/* One typed value of a record. */
#pragma once

#include <math.h>

#include "base/text.h"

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
