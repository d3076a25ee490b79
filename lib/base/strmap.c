/* SPDX-License-Identifier: MIT */
#include "base/strmap.h"

#include <string.h>

/* Gets the @id that @key has or should get. Keys with the same hash take the ids after it. */
static struct strmap_entry *look_up(const struct strmap *map, const char *key, int64_t *id)
{
	struct strmap_entry **slot;

	*id = 0;
	for (const char *at = key; *at; at++)
		*id = hash_mix(*id, (unsigned char)*at);
	while ((slot = idmap_find(&map->entries, *id)) && strcmp((*slot)->key, key) != 0)
		++*id;
	return slot ? *slot : NULL;
}

struct strmap_entry *strmap_find(const struct strmap *map, const char *key)
{
	int64_t id;

	return look_up(map, key, &id);
}

struct strmap_entry *strmap_add(struct strmap *map, const char *key)
{
	int64_t id;
	struct strmap_entry *entry = look_up(map, key, &id);
	struct strmap_entry **slot;
	size_t size;

	if (entry)
		return entry;
	size = strlen(key) + 1;
	map->entries.record_size = sizeof(void *);
	entry = arena_alloc(&map->arena, sizeof(*entry) + size);
	slot = entry ? idmap_add(&map->entries, id) : NULL;
	if (!slot) {
		map->failed = true;
		return NULL;
	}
	memcpy(entry->key, key, size);
	return *slot = entry;
}

const char *strmap_intern(struct strmap *map, const char *key)
{
	const struct strmap_entry *entry = key ? strmap_add(map, key) : NULL;

	return entry ? entry->key : key ? "" : NULL;
}

void strmap_free(struct strmap *map)
{
	idmap_free(&map->entries);
	arena_free(&map->arena);
	map->failed = false;
}
