/* SPDX-License-Identifier: MIT */
/* The words and numbers on a chart. What these functions add is plain text without controls. */
#pragma once

#include "base/text.h"
#include "draw/chart.h"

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

/* "10 to 20 ms", with the digits that tell the two apart. */
void label_add_span(struct text *text, double from, double to, const char *unit);

/* "12.5k", with the prefix that suits a value of @size. */
void label_add_prefixed(struct text *text, double value, double size, unsigned int digits);

/* "time (ms)" */
void label_add_axis(struct text *text, const struct chart_axis *axis);

/* Adds a sentence to @remarks if fewer than @count @things are @shown. */
void label_remark_cut(struct text *remarks, size_t shown, size_t count, const char *things);

/* Adds a sentence to @remarks if @group is above 1. */
void label_remark_merged(struct text *remarks, size_t group, size_t count, const char *things,
			 enum chart_merge merge);
