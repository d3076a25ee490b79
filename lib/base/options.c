/* SPDX-License-Identifier: MIT */
#include "base/options.h"

#include <string.h>

#include "base/error.h"

enum {
	LARGEST_OPTIONS = 4096
};

int options_copy(void *ours, size_t our_size, const void *given)
{
	const unsigned char *bytes = given;
	size_t size;

	memset(ours, 0, our_size);
	if (!given)
		return 0;

	memcpy(&size, given, sizeof(size));
	if (size < sizeof(size) || size > LARGEST_OPTIONS)
		return error_set(EINVAL, "the options give their size as %zu; set it with sizeof",
				 size);
	for (size_t i = our_size; i < size; i++) {
		if (bytes[i])
			return error_set(E2BIG,
					 "the options set a field that libhwtally %s lacks; "
					 "upgrade the library",
					 HWTALLY_VERSION);
	}
	memcpy(ours, given, size < our_size ? size : our_size);
	return 0;
}

void options_copy_out(void *theirs, size_t their_size, const void *ours, size_t our_size)
{
	if (their_size > our_size)
		memset((char *)theirs + our_size, 0, their_size - our_size);
	memcpy(theirs, ours, their_size < our_size ? their_size : our_size);
}

int options_fill(void *theirs, const void *ours, size_t our_size)
{
	size_t size;

	if (!theirs)
		return error_set(EINVAL, "the struct to fill is NULL");
	memcpy(&size, theirs, sizeof(size));
	if (size < sizeof(size) || size > LARGEST_OPTIONS)
		return error_set(EINVAL, "the struct gives its size as %zu; set it with sizeof",
				 size);
	options_copy_out(theirs, size, ours, our_size);
	memcpy(theirs, &size, sizeof(size));
	return 0;
}
