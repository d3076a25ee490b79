/* SPDX-License-Identifier: MIT */
#include "base/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"
#include "base/vec.h"

enum {
	U64_DIGITS = 20,
	FIRST_CAPACITY = 256
};

/* Lengthens the text by @more bytes, and returns where they go. */
static char *extend(struct text *text, size_t more)
{
	size_t wanted = text->length + more + 1;
	char *start;

	if (more > SIZE_MAX / 2 ||
	    (wanted > text->capacity &&
	     vec_make_room(&text->bytes, &text->capacity,
			   wanted < FIRST_CAPACITY ? FIRST_CAPACITY : wanted, 1))) {
		text->failed = true;
		return NULL;
	}
	start = text->bytes + text->length;
	text->length += more;
	start[more] = '\0';
	return start;
}

void text_add_bytes(struct text *text, const char *bytes, size_t length)
{
	char *room = extend(text, length);

	if (room)
		memcpy(room, bytes, length);
}

void text_add(struct text *text, const char *string)
{
	text_add_bytes(text, string, strlen(string));
}

void text_add_char(struct text *text, char c)
{
	text_add_bytes(text, &c, 1);
}

void text_add_repeated(struct text *text, char c, size_t count)
{
	char *room = extend(text, count);

	if (room)
		memset(room, c, count);
}

void text_add_again(struct text *text, size_t start, size_t end)
{
	char *room = end > start ? extend(text, end - start) : NULL;

	if (room)
		memcpy(room, text->bytes + start, end - start);
}

static void add_digits(struct text *text, uint64_t value, size_t least)
{
	char digits[U64_DIGITS];
	size_t start = sizeof(digits);

	do {
		digits[--start] = (char)('0' + value % 10);
		value /= 10;
	} while (value || sizeof(digits) - start < least);
	text_add_bytes(text, digits + start, sizeof(digits) - start);
}

void text_add_u64(struct text *text, uint64_t value)
{
	add_digits(text, value, 1);
}

void text_add_i64(struct text *text, int64_t value)
{
	if (value < 0)
		text_add_char(text, '-');
	add_digits(text, value < 0 ? 0 - (uint64_t)value : (uint64_t)value, 1);
}

void text_add_fixed(struct text *text, double value, unsigned int decimals)
{
	static const uint64_t powers[] = { 1,	   10,	    100,      1000,	 10000,
					   100000, 1000000, 10000000, 100000000, 1000000000 };

	/* printf() is many times slower, and is needed only for huge values and near ties. */
	if (decimals < ARRAY_SIZE(powers) && !signbit(value) && value < 0x1p63) {
		uint64_t whole = (uint64_t)value;
		double scaled = (value - (double)whole) * (double)powers[decimals];
		uint64_t fraction = (uint64_t)scaled;
		double past_half = scaled - (double)fraction - 0.5;

		if (past_half > 1e-6 || past_half < -1e-6) {
			fraction += past_half > 0;
			add_digits(text, whole + fraction / powers[decimals], 1);
			if (decimals) {
				text_add_char(text, '.');
				add_digits(text, fraction % powers[decimals], decimals);
			}
			return;
		}
	}
	text_printf(text, "%.*f", (int)decimals, value);
}

void text_add_double(struct text *text, double value)
{
	size_t start = text->length;
	double read_back;

	for (int digits = 15; digits <= 17; digits++) {
		text_truncate(text, start);
		text_printf(text, "%.*g", digits, value);
		if (text->failed ||
		    (!number_parse_double(text->bytes + start, &read_back) && read_back == value))
			return;
	}
}

void text_printf(struct text *text, const char *format, ...)
{
	locale_t former = uselocale(number_c_locale());
	char small[FIRST_CAPACITY];
	va_list args;
	size_t length;
	char *room;

	va_start(args, format);
	length = (size_t)vsnprintf(small, sizeof(small), format, args);
	va_end(args);

	room = extend(text, length);
	if (room && length < sizeof(small)) {
		memcpy(room, small, length);
	} else if (room) {
		va_start(args, format);
		vsnprintf(room, length + 1, format, args);
		va_end(args);
	}
	uselocale(former);
}

const char *text_string(const struct text *text)
{
	return text->bytes ? text->bytes : "";
}

int text_check(const struct text *text)
{
	return text->failed ? error_no_memory() : 0;
}

void text_truncate(struct text *text, size_t length)
{
	if (length < text->length) {
		text->length = length;
		text->bytes[length] = '\0';
	}
}

void text_free(struct text *text)
{
	free(text->bytes);
	*text = (struct text){ 0 };
}
