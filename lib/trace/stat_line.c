/* SPDX-License-Identifier: MIT */
#include "trace/stat_line.h"

#include <errno.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/number.h"
#include "base/swar.h"
#include "base/text_input.h"

/* ^Z ends a file from DOS. */
#define BLANKS " \t\x1a"
#define QUOTES "\"'"
#define SEPARATORS ",;|"
#define DIGITS "0123456789"

static const char *skip_padding(const char *at)
{
	while (*at == ' ' || *at == '\t' || *at == '\x1a' || *at == '"' || *at == '\'')
		at++;
	return at;
}

static bool ends_field(const char *at)
{
	return strchr(BLANKS QUOTES SEPARATORS, *at);
}

static bool is_filler(const char *at)
{
	return !*at || !at[strspn(at, BLANKS QUOTES SEPARATORS)];
}

static bool has_open_quote(const char *line)
{
	char open = 0;

	for (; (line = strpbrk(line, QUOTES)); line++) {
		if (!open)
			open = *line;
		else if (*line == open)
			open = 0;
	}
	return open;
}

/* Reads a sign and the digits after it. */
static int scan_field(const char **at, bool *negative, uint64_t *magnitude)
{
	int err;

	*negative = **at == '-';
	*at += *negative || **at == '+';
	err = number_scan_u64(at, 10, magnitude);
	return err || ends_field(*at) ? err : -EINVAL;
}

/* Returns what is wrong, or NULL. */
static const char *parse_point(const char *line, struct hwt_point *point)
{
	const char *at = skip_padding(line);
	uint64_t magnitude;
	bool negative;
	int err = scan_field(&at, &negative, &point->time);

	if (err)
		return err == -ERANGE ? "the timestamp does not fit in 64 bits"
				      : "the timestamp is not a whole decimal number";
	if (negative)
		return "the timestamp is negative";

	at = skip_padding(at);
	if (*at && strchr(SEPARATORS, *at))
		at = skip_padding(at + 1);
	if (is_filler(at))
		return "the value is missing";

	err = scan_field(&at, &negative, &magnitude);
	if (err == -EINVAL)
		return "the value is not a whole decimal number";
	if (err || magnitude > (uint64_t)INT64_MAX + negative)
		return "the value does not fit in 64 bits with a sign";
	point->value = (int64_t)(negative ? -magnitude : magnitude);

	if (!is_filler(at))
		return "there are more than two fields";
	return has_open_quote(line) ? "a quote is not closed" : NULL;
}

static bool is_letter(char c)
{
	return (unsigned char)c >= 0x80 || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* A field that is a number makes the line a damaged point: "foo, 2" is no header. */
static bool is_words(const char *line)
{
	bool has_letter = false;

	for (const char *at = line; *at; at++) {
		if ((unsigned char)*at < ' ' && *at != '\t')
			return false;
		has_letter |= is_letter(at[0]) && (at == line || !strchr(DIGITS, at[-1]));
	}
	for (const char *field = line; *field; field += *field != 0) {
		const size_t length = strcspn(field, SEPARATORS "\t");

		if (strspn(field, DIGITS QUOTES " +-") >= length && strcspn(field, DIGITS) < length)
			return false;
		field += length;
	}
	return has_letter;
}

enum stat_line stat_line_parse(const char *line, size_t length, struct hwt_point *point,
			       const char **cause)
{
	if (memchr(line, 0, length)) {
		*cause = "there is a NUL byte";
		return STAT_LINE_DAMAGED;
	}
	line += text_mark_length(line);
	if (is_filler(line) || *skip_padding(line) == '#')
		return STAT_LINE_BLANK;

	*cause = parse_point(line, point);
	if (!*cause)
		return STAT_LINE_POINT;
	return is_words(line) ? STAT_LINE_WORDS : STAT_LINE_DAMAGED;
}

/*
 * The fast parser. One bit mask marks the bytes of a line that are not digits. It gives the ends of
 * both numbers and validates what lies between, so digits are converted without further checks.
 */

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

static ALWAYS_INLINE uint64_t eight_digits(const char *digits, const uint8_t *keep)
{
	return decimal_of_word(word_load(digits) & word_load(keep));
}

/* With SWAR and with SSE2: the mask of the window's non-digits, and the value of 16 digits. */

static ALWAYS_INLINE uint64_t non_digits_in_words(const char *line)
{
	uint64_t non_digits = 0;

#pragma GCC unroll 6
	for (unsigned int at = 0; at < WINDOW; at += 8) {
		const uint64_t word = word_load(line + at) ^ WORD_OF_BYTES('0');
		const uint64_t above_nine =
			((word & WORD_OF_BYTES(0x7f)) + WORD_OF_BYTES(0x76)) | word;

		/* The product gathers the top bit of each byte in the top byte. */
		non_digits |=
			((above_nine & WORD_OF_BYTES(0x80)) * UINT64_C(0x0002040810204081) >> 56)
			<< at;
	}
	return non_digits;
}

static ALWAYS_INLINE uint64_t sixteen_in_words(const char *digits, const uint8_t *keep)
{
	return eight_digits(digits, keep) * E8 + eight_digits(digits + 8, keep + 8);
}

#ifdef __SSE2__
static ALWAYS_INLINE uint64_t non_digits_in_vectors(const char *line)
{
	uint64_t non_digits = 0;

#pragma GCC unroll 3
	for (unsigned int at = 0; at < WINDOW; at += 16) {
		/* SSE2 compares with a sign, so the digits are moved to the lowest ten values. */
		const __m128i moved = _mm_add_epi8(_mm_loadu_si128((const void *)(line + at)),
						   _mm_set1_epi8(0x80 - '0'));

		non_digits |=
			(uint64_t)_mm_movemask_epi8(_mm_cmpgt_epi8(moved, _mm_set1_epi8(-128 + 9)))
			<< at;
	}
	return non_digits;
}

static ALWAYS_INLINE uint64_t sixteen_in_vectors(const char *digits, const uint8_t *keep)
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
#define non_digits_in_vectors non_digits_in_words
#define sixteen_in_vectors sixteen_in_words
#endif

static ALWAYS_INLINE uint64_t number_before(const char *end, size_t digits, bool vectors)
{
	const uint8_t *keep = keep_last + digits;
	const uint64_t low = vectors ? sixteen_in_vectors(end - 16, keep + 8)
				     : sixteen_in_words(end - 16, keep + 8);

	return digits > 16 ? eight_digits(end - 24, keep) * E8 * E8 + low : low;
}

static ALWAYS_INLINE size_t scan(const char **cursor, struct hwt_point *points, size_t most,
				 bool vectors)
{
	const char *line = *cursor;
	size_t count = 0;

	for (; count < most; count++) {
		const uint64_t non_digits =
			(vectors ? non_digits_in_vectors(line) : non_digits_in_words(line)) |
			UINT64_MAX << WINDOW;
		const size_t comma = (size_t)__builtin_ctzll(non_digits);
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
		digits = (size_t)__builtin_ctzll(non_digits >> start);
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
