/* SPDX-License-Identifier: MIT */
#include "run/event_source.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

/* Far above any event. It keeps a file without line ends from exhausting memory. */
enum {
	LONGEST_LINE = 1 << 20
};

static const char byte_order_mark[] = "\xef\xbb\xbf";
static const char blanks[] = " \t\r";

static int add_line(struct event_source *source, struct event_line line)
{
	size_t length;

	if (!strncmp(line.text, byte_order_mark, strlen(byte_order_mark)))
		line.text += strlen(byte_order_mark);
	line.text += strspn(line.text, blanks);
	length = strlen(line.text);
	while (length && strchr(blanks, line.text[length - 1]))
		length--;
	if (!length || line.text[0] == '#')
		return 0;

	line.text = arena_strndup(&source->arena, line.text, length);
	return line.text ? vec_push(&source->lines, line) : -ENOMEM;
}

static int read_line(FILE *stream, struct event_line *line, struct text *buffer)
{
	int c;

	text_truncate(buffer, 0);
	line->number++;
	while ((c = getc_unlocked(stream)) != EOF && c != '\n') {
		if (!c || buffer->length == LONGEST_LINE)
			return error_set(EINVAL, "%s:%zu: %s; write events as lines of UTF-8 text",
					 line->file, line->number,
					 c ? "the line is over 1 MiB long" : "there is a NUL byte");
		text_add_char(buffer, (char)c);
	}
	if (ferror(stream))
		return error_from_errno("cannot read events from %s", line->file);
	line->text = text_string(buffer);
	return text_check(buffer);
}

static int add_stream(struct event_source *source, FILE *stream, const char *name)
{
	const size_t count_before = source->lines.count;
	struct event_line line = { .text = "", .file = name };
	struct text buffer = { 0 };
	int err = 0;

	while (!err && !feof(stream)) {
		err = read_line(stream, &line, &buffer);
		if (!err)
			err = add_line(source, line);
	}
	text_free(&buffer);
	if (!err && source->lines.count == count_before)
		return error_set(EINVAL, "%s holds no events; write one on each line", name);
	return err;
}

int event_source_add(struct event_source *source, const char *value)
{
	FILE *stream;
	int err;

	if (value[0] != '@')
		return vec_push(&source->lines, (struct event_line){ .text = value });
	if (!strcmp(value, "@-"))
		return add_stream(source, stdin, "standard input");

	stream = fopen(value + 1, "re");
	if (!stream)
		return error_from_errno("cannot read events from '%s'", value + 1);
	err = add_stream(source, stream, value + 1);
	fclose(stream);
	return err;
}

/* The place goes last, where it does not push the text away from its caret. */
static void add_place(const struct event_line *line)
{
	error_describe("%s (%s:%zu)", error_message(), line->file, line->number);
}

int event_source_resolve(const struct event_source *source, struct hwt_events *events)
{
	for (size_t i = 0; i < source->lines.count; i++) {
		const struct event_line *line = &source->lines.items[i];
		int err = hwt_events_add(events, line->text);

		if (err && line->file)
			add_place(line);
		if (err)
			return err;
	}
	return 0;
}

void event_source_free(struct event_source *source)
{
	vec_free(&source->lines);
	arena_free(&source->arena);
}
