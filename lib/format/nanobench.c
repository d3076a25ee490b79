/* SPDX-License-Identifier: MIT */
/*
 * nanoBench's lines: "Name: 1.23". Its users' scripts take every line with a colon for a result,
 * so a reading without a value has no line.
 */
#include <string.h>

#include "format/cell.h"
#include "format/escape.h"
#include "format/format.h"

static void add_reading(struct text *text, const struct hwt_reading *reading, bool shows_bounds)
{
	escape_plain(text, reading->name);
	text_add(text, ": ");
	cell_add_hundredths(text, reading->value);
	if (shows_bounds && reading->has_bounds) {
		text_add(text, " [");
		cell_add_hundredths(text, reading->low);
		text_add_char(text, ';');
		cell_add_hundredths(text, reading->high);
		text_add_char(text, ']');
	}
	text_add_char(text, '\n');
}

static void add_title(struct text *text, const char *title)
{
	text_add(text, "# ");
	while (*title) {
		size_t length = strcspn(title, ":");

		escape_plain_bytes(text, title, length);
		title += length;
		if (*title) {
			text_add(text, "\\x3a");
			title++;
		}
	}
	text_add_char(text, '\n');
}

/* A frame with a subject is one of many. An empty line marks its end. */
static int nanobench_frame(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	if (buffer->meta.subject)
		add_title(&buffer->text, buffer->meta.subject);
	vec_for_each(reading, &frame->readings) {
		if (reading_has_value(reading))
			add_reading(&buffer->text, reading,
				    buffer_has_flag(buffer, HWT_WRITER_BOUNDS));
	}
	if (buffer->meta.subject)
		text_add_char(&buffer->text, '\n');
	return 0;
}

const struct format nanobench_format = {
	.name = "nanobench",
	.contents = FORMAT_BENCHMARKS,
	.frame = nanobench_frame,
};
