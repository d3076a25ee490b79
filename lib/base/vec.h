/* SPDX-License-Identifier: MIT */
/* Growing arrays. A zeroed one is empty. Growth moves the items, so keep indices, not pointers. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#include "base/error.h"

#define VEC(type)                \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

/* @items is the address of the array's pointer. */
int vec_make_room(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* Makes room for @wanted items in all. Yields 0 or -ENOMEM. */
#define vec_reserve(vec, wanted) \
	vec_make_room(&(vec)->items, &(vec)->capacity, wanted, sizeof(__typeof__(*(vec)->items)))

/* Appends a copy of the value. Yields 0 or -ENOMEM. */
#define vec_push(vec, ...)                            \
	(vec_reserve(vec, (vec)->count + 1) ? -ENOMEM \
					    : ((vec)->items[(vec)->count++] = (__VA_ARGS__), 0))

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define vec_for_each(item, vec)                                \
	for (__typeof__(*(vec)->items) *(item) = (vec)->items; \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define vec_sort(vec, compare)                                                                   \
	((vec)->count > 1                                                                        \
		 ? qsort((vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)), compare) \
		 : (void)0)

#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* A list of strings that someone else owns, usually an arena. */
typedef VEC(const char *) string_vec;
typedef VEC(int) int_vec;
