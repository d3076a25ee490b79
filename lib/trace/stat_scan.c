/* SPDX-License-Identifier: MIT */
/*
 * The fast route through a stat array. One mask tells which bytes of a line are not digits. That
 * gives the ends of both numbers and proves what lies between, so digits are converted unchecked.
 */
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/swar.h"
#include "trace/stat_line.h"

#define INLINE static inline __attribute__((always_inline))

enum {
	WINDOW = 48, /* holds any line of two numbers of MOST_DIGITS */
	MOST_DIGITS = 19, /* these never overflow */
};

#define E8 UINT64_C(100000000)

/* Loaded at offset N, this keeps the digits' values in the last N of 24 bytes. */
static const uint8_t keep_last[48] = {
	[24] = 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15,
	15,	   15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15,
};

INLINE uint64_t eight_digits(const char *digits, const uint8_t *keep)
{
	return decimal_of_word(word_load(digits) & word_load(keep));
}

/* Each route gives a bit for each byte of the window that is no digit, and converts 16 digits. */

INLINE uint64_t others_in_words(const char *line)
{
	uint64_t others = 0;

#pragma GCC unroll 6
	for (unsigned int at = 0; at < WINDOW; at += 8) {
		const uint64_t word = word_load(line + at) ^ WORD_OF_BYTES('0');
		const uint64_t above_nine =
			((word & WORD_OF_BYTES(0x7f)) + WORD_OF_BYTES(0x76)) | word;

		/* The product gathers the top bit of each byte in the top byte. */
		others |= ((above_nine & WORD_OF_BYTES(0x80)) * UINT64_C(0x0002040810204081) >> 56)
			  << at;
	}
	return others;
}

INLINE uint64_t sixteen_in_words(const char *digits, const uint8_t *keep)
{
	return eight_digits(digits, keep) * E8 + eight_digits(digits + 8, keep + 8);
}

#ifdef __SSE2__
INLINE uint64_t others_in_vectors(const char *line)
{
	uint64_t others = 0;

#pragma GCC unroll 3
	for (unsigned int at = 0; at < WINDOW; at += 16) {
		/* SSE2 compares with a sign, so the digits are moved to the lowest ten values. */
		const __m128i moved = _mm_add_epi8(_mm_loadu_si128((const void *)(line + at)),
						   _mm_set1_epi8(0x80 - '0'));

		others |=
			(uint64_t)_mm_movemask_epi8(_mm_cmpgt_epi8(moved, _mm_set1_epi8(-128 + 9)))
			<< at;
	}
	return others;
}

INLINE uint64_t sixteen_in_vectors(const char *digits, const uint8_t *keep)
{
	__m128i parts = _mm_and_si128(_mm_loadu_si128((const void *)digits),
				      _mm_loadu_si128((const void *)keep));
	uint64_t halves;

	parts = _mm_srli_epi16(_mm_mullo_epi16(parts, _mm_set1_epi16(1 + (10 << 8))), 8);
	parts = _mm_madd_epi16(parts, _mm_set1_epi32(100 + (1 << 16)));
	parts = _mm_madd_epi16(_mm_packs_epi32(parts, parts), _mm_set1_epi32(10000 + (1 << 16)));
	_mm_storel_epi64((void *)&halves, parts);
	return (halves & UINT32_MAX) * E8 + (halves >> 32);
}
#else
#define others_in_vectors others_in_words
#define sixteen_in_vectors sixteen_in_words
#endif

INLINE uint64_t number_before(const char *end, size_t digits, bool vectors)
{
	const uint8_t *keep = keep_last + digits;
	const uint64_t low = vectors ? sixteen_in_vectors(end - 16, keep + 8)
				     : sixteen_in_words(end - 16, keep + 8);

	return digits > 16 ? eight_digits(end - 24, keep) * E8 * E8 + low : low;
}

INLINE size_t scan(const char **cursor, struct hwt_point *points, size_t most, bool vectors)
{
	const char *line = *cursor;
	size_t count = 0;

	for (; count < most; count++) {
		const uint64_t others =
			(vectors ? others_in_vectors(line) : others_in_words(line)) |
			UINT64_MAX << WINDOW;
		const size_t comma = (size_t)__builtin_ctzll(others);
		size_t start = comma + 2;
		size_t digits;
		size_t end;
		uint64_t value;
		bool negative;

		if (comma - 1 >= MOST_DIGITS || line[comma] != ',')
			break;
		if (__builtin_expect(line[comma + 1] != ' ', 0))
			start--;
		negative = line[start] == '-';
		start += negative;
		digits = (size_t)__builtin_ctzll(others >> start);
		end = start + digits;
		if (digits - 1 >= MOST_DIGITS)
			break;

		value = number_before(line + end, digits, vectors);
		if (__builtin_expect(line[end] != '\n', 0) &&
		    (line[end] != '\r' || line[++end] != '\n'))
			break;
		if (value > INT64_MAX)
			break;
		points[count].time = number_before(line + comma, comma, vectors);
		points[count].value = negative ? -(int64_t)value : (int64_t)value;
		line += end + 1;
	}
	*cursor = line;
	return count;
}

size_t stat_scan(const char **cursor, struct hwt_point *points, size_t most)
{
	return scan(cursor, points, most, true);
}

size_t stat_scan_portable(const char **cursor, struct hwt_point *points, size_t most)
{
	return scan(cursor, points, most, false);
}
