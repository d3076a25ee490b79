/* SPDX-License-Identifier: MIT */
/*
 * A hash table from strings to values. It keeps one copy of each key, so it also interns strings:
 * equal ones get one address. A zeroed map is empty. Entries never move.
 */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/idmap.h"

struct strmap_entry {
	union { /* the caller's; zero in a new entry */
		void *pointer;
		size_t number;
	};
	char key[];
};

struct strmap {
	struct idmap entries; /* by hash; `entries.count` is the number of keys */
	struct arena arena;
	bool failed; /* memory ran out */
};

/* NULL if there is none. It allocates nothing. */
struct strmap_entry *strmap_find(const struct strmap *map, const char *key);

/* The entry of @key, which is added if it is new. NULL if memory runs out. */
struct strmap_entry *strmap_add(struct strmap *map, const char *key);

/* The map's copy of @key; NULL for NULL. Without memory it gives "", so check `failed` once. */
const char *strmap_intern(struct strmap *map, const char *key);

void strmap_free(struct strmap *map);

/* Mixes @word into @hash, which starts at 0. The result is a valid id for an idmap. */
static inline int64_t hash_mix(int64_t hash, uint64_t word)
{
	const uint64_t product = ((uint64_t)hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);

	return (int64_t)((product ^ product >> 29) >> 2);
}
