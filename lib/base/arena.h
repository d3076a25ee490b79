/* SPDX-License-Identifier: MIT */
/* Many small allocations that are freed together. A zeroed arena is empty. */
#pragma once

#include <stddef.h>

#include "base/text.h"

struct arena {
	struct arena_block *newest;
};

/* Each returns NULL, with the error message set, when memory runs out. New memory is zeroed. */
void *arena_alloc(struct arena *arena, size_t size);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* Moves @text into the arena, and leaves it freed. NULL if memory ran out, which it remembers. */
char *arena_take_text(struct arena *arena, struct text *text);

/* Sets *@copy to a copy of @text, or to NULL for NULL. Returns 0 or -ENOMEM. */
int arena_copy(struct arena *arena, const char *text, const char **copy);

void arena_free(struct arena *arena);
