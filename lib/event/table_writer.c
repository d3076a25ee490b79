/* SPDX-License-Identifier: MIT */
#include "event/table_writer.h"

#include <endian.h>
#include <string.h>

enum {
	FIRST_BLOCK_SIZE = INDEX_BLOCK_HEADER_SIZE + INDEX_PAIR_SIZE
};

/* In the order of a writer's directories. */
static const char kinds[] = { TABLE_EVENTS, TABLE_METRICS, TABLE_COUNTERS, '\0' };

static void set_word(struct text *text, size_t at, size_t value)
{
	uint32_t word = htole32((uint32_t)value);

	if (!text->failed)
		memcpy(text->bytes + at, &word, sizeof(word));
}

static void add_word(struct text *text, uint32_t value)
{
	text_add_repeated(text, '\0', sizeof(value));
	set_word(text, text->length - sizeof(value), value);
}

static void add_field(struct text *record, int tag, const char *text)
{
	if (!text)
		return;
	text_add_char(record, (char)tag);
	text_add_bytes(record, text, strlen(text) + 1);
}

static void add_place(struct text *record, int tag, uint32_t place)
{
	text_add_char(record, (char)tag);
	text_add_u64(record, place);
	text_add_char(record, '\0');
}

static uint32_t begin_block(struct text *part)
{
	/* The first block is filled in last. */
	if (!part->length)
		text_add_repeated(part, '\0', FIRST_BLOCK_SIZE);
	text_add_repeated(part, '\0', INDEX_BLOCK_HEADER_SIZE);
	return (uint32_t)(part->length - INDEX_BLOCK_HEADER_SIZE);
}

static void seal_block(struct text *part, size_t place, size_t end)
{
	size_t payload = place + INDEX_BLOCK_HEADER_SIZE;

	if (part->failed)
		return;
	set_word(part, place, end - payload);
	set_word(part, place + sizeof(uint32_t),
		 index_checksum(part->bytes + payload, (uint32_t)(end - payload)));
}

static void end_record(struct text *part, uint32_t place)
{
	text_add_repeated(part, '\0', sizeof(uint32_t) - part->length % sizeof(uint32_t));
	seal_block(part, place, part->length);
}

void part_add_head_field(struct part_writer *writer, enum head_tag tag, const char *text)
{
	add_field(&writer->head, (int)tag, text);
}

void part_add_head_table(struct part_writer *writer, enum head_tag tag, uint32_t table)
{
	add_place(&writer->head, (int)tag, table);
}

void part_add_entry(struct part_writer *writer, enum table_tag kind,
		    const struct index_fields *entry)
{
	pair_vec *directory = &writer->directories[strchr(kinds, (int)kind) - kinds];
	uint64_t hash = index_hash(INDEX_FIELD(entry, ENTRY_NAME));
	uint32_t place = begin_block(&writer->bytes);

	for (int tag = 'a'; tag <= 'z'; tag++)
		add_field(&writer->bytes, tag, INDEX_FIELD(entry, tag));
	end_record(&writer->bytes, place);
	if (vec_push(directory, hash << 32 | place))
		writer->bytes.failed = true;
}

static int compare_pairs(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left;
	uint64_t b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static uint32_t add_directory(struct text *part, pair_vec *pairs)
{
	uint32_t place = begin_block(part);

	vec_sort(pairs, compare_pairs);
	vec_for_each(pair, pairs) {
		add_word(part, (uint32_t)(*pair >> 32));
		add_word(part, (uint32_t)*pair);
	}
	seal_block(part, place, part->length);
	pairs->count = 0;
	return place;
}

uint32_t part_end_table(struct part_writer *writer, const char *name)
{
	uint32_t directories[ARRAY_SIZE(writer->directories)] = { 0 };
	uint32_t place;

	for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
		if (writer->directories[i].count)
			directories[i] = add_directory(&writer->bytes, &writer->directories[i]);
	}
	place = begin_block(&writer->bytes);
	add_field(&writer->bytes, TABLE_NAME, name);
	for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
		if (directories[i])
			add_place(&writer->bytes, kinds[i], directories[i]);
	}
	end_record(&writer->bytes, place);
	return place;
}

int part_end(struct part_writer *writer, struct text *index)
{
	struct text *part = &writer->bytes;
	uint32_t head = begin_block(part);

	text_add_bytes(part, text_string(&writer->head), writer->head.length);
	end_record(part, head);
	set_word(part, INDEX_BLOCK_HEADER_SIZE, part->length);
	set_word(part, INDEX_BLOCK_HEADER_SIZE + sizeof(head), head);
	seal_block(part, 0, FIRST_BLOCK_SIZE);
	text_add_bytes(index, text_string(part), part->length);
	return text_check(&writer->head) ?: text_check(part) ?: text_check(index);
}

void part_writer_free(struct part_writer *writer)
{
	text_free(&writer->bytes);
	text_free(&writer->head);
	for (size_t i = 0; i < ARRAY_SIZE(writer->directories); i++)
		vec_free(&writer->directories[i]);
}

void index_begin(struct text *index)
{
	text_add(index, INDEX_MAGIC);
	add_word(index, INDEX_VERSION);
	add_word(index, 0);
}

int index_end(struct text *index)
{
	if (index->length > INDEX_MOST_BYTES)
		return error_set(
			EFBIG,
			"the index would pass its limit of %d MiB; import less, with --replace",
			INDEX_MOST_BYTES >> 20);
	set_word(index, INDEX_SIZE_AT, index->length);
	return text_check(index);
}
