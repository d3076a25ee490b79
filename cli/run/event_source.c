/* SPDX-License-Identifier: MIT */
#include "run/event_source.h"

#include <stdio.h>
#include <string.h>

#include "base/line_reader.h"

enum {
	MOST_FILE_MIB = 8 /* without comments and blank lines */
};

static int add_stream(struct event_source *source, FILE *stream, const char *name)
{
	const size_t count_before = source->lines.count;
	struct line_reader reader = { .stream = stream, .name = name };
	size_t size = 0;
	const char *text;
	int result;

	while ((result = line_reader_next_content(&reader, &text)) > 0) {
		struct event_line line = { arena_strdup(&source->arena, text), name,
					   reader.number };

		result = line.text ? vec_push(&source->lines, line) : -ENOMEM;
		size += strlen(text) + 1;
		if (size > MOST_FILE_MIB << 20)
			result = error_set(E2BIG,
					   "%s holds over %d MiB of events; count fewer at a time",
					   name, MOST_FILE_MIB);
		if (result)
			break;
	}
	line_reader_release(&reader);
	if (!result && source->lines.count == count_before)
		return error_set(EINVAL, "%s holds no events; write one on each line", name);
	return result;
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
