/* SPDX-License-Identifier: MIT */
/* The former interface of the writer, until its last caller has moved to <hwtally/writer.h>. */
#include "format/output.h"

#include <string.h>

#include "format/format.h"
#include "format/writer.h"

struct output {
	struct hwt_writer *writer;
	bool is_abandoned;
};

static const char *const names[] = { "table",	  "jsonl", "csv",	 "perf-csv", "perf-json",
				     "nanobench", "coolr", "prometheus", "html" };

int output_parse_format(const char *name, enum output_format *format)
{
	const struct format *found;

	if (format_find(name, FORMAT_READINGS, &found))
		return -EINVAL;
	for (*format = 0; strcmp(names[*format], name) != 0;)
		++*format;
	return 0;
}

bool output_probe_terminal(int fd, size_t *width, bool *colour)
{
	return terminal_probe(fd, width, colour);
}

int output_open(const struct output_options *options, struct output **output)
{
	static const struct format *html[2];
	const struct hwt_meta meta = { .size = sizeof(meta), .flags = HWT_META_SAVED };
	const struct hwt_writer_options own = {
		.size = sizeof(own),
		.format = names[options->format],
		.path = options->is_bystander
				? rank_path_without_readings(&options->rank, options->path)
				: options->path,
		.fd = options->fd,
		.flags = HWT_WRITER_BOUNDS | (options->append ? HWT_WRITER_APPEND : 0U) |
			 (options->stream ? HWT_WRITER_STREAM : 0U) |
			 (options->is_bulk ? HWT_WRITER_ATOMIC : 0U) |
			 (options->rank.is_launched ? HWT_WRITER_RANK : 0U) |
			 (options->only_sensors ? HWT_WRITER_ONLY_SENSORS : 0U) |
			 (options->plain_digits ? HWT_WRITER_PLAIN_DIGITS : 0U) |
			 (options->lists_every_cpu ? HWT_WRITER_ALL_CPUS : 0U) |
			 (options->unmarked_summary ? HWT_WRITER_NO_CSV_SUMMARY : 0U),
		.separator = options->separator,
		.meta = &meta,
	};
	const struct format *found;
	struct hwt_writer *writer;
	int err;

	if (options->writer && format_find("html", 0, &found)) {
		html[0] = options->writer;
		format_register(html);
	}
	err = hwt_writer_open(&own, &writer);
	if (err)
		return err;
	*output = calloc(1, sizeof(**output));
	if (!*output)
		return hwt_writer_close(writer, true) ?: error_no_memory();
	(*output)->writer = writer;
	return 0;
}

int output_begin(struct output *output, const struct hwt_meta *meta)
{
	struct hwt_meta *own = (struct hwt_meta *)(uintptr_t)writer_meta(output->writer);

	memcpy(own, meta, offsetof(struct hwt_meta, flags));
	return hwt_writer_begin(output->writer, NULL);
}

int output_frame(struct output *output, const struct hwt_frame *frame)
{
	return hwt_writer_write(output->writer, frame);
}

int output_listing(struct output *output, const struct listing *listing)
{
	return writer_listing(output->writer, listing);
}

int output_note(struct output *output, const char *note)
{
	return writer_note(output->writer, note);
}

int output_reopen(struct output *output)
{
	return hwt_writer_reopen(output->writer);
}

void output_abandon(struct output *output)
{
	if (output)
		output->is_abandoned = true;
}

int output_close(struct output *output)
{
	const int err = output ? hwt_writer_close(output->writer, output->is_abandoned) : 0;

	free(output);
	return err;
}
