/* SPDX-License-Identifier: MIT */
#include "base/idmap.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

enum {
	FIRST_CAPACITY = 16
};

static size_t home_of(const struct idmap *map, uint64_t key)
{
	return (size_t)((key * UINT64_C(0x9e3779b97f4a7c15)) >> 32) & (map->capacity - 1);
}

/* The slot that holds @key, or else the free one where it belongs. */
static size_t slot_of(const struct idmap *map, uint64_t key)
{
	size_t slot = home_of(map, key);

	while (map->keys[slot] && map->keys[slot] != key)
		slot = (slot + 1) & (map->capacity - 1);
	return slot;
}

static void *record_at(const struct idmap *map, size_t slot)
{
	return map->records + slot * map->record_size;
}

static int grow(struct idmap *map)
{
	struct idmap old = *map;

	map->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
	map->keys = calloc(map->capacity, sizeof(*map->keys) + map->record_size);
	if (!map->keys) {
		*map = old;
		return error_no_memory();
	}
	map->records = (char *)(map->keys + map->capacity);

	for (size_t from = 0; from < old.capacity; from++) {
		size_t to;

		if (!old.keys[from])
			continue;
		to = slot_of(map, old.keys[from]);
		map->keys[to] = old.keys[from];
		memcpy(record_at(map, to), record_at(&old, from), map->record_size);
	}
	free(old.keys);
	return 0;
}

void *idmap_find(const struct idmap *map, int64_t id)
{
	size_t slot;

	if (!map->count)
		return NULL;
	slot = slot_of(map, (uint64_t)id + 1);
	return map->keys[slot] ? record_at(map, slot) : NULL;
}

void *idmap_add(struct idmap *map, int64_t id)
{
	void *record = idmap_find(map, id);
	size_t slot;

	if (record)
		return record;
	if (2 * map->count >= map->capacity && grow(map))
		return NULL;
	slot = slot_of(map, (uint64_t)id + 1);
	map->keys[slot] = (uint64_t)id + 1;
	map->count++;
	return memset(record_at(map, slot), 0, map->record_size);
}

void idmap_remove(struct idmap *map, int64_t id)
{
	const size_t mask = map->capacity - 1;
	size_t hole;

	if (!idmap_find(map, id))
		return;
	hole = slot_of(map, (uint64_t)id + 1);

	/* Close the hole with any later record whose search would have passed over it. */
	for (size_t slot = (hole + 1) & mask; map->keys[slot]; slot = (slot + 1) & mask) {
		if (((slot - home_of(map, map->keys[slot])) & mask) < ((slot - hole) & mask))
			continue;
		map->keys[hole] = map->keys[slot];
		memcpy(record_at(map, hole), record_at(map, slot), map->record_size);
		hole = slot;
	}
	map->keys[hole] = 0;
	map->count--;
}

void *idmap_next(const struct idmap *map, size_t *cursor)
{
	while (*cursor < map->capacity) {
		size_t slot = (*cursor)++;

		if (map->keys[slot])
			return record_at(map, slot);
	}
	return NULL;
}

void idmap_clear(struct idmap *map)
{
	if (map->count)
		memset(map->keys, 0, map->capacity * sizeof(*map->keys));
	map->count = 0;
}

void idmap_free(struct idmap *map)
{
	free(map->keys);
	*map = (struct idmap){ .record_size = map->record_size };
}
