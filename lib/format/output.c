/* SPDX-License-Identifier: MIT */
#include "format/output.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "format/bulk.h"
#include "format/path.h"
#include "format/wrap.h"
#include "format/writer.h"

enum {
	DEFAULT_WIDTH = 80,
	LEAST_WIDTH = 40
};

struct output {
	const struct writer *writer;
	struct bulk bulk; /* only its destination is used, unless the options say is_bulk */
	struct write_buffer page;
	bool has_heading;
	bool owes_document;
	struct hwt_frame labelled; /* a copy of the frame in hand, with host and rank */
};

static const struct writer *const writers[] = {
	[OUTPUT_TABLE] = &table_writer,
	[OUTPUT_JSONL] = &jsonl_writer,
	[OUTPUT_CSV] = &csv_writer,
	[OUTPUT_PERF_CSV] = &perf_csv_writer,
	[OUTPUT_PERF_JSON] = &perf_json_writer,
	[OUTPUT_NANOBENCH] = &nanobench_writer,
	[OUTPUT_COOLR] = &coolr_writer,
	[OUTPUT_PROMETHEUS] = &prometheus_writer,
};

int output_parse_format(const char *name, enum output_format *format)
{
	struct text names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(writers); i++) {
		if (writers[i]->name && strcmp(writers[i]->name, name) == 0) {
			*format = (enum output_format)i;
			return 0;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
		if (writers[i]->name)
			text_printf(&names, "%s%s", names.length ? ", " : "", writers[i]->name);
	error_describe("there is no format '%s'; choose one of %s", name, text_string(&names));
	text_free(&names);
	return -EINVAL;
}

bool output_probe_terminal(int fd, size_t *width, bool *colour)
{
	const char *no_colour = getenv("NO_COLOR");
	const char *terminal = getenv("TERM");
	struct winsize size;

	if (fd < 0 || ioctl(fd, TIOCGWINSZ, &size))
		return false;
	if (size.ws_col)
		*width = size.ws_col < LEAST_WIDTH ? LEAST_WIDTH : size.ws_col;
	*colour = !(no_colour && *no_colour) && terminal && strcmp(terminal, "dumb") != 0;
	return true;
}

static int open_destination(struct bulk *bulk, const struct output_options *options)
{
	/* Each frame is one write, but ranks would race for the header of a CSV. */
	const bool may_share = options->append && options->format != OUTPUT_CSV;
	const char *path = options->path;
	int result;

	/* A file that is named after the host alone is left to the rank that has the readings. */
	if (options->is_bystander && path && path_mentions(path, 'h') &&
	    rank_check_path(&options->rank, path))
		path = "/dev/null";
	result = bulk_open(bulk, path, options->fd, options->append);
	return result || may_share ? result : rank_check_path(&options->rank, path);
}

int output_open(const struct output_options *options, struct output **output)
{
	const struct writer *writer =
		options->format == OUTPUT_HTML ? options->writer : writers[options->format];
	struct output *new;
	int result;

	if (options->format == OUTPUT_COOLR && !options->only_sensors)
		return error_set(EINVAL, "coolr's lines hold only frequencies and sensors; choose "
					 "another format, or use 'hwtally freq'");
	if (writer->document && options->append)
		return error_set(EINVAL,
				 "--format %s is one whole, and cannot be added to a file; leave "
				 "out --append, or use jsonl",
				 writer->name);
	new = calloc(1, sizeof(*new) + writer->state_size);
	if (!new)
		return error_no_memory();
	new->writer = writer;
	new->page = (struct write_buffer){ .options = *options,
					   .width = DEFAULT_WIDTH,
					   .state = new + 1 };

	result = open_destination(&new->bulk, options);
	if (result) {
		output_close(new);
		return result;
	}
	if (writer->for_people)
		new->page.is_terminal = output_probe_terminal(new->bulk.destination.fd,
							      &new->page.width, &new->page.colour);
	*output = new;
	return 0;
}

/* Writes the page, unless @result says that making it failed. */
static int flush(struct output *output, int result)
{
	struct text *text = &output->page.text;

	if (!result)
		result = text_check(text);
	if (!result && output->writer->document)
		result = destination_replace(&output->bulk.destination, text_string(text),
					     text->length);
	else if (!result && output->page.options.is_bulk)
		result = bulk_add(&output->bulk, text);
	else if (!result)
		result = destination_write(&output->bulk.destination, text_string(text),
					   text->length);
	text_truncate(text, 0);
	/* If the file could not be made, whatever makes it later brings the heading. */
	if (output->bulk.destination.fd < 0 && !output->page.options.is_bulk)
		output->has_heading = false;
	return result;
}

/* Whether this is the first thing to go into the file. */
static bool start(struct output *output)
{
	if (output->has_heading)
		return false;
	output->has_heading = true;
	output->page.follows_contents = destination_has_contents(&output->bulk.destination);
	return true;
}

static void add_heading(struct output *output)
{
	if (start(output) && output->writer->heading)
		output->writer->heading(&output->page);
}

int output_begin(struct output *output, const struct output_meta *meta)
{
	output->page.meta = *meta;
	if (!output->page.options.stream || output->writer->document)
		return 0;
	add_heading(output);
	return flush(output, 0);
}

static int label_with_rank(struct output *output, const struct hwt_frame **frame)
{
	struct hwt_frame copy = **frame;

	if (vec_reserve(&output->labelled.readings, copy.readings.count))
		return -ENOMEM;
	copy.readings = output->labelled.readings;
	copy.readings.count = 0;
	vec_for_each(reading, &(*frame)->readings) {
		struct hwt_reading *own = &copy.readings.items[copy.readings.count++];

		*own = *reading;
		labels_set_text(&own->labels, HWT_LABEL_HOST, output->page.meta.host);
		labels_set_number(&own->labels, HWT_LABEL_RANK, output->page.options.rank.number);
	}
	output->labelled = copy;
	*frame = &output->labelled;
	return 0;
}

/* A pipe gets one document, since its reader could not tell where the next begins. */
static int add_to_document(struct output *output, const struct hwt_frame *frame)
{
	const struct destination *destination = &output->bulk.destination;
	const int result = output->writer->frame(&output->page, frame);

	output->owes_document = !output->writer->renews_document || !output->page.options.stream ||
				!(destination->is_file || isatty(destination->fd));
	if (result || output->owes_document)
		return result;
	return flush(output, output->writer->document(&output->page));
}

int output_frame(struct output *output, const struct hwt_frame *frame)
{
	if (output->page.options.rank.is_launched && label_with_rank(output, &frame))
		return -ENOMEM;
	if (output->writer->document)
		return add_to_document(output, frame);
	add_heading(output);
	return flush(output, output->writer->frame(&output->page, frame));
}

int output_listing(struct output *output, const struct listing *listing)
{
	if (!output->writer->listing && output->writer->document)
		return error_set(EINVAL, "--format %s holds only readings; use table, jsonl or csv",
				 output->writer->name);
	if (!output->writer->listing)
		return error_set(EINVAL, "perf's layouts hold only counts; use --format");
	return flush(output, output->writer->listing(&output->page, listing, start(output)));
}

int output_note(struct output *output, const char *note)
{
	if (!output->writer->for_people)
		return 0;
	wrap_add(&output->page.text, note, 0, 0, output->page.width);
	return flush(output, 0);
}

int output_reopen(struct output *output)
{
	int result = output->writer->document ? 0 : destination_reopen(&output->bulk.destination);

	if (result > 0)
		output->has_heading = false;
	return result < 0 ? result : 0;
}

void output_abandon(struct output *output)
{
	if (output)
		output->owes_document = output->page.options.is_bulk = false;
}

int output_close(struct output *output)
{
	int result = 0;

	if (!output)
		return 0;
	if (output->owes_document)
		result = flush(output, output->writer->document(&output->page));
	if (output->page.options.is_bulk && output->has_heading)
		result = bulk_finish(&output->bulk);
	result = bulk_close(&output->bulk) ?: result;
	if (output->writer->free_state)
		output->writer->free_state(output->page.state);
	text_free(&output->page.text);
	vec_free(&output->labelled.readings);
	free(output);
	return result;
}
