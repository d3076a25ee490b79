/* SPDX-License-Identifier: MIT */
#include "format/format.h"

#include <string.h>

static const struct format *const library_formats[] = {
	LIBRARY_FORMATS(&FORMAT_OBJECT),
	&(const struct format){ .name = "markdown", .contents = FORMAT_COMPARISON },
	&(const struct format){ .name = "svg", .contents = FORMAT_TRACE_REPORT },
	&(const struct format){
		.name = "cfa", .contents = FORMAT_TRACE_POINTS, .is_one_value = true },
	&(const struct format){
		.name = "chrome", .contents = FORMAT_TRACE_POINTS, .is_one_value = true },
};

static const struct format *const *registered_formats;

void format_register(const struct format *const *formats)
{
	registered_formats = formats;
}

const struct format *format_at(unsigned int contents, size_t position)
{
	const size_t count = ARRAY_SIZE(library_formats);

	for (size_t i = 0; i < count || (registered_formats && registered_formats[i - count]);
	     i++) {
		const struct format *format =
			i < count ? library_formats[i] : registered_formats[i - count];

		if ((!contents || format->contents & contents) && !position--)
			return format;
	}
	return NULL;
}

int format_find(const char *name, unsigned int contents, const struct format **format)
{
	struct text names = { 0 };

	for (size_t i = 0; (*format = format_at(contents, i)); i++) {
		if (!strcmp((*format)->name, name))
			return 0;
	}
	for (size_t i = 0; format_at(contents, i); i++) {
		if (i)
			text_add(&names, format_at(contents, i + 1) ? ", " : " or ");
		text_add(&names, format_at(contents, i)->name);
	}
	error_describe("there is no format '%s' here; choose %s", name, text_string(&names));
	text_free(&names);
	return -EINVAL;
}
