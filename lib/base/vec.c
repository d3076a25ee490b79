/* SPDX-License-Identifier: MIT */
#include "base/vec.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"

enum {
	FIRST_CAPACITY = 8,
	WORTH_PREFAULTING = 64 << 10,
};

/* Reserved memory is about to be used, and one madvise() costs less than its page faults. */
static void prefault(char *start, size_t size)
{
#ifdef MADV_POPULATE_WRITE
	const size_t into_page = (uintptr_t)start % (size_t)getpagesize();

	if (size >= WORTH_PREFAULTING)
		madvise(start - into_page, size + into_page, MADV_POPULATE_WRITE);
#else
	(void)start;
	(void)size;
#endif
}

int vec_make_room(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t grown = *capacity ? 2 * *capacity : FIRST_CAPACITY;
	void *array;

	if (wanted <= *capacity)
		return 0;
	if (grown < wanted)
		grown = wanted;
	if (grown > PTRDIFF_MAX / item_size)
		return shortage_note(error_no_memory());

	memcpy(&array, items, sizeof(array));
	array = realloc(array, grown * item_size);
	if (!array)
		return shortage_note(error_no_memory());
	memcpy(items, &array, sizeof(array));
	prefault((char *)array + *capacity * item_size, (wanted - *capacity) * item_size);
	*capacity = grown;
	return 0;
}
