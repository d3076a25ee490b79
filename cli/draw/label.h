/* SPDX-License-Identifier: MIT */
/* The text on a chart. These functions add plain text, with control characters escaped. */
#pragma once

#include "draw/page.h"
#include "format/cell.h"

enum {
	LABEL_DIGITS = 6,
	LABEL_ALL_DIGITS = 15,
	LABEL_WIDTH = 48, /* of a name */
	LABEL_PARAGRAPH_WIDTH = 1000,
	LABEL_MOST_ITEMS = 50 /* facts, warnings, notes or markers */
};

#define LABEL_MISSING "missing"
#define LABEL_NO_DATA "No data."

/* Adds @string, which may be NULL, cut with "..." to at most @most columns. Returns its width. */
size_t label_add(struct text *text, const char *string, size_t most);

/* The width that label_add() would give. */
size_t label_width(const char *string, size_t most);

/* "1,204.5 ms", or "missing". @unit may be NULL. */
void label_add_value(struct text *text, double value, const char *unit);

/* The same, to the four digits that an estimate deserves. */
void label_add_rounded(struct text *text, double value, const char *unit);

/* "10 to 20 ms", with enough digits for the two to differ. */
void label_add_span(struct text *text, double from, double to, const char *unit);

/* "time (ms)" */
void label_add_axis(struct text *text, const struct chart_axis *axis);

/* Returns how many of @count @things are shown, and says in @omissions if that is not all. */
size_t label_limit(struct text *omissions, size_t count, size_t most, const char *things);

/* Starts another sentence. */
static inline struct text *label_sentence(struct text *text)
{
	text_add(text, text->length ? " " : "");
	return text;
}

/* Adds a sentence to @omissions if @group is above 1. */
void label_note_merged(struct text *omissions, size_t group, size_t count, const char *things,
		       enum chart_merge merge);
