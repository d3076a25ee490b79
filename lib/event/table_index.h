/* SPDX-License-Identifier: MIT */
/*
 * The file that holds the imported tables, as docs/internals/tables-format.md specifies it. Users
 * keep these files, so a tag never changes its meaning. Each block is checked when it is fetched,
 * and only then.
 */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/text.h"
#include "base/vec.h"

#define INDEX_MAGIC "HWTALLYT"
#define INDEX_FILE_NAME "tables.index"

enum {
	INDEX_VERSION = 1,
	INDEX_VERSION_AT = 8,
	INDEX_SIZE_AT = 12,
	INDEX_HEADER_SIZE = 16,
	INDEX_BLOCK_HEADER_SIZE = 8,
	INDEX_PAIR_SIZE = 8,
	INDEX_MOST_BYTES = 1 << 30,
};

/* The fields of a part's head, which says where the part came from and which CPUs it serves. */
enum head_tag {
	HEAD_SOURCE = 's',
	HEAD_ORIGIN = 'o',
	HEAD_FIRST_MATCH = 'f', /* only the first pattern that matches counts */
	HEAD_PATTERN = 'p',
	HEAD_REVISION = 'r', /* the least variant and revision bits of a MIDR for that pattern */
	HEAD_TABLE = 't', /* for the CPUs of the pattern before it */
	HEAD_COMMON_TABLE = 'a', /* for all CPUs */
};

/* The fields of a table. Each but the name is the place of a directory of entries. */
enum table_tag {
	TABLE_NAME = 'n',
	TABLE_EVENTS = 'e',
	TABLE_METRICS = 'm',
	TABLE_COUNTERS = 'c',
	TABLE_LATENCIES = 'l',
};

enum entry_tag {
	ENTRY_NAME = 'n',
	ENTRY_PMU = 'p',
	ENTRY_COMPAT = 'c',
	ENTRY_DESCRIPTION = 'd',
	ENTRY_DETAILS = 'l',
	ENTRY_UNAVAILABLE = 'x',

	EVENT_TERMS = 't',
	EVENT_TOPIC = 'o',
	EVENT_SCALE = 's',
	EVENT_UNIT = 'u',
	EVENT_FIXED = 'f', /* a mask of counters; in an entry of TABLE_COUNTERS, their number */
	EVENT_GENERAL = 'g', /* likewise */
	EVENT_FREE_RUNNING = 'r',
	EVENT_PER_PACKAGE = 'k',
	EVENT_DEPRECATED = 'z',

	METRIC_EXPRESSION = 'e',
	METRIC_GROUPS = 'g',
	METRIC_SCALE_UNIT = 's',
	METRIC_CONSTRAINT = 'r',
	METRIC_THRESHOLD = 't',

	LATENCY_MEAN = 'm',
};

/* The fields of a record in which no tag repeats. An absent one is NULL. */
struct index_fields {
	const char *texts['z' - 'a' + 1];
};

#define INDEX_FIELD(fields, tag) ((fields)->texts[(tag) - 'a'])

struct index_file {
	const char *path;
	const char *bytes;
	size_t size;
	bool is_system; /* it is under $XDG_DATA_DIRS */
};

typedef VEC(struct index_file) index_file_vec;

/* What one source gave. Places within it count from its start. */
struct index_part {
	const struct index_file *file;
	size_t start;
	size_t size;
	uint32_t head;
};

/* Pairs of a name's hash and the place of its entry, in rising order. */
struct index_directory {
	const char *pairs;
	size_t count;
};

/*
 * Appends the places where an index may be, in order of precedence: under $XDG_DATA_HOME, if the
 * environment gives one, and under each of $XDG_DATA_DIRS. None is opened.
 */
int index_locate(struct arena *arena, index_file_vec *files);

/* Maps the file at @file->path and checks its header. Close it even after a failure. */
int index_open(struct index_file *file);
void index_close(struct index_file *file);

/* Moves @part, which starts zeroed, to the next part. Returns 1, or 0 after the last. */
int index_next_part(const struct index_file *file, struct index_part *part);

/* Checks every block. */
int index_check_part(const struct index_part *part);

/* Gets the first field of the record at @place. A field is its tag and then its text. */
int index_record(const struct index_part *part, uint32_t place, const char **field);

/* The tag of what follows the last field is NUL. */
const char *index_next_field(const char *field);

int index_read_fields(const struct index_part *part, uint32_t place, struct index_fields *fields);

/* Parses the text of a field that refers to a block. */
int index_place(const struct index_part *part, const char *text, uint32_t *place);

/* Gets the directory that a table's record has under @tag, which is empty if there is none. */
int index_directory(const struct index_part *part, const struct index_fields *table,
		    enum table_tag tag, struct index_directory *directory);

/* Says that the block at @place is damaged, and returns -EBADMSG. */
int index_damaged(const struct index_part *part, size_t place);

uint32_t index_word(const char *bytes);
uint32_t index_checksum(const char *payload, uint32_t length);
uint32_t index_hash(const char *name);

/* Builds the bytes of an index in memory. Like a text, a writer remembers that memory ran out. */

typedef VEC(uint64_t) pair_vec;

/* Writes one part. A zeroed one is ready. */
struct part_writer {
	struct text bytes;
	struct text head;
	pair_vec directories[4]; /* of the table that is being written */
};

/* Adds nothing if @text is NULL. */
void part_add_head_field(struct part_writer *writer, enum head_tag tag, const char *text);

/* Adds a field that refers to what part_end_table() returned. */
void part_add_head_table(struct part_writer *writer, enum head_tag tag, uint32_t table);

/* Adds an entry, which must have a name, to the current table. */
void part_add_entry(struct part_writer *writer, enum table_tag kind,
		    const struct index_fields *entry);

/* Returns the table's place. The next entry starts another. */
uint32_t part_end_table(struct part_writer *writer, const char *name);

/* Appends the finished part to @index. */
int part_end(struct part_writer *writer, struct text *index);

void part_writer_free(struct part_writer *writer);

/* Parts go between these two, those that take precedence first. */
void index_begin(struct text *index);
int index_end(struct text *index);
