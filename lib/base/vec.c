/* SPDX-License-Identifier: MIT */
#include "base/vec.h"

#include <string.h>

enum {
	FIRST_CAPACITY = 8
};

int vec_make_room(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t grown = *capacity ? 2 * *capacity : FIRST_CAPACITY;
	void *array;

	if (wanted <= *capacity)
		return 0;
	if (grown < wanted)
		grown = wanted;
	if (grown > PTRDIFF_MAX / item_size)
		return error_no_memory();

	memcpy(&array, items, sizeof(array));
	array = realloc(array, grown * item_size);
	if (!array)
		return error_no_memory();
	memcpy(items, &array, sizeof(array));
	*capacity = grown;
	return 0;
}
