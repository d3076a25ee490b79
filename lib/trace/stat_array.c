/* SPDX-License-Identifier: MIT */
/* Reads the files that Cforall's runtime writes for each processor and cluster. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/match.h"
#include "base/text_input.h"
#include "trace/merge_index.h"
#include "trace/stat_line.h"

enum {
	LONGEST_LINE = 4096,
	MOST_HEADINGS = 16,
	READ_SIZE = 64 << 10,
	BATCH = 512,
	QUOTED_LENGTH = 48,
};

static const char suffix[] = ".data";

struct stat_reader {
	const struct input_file *file;
	struct merge_index *index;
	struct text_input input;
	bool at_end;

	char *at; /* the start of the next line */
	char *end; /* where a NUL follows the text */
	uint64_t lines; /* before `at` */
	uint64_t skipped; /* of a line that is too long, in bytes */
	bool has_points;
	unsigned int headings;
	char heading[LONGEST_LINE + 1]; /* the last; it repeats in concatenated files */

	size_t count;
	struct hwt_point points[BATCH];
	char buffer[STAT_SCAN_MARGIN + LONGEST_LINE + 1 + READ_SIZE + STAT_SCAN_MARGIN];
};

/* The length of @name without its suffix. */
static size_t stem_length(const char *name)
{
	const size_t length = strlen(name);

	if (length > strlen(suffix) &&
	    !match_compare_folded(name + length - strlen(suffix), suffix))
		return length - strlen(suffix);
	return length;
}

/* The hexadecimal digits of a name like "Cluster0x7f00.data", or NULL. */
static const char *find_id(const char *name)
{
	const size_t stem = stem_length(name);
	size_t at = stem;

	while (at && strchr("0123456789abcdefABCDEF", name[at - 1]))
		at--;
	if (!name[stem] || at == stem || at < 2 || name[at - 2] != '0' ||
	    (name[at - 1] | 0x20) != 'x')
		return NULL;
	return name + at;
}

static bool recognises(const char *name, const void *head UNUSED, size_t length UNUSED)
{
	return find_id(name);
}

static int add_source(struct stat_reader *reader)
{
	const char *name = reader->file->name;
	const char *digits = find_id(name);
	char stem[NAME_MAX + 1];
	char id[NAME_MAX + 1] = "0";
	uint32_t source;
	uint32_t series;
	int err;

	snprintf(stem, sizeof(stem), "%.*s", (int)stem_length(name), name);
	if (digits)
		snprintf(id, sizeof(id), "%s", stem + (digits - name));
	for (char *digit = id; *digit; digit++)
		*digit |= 0x20;
	err = merge_index_add_stat_array(reader->index, id, stem, &source);
	if (err)
		return err;

	if (digits && digits - name > 2)
		stem[digits - name - 2] = 0;
	err = merge_index_add_series(reader->index, HWT_SERIES_STAT_ARRAY, stem, &series);
	for (size_t i = 0; !err && i < BATCH; i++)
		reader->points[i] = (struct hwt_point){ .source = source, .series = series };
	return err;
}

/* Moves the unfinished line to the buffer's start, and reads more after it. */
static int refill(struct stat_reader *reader)
{
	const size_t kept = (size_t)(reader->end - reader->at);
	const int err = merge_index_await_input(reader->index, reader->input.fd);
	ssize_t length;

	if (err)
		return err;
	reader->at = memmove(reader->buffer + STAT_SCAN_MARGIN, reader->at, kept);
	length = text_input_read(&reader->input, reader->at + kept, READ_SIZE);
	if (length < 0)
		return (int)length;
	reader->at_end = !length;
	reader->end = reader->at + kept + length;
	*reader->end = 0;
	return merge_index_progress(reader->index, reader->input.offset);
}

static void report_damage(const struct stat_reader *reader, const char *line, size_t length,
			  const char *cause)
{
	char quoted[QUOTED_LENGTH + 1] = "";

	for (size_t i = 0; i < length && i < QUOTED_LENGTH; i++)
		quoted[i] = (char)(line[i] >= ' ' && line[i] <= '~' ? line[i] : '?');
	merge_index_notice(reader->index, HWT_NOTICE_DAMAGE, "%s:%" PRIu64 ": %s, in '%s%s'",
			   reader->file->path, reader->lines, cause, quoted,
			   length > QUOTED_LENGTH ? "..." : "");
}

static bool accept_heading(struct stat_reader *reader, const char *line, size_t length)
{
	if (reader->has_points || reader->headings == MOST_HEADINGS)
		return !strcmp(line, reader->heading);
	reader->headings++;
	memcpy(reader->heading, line, length + 1);
	return true;
}

/* Both columns are whole numbers, so only a header can show that they are swapped. */
static bool names_value_first(const char *heading)
{
	const char *start = heading + text_mark_length(heading);
	const char *value = strcasestr(start, "value");

	return value && value == start + strspn(start, " \"'") && strpbrk(value, ",;\t") &&
	       (strcasestr(value, "tsc") || strcasestr(value, "time"));
}

static void read_line(struct stat_reader *reader, char *line, size_t length)
{
	const bool has_end = line + length < reader->end;
	const char *cause = NULL;
	enum stat_line kind;

	reader->lines++;
	if (reader->skipped || length > LONGEST_LINE) {
		reader->skipped = 0;
		merge_index_notice(reader->index, HWT_NOTICE_DAMAGE,
				   "%s:%" PRIu64 ": the line is over the limit of %d bytes",
				   reader->file->path, reader->lines, LONGEST_LINE);
		return;
	}

	line[length] = 0;
	kind = stat_line_parse(line, length, &reader->points[reader->count], &cause);
	if (kind == STAT_LINE_POINT) {
		reader->count++;
		reader->has_points = true;
		if (!has_end)
			merge_index_notice(reader->index, HWT_NOTICE_NOTE,
					   "%s:%" PRIu64 ": warning: no final newline; the line is "
					   "merged, but its value may have been cut short",
					   reader->file->path, reader->lines);
	} else if (kind == STAT_LINE_DAMAGED ||
		   (kind == STAT_LINE_WORDS && !accept_heading(reader, line, length))) {
		report_damage(reader, line, length, cause);
	}
}

/* Reads one line with the general parser, or refills the buffer. Returns 1 at the end. */
static int next_line(struct stat_reader *reader)
{
	char *line = reader->at;
	char *stop = line;

	while (stop < reader->end && *stop != '\n' && *stop != '\r')
		stop++;

	/* A CR at the buffer's end may be the first half of a CRLF. */
	if (!reader->at_end && stop + (*stop == '\r') >= reader->end) {
		if (stop - line > LONGEST_LINE) {
			reader->skipped += (uint64_t)(stop - line);
			reader->at = stop;
		}
		if (!reader->file->size && reader->skipped > (uint64_t)TEXT_LINE_ENDLESS_MIB << 20)
			return error_set(EFBIG,
					 "%s:%" PRIu64 ": the line has no end within %d MiB; "
					 "give lines of the form 'TSC, value'",
					 reader->file->path, reader->lines + 1,
					 TEXT_LINE_ENDLESS_MIB);
		return refill(reader);
	}
	if (line == reader->end && !reader->skipped)
		return 1;

	reader->at = stop + (stop < reader->end) + (stop[0] == '\r' && stop[1] == '\n');
	read_line(reader, line, (size_t)(stop - line));
	return 0;
}

static int flush(struct stat_reader *reader)
{
	const size_t count = reader->count;

	reader->count = 0;
	return merge_index_add_points(reader->index, reader->points, count);
}

static int read_lines(struct stat_reader *reader)
{
	int result = 0;

	while (!result) {
		if (!reader->skipped) {
			const char *at = reader->at;
			const size_t count = stat_scan(&at, reader->points + reader->count,
						       BATCH - reader->count);

			reader->at += at - reader->at;
			reader->count += count;
			reader->lines += count;
			reader->has_points |= count > 0;
		}
		result = reader->count == BATCH ? flush(reader) : next_line(reader);
	}
	if (result < 0)
		return result;
	if (names_value_first(reader->heading))
		return error_set(EINVAL,
				 "%s: its header has the value first; put the timestamp first",
				 reader->file->path);
	if (reader->headings && !reader->has_points)
		merge_index_notice(reader->index, HWT_NOTICE_NOTE,
				   "%s: there is text, but no line of the form 'TSC, value'",
				   reader->file->path);
	return flush(reader);
}

static int read_file(const struct input_file *file, struct merge_index *index)
{
	struct stat_reader *reader = calloc(1, sizeof(*reader));
	int err;

	if (!reader)
		return error_no_memory();
	reader->file = file;
	reader->index = index;
	reader->input = (struct text_input){ .name = file->path, .fd = file->fd };
	reader->at = reader->end = reader->buffer + STAT_SCAN_MARGIN;
	err = add_source(reader);
	if (!err)
		err = read_lines(reader);
	text_input_close(&reader->input);
	free(reader);
	return err;
}

const struct input_kind stat_array_input = {
	.clock = HWT_CLOCK_TICKS,
	.recognises = recognises,
	.read = read_file,
};
