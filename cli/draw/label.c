/* SPDX-License-Identifier: MIT */
#include "draw/label.h"

#include <string.h>

#include "draw/scale.h"
#include "format/escape.h"

enum {
	DOTS = 3,
	MOST_BYTES_PER_COLUMN = 6 /* combining marks take bytes, but no column */
};

size_t label_add(struct text *text, const char *string, size_t most)
{
	size_t left = string ? strnlen(string, (most + 1) * MOST_BYTES_PER_COLUMN) : 0;
	size_t dots = at_most(DOTS, most);
	size_t cut = text->length;
	size_t cut_width = 0;
	size_t width = 0;

	while (left && width <= most) {
		size_t start = text->length;
		uint32_t code;
		size_t size = utf8_decode(string, left, &code);

		size += !size;
		escape_plain_bytes(text, string, size);
		width += utf8_width(text_string(text) + start, text->length - start);
		string += size;
		left -= size;
		if (width + dots <= most) {
			cut = text->length;
			cut_width = width;
		}
	}
	if (width <= most && !(string && *string))
		return width;
	text_truncate(text, cut);
	text_add_repeated(text, '.', dots);
	return cut_width + dots;
}

size_t label_width(const char *string, size_t most)
{
	struct text text = { 0 };
	size_t width = label_add(&text, string, most);

	text_free(&text);
	return width;
}

static void add_number(struct text *text, double value, unsigned int digits, const char *unit)
{
	if (!isfinite(value)) {
		text_add(text, LABEL_MISSING);
		return;
	}
	cell_add_quantity(text, value, digits, NULL);
	text_add(text, unit && *unit ? " " : "");
	label_add(text, unit, LABEL_WIDTH);
}

void label_add_value(struct text *text, double value, const char *unit)
{
	add_number(text, value, LABEL_DIGITS, unit);
}

void label_add_rounded(struct text *text, double value, const char *unit)
{
	add_number(text, value, 4, unit);
}

void label_add_span(struct text *text, double from, double to, const char *unit)
{
	double resolution = (to - from) * 100;
	unsigned int digits = 4;

	for (; resolution < fabs(to) && digits < LABEL_ALL_DIGITS; digits++)
		resolution *= 10;
	add_number(text, from, digits, NULL);
	text_add(text, " to ");
	add_number(text, to, digits, unit);
}

void label_add_axis(struct text *text, const struct chart_axis *axis)
{
	bool has_label = label_add(text, axis->label, LABEL_WIDTH);

	if (axis->unit && *axis->unit) {
		text_add(text, has_label ? " (" : "");
		label_add(text, axis->unit, LABEL_WIDTH);
		text_add(text, has_label ? ")" : "");
	}
	if (axis->log)
		text_add(text, has_label || axis->unit ? ", log scale" : "log scale");
}

size_t label_limit(struct text *omissions, size_t count, size_t most, const char *things)
{
	if (count <= most)
		return count;
	text_printf(label_sentence(omissions), "Only the first %zu of ", most);
	label_add_value(omissions, (double)count, things);
	text_add(omissions, " are shown.");
	return most;
}

void label_note_merged(struct text *omissions, size_t group, size_t count, const char *things,
		       enum chart_merge merge)
{
	if (group < 2)
		return;
	text_add(label_sentence(omissions), "The ");
	label_add_value(omissions, (double)count, things);
	text_printf(omissions, " are %s in groups of %zu",
		    merge == CHART_SUM ? "summed" : "averaged", group);
	if (count % group)
		text_printf(omissions, " (the last has %zu)", count % group);
	text_add_char(omissions, '.');
}
