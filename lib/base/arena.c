/* SPDX-License-Identifier: MIT */
#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

enum {
	/* Many arenas hold a few names, and live for one line of input. */
	FIRST_BLOCK_BYTES = 200,
	BLOCK_BYTES = 4000
};

struct arena_block {
	struct arena_block *older;
	size_t used;
	size_t size;
	alignas(max_align_t) char bytes[];
};

static struct arena_block *add_block(struct arena *arena, size_t least)
{
	const size_t doubled = arena->newest ? 2 * arena->newest->size : FIRST_BLOCK_BYTES;
	const size_t usual = doubled < BLOCK_BYTES ? doubled : BLOCK_BYTES;
	const size_t size = least > usual ? least : usual;
	struct arena_block *block = size < SIZE_MAX / 2 ? calloc(1, sizeof(*block) + size) : NULL;

	if (!block) {
		shortage_note(error_no_memory());
		return NULL;
	}
	block->older = arena->newest;
	block->size = size;
	arena->newest = block;
	return block;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	const size_t mask = alignof(max_align_t) - 1;
	struct arena_block *block = arena->newest;
	size_t start = block ? (block->used + mask) & ~mask : 0;

	if (!block || start > block->size || size > block->size - start) {
		block = add_block(arena, size);
		if (!block)
			return NULL;
		start = 0;
	}
	block->used = start + size;
	return block->bytes + start;
}

/* A length of -1, from a failed vsnprintf() or a wrong subtraction, must not wrap to no room. */
static char *alloc_string(struct arena *arena, size_t length)
{
	return arena_alloc(arena, length < SIZE_MAX ? length + 1 : length);
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
	char *copy = alloc_string(arena, length);

	return copy ? memcpy(copy, text, length) : NULL;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_strndup(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list args;
	size_t length;
	char *text;

	va_start(args, format);
	length = (size_t)vsnprintf(NULL, 0, format, args);
	va_end(args);

	text = alloc_string(arena, length);
	if (!text)
		return NULL;
	va_start(args, format);
	vsnprintf(text, length + 1, format, args);
	va_end(args);
	return text;
}

char *arena_take_text(struct arena *arena, struct text *text)
{
	char *copy = text_check(text) ? NULL : arena_strdup(arena, text_string(text));

	text_free(text);
	text->failed = !copy;
	return copy;
}

int arena_copy(struct arena *arena, const char *text, const char **copy)
{
	*copy = text ? arena_strdup(arena, text) : NULL;
	return text && !*copy ? -ENOMEM : 0;
}

void arena_free(struct arena *arena)
{
	while (arena->newest) {
		struct arena_block *block = arena->newest;

		arena->newest = block->older;
		free(block);
	}
}
