/* SPDX-License-Identifier: MIT */
/* A writer passes frames to its format, and the format's text to its file or callback. */
#include "format/writer.h"
#include "format/grid.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/options.h"
#include "format/escape.h"
#include "frame/pivot.h"
#include "frame/sensor.h"

enum {
	DEFAULT_WIDTH = 80,
	LEAST_WIDTH = 40,
	KNOWN_FLAGS = 2 * HWT_WRITER_USER_SUFFIX - 1,
};

struct hwt_writer {
	const struct format *format;
	struct destination destination;
	struct write_buffer buffer;
	struct arena texts; /* of the options and the meta record */
	struct text subject;
	pid_t owner; /* if text is held back until the close; else 0 */
	bool has_heading;
	bool has_pending_document;
	bool adds_rank;
	struct saved_records records; /* written at the close */
	struct pivot pivot;
	struct idmap runs; /* the numbers of live measurements, by their origin_ns */
	unsigned int last_run;
	struct hwt_frame selected; /* a copy of the current frame, sorted and without idle tasks */
	struct hwt_frame labelled; /* a copy of the current frame, with host and rank */
};

bool terminal_probe(int fd, size_t *width, bool *colour)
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

static int check_options(const struct hwt_writer_options *options, const struct format *format)
{
	if (options->flags & ~(uint64_t)KNOWN_FLAGS)
		return error_set(EINVAL, "a flag of the writer is unknown; upgrade libhwtally");
	if (options->separator && !*options->separator)
		return error_set(EINVAL, "the separator is empty; give one such as ','");
	if ((format->document || format->is_one_value) && options->flags & HWT_WRITER_APPEND)
		return error_set(
			EINVAL,
			"--format %s is one document, and cannot be added to a file; leave "
			"out --append, or use jsonl",
			format->name);
	return 0;
}

static int keep_options(struct hwt_writer *writer)
{
	struct hwt_writer_options *options = &writer->buffer.options;
	struct hwt_meta *meta = &writer->buffer.meta;
	const char *procfs = options->procfs ? options->procfs : "/proc";
	const char **texts[] = { &options->path, &options->separator, &options->sort_key };
	int err = options_copy(meta, sizeof(*meta), options->meta);

	if (options->write)
		options->path = NULL;
	if (!err)
		err = meta_complete(meta, writer->format->shows_cpu_model ? procfs : NULL,
				    &writer->texts);
	for (size_t i = 0; !err && i < ARRAY_SIZE(texts); i++) {
		if (*texts[i] && !(*texts[i] = arena_strdup(&writer->texts, *texts[i])))
			err = -ENOMEM;
	}
	options->format = writer->format->name;
	options->meta = meta;
	options->procfs = NULL;
	return err;
}

int writer_set_rank(struct hwt_writer *writer, const struct job_rank *rank)
{
	struct write_buffer *buffer = &writer->buffer;

	writer->adds_rank = rank->is_launched;
	if (!rank->is_launched)
		return 0;
	buffer->meta.flags |= HWT_META_HAS_RANK;
	buffer->meta.rank = rank->number;
	buffer->meta.ranks = rank->count;
	buffer->meta.local_rank = rank->local;
	if (rank->job[0] && !(buffer->job = arena_strdup(&writer->texts, rank->job)))
		return -ENOMEM;
	return 0;
}

static int join_job(struct hwt_writer *writer)
{
	const struct job_rank rank = rank_from_environment();
	struct write_buffer *buffer = &writer->buffer;

	if (writer_set_rank(writer, &rank))
		return -ENOMEM;
	/* Each frame is one write(), but ranks would race for the header of a CSV. */
	if (buffer_has_flag(buffer, HWT_WRITER_APPEND) && !writer->format->has_header)
		return 0;
	return rank_check_path(&rank, buffer->options.path);
}

static int open_destination(struct hwt_writer *writer)
{
	struct write_buffer *buffer = &writer->buffer;
	const struct hwt_writer_options *options = &buffer->options;
	int err = 0;

	if (!options->write)
		err = destination_open(&writer->destination, options->path,
				       options->fd ? options->fd : STDOUT_FILENO,
				       buffer_has_flag(buffer, HWT_WRITER_APPEND));
	if (!err && buffer_has_flag(buffer, HWT_WRITER_RANK))
		err = join_job(writer);
	buffer->width = DEFAULT_WIDTH;
	if (!err && writer->format->for_people)
		buffer->is_terminal =
			terminal_probe(writer->destination.fd, &buffer->width, &buffer->colour);
	if (options->width)
		buffer->width = options->width < LEAST_WIDTH ? LEAST_WIDTH : options->width;
	if (writer->format->document || buffer_has_flag(buffer, HWT_WRITER_ATOMIC))
		writer->owner = getpid();
	return err;
}

int hwt_writer_open(const struct hwt_writer_options *options, struct hwt_writer **writer)
{
	const struct format *format = &table_format;
	struct hwt_writer_options own;
	struct hwt_writer *new;
	int err = options_copy(&own, sizeof(own), options);

	if (!err && own.format)
		err = format_find(own.format, 0, &format);
	if (!err)
		err = check_options(&own, format);
	if (err)
		return err;
	new = calloc(1, sizeof(*new) + format->state_size);
	if (!new)
		return error_no_memory();
	new->format = format;
	new->destination = DESTINATION_CLOSED;
	new->buffer = (struct write_buffer){ .options = own, .state = new + 1 };
	err = keep_options(new) ?: open_destination(new);
	if (err)
		hwt_writer_close(new, err);
	else
		*writer = new;
	return err;
}

const struct hwt_meta *writer_meta(const struct hwt_writer *writer)
{
	return &writer->buffer.meta;
}

const struct format *writer_format(const struct hwt_writer *writer)
{
	return writer->format;
}

struct destination *writer_destination(struct hwt_writer *writer)
{
	return &writer->destination;
}

static int call_back(const struct hwt_writer_options *options, const struct text *text)
{
	const int err =
		text->length ? options->write(options->write_data, text->bytes, text->length) : 0;

	return err < 0 ? error_set(-err, "the writer's callback failed: %s", error_text(-err)) : 0;
}

int writer_text(struct hwt_writer *writer, const struct text *text)
{
	struct destination *destination = &writer->destination;

	if (text_check(text))
		return -ENOMEM;
	if (writer->buffer.options.write)
		return call_back(&writer->buffer.options, text);
	if (writer->format->renews_document)
		return destination_replace(destination, text_string(text), text->length);
	if (buffer_has_flag(&writer->buffer, HWT_WRITER_ATOMIC))
		return destination_add(destination, text);
	return destination_write(destination, text_string(text), text->length);
}

/* Writes the buffer, unless @err says that filling it failed. */
static int flush(struct hwt_writer *writer, int err)
{
	if (!err)
		err = writer_text(writer, &writer->buffer.text);
	text_truncate(&writer->buffer.text, 0);
	/* If the file could not be created, the write that does create it needs the heading. */
	if (writer->destination.is_file && writer->destination.fd < 0 &&
	    !buffer_has_flag(&writer->buffer, HWT_WRITER_ATOMIC))
		writer->has_heading = false;
	return err;
}

/* Returns whether this is the first thing to go into the file. */
static bool start_file(struct hwt_writer *writer)
{
	if (writer->has_heading)
		return false;
	writer->has_heading = true;
	writer->buffer.follows_contents = destination_has_contents(&writer->destination);
	writer->buffer.first_line[0] = '\0';
	if (writer->buffer.follows_contents && writer->format->has_header)
		destination_read_first_line(&writer->destination, writer->buffer.first_line,
					    sizeof(writer->buffer.first_line));
	return true;
}

static void add_heading(struct hwt_writer *writer)
{
	if (start_file(writer) && writer->format->heading)
		writer->format->heading(&writer->buffer);
}

int hwt_writer_begin(struct hwt_writer *writer, const char *subject)
{
	if (subject) {
		text_truncate(&writer->subject, 0);
		text_add(&writer->subject, subject);
		writer->buffer.meta.subject = text_string(&writer->subject);
	}
	if (!buffer_has_flag(&writer->buffer, HWT_WRITER_STREAM) || writer->format->document)
		return text_check(&writer->subject);
	add_heading(writer);
	return flush(writer, text_check(&writer->subject));
}

/* As a duration_time of saved results. A pivot's column has room for only one of those. */
static bool is_of_whole_host(const struct hwt_reading *reading)
{
	return reading->labels.present & BY_ORIGIN &&
	       !(reading->labels.present & PIVOT_TASK_LABELS);
}

/* @selected has room. A line that was dropped is NULL. */
static void copy_column(const struct pivot *pivot, size_t at, struct hwt_frame *selected)
{
	const struct pivot_column *column = &pivot->columns.items[at];
	struct hwt_reading *const first = &selected->readings.items[selected->readings.count];
	struct hwt_reading *copy = first;

	vec_for_each(process, &pivot->processes) {
		for (size_t i = 0; i < process->thread_count; i++) {
			const struct pivot_line *line =
				pivot->threads.items[process->first_thread + i];

			if (line && pivot_cell(pivot, line, at))
				*copy++ = *pivot_cell(pivot, line, at);
		}
	}
	/* An event with no task left keeps a row of 0, so that the interval still has a record. */
	if (column->whole ? !is_of_whole_host(column->whole) : copy == first) {
		*copy = *(column->whole ?: column->first);
		copy++->labels.present &= ~(PIVOT_TASK_LABELS | BY(STATE));
	}
	selected->readings.count += (size_t)(copy - first);
}

static int select_tasks(struct hwt_writer *writer, const struct hwt_frame **frame)
{
	const struct hwt_frame *all = *frame;
	const bool drops_idle = buffer_has_flag(&writer->buffer, HWT_WRITER_DROP_IDLE) &&
				all->span == HWT_SPAN_INTERVAL;
	const char *sort_key = writer->buffer.options.sort_key;
	struct hwt_frame *selected = &writer->selected;
	struct pivot *pivot = &writer->pivot;
	struct hwt_frame counts;
	int err;

	if (!frame_is_of_tasks(all) || (!sort_key && !drops_idle))
		return 0;
	counts = frame_counts(all);
	frame_reset(selected, all);
	err = vec_reserve(&selected->readings, all->readings.count) ?: pivot_build(pivot, &counts);
	if (!err && sort_key && counts.readings.count)
		err = pivot_sort(pivot, all, sort_key, writer->format->for_people);
	if (err)
		return err;

	vec_for_each(line, &pivot->threads) {
		if (drops_idle && pivot_is_idle(pivot, *line))
			*line = NULL;
	}
	for (size_t i = 0; i < pivot->columns.count; i++)
		copy_column(pivot, i, selected);
	for (size_t i = 0; i < all->readings.count; i++) {
		if (i >= counts.readings.count || is_of_whole_host(&all->readings.items[i]))
			selected->readings.items[selected->readings.count++] =
				all->readings.items[i];
	}
	*frame = selected;
	return 0;
}

static int label_with_rank(struct hwt_writer *writer, const struct hwt_frame **frame)
{
	struct hwt_frame *copy = &writer->labelled;

	frame_reset(copy, *frame);
	if (vec_reserve(&copy->readings, (*frame)->readings.count))
		return -ENOMEM;
	vec_for_each(reading, &(*frame)->readings) {
		struct hwt_reading *own = &copy->readings.items[copy->readings.count++];

		*own = *reading;
		labels_set_text(&own->labels, HWT_LABEL_HOST, writer->buffer.meta.host);
		labels_set_number(&own->labels, HWT_LABEL_RANK, writer->buffer.meta.rank);
	}
	*frame = copy;
	return 0;
}

/* A pipe gets one document, since its reader could not find where the next begins. */
static int add_to_document(struct hwt_writer *writer, const struct hwt_frame *frame)
{
	const struct destination *destination = &writer->destination;
	const struct format *format = writer->format;
	const int err = format->frame(&writer->buffer, frame);

	writer->has_pending_document =
		!format->renews_document || !buffer_has_flag(&writer->buffer, HWT_WRITER_STREAM) ||
		buffer_has_flag(&writer->buffer, HWT_WRITER_ATOMIC) ||
		!(destination->is_file || writer->buffer.options.write || isatty(destination->fd));
	if (err || writer->has_pending_document)
		return err;
	return flush(writer, format->document(&writer->buffer));
}

/* The first frame shows whether a file is one of sensors. */
static int check_contents(struct hwt_writer *writer, const struct hwt_frame *frame)
{
	const struct format *format = writer->format;

	if (!writer->has_heading && frame->readings.count && !frame_counts(frame).readings.count)
		writer->buffer.options.flags |= HWT_WRITER_ONLY_SENSORS;
	if (!format->frame)
		return error_set(EINVAL, "--format %s holds no readings; use table, jsonl or csv",
				 format->name);
	if (format->contents == FORMAT_SENSORS &&
	    !buffer_has_flag(&writer->buffer, HWT_WRITER_ONLY_SENSORS))
		return error_set(EINVAL,
				 "%s's lines hold only frequencies and sensors; choose another "
				 "format, or use 'hwtally freq'",
				 format->name);
	return 0;
}

/* Without a number, the total of other counters would read as a later total of the same ones. */
static int number_run(struct hwt_writer *writer, struct hwt_frame *frame)
{
	unsigned int *run;

	if (frame->run || !frame->origin_ns || !frame->readings.count ||
	    labels_have(&frame->readings.items->labels, HWT_LABEL_BENCHMARK))
		return 0;
	writer->runs.record_size = sizeof(*run);
	run = idmap_add(&writer->runs, (int64_t)frame->origin_ns);
	if (!run)
		return -ENOMEM;
	if (!*run)
		*run = (unsigned int)writer->runs.count;
	else if (*run != writer->last_run && frame->span == HWT_SPAN_TOTAL)
		remarks_add(&frame->remarks, "runs_ambiguous",
			    "measurements alternate, so this total may contain an earlier one");
	writer->last_run = *run;
	frame->run = writer->runs.count > 1 ? *run : 0;
	return 0;
}

/* A format that has lost its state writes its headings again. */
static void clear_screen(struct hwt_writer *writer)
{
	if (writer->buffer.is_terminal)
		text_add(&writer->buffer.text, "\033[H\033[2J");
	if (writer->format->free_state)
		writer->format->free_state(writer->buffer.state);
	memset(writer->buffer.state, 0, writer->format->state_size);
}

int hwt_writer_write(struct hwt_writer *writer, const struct hwt_frame *frame)
{
	struct hwt_frame numbered;
	int err;

	if (!frame)
		return error_set(EINVAL, "the frame to write is NULL");
	numbered = *frame;
	frame = &numbered;
	err = check_contents(writer, frame) ?: number_run(writer, &numbered) ?: select_tasks(writer, &frame);
	if (!err && writer->adds_rank)
		err = label_with_rank(writer, &frame);
	if (err)
		return err;
	if (writer->format->document)
		return add_to_document(writer, frame);
	add_heading(writer);
	if (buffer_has_flag(&writer->buffer, HWT_WRITER_CLEAR) && writer->format->for_people &&
	    frame->span == HWT_SPAN_INTERVAL)
		clear_screen(writer);
	return flush(writer, writer->format->frame(&writer->buffer, frame));
}

static int check_takes_listings(const struct format *format)
{
	if (format->listing)
		return 0;
	if (!format->contents)
		return error_set(EINVAL, "perf's layouts hold only counts; use --format");
	return error_set(EINVAL, "--format %s holds only readings; use table, jsonl or csv",
			 format->name);
}

int writer_listing(struct hwt_writer *writer, const struct listing *listing)
{
	return check_takes_listings(writer->format)
		       ?: flush(writer, writer->format->listing(&writer->buffer, listing,
								start_file(writer)));
}

int hwt_writer_add_record(struct hwt_writer *writer, const char *type,
			  const struct hwt_saved_field *fields, size_t count)
{
	if (!type || (count && !fields))
		return error_set(EINVAL, "the record's type or fields are NULL");
	if (!writer->owner)
		writer->owner = getpid();
	return check_takes_listings(writer->format)
		       ?: saved_records_add(&writer->records, type, fields, count,
					    writer->format->for_people);
}

static int write_records(struct hwt_writer *writer)
{
	struct listing listing;
	size_t next = 0;
	int err = 0;

	while (!err && saved_records_next(&writer->records, &next, &listing))
		err = writer_listing(writer, &listing);
	return err;
}

void writer_set_bounds(struct hwt_writer *writer, bool shows_bounds)
{
	writer->buffer.options.flags &= ~(uint64_t)HWT_WRITER_BOUNDS;
	writer->buffer.options.flags |= shows_bounds ? HWT_WRITER_BOUNDS : 0;
}

void writer_hold_snippets(struct hwt_writer *writer)
{
	writer->buffer.holds_snippets = true;
}

int writer_note(struct hwt_writer *writer, const char *note)
{
	if (!writer->format->for_people)
		return 0;
	wrap_add(&writer->buffer.text, note, 0, 0, writer->buffer.width);
	return flush(writer, 0);
}

int writer_footnote(struct hwt_writer *writer, size_t number, const char *note)
{
	if (writer->format->for_people)
		footnote_print(&writer->buffer, number, note);
	return flush(writer, 0);
}

int hwt_writer_reopen(struct hwt_writer *writer)
{
	const int result = writer->format->document ? 0 : destination_reopen(&writer->destination);

	if (result > 0)
		writer->has_heading = false;
	return result < 0 ? result : 0;
}

int hwt_writer_close(struct hwt_writer *writer, int abandon)
{
	int err = 0;

	if (!writer)
		return 0;
	if (writer->owner && writer->owner != getpid()) {
		abandon = true;
		writer->destination.temp.name[0] = '\0';
	}
	if (!abandon && writer->format->ending) {
		writer->format->ending(&writer->buffer);
		err = writer->buffer.text.length ? flush(writer, 0) : 0;
	}
	if (!abandon && !err)
		err = write_records(writer);
	if (!abandon && !err && writer->has_pending_document)
		err = flush(writer, writer->format->document(&writer->buffer));
	if (!abandon && !err && writer->destination.buffer)
		err = destination_finish(&writer->destination);
	err = destination_close(&writer->destination) ?: err;
	if (writer->format->free_state)
		writer->format->free_state(writer->buffer.state);
	listing_free(&writer->records.listing);
	pivot_free(&writer->pivot);
	idmap_free(&writer->runs);
	vec_free(&writer->selected.readings);
	vec_free(&writer->labelled.readings);
	text_free(&writer->buffer.text);
	text_free(&writer->buffer.remarks);
	text_free(&writer->buffer.remark_codes);
	text_free(&writer->subject);
	arena_free(&writer->texts);
	free(writer);
	return err;
}
