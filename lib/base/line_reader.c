/* SPDX-License-Identifier: MIT */
#include "base/line_reader.h"

#include <string.h>
#include <sys/stat.h>

#include "base/error.h"

static const char byte_order_mark[] = "\xef\xbb\xbf";
static const char blanks[] = " \t";

/* Every kind of line end comes back as '\n'. */
static int next_byte(struct line_reader *reader)
{
	int c = getc_unlocked(reader->stream);

	if (c == '\n' && reader->after_return)
		c = getc_unlocked(reader->stream);
	reader->after_return = c == '\r';
	return c == '\r' ? '\n' : c;
}

static int refuse_line(struct line_reader *reader, bool is_too_long)
{
	reader->in_bad_line = true;
	if (is_too_long)
		error_describe("the line is over %d MiB long; break it up", LINE_MOST_MIB);
	else
		error_describe("there is a NUL byte; save the file as UTF-8 text");
	return line_reader_blame(reader, -EBADMSG);
}

static bool may_be_endless(FILE *stream)
{
	struct stat status;

	return !fstat(fileno(stream), &status) && !S_ISREG(status.st_mode);
}

static int finish_bad_line(struct line_reader *reader)
{
	for (size_t length = 0; reader->in_bad_line; length++) {
		const int c = next_byte(reader);

		reader->in_bad_line = c != EOF && c != '\n';
		if (length == (size_t)LINE_ENDLESS_MIB << 20 && may_be_endless(reader->stream)) {
			error_describe("the line has no end within %d MiB; give lines of text",
				       LINE_ENDLESS_MIB);
			return line_reader_blame(reader, -EFBIG);
		}
	}
	return 0;
}

int line_reader_next(struct line_reader *reader)
{
	const size_t mark_length = sizeof(byte_order_mark) - 1;
	struct text *line = &reader->line;
	int c;

	/* Only now, so that a caller who gives up need not wait for the end of an endless line. */
	if (finish_bad_line(reader))
		return -EFBIG;

	text_truncate(line, 0);
	reader->number++;
	while ((c = next_byte(reader)) != EOF && c != '\n') {
		if (!c || line->length == LINE_MOST_BYTES)
			return refuse_line(reader, c != 0);
		text_add_char(line, (char)c);
		/* On any line, since files that were joined have one at each seam. */
		if (line->length == mark_length && !strcmp(text_string(line), byte_order_mark))
			text_truncate(line, 0);
	}
	if (ferror(reader->stream))
		return error_from_errno("cannot read %s", reader->name);
	if (text_check(line))
		return -ENOMEM;
	return c != EOF || line->length;
}

int line_reader_next_content(struct line_reader *reader, const char **content)
{
	struct text *line = &reader->line;
	int result;

	while ((result = line_reader_next(reader)) > 0) {
		while (line->length && strchr(blanks, line->bytes[line->length - 1]))
			text_truncate(line, line->length - 1);
		*content = text_string(line) + strspn(text_string(line), blanks);
		if (**content && **content != '#')
			break;
	}
	return result;
}

int line_reader_blame(const struct line_reader *reader, int err)
{
	error_describe("%s:%zu: %s", reader->name, reader->number, error_message());
	return err;
}

void line_reader_release(struct line_reader *reader)
{
	text_free(&reader->line);
}
