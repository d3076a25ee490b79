/* SPDX-License-Identifier: MIT */
#include "shared_options.h"

#include <string.h>

#include "draw/page.h"
#include "format/format.h"

/* Each list is at once the help, the error's remedy, and what is accepted. */
#define LISTING_FORMATS "table, jsonl or csv"
#define READING_FORMATS "table, jsonl, csv, prometheus or html"
#define SENSOR_FORMATS "table, jsonl, csv, prometheus, html or coolr"
#define BENCH_FORMATS "nanobench, table, jsonl, csv, prometheus or html"

static bool is_listed(const char *name, const char *list)
{
	for (size_t length; (length = strcspn(list, ", "));
	     list += length + strspn(list + length, ", ")) {
		if (strlen(name) == length && !strncmp(name, list, length))
			return strcmp(name, "or") != 0;
	}
	return false;
}

static int set_format(struct output_options *options, const char *name, const char *list)
{
	if (!is_listed(name, list))
		return error_set(EINVAL, "there is no format '%s' here; choose %s", name, list);
	if (strcmp(name, html_writer.name) != 0)
		return output_parse_format(name, &options->format);
	options->format = OUTPUT_HTML;
	options->writer = &html_writer;
	return 0;
}

#define OUTPUT_OPTION_TABLE(table, list)                                                          \
	static int table##_set_format(void *options, const char *name)                            \
	{                                                                                         \
		return set_format(options, name, list);                                           \
	}                                                                                         \
	const struct option table[] = {                                                           \
		{ "format", 0, "FORMAT", list, table##_set_format, 0 },                           \
		{ "output", 'o', "FILE",                                                          \
		  "write to FILE; %h, %p and %r are the host, pid and MPI rank", option_set_text, \
		  offsetof(struct output_options, path) },                                        \
		{ "append", 0, NULL, "add to FILE instead of replacing it", option_set_flag,      \
		  offsetof(struct output_options, append) },                                      \
		{ 0 },                                                                            \
	}

OUTPUT_OPTION_TABLE(output_option_table, READING_FORMATS);
OUTPUT_OPTION_TABLE(sensor_output_option_table, SENSOR_FORMATS);
OUTPUT_OPTION_TABLE(bench_output_option_table, BENCH_FORMATS);
OUTPUT_OPTION_TABLE(listing_output_option_table, LISTING_FORMATS);
