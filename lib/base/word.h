/* SPDX-License-Identifier: MIT */
/* Eight bytes at any address as one number, whose lowest byte is the first. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

#define WORD_OF_BYTES(byte) (UINT64_C(0x0101010101010101) * (byte))

static inline uint64_t word_load(const void *from)
{
	uint64_t word;

	memcpy(&word, from, sizeof(word));
	return le64toh(word);
}

static inline void word_store(void *to, uint64_t word)
{
	word = htole64(word);
	memcpy(to, &word, sizeof(word));
}
