/* SPDX-License-Identifier: MIT */
#include "event/table_index.h"

#include <endian.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/number.h"

#define FNV_BASIS UINT32_C(2166136261)
#define FNV_PRIME UINT32_C(16777619)

uint32_t index_word(const char *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return le32toh(word);
}

/* Each step can be undone, so no change to a single word goes unnoticed. */
uint32_t index_checksum(const char *payload, uint32_t length)
{
	uint32_t sum = FNV_BASIS ^ length;

	for (uint32_t at = 0; at < length; at += sizeof(sum))
		sum = ((sum << 5 | sum >> 27) ^ index_word(payload + at)) * FNV_PRIME;
	return sum;
}

uint32_t index_hash(const char *name)
{
	uint32_t hash = FNV_BASIS;

	for (const unsigned char *at = (const unsigned char *)name; *at; at++)
		hash = (hash ^ (*at >= 'A' && *at <= 'Z' ? *at | 0x20U : *at)) * FNV_PRIME;
	return hash;
}

static int add_location(struct arena *arena, const char *directory, size_t length,
			const char *below, bool is_system, index_file_vec *files)
{
	const struct index_file file = {
		.path = arena_printf(arena, "%.*s%s/hwtally/" INDEX_FILE_NAME, (int)length,
				     directory, below),
		.is_system = is_system,
	};

	return file.path ? vec_push(files, file) : -ENOMEM;
}

/* The XDG specification has a relative path in its variables ignored. */
int index_locate(struct arena *arena, index_file_vec *files)
{
	const char *data = secure_getenv("XDG_DATA_HOME");
	const char *home = secure_getenv("HOME");
	const char *list = secure_getenv("XDG_DATA_DIRS");
	int err = 0;

	if (data && *data == '/')
		err = add_location(arena, data, strlen(data), "", false, files);
	else if (home && *home)
		err = add_location(arena, home, strlen(home), "/.local/share", false, files);
	if (!list || !*list)
		list = "/usr/local/share:/usr/share";
	for (; !err && *list; list += strspn(list, ":")) {
		const size_t length = strcspn(list, ":");

		if (*list == '/')
			err = add_location(arena, list, length - (list[length - 1] == '/'), "",
					   true, files);
		list += length;
	}
	return err;
}

static int damaged_at(const struct index_file *file, size_t offset)
{
	return error_set(EBADMSG, "the index '%s' is damaged at byte %zu; %s", file->path, offset,
			 file->is_system ? "install it again, or remove it"
					 : "run 'hwtally import DIR' again");
}

int index_damaged(const struct index_part *part, size_t place)
{
	return damaged_at(part->file, part->start + place);
}

static int map(struct index_file *file, int fd)
{
	struct stat status;
	void *bytes;

	if (fstat(fd, &status))
		return error_from_errno("cannot read '%s'", file->path);
	if (!S_ISREG(status.st_mode))
		return error_set(EINVAL, "the index '%s' is not a file; remove it", file->path);
	if (status.st_size < INDEX_HEADER_SIZE)
		return damaged_at(file, (size_t)status.st_size);
	bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return error_from_errno("cannot map '%s'", file->path);
	file->bytes = bytes;
	file->size = (size_t)status.st_size;
	return 0;
}

static int check_header(const struct index_file *file)
{
	uint32_t version = index_word(file->bytes + INDEX_VERSION_AT);
	uint32_t size = index_word(file->bytes + INDEX_SIZE_AT);

	if (memcmp(file->bytes, INDEX_MAGIC, INDEX_VERSION_AT) != 0 || !version)
		return damaged_at(file, 0);
	if (version > INDEX_VERSION)
		return error_set(
			EPROTONOSUPPORT,
			"the index '%s' has format version %u, and this hwtally reads up to %d; "
			"upgrade, or run 'hwtally import --replace DIR'",
			file->path, version, INDEX_VERSION);
	if (size != file->size)
		return damaged_at(file, size < file->size ? size : file->size);
	return 0;
}

int index_open(struct index_file *file)
{
	int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	int err;

	if (fd < 0)
		return error_from_errno("cannot read '%s'", file->path);
	err = map(file, fd);
	close(fd);
	return err ? err : check_header(file);
}

void index_close(struct index_file *file)
{
	if (file->bytes)
		munmap((void *)file->bytes, file->size);
	file->bytes = NULL;
	file->size = 0;
}

/* The payload of the block at @place, or NULL if it is damaged. */
static const char *fetch(const struct index_part *part, size_t place, uint32_t *length)
{
	const char *block;

	if (place > part->size || part->size - place < INDEX_BLOCK_HEADER_SIZE)
		return NULL;
	block = part->file->bytes + part->start + place;
	*length = index_word(block);
	if (*length % sizeof(uint32_t) || *length > part->size - place - INDEX_BLOCK_HEADER_SIZE ||
	    index_checksum(block + INDEX_BLOCK_HEADER_SIZE, *length) !=
		    index_word(block + sizeof(uint32_t)))
		return NULL;
	return block + INDEX_BLOCK_HEADER_SIZE;
}

int index_next_part(const struct index_file *file, struct index_part *part)
{
	size_t start = part->file ? part->start + part->size : INDEX_HEADER_SIZE;
	const char *pair;
	uint32_t length;

	if (start == file->size)
		return 0;
	*part = (struct index_part){ .file = file, .start = start, .size = file->size - start };
	pair = fetch(part, 0, &length);
	if (!pair || length < INDEX_PAIR_SIZE || index_word(pair) > part->size ||
	    index_word(pair) < INDEX_BLOCK_HEADER_SIZE + length)
		return index_damaged(part, 0);
	part->size = index_word(pair);
	part->head = index_word(pair + sizeof(uint32_t));
	return 1;
}

int index_check_part(const struct index_part *part)
{
	uint32_t length;

	for (size_t place = 0; place < part->size; place += INDEX_BLOCK_HEADER_SIZE + length) {
		if (!fetch(part, place, &length))
			return index_damaged(part, place);
	}
	return 0;
}

int index_record(const struct index_part *part, uint32_t place, const char **field)
{
	uint32_t length;
	const char *payload = fetch(part, place, &length);

	/* One NUL ends the last text and one the record, so no walk can leave the block. */
	if (!payload || !length || payload[length - 1] || payload[length - 2]) {
		*field = "";
		return index_damaged(part, place);
	}
	*field = payload;
	return 0;
}

const char *index_next_field(const char *field)
{
	return field + strlen(field) + 1;
}

int index_read_fields(const struct index_part *part, uint32_t place, struct index_fields *fields)
{
	const char *field;
	int err = index_record(part, place, &field);

	*fields = (struct index_fields){ 0 };
	for (; *field; field = index_next_field(field)) {
		if (*field >= 'a' && *field <= 'z')
			INDEX_FIELD(fields, *field) = field + 1;
	}
	return err;
}

int index_place(const struct index_part *part, const char *text, uint32_t *place)
{
	uint64_t value = 0;
	bool is_sound = !number_parse_u64(text, 10, &value) && value < part->size;

	*place = (uint32_t)value;
	return is_sound ? 0 : damaged_at(part->file, (size_t)(text - part->file->bytes));
}

int index_directory(const struct index_part *part, const struct index_fields *table,
		    enum table_tag tag, struct index_directory *directory)
{
	uint32_t length;
	uint32_t place;
	int err;

	*directory = (struct index_directory){ 0 };
	if (!INDEX_FIELD(table, tag))
		return 0;
	err = index_place(part, INDEX_FIELD(table, tag), &place);
	if (err)
		return err;
	directory->pairs = fetch(part, place, &length);
	if (!directory->pairs)
		return index_damaged(part, place);
	directory->count = length / INDEX_PAIR_SIZE;
	return 0;
}

enum {
	FIRST_BLOCK_SIZE = INDEX_BLOCK_HEADER_SIZE + INDEX_PAIR_SIZE
};

/* In the order of a writer's directories. */
static const char kinds[] = { TABLE_EVENTS, TABLE_METRICS, TABLE_COUNTERS, TABLE_LATENCIES, '\0' };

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
