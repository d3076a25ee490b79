/* SPDX-License-Identifier: MIT */
#include "commands/import/contents.h"

#include <string.h>

#include "format/listing.h"

static const struct listing_column columns[] = {
	{ "source", NULL },	{ "folder", NULL },	  { "name", "table" },
	{ "events", "events" }, { "metrics", "metrics" }, { "cpuid", "CPUs" },
};

static bool refers_to_table(const char *field)
{
	return *field == HEAD_TABLE || *field == HEAD_COMMON_TABLE;
}

/* Appends the patterns that lead to @table. Returns false if it is not the first reference. */
static bool find_patterns(const char *field, const char *table, struct text *patterns)
{
	const char *pattern = "";

	for (; *field; field = index_next_field(field)) {
		if (*field == HEAD_PATTERN)
			pattern = field + 1;
		if (strcmp(field, table) != 0)
			continue;
		if (field < table)
			return false;
		text_printf(patterns, "%s%s", patterns->length ? " " : "",
			    *field == HEAD_TABLE ? pattern : "any");
	}
	return true;
}

static int add_row(const struct index_part *part, const struct index_fields *head,
		   const char *reference, const struct text *patterns, struct listing *listing)
{
	struct index_directory metrics;
	struct index_directory events;
	struct index_fields table;
	uint32_t place;
	int err = text_check(patterns) ?: index_place(part, reference + 1, &place) ?:
		  index_read_fields(part, place, &table) ?:
		  index_directory(part, &table, TABLE_EVENTS, &events) ?:
		  index_directory(part, &table, TABLE_METRICS, &metrics);

	if (err)
		return err;
	return listing_add(listing,
			   (struct field[]){ field_text(INDEX_FIELD(head, HEAD_SOURCE)),
					     field_text(INDEX_FIELD(head, HEAD_FOLDER)),
					     field_text(INDEX_FIELD(&table, TABLE_NAME)),
					     field_whole(events.count), field_whole(metrics.count),
					     field_text(text_string(patterns)) });
}

static int add_rows(const struct index_part *part, struct listing *listing)
{
	struct text patterns = { 0 };
	struct index_fields head;
	const char *first = "";
	int err = index_check_part(part) ?: index_read_fields(part, part->head, &head) ?:
		  index_record(part, part->head, &first);

	for (const char *field = first; !err && *field; field = index_next_field(field)) {
		text_truncate(&patterns, 0);
		if (refers_to_table(field) && find_patterns(first, field, &patterns))
			err = add_row(part, &head, field, &patterns, listing);
	}
	text_free(&patterns);
	return err;
}

/* For people, each folder has a title and a table of its own. */
static int show_under_title(const struct index_part *part, struct listing *listing,
			    struct output *output)
{
	struct text title = { 0 };
	struct index_fields head;
	int err = index_read_fields(part, part->head, &head);

	text_printf(&title, "From %s:", INDEX_FIELD(&head, HEAD_FOLDER) ?: "an unknown folder");
	err = err ?: text_check(&title) ?: output_note(output, text_string(&title)) ?:
	      output_listing(output, listing) ?: output_note(output, "");
	listing_free(listing);
	text_free(&title);
	return err;
}

int contents_show(const struct index_file *file, size_t most_parts, enum output_format format,
		  struct output *output)
{
	struct listing listing = { .record = "table",
				   .columns = columns,
				   .column_count = ARRAY_SIZE(columns) };
	struct index_part part = { 0 };
	int err = 0;

	while (!err && most_parts-- && (err = index_next_part(file, &part)) > 0) {
		err = add_rows(&part, &listing);
		if (!err && format == OUTPUT_TABLE)
			err = show_under_title(&part, &listing, output);
	}
	if (!err && format != OUTPUT_TABLE)
		err = output_listing(output, &listing);
	listing_free(&listing);
	return err;
}
