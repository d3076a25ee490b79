/* SPDX-License-Identifier: MIT */
#include "instrument/names.h"

#include <elf.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "base/error.h"

enum {
	FIRST_CAPACITY = 16
};

/* FNV-1a, with the well mixed high half folded into the low one. */
static uint64_t hash_of(const char *text)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
	return hash ^ hash >> 32;
}

/* The slot that holds the name, or else the free one where it belongs. */
static struct name **slot_of(struct name **slots, size_t capacity, const struct name *name)
{
	for (size_t at = name->hash;; at++) {
		struct name **slot = &slots[at & (capacity - 1)];

		if (!*slot || ((*slot)->hash == name->hash && !strcmp((*slot)->text, name->text)))
			return slot;
	}
}

void *names_search(struct names *names, const char *text)
{
	const struct name wanted = { .text = text, .hash = hash_of(text) };
	struct name *found = names->count ? *slot_of(names->slots, names->capacity, &wanted) : NULL;

	if (found)
		*names_hint(names, text) = found;
	return found;
}

static int grow(struct names *names)
{
	const size_t capacity = names->capacity ? 2 * names->capacity : FIRST_CAPACITY;
	struct name **slots = calloc(capacity, sizeof(struct name *));

	if (!slots)
		return error_no_memory();
	for (size_t i = 0; i < names->capacity; i++) {
		if (names->slots[i])
			*slot_of(slots, capacity, names->slots[i]) = names->slots[i];
	}
	free(names->slots);
	names->slots = slots;
	names->capacity = capacity;
	return 0;
}

/* Whether it is a string literal of the executable. A library's may be unloaded. */
static bool is_constant(const char *text)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const Elf64_Phdr *segments = (const Elf64_Phdr *)getauxval(AT_PHDR);
	const size_t count = getauxval(AT_PHNUM);
	uintptr_t address = (uintptr_t)text;

	/* PT_PHDR comes first, and gives the load bias. */
	for (size_t i = 0; i < count; i++) {
		const Elf64_Phdr *segment = &segments[i];

		if (segment->p_type == PT_PHDR)
			address -= (uintptr_t)segments - segment->p_vaddr;
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz)
			return !(segment->p_flags & PF_W);
	}
	return false;
}

void *names_add(struct names *names, const char *text, size_t size)
{
	const char *copy;
	struct name *name;

	if (2 * names->count >= names->capacity && grow(names))
		return NULL;
	copy = arena_strdup(&names->arena, text);
	name = copy ? arena_alloc(&names->arena, size) : NULL;
	if (!name)
		return NULL;
	*name = (struct name){ copy, is_constant(text) ? text : copy, hash_of(text) };
	*slot_of(names->slots, names->capacity, name) = name;
	*names_hint(names, text) = name;
	names->count++;
	return name;
}

void names_free(struct names *names)
{
	free(names->slots);
	arena_free(&names->arena);
	*names = (struct names){ 0 };
}
