/* SPDX-License-Identifier: MIT */
/* JSON Lines: a meta record, then one flat object on each line. */
#include <time.h>

#include "format/escape.h"
#include "format/record.h"

enum {
	SCHEMA = 1
};

static void add_member(struct text *text, const char *name, struct field field)
{
	if (field.type == FIELD_ABSENT)
		return;
	text_add_bytes(text, ",\"", 2);
	text_add(text, name);
	text_add_bytes(text, "\":", 2);
	if (field.type == FIELD_TEXT)
		escape_json_quoted(text, field.text);
	else if (field.type == FIELD_NULL)
		text_add(text, "null");
	else
		field_add_literal(text, &field);
}

static void start_record(struct text *text, const char *kind)
{
	text_add(text, "{\"record\":");
	escape_json_quoted(text, kind);
}

static void add_row(struct text *text, const struct listing *listing, const struct field *row)
{
	start_record(text, listing->record);
	for (size_t i = 0; i < listing->column_count; i++)
		if (listing->columns[i].name)
			add_member(text, listing->columns[i].name, row[i]);
	text_add(text, "}\n");
}

static void add_started(struct text *text, uint64_t unix_ns)
{
	time_t seconds = (time_t)(unix_ns / NS_PER_SECOND);
	struct tm utc;

	if (!unix_ns)
		text_add(text, ",\"started\":null");
	else if (gmtime_r(&seconds, &utc))
		text_printf(text, ",\"started\":\"%04d-%02d-%02dT%02d:%02d:%02d.%03dZ\"",
			    utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday, utc.tm_hour,
			    utc.tm_min, utc.tm_sec, (int)(unix_ns % NS_PER_SECOND / NS_PER_MS));
}

static void add_text_or_null(struct text *text, const char *name, const char *value)
{
	add_member(text, name, value ? field_text(value) : (struct field){ .type = FIELD_NULL });
}

static void add_rank(struct text *text, const struct hwt_meta *meta)
{
	if (!(meta->flags & HWT_META_HAS_RANK))
		return;
	add_member(text, "rank", field_signed(meta->rank));
	if (meta->ranks)
		add_member(text, "ranks", field_signed(meta->ranks));
	if (meta->local_rank >= 0)
		add_member(text, "local_rank", field_signed(meta->local_rank));
}

static void jsonl_heading(struct write_buffer *buffer)
{
	const struct hwt_meta *meta = &buffer->meta;
	struct text *text = &buffer->text;

	start_record(text, "meta");
	add_member(text, "schema", field_whole(SCHEMA));
	add_member(text, "command", field_text(meta->command));
	add_started(text, meta->started_unix_ns);
	add_text_or_null(text, "host", meta->host);
	add_rank(text, meta);
	if (buffer->job)
		add_member(text, "job", field_text(buffer->job));
	add_text_or_null(text, "kernel", meta->kernel);
	add_text_or_null(text, "cpu_model", meta->cpu_model);
	text_add(text, ",\"argv\":[");
	for (size_t i = 0; meta->argv && meta->argv[i]; i++) {
		if (i)
			text_add_char(text, ',');
		escape_json_quoted(text, meta->argv[i]);
	}
	text_add(text, "]}\n");
}

/* A reading's fields, and where each starts in the buffer. */
struct written_row {
	struct field fields[RECORD_FIELD_COUNT];
	size_t starts[RECORD_FIELD_COUNT + 1];
};

/* Within a frame, equal pointers are equal texts. */
static bool is_same(const struct field *a, const struct field *b)
{
	return a->type == b->type && a->whole == b->whole;
}

/* Most of a row is as in the row before, and copying that is much faster than formatting it. */
static void add_members(struct text *text, const struct listing_column *columns,
			struct written_row *row, const struct written_row *before)
{
	for (size_t i = 0; i < RECORD_FIELD_COUNT; i++) {
		const size_t first = i;

		for (; before && i < RECORD_FIELD_COUNT &&
		       is_same(&row->fields[i], &before->fields[i]);
		     i++)
			row->starts[i] = text->length + before->starts[i] - before->starts[first];
		if (i > first && !text->failed)
			text_add_again(text, before->starts[first], before->starts[i]);
		row->starts[i] = text->length;
		if (i < RECORD_FIELD_COUNT)
			add_member(text, columns[i].name, row->fields[i]);
	}
	row->starts[RECORD_FIELD_COUNT] = text->length;
}

static int jsonl_frame(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	static const char opening[] = "{\"record\":\"reading\"";
	struct listing_column columns[RECORD_FIELD_COUNT];
	struct listing record = record_describe(columns);
	struct written_row rows[2];

	if (record_join_remarks(buffer, frame))
		return -ENOMEM;
	for (size_t i = 0; i < frame->readings.count; i++) {
		struct written_row *row = &rows[i % 2];

		record_fill_all(row->fields, buffer, frame, &frame->readings.items[i]);
		text_add_bytes(&buffer->text, opening, sizeof(opening) - 1);
		add_members(&buffer->text, columns, row, i ? &rows[(i + 1) % 2] : NULL);
		text_add_bytes(&buffer->text, "}\n", 2);
	}
	record.record = "finding";
	vec_for_each(finding, &frame->findings) {
		record_fill_finding(rows->fields, frame, finding);
		add_row(&buffer->text, &record, rows->fields);
	}
	return 0;
}

static int jsonl_listing(struct write_buffer *buffer, const struct listing *listing, bool is_first)
{
	if (is_first)
		jsonl_heading(buffer);
	for (size_t at = 0; at < listing->fields.count; at += listing->column_count)
		add_row(&buffer->text, listing, listing->fields.items + at);
	return 0;
}

const struct format jsonl_format = {
	.name = "jsonl",
	.contents = FORMAT_RECORDS,
	.shows_cpu_model = true,
	.heading = jsonl_heading,
	.frame = jsonl_frame,
	.listing = jsonl_listing,
};
