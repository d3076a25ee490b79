/* SPDX-License-Identifier: MIT */
/* Reads the files that Cforall's runtime writes for each processor and cluster. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/line_reader.h"
#include "base/match.h"
#include "trace/input.h"
#include "trace/stat_line.h"

enum {
	LONGEST_LINE = 4096,
	MOST_HEADINGS = 16,
	READ_SIZE = 64 << 10,
	BATCH = 512,
	QUOTED_LENGTH = 48,
};

static const char suffix[] = ".data";

enum encoding {
	ENCODING_UNKNOWN,
	ENCODING_BYTES,
	ENCODING_UTF16_LE,
	ENCODING_UTF16_BE,
};

struct reader {
	const struct input_file *file;
	struct intake *intake;
	uint64_t offset;
	enum encoding encoding;
	bool at_end;

	char *at; /* the start of the next line */
	char *end; /* where a NUL follows the text */
	uint64_t lines; /* before `at` */
	uint64_t passed_over; /* of a line that is too long, in bytes */
	bool has_points;
	unsigned int headings;
	char heading[LONGEST_LINE + 1]; /* the last, which comes again where files were joined */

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

static int introduce(struct reader *reader)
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
	err = intake_add_stat_array(reader->intake, id, stem, &source);
	if (err)
		return err;

	if (digits && digits - name > 2)
		stem[digits - name - 2] = 0;
	err = intake_add_series(reader->intake, HWT_SERIES_STAT_ARRAY, stem, &series);
	for (size_t i = 0; !err && i < BATCH; i++)
		reader->points[i] = (struct hwt_point){ .source = source, .series = series };
	return err;
}

/* Windows' shell redirects in UTF-16. A point is ASCII, so any other character becomes a letter. */
static size_t narrow(char *text, size_t length, enum encoding encoding)
{
	const size_t low = encoding == ENCODING_UTF16_BE;
	size_t count = 0;

	for (size_t at = 0; at + 1 < length; at += 2) {
		const unsigned int code =
			(uint8_t)text[at + low] | (unsigned int)(uint8_t)text[at + !low] << 8;

		if (code != 0xfeff)
			text[count++] = (char)(code < 0x80 ? code : 'x');
	}
	return count;
}

/* Moves the unfinished line to the buffer's start, and reads on behind it. */
static int refill(struct reader *reader)
{
	const size_t kept = (size_t)(reader->end - reader->at);
	size_t length = 0;
	char *fresh;

	reader->at = memmove(reader->buffer + STAT_SCAN_MARGIN, reader->at, kept);
	fresh = reader->at + kept;
	while (length < READ_SIZE && !reader->at_end) {
		ssize_t got = read(reader->file->fd, fresh + length, READ_SIZE - length);

		if (got < 0 && errno != EINTR)
			return error_from_errno("cannot read %s", reader->file->path);
		length += got > 0 ? (size_t)got : 0;
		reader->at_end = !got;
	}
	reader->offset += length;
	intake_progress(reader->intake, reader->offset);

	if (reader->encoding == ENCODING_UNKNOWN)
		reader->encoding = !memcmp(fresh, "\xff\xfe", 2)   ? ENCODING_UTF16_LE
				   : !memcmp(fresh, "\xfe\xff", 2) ? ENCODING_UTF16_BE
								   : ENCODING_BYTES;
	if (reader->encoding != ENCODING_BYTES)
		length = narrow(fresh, length, reader->encoding);
	reader->end = fresh + length;
	*reader->end = 0;
	return 0;
}

static void report_damage(const struct reader *reader, const char *line, size_t length,
			  const char *cause)
{
	char quoted[QUOTED_LENGTH + 1] = "";

	for (size_t i = 0; i < length && i < QUOTED_LENGTH; i++)
		quoted[i] = (char)(line[i] >= ' ' && line[i] <= '~' ? line[i] : '?');
	intake_notice(reader->intake, HWT_NOTICE_DAMAGE, "%s:%" PRIu64 ": %s, in '%s%s'",
		      reader->file->path, reader->lines, cause, quoted,
		      length > QUOTED_LENGTH ? "..." : "");
}

static bool takes_as_heading(struct reader *reader, const char *line, size_t length)
{
	if (reader->has_points || reader->headings == MOST_HEADINGS)
		return !strcmp(line, reader->heading);
	reader->headings++;
	memcpy(reader->heading, line, length + 1);
	return true;
}

/* Both columns are whole numbers, so only a header can show that they have changed places. */
static bool names_value_first(const char *heading)
{
	const char *value = strcasestr(heading, "value");

	return value && value == heading + strspn(heading, "\xef\xbb\xbf \"'") &&
	       strpbrk(value, ",;\t") && (strcasestr(value, "tsc") || strcasestr(value, "time"));
}

static void take_line(struct reader *reader, char *line, size_t length)
{
	const bool has_end = line + length < reader->end;
	const char *cause = NULL;
	enum stat_line kind;

	reader->lines++;
	if (reader->passed_over || length > LONGEST_LINE) {
		reader->passed_over = 0;
		intake_notice(reader->intake, HWT_NOTICE_DAMAGE,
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
			intake_notice(reader->intake, HWT_NOTICE_NOTE,
				      "%s:%" PRIu64 ": warning: no final newline; the line is "
				      "merged, but its value may have been cut short",
				      reader->file->path, reader->lines);
	} else if (kind == STAT_LINE_DAMAGED ||
		   (kind == STAT_LINE_WORDS && !takes_as_heading(reader, line, length))) {
		report_damage(reader, line, length, cause);
	}
}

/* Takes one line by the careful route, or reads more. Returns 1 at the end of the file. */
static int step(struct reader *reader)
{
	char *line = reader->at;
	char *stop = line;

	while (stop < reader->end && *stop != '\n' && *stop != '\r')
		stop++;

	/* A CR at the buffer's end may be the first half of a CRLF. */
	if (!reader->at_end && stop + (*stop == '\r') >= reader->end) {
		if (stop - line > LONGEST_LINE) {
			reader->passed_over += (uint64_t)(stop - line);
			reader->at = stop;
		}
		if (!reader->file->size && reader->passed_over > (uint64_t)LINE_ENDLESS_MIB << 20)
			return error_set(EFBIG,
					 "%s:%" PRIu64 ": the line has no end within %d MiB; "
					 "give lines of the form 'TSC, value'",
					 reader->file->path, reader->lines + 1, LINE_ENDLESS_MIB);
		return refill(reader);
	}
	if (line == reader->end && !reader->passed_over)
		return 1;

	reader->at = stop + (stop < reader->end) + (stop[0] == '\r' && stop[1] == '\n');
	take_line(reader, line, (size_t)(stop - line));
	return 0;
}

static int flush(struct reader *reader)
{
	const size_t count = reader->count;

	reader->count = 0;
	return intake_add_points(reader->intake, reader->points, count);
}

static int read_lines(struct reader *reader)
{
	int result = 0;

	while (!result) {
		if (!reader->passed_over) {
			const char *at = reader->at;
			const size_t count = stat_scan(&at, reader->points + reader->count,
						       BATCH - reader->count);

			reader->at += at - reader->at;
			reader->count += count;
			reader->lines += count;
			reader->has_points |= count > 0;
		}
		result = reader->count == BATCH ? flush(reader) : step(reader);
	}
	if (result < 0)
		return result;
	if (names_value_first(reader->heading))
		return error_set(EINVAL,
				 "%s: its header has the value first; put the timestamp first",
				 reader->file->path);
	if (reader->headings && !reader->has_points)
		intake_notice(reader->intake, HWT_NOTICE_NOTE,
			      "%s: there is text, but no line of the form 'TSC, value'",
			      reader->file->path);
	return flush(reader);
}

static int read_file(const struct input_file *file, struct intake *intake)
{
	struct reader *reader = calloc(1, sizeof(*reader));
	int err;

	if (!reader)
		return error_no_memory();
	reader->file = file;
	reader->intake = intake;
	reader->at = reader->end = reader->buffer + STAT_SCAN_MARGIN;
	err = introduce(reader);
	if (!err)
		err = read_lines(reader);
	free(reader);
	return err;
}

const struct input_kind stat_array_input = {
	.clock = HWT_CLOCK_TICKS,
	.recognises = recognises,
	.read = read_file,
};
