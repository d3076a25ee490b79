/* SPDX-License-Identifier: MIT */
/* Many small allocations that are freed together. A zeroed arena is empty. */
#pragma once

#include <stddef.h>

#include "base/macros.h"

struct arena {
	struct arena_block *newest;
};

/* Each returns NULL, with the error message set, when memory runs out. New memory is zeroed. */
void *arena_alloc(struct arena *arena, size_t size);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

void arena_free(struct arena *arena);
