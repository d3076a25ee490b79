/* SPDX-License-Identifier: MIT */
/* What `import` reads, and the index that it writes. */
#include <endian.h>
#include <string.h>

#include "commands/import/arm_telemetry.h"
#include "commands/import/intel_metrics.h"
#include "commands/import/mapfile.h"
#include "event/event.h"
#include "event/table.h"
#include "event/table_pattern.h"
#include "fuzz.h"

/* These replace the command's own, which would print. */
bool progress_show(struct progress *progress UNUSED, const char *format UNUSED, ...)
{
	return false;
}

void progress_erase(struct progress *progress UNUSED)
{
}

void command_say(const char *format UNUSED, ...)
{
}

static void put_word(char *bytes, uint32_t word)
{
	word = htole32(word);
	memcpy(bytes, &word, sizeof(word));
}

/* Fixes the size, and each block's checksum up to the first whose length is wrong. */
static void fix_index(char *bytes, size_t size)
{
	uint32_t length;

	if (size >= INDEX_HEADER_SIZE)
		put_word(bytes + INDEX_SIZE_AT, (uint32_t)size);
	for (size_t at = INDEX_HEADER_SIZE + INDEX_BLOCK_HEADER_SIZE; at <= size;
	     at += length + INDEX_BLOCK_HEADER_SIZE) {
		length = index_word(bytes + at - INDEX_BLOCK_HEADER_SIZE);
		if (length % sizeof(length) || length > size - at)
			return;
		put_word(bytes + at - sizeof(length), index_checksum(bytes + at, length));
	}
}

/* Lists and resolves all that the index has for a machine. Returns whether it could be listed. */
static bool use_index(size_t choice)
{
	struct hwt_events *events = new_events(choice);
	table_metric_vec metrics = { 0 };
	table_event_vec entries = { 0 };
	const bool is_valid = accepted(table_find_events(&events->machine, NULL, &entries)) &&
			      accepted(table_find_metrics(&events->machine, NULL, &metrics));

	vec_for_each(entry, &entries) {
		CHECK(entry->terms && entry->description && entry->topic && entry->unit);
		accepted(hwt_events_add(events, entry->name));
	}
	vec_for_each(metric, &metrics) {
		CHECK(metric->groups && metric->description);
		accepted(hwt_events_add_metrics(events, metric->name));
	}
	vec_free(&entries);
	vec_free(&metrics);
	hwt_events_free(events);
	return is_valid;
}

/* The library maps the file, where ASan sees no overrun. So this walks a copy on the heap. */
static void walk_index(const struct index_file *file)
{
	struct index_part part = { 0 };
	struct index_fields head;

	while (file->size >= INDEX_HEADER_SIZE && index_next_part(file, &part) > 0) {
		accepted(index_check_part(&part));
		accepted(index_read_fields(&part, part.head, &head));
	}
}

void fuzz_index(const struct input *input)
{
	char *bytes = copy_input(input);

	fix_index(bytes, input->size);
	walk_index(&(struct index_file){ INDEX_FILE_NAME, bytes, input->size, false });
	write_file(INDEX_FILE_NAME, bytes, input->size);
	for (size_t machine = 0; machine < 3; machine++)
		use_index(machine);
	free(bytes);
}

void fuzz_mapfiles(const struct input *input)
{
	const char *path = write_file("mapfile.csv", input->bytes, input->size);
	struct arena arena = { 0 };
	mapfile_rows rows = { 0 };

	accepted(mapfile_read(path, &arena, &rows));
	vec_for_each(row, &rows) {
		CHECK(*row->path != '/' && strncmp(row->path, "../", 3) != 0);
		pattern_matches_cpu(row->pattern, "GenuineIntel-6-F0-1");
		pattern_matches(row->pattern, row->path);
	}
	vec_free(&rows);
	arena_free(&arena);
}

static bool read_any_layout(struct table_reader *reader, const char *path)
{
	struct json_object *root;
	struct cpu_identity cpu;
	bool is_read;

	if (!accepted(table_reader_parse(path, &root)))
		return false;
	if (json_member(root, "Metrics"))
		is_read = accepted(intel_metrics_add(reader, path, root, NULL));
	else if (json_member(root, "Data"))
		is_read = accepted(intel_latencies_add(reader, path, root, NULL));
	else if (arm_telemetry_identify(root, &cpu))
		is_read = accepted(arm_telemetry_add(reader, path, root));
	else
		is_read = accepted(table_reader_add_standards(reader, path)) &&
			  accepted(table_reader_add_file(reader, path, "topic", NULL));
	json_free(root);
	return is_read;
}

/* Whatever is imported must give an index that can be read. */
void fuzz_vendor_files(const struct input *input)
{
	const char *path = write_file("events.json", input->bytes, input->size);
	struct import_notes notes = { 0 };
	struct table_reader reader = { .notes = &notes,
				       .dialect = (enum table_dialect)(input->size % 3) };
	struct text index = { 0 };

	if (read_any_layout(&reader, path)) {
		part_add_head_table(&reader.writer, HEAD_COMMON_TABLE,
				    table_reader_end_table(&reader, "table"));
		index_begin(&index);
		CHECK(!part_end(&reader.writer, &index) && !index_end(&index));
		write_file(INDEX_FILE_NAME, index.bytes, index.length);
		CHECK(use_index(input->size));
	}
	text_free(&index);
	table_reader_free(&reader);
}
