/* SPDX-License-Identifier: MIT */
/*
 * Whole numbers for output by the million: eight digits at a time, with no check for room. Each
 * function needs DECIMAL_ROOM bytes at @out, and returns the end of what it wrote.
 */
#pragma once

#include "base/swar.h"

enum {
	DECIMAL_ROOM = 24,
	DECIMAL_WORD = 100000000, /* the first number that is too long for one word */
};

/* A digit's value in each byte. The number is split in two, each half in two, and so on. */
static inline uint64_t decimal_spread(uint32_t number)
{
	const uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
	const uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
	const uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
	const uint64_t tens = (pairs * 103 >> 10) & UINT64_C(0x000f000f000f000f);

	return tens | (pairs - 10 * tens) << 8;
}

static inline char *decimal_put_eight(char *out, uint32_t number)
{
	word_store(out, decimal_spread(number) | WORD_OF_BYTES('0'));
	return out + 8;
}

static inline char *decimal_put_short(char *out, uint32_t number)
{
	const uint64_t digits = decimal_spread(number);
	const unsigned int zeros = (unsigned int)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;

	word_store(out, (digits | WORD_OF_BYTES('0')) >> 8 * zeros);
	return out + 8 - zeros;
}

/* For numbers below 100, such as most CPUs. */
static inline char *decimal_put_tiny(char *out, uint32_t number)
{
	const uint32_t tens = number * 103 >> 10;

	*out = (char)('0' + tens);
	/* 1 from 10 on. Compilers turn a comparison into a branch, which random CPUs defeat. */
	out += (number + 118) >> 7;
	*out = (char)('0' + number - 10 * tens);
	return out + 1;
}

static inline __attribute__((always_inline)) char *decimal_put_u64(char *out, uint64_t number)
{
	const uint64_t upper = number / DECIMAL_WORD;

	if (number < 100)
		return decimal_put_tiny(out, (uint32_t)number);
	if (number < DECIMAL_WORD)
		return decimal_put_short(out, (uint32_t)number);
	if (upper < DECIMAL_WORD) {
		out = decimal_put_short(out, (uint32_t)upper);
	} else {
		out = decimal_put_short(out, (uint32_t)(upper / DECIMAL_WORD));
		out = decimal_put_eight(out, (uint32_t)(upper % DECIMAL_WORD));
	}
	return decimal_put_eight(out, (uint32_t)(number % DECIMAL_WORD));
}

static inline __attribute__((always_inline)) char *decimal_put_i64(char *out, int64_t number)
{
	*out = '-';
	return decimal_put_u64(out + (number < 0),
			       number < 0 ? -(uint64_t)number : (uint64_t)number);
}

/* The leading digits of the last of a series of close numbers, such as times. Zeroed at first. */
struct decimal_memo {
	uint64_t base; /* the number with its last eight digits as zeros */
	size_t length;
	char digits[DECIMAL_ROOM];
};

static inline char *decimal_put_close(char *out, uint64_t number, struct decimal_memo *memo)
{
	if (number < DECIMAL_WORD)
		return decimal_put_short(out, (uint32_t)number);
	if (number < memo->base || number - memo->base >= DECIMAL_WORD) {
		memo->base = number - number % DECIMAL_WORD;
		memo->length = (size_t)(decimal_put_u64(memo->digits, number / DECIMAL_WORD) -
					memo->digits);
	}
	memcpy(out, memo->digits, 16);
	return decimal_put_eight(out + memo->length, (uint32_t)(number - memo->base));
}

/* A point and the first 1 to 9 @decimals of a number of billionths. */
static inline char *decimal_put_fraction(char *out, uint32_t billionths, unsigned int decimals)
{
	out[0] = '.';
	out[1] = (char)('0' + billionths / DECIMAL_WORD);
	decimal_put_eight(out + 2, billionths % DECIMAL_WORD);
	return out + 1 + decimals;
}
