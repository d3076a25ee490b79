/* SPDX-License-Identifier: MIT */
#include "instrument/trace_series.h"

#include <errno.h>
#include <sys/mman.h>

#include "instrument/environment.h"

enum {
	FIRST_CAPACITY = 512,
	CHUNK_SIZE = 4 * (LONGEST_SERIES_NAME + 1),
};

void *trace_allocate(size_t size)
{
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return pages == MAP_FAILED ? NULL : pages;
}

/* FNV-1a, folded because only the low bits choose a slot. */
static uint64_t hash_of(const char *name)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (; *name; name++)
		hash = (hash ^ (unsigned char)*name) * UINT64_C(0x100000001b3);
	return hash ^ hash >> 32;
}

/* The slot that has the name, or else the free one where it belongs. */
static const struct trace_series **slot_of(const struct series_table *table, uint64_t hash,
					   const char *name)
{
	for (uint64_t at = hash;; at++) {
		const struct trace_series **slot = &table->slots[at & (table->capacity - 1)];

		if (!*slot || ((*slot)->hash == hash && !strcmp((*slot)->name, name)))
			return slot;
	}
}

const struct trace_series *series_search(struct series_table *table, const char *name)
{
	const struct trace_series *series =
		table->count ? *slot_of(table, hash_of(name), name) : NULL;

	*series_hint(table, name) = series;
	return series;
}

static int grow(struct series_table *table)
{
	const struct trace_series **former = table->slots;
	const size_t former_capacity = table->capacity;
	const size_t capacity = former ? 2 * former_capacity : FIRST_CAPACITY;
	void *slots = trace_allocate(capacity * sizeof(void *));

	if (!slots)
		return -ENOMEM;
	table->slots = slots;
	table->capacity = capacity;
	if (!former)
		return 0;
	for (size_t i = 0; i < former_capacity; i++) {
		if (former[i])
			*slot_of(table, former[i]->hash, former[i]->name) = former[i];
	}
	munmap(former, former_capacity * sizeof(void *));
	return 0;
}

int series_prepare(struct series_table *table, const char *name, struct trace_series **series)
{
	const size_t length = strnlen(name, LONGEST_SERIES_NAME + 1);
	const size_t padded = (length / BLOCK_ALIGNMENT + 1) * BLOCK_ALIGNMENT;

	if (length > LONGEST_SERIES_NAME)
		return -E2BIG;
	if (table->count == UINT32_MAX || (table->count >= table->capacity / 2 && grow(table)))
		return -ENOMEM;
	if (table->spare_size < sizeof(**series) + padded) {
		table->spare = trace_allocate(CHUNK_SIZE);
		table->spare_size = table->spare ? CHUNK_SIZE : 0;
		if (!table->spare)
			return -ENOMEM;
	}
	*series = (struct trace_series *)table->spare;
	**series = (struct trace_series){
		.hash = hash_of(name),
		.literal = environment_is_literal(name) ? name : NULL,
		.block.type = BLOCK_SERIES,
		.block.size = (uint32_t)(sizeof(struct recorded_series) + padded),
	};
	memset((*series)->name, 0, padded);
	memcpy((*series)->name, name, length);
	return 0;
}

void series_add(struct series_table *table, const struct trace_series *series)
{
	const size_t size = offsetof(struct trace_series, number) + series->block.size;

	*slot_of(table, series->hash, series->name) = series;
	table->count++;
	table->spare += size;
	table->spare_size -= size;
}
