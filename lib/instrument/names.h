/* SPDX-License-Identifier: MIT */
/*
 * Finds a record by the text of its name. A name's address is only a hint, since a buffer may be
 * used again. A zeroed table is empty. It has no lock, and even a search changes it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/arena.h"

enum {
	NAMES_HINT_BITS = 6
};

/* The first member of a record. */
struct name {
	const char *text;
	const char *constant; /* the executable's string literal, or else `text` */
	uint64_t hash;
};

struct names {
	struct name *hints[1 << NAMES_HINT_BITS]; /* what was last found, by the text's address */
	struct name **slots;
	size_t capacity; /* a power of two, or 0 */
	size_t count;
	struct arena arena;
};

static inline struct name **names_hint(struct names *names, const char *text)
{
	return &names->hints[(uintptr_t)text * UINT64_C(0x9e3779b97f4a7c15) >>
			     (64 - NAMES_HINT_BITS)];
}

static inline bool name_is(const struct name *name, const char *text)
{
	return name->constant == text || !strcmp(name->text, text);
}

/* names_find() without the hint. */
void *names_search(struct names *names, const char *text);

/* NULL if there is no such record. */
static inline void *names_find(struct names *names, const char *text)
{
	struct name *hint = *names_hint(names, text);

	return hint && name_is(hint, text) ? hint : names_search(names, text);
}

/* Adds a zeroed record of @size bytes for a new name. It never moves. NULL if memory runs out. */
void *names_add(struct names *names, const char *text, size_t size);

/* Frees the records too, and leaves the table empty. */
void names_free(struct names *names);
