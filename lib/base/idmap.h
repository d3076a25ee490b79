/* SPDX-License-Identifier: MIT */
/* A hash table from ids, such as thread ids, to records. Any change moves the records. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct idmap {
	size_t record_size;
	size_t count;
	size_t capacity; /* a power of two, or 0 */
	uint64_t *keys; /* the id plus one; 0 in a free slot */
	char *records;
};

#define IDMAP_OF(type) ((struct idmap){ .record_size = sizeof(type) })

/* NULL if there is none. */
void *idmap_find(const struct idmap *map, int64_t id);

/* The record of @id, which must not be negative. A new one is zeroed. NULL if memory runs out. */
void *idmap_add(struct idmap *map, int64_t id);

void idmap_remove(struct idmap *map, int64_t id);

/* The next record in no useful order, or NULL after the last. *@cursor starts at 0. */
void *idmap_next(const struct idmap *map, size_t *cursor);

/* Removes every record, and keeps the memory. */
void idmap_clear(struct idmap *map);

void idmap_free(struct idmap *map);
