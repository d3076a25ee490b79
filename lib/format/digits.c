/* SPDX-License-Identifier: MIT */
#include "format/digits.h"

#include <math.h>
#include <string.h>

enum {
	MOST_DECIMALS = 19,
	NS_DECIMALS = 9
};

static uint64_t power_of_ten(unsigned int exponent)
{
	uint64_t power = 1;

	while (exponent--)
		power *= 10;
	return power;
}

/* Adds @units / 10^@decimals. */
static void add_decimal(struct text *text, uint64_t units, unsigned int decimals)
{
	char digits[MOST_DECIMALS + 3];
	size_t start = sizeof(digits);

	for (unsigned int i = 0; i < decimals; i++, units /= 10)
		digits[--start] = (char)('0' + units % 10);
	if (decimals)
		digits[--start] = '.';
	do {
		digits[--start] = (char)('0' + units % 10);
		units /= 10;
	} while (units);
	text_add_bytes(text, digits + start, sizeof(digits) - start);
}

void digits_add_number(struct text *text, double value, unsigned int significant)
{
	double enough = (double)power_of_ten(significant - 1);
	double size = fabs(value);
	unsigned int decimals = 0;
	double scale = 1;
	uint64_t units;

	if (size == 0) {
		text_add_char(text, '0');
		return;
	}
	if (size >= 0x1p63 || size < 1e-5) {
		text_printf(text, "%.*g", (int)significant, value);
		return;
	}
	for (; size * scale < enough && decimals < MOST_DECIMALS; decimals++)
		scale *= 10;
	units = (uint64_t)(size * scale);
	units += size * scale - (double)units >= 0.5;
	for (; decimals && units % 10 == 0; decimals--)
		units /= 10;

	if (value < 0)
		text_add_char(text, '-');
	add_decimal(text, units, decimals);
}

void digits_add_seconds(struct text *text, uint64_t ns, unsigned int decimals)
{
	add_decimal(text, ns / power_of_ten(NS_DECIMALS - decimals), decimals);
}

void digits_group(struct text *text, size_t start)
{
	size_t length = text->length;
	size_t digits;
	size_t commas;
	char *from;

	start += text_string(text)[start] == '-';
	digits = strspn(text_string(text) + start, "0123456789");
	if (digits <= 3)
		return;
	commas = (digits - 1) / 3;
	text_add_repeated(text, ',', commas);
	if (text->failed)
		return;

	from = text->bytes + start + digits;
	memmove(from + commas, from, length - start - digits);
	for (; commas; commas--) {
		from -= 3;
		memmove(from + commas, from, 3);
		from[commas - 1] = ',';
	}
}
