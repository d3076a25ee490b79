/* SPDX-License-Identifier: MIT */
/* Eight bytes at any address as one number, whose lowest byte is the first. */
#pragma once

#include <endian.h>
#include <stdbool.h>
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

/* Decimal numbers, eight digits at a time, for files that hold thousands of them. */

enum {
	/* This many bytes after a text's final NUL must be there to read. */
	DECIMAL_SCAN_PADDING = 8,
	DECIMAL_SCAN_MOST_DIGITS = 19,
};

/* Of eight digits, a byte each. Neighbours are joined to pairs, those to fours, and so on. */
static inline uint64_t decimal_of_word(uint64_t digits)
{
	digits = (digits * (1 + (10 << 8)) >> 8) & UINT64_C(0x00ff00ff00ff00ff);
	digits = (digits * (1 + (100 << 16)) >> 16) & UINT64_C(0x0000ffff0000ffff);
	return digits * (1 + (UINT64_C(10000) << 32)) >> 32;
}

/* Takes the digits at *@cursor. Returns false if there are none, or enough to overflow. */
static inline bool decimal_scan(const char **cursor, uint64_t *value)
{
	static const uint32_t powers[] = { 1,	   10,	    100,      1000,	10000,
					   100000, 1000000, 10000000, 100000000 };
	const char *const start = *cursor;
	const char *at = start;
	uint64_t sum = 0;

	for (unsigned int count = sizeof(sum); count == sizeof(sum); at += count) {
		const uint64_t word = word_load(at) ^ WORD_OF_BYTES('0');
		/* The top bit of each byte above 9. A carry spoils only the bytes after such a one.
		 */
		const uint64_t others = ((word + WORD_OF_BYTES(0x76)) | word) & WORD_OF_BYTES(0x80);

		count = others ? (unsigned int)__builtin_ctzll(others) / 8 : sizeof(sum);
		if (count == 1)
			sum = sum * 10 + (word & UINT8_MAX);
		else if (count)
			sum = sum * powers[count] + decimal_of_word(word << (64 - 8 * count));
	}
	*cursor = at;
	*value = sum;
	return at > start && at - start <= DECIMAL_SCAN_MOST_DIGITS;
}
