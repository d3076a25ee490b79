/* SPDX-License-Identifier: MIT */
/* Builds the bytes of an index in memory. Like a text, a writer remembers that memory ran out. */
#pragma once

#include "base/vec.h"
#include "event/table_index.h"

typedef VEC(uint64_t) pair_vec;

/* Writes one part. A zeroed one is ready. */
struct part_writer {
	struct text bytes;
	struct text head;
	pair_vec directories[3]; /* of the table that is being written */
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
