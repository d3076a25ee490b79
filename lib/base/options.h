/* SPDX-License-Identifier: MIT */
/* Size-first option structs, which let programs and libraries of different ages work together. */
#pragma once

#include <stddef.h>

/*
 * Copies the caller's struct @given, which may be NULL, shorter or longer, into @ours.
 * A longer one is refused if it sets a field that this version does not know.
 */
int options_copy(void *ours, size_t our_size, const void *given);

/* The reverse, for a struct that we fill. Fields that this version does not know become 0. */
void options_copy_out(void *theirs, size_t their_size, const void *ours, size_t our_size);

/* The same for a struct that starts with its size, which the caller has set and which is kept. */
int options_fill(void *theirs, const void *ours, size_t our_size);
