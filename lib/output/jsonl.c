/* SPDX-License-Identifier: MIT */
/* JSON Lines: a meta record, then one flat object on each line. */
#include <time.h>

#include "output/escape.h"
#include "output/record.h"
#include "output/writer.h"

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

	if (gmtime_r(&seconds, &utc))
		text_printf(text, ",\"started\":\"%04d-%02d-%02dT%02d:%02d:%02d.%03dZ\"",
			    utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday, utc.tm_hour,
			    utc.tm_min, utc.tm_sec, (int)(unix_ns % NS_PER_SECOND / NS_PER_MS));
}

static void add_text_or_null(struct text *text, const char *name, const char *value)
{
	add_member(text, name, value ? field_text(value) : (struct field){ .type = FIELD_NULL });
}

static void jsonl_heading(struct page *page)
{
	const struct output_meta *meta = &page->meta;
	struct text *text = &page->text;

	if (!meta->command)
		return;
	start_record(text, "meta");
	add_member(text, "schema", field_whole(SCHEMA));
	add_member(text, "command", field_text(meta->command));
	add_started(text, meta->started_unix_ns);
	add_text_or_null(text, "host", meta->host);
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

static int jsonl_frame(struct page *page, const struct hwt_frame *frame)
{
	struct listing_column columns[RECORD_FIELD_COUNT];
	struct listing record = record_describe(columns);
	struct field row[RECORD_FIELD_COUNT];

	for (size_t i = 0; i < frame->readings.count; i++) {
		record_fill(row, frame, &frame->readings.items[i], page->options.stream);
		add_row(&page->text, &record, row);
	}
	return 0;
}

static int jsonl_listing(struct page *page, const struct listing *listing, bool is_first)
{
	if (is_first)
		jsonl_heading(page);
	for (size_t at = 0; at < listing->fields.count; at += listing->column_count)
		add_row(&page->text, listing, listing->fields.items + at);
	return 0;
}

const struct writer jsonl_writer = {
	.name = "jsonl",
	.heading = jsonl_heading,
	.frame = jsonl_frame,
	.listing = jsonl_listing,
};
