/* SPDX-License-Identifier: MIT */
/* CSV: the records of JSON Lines under a header that names every field. */
#include <string.h>

#include "format/escape.h"
#include "format/record.h"

struct csv_state {
	const struct listing_column *columns; /* of the last listing */
	size_t column_count; /* of a reading */
};

static void add_header(struct text *text, const struct listing *listing)
{
	text_add(text, "record");
	for (size_t i = 0; i < listing->column_count; i++) {
		if (listing->columns[i].name) {
			text_add_char(text, ',');
			text_add(text, listing->columns[i].name);
		}
	}
	text_add_char(text, '\n');
}

static void add_row(struct text *text, const struct listing *listing, const struct field *row)
{
	size_t commas = 0;

	text_add(text, listing->record);
	for (size_t i = 0; i < listing->column_count; i++) {
		if (!listing->columns[i].name)
			continue;
		commas++;
		if (row[i].type == FIELD_ABSENT)
			continue;
		text_add_repeated(text, ',', commas);
		commas = 0;
		if (row[i].type == FIELD_TEXT)
			escape_csv(text, row[i].text);
		else
			field_add_literal(text, &row[i]);
	}
	text_add_repeated(text, ',', commas);
	text_add_char(text, '\n');
}

/* Rows that are appended to the file of an older version keep to the columns of its header. */
static void csv_heading(struct write_buffer *buffer)
{
	struct listing_column columns[RECORD_FIELD_COUNT];
	struct listing record = record_describe(columns);
	const size_t old_length = strlen(buffer->first_line);
	const size_t start = buffer->text.length;
	struct csv_state *csv = buffer->state;
	const char *header;

	csv->column_count = RECORD_FIELD_COUNT;
	add_header(&buffer->text, &record);
	if (!buffer->follows_contents || buffer->text.failed)
		return;
	header = buffer->text.bytes + start;
	if (old_length && !strncmp(header, buffer->first_line, old_length) &&
	    header[old_length] == ',') {
		for (const char *comma = header + old_length; comma; comma = strchr(comma + 1, ','))
			csv->column_count--;
	}
	if (csv->column_count < RECORD_RUN)
		csv->column_count = RECORD_FIELD_COUNT;
	text_truncate(&buffer->text, start);
}

static int csv_frame(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct listing_column columns[RECORD_FIELD_COUNT];
	struct listing record = record_describe(columns);
	struct field row[RECORD_FIELD_COUNT];
	struct csv_state *csv = buffer->state;

	if (csv->column_count)
		record.column_count = csv->column_count;
	if (record_join_remarks(buffer, frame))
		return -ENOMEM;
	vec_for_each(reading, &frame->readings) {
		record_fill_all(row, buffer, frame, reading);
		add_row(&buffer->text, &record, row);
	}
	record.record = "finding";
	for (size_t i = 0; record.column_count > RECORD_TEXT && i < frame->findings.count; i++) {
		record_fill_finding(row, frame, &frame->findings.items[i]);
		add_row(&buffer->text, &record, row);
	}
	return 0;
}

/* Listings that follow each other with the same columns share a header. */
static int csv_listing(struct write_buffer *buffer, const struct listing *listing, bool is_first)
{
	struct csv_state *csv = buffer->state;

	if (is_first ? !buffer->follows_contents : csv->columns != listing->columns)
		add_header(&buffer->text, listing);
	csv->columns = listing->columns;
	for (size_t at = 0; at < listing->fields.count; at += listing->column_count)
		add_row(&buffer->text, listing, listing->fields.items + at);
	return 0;
}

const struct format csv_format = {
	.name = "csv",
	.contents = FORMAT_RECORDS,
	.has_header = true,
	.state_size = sizeof(struct csv_state),
	.heading = csv_heading,
	.frame = csv_frame,
	.listing = csv_listing,
};
