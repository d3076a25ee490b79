/* SPDX-License-Identifier: MIT */
#include "input/pool.h"

#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 29;
}

const char *pool_keep(struct pool *pool, const char *text)
{
	uint64_t hash = 0;

	if (!text)
		return NULL;
	for (const char *at = text; *at; at++)
		hash = mix(hash, (unsigned char)*at);
	pool->texts.record_size = sizeof(const char *);
	/* Texts with the same hash take the keys that follow it. */
	for (int64_t key = (int64_t)(hash >> 2);; key++) {
		const char **kept = idmap_add(&pool->texts, key);

		if (kept && !*kept)
			*kept = arena_strdup(&pool->arena, text);
		if (!kept || !*kept) {
			pool->failed = true;
			return "";
		}
		if (!strcmp(*kept, text))
			return *kept;
	}
}

int64_t pool_hash(uint64_t seed, const struct labels *labels)
{
	uint64_t hash = mix(mix(0, seed), labels->present);

	for (enum hwt_label label = 0; labels->present >> label; label++) {
		if (labels_have(labels, label))
			hash = mix(hash, label_is_text(label)
						 ? (uintptr_t)labels->values[label].text
						 : (uint64_t)labels->values[label].number);
	}
	return (int64_t)(hash >> 2);
}

void pool_free(struct pool *pool)
{
	idmap_free(&pool->texts);
	arena_free(&pool->arena);
}
