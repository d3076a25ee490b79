/* SPDX-License-Identifier: MIT */
/* Texts that are kept once each, so that equal texts have one address. A zeroed pool is empty. */
#pragma once

#include "base/arena.h"
#include "base/idmap.h"
#include "frame/reading.h"

struct pool {
	struct idmap texts;
	struct arena arena;
	bool failed; /* memory ran out */
};

/* NULL for NULL. Without memory it sets `failed` and returns "", so that a caller checks once. */
const char *pool_keep(struct pool *pool, const char *text);

/* A key for an idmap, from @seed and @labels, whose texts are a pool's. */
int64_t pool_hash(uint64_t seed, const struct labels *labels);

void pool_free(struct pool *pool);
