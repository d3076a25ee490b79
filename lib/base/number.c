/* SPDX-License-Identifier: MIT */
#include "base/number.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

enum {
	NO_DIGIT = 99
};

static unsigned int digit_value(char c)
{
	if (c >= '0' && c <= '9')
		return (unsigned int)(c - '0');
	if (c >= 'a' && c <= 'f')
		return (unsigned int)(c - 'a' + 10);
	if (c >= 'A' && c <= 'F')
		return (unsigned int)(c - 'A' + 10);
	return NO_DIGIT;
}

/* Takes as many decimal digits as cannot overflow, which is all of nearly every number. */
static const char *scan_short_decimal(const char *start, uint64_t *value)
{
	const size_t safe_digits = 19;
	uint64_t sum = 0;
	size_t length = 0;

	for (uint64_t digit;
	     (digit = (uint64_t)(unsigned char)start[length] - '0') < 10 && length < safe_digits;
	     length++)
		sum = sum * 10 + digit;
	*value = sum;
	return start + length;
}

int number_scan_u64(const char **cursor, unsigned int base, uint64_t *value)
{
	const char *at = *cursor;
	uint64_t sum = 0;

	if (base == NUMBER_DECIMAL_OR_HEX) {
		bool hex = at[0] == '0' && (at[1] == 'x' || at[1] == 'X');

		base = hex ? 16 : 10;
		at += hex ? 2 : 0;
	}
	if (digit_value(*at) >= base)
		return -EINVAL;
	if (base == 10)
		at = scan_short_decimal(at, &sum);
	for (; digit_value(*at) < base; at++) {
		if (__builtin_mul_overflow(sum, base, &sum) ||
		    __builtin_add_overflow(sum, digit_value(*at), &sum))
			return -ERANGE;
	}
	*cursor = at;
	*value = sum;
	return 0;
}

int number_scan_i64(const char **cursor, int64_t *value)
{
	bool negative = **cursor == '-';
	const char *at = *cursor + negative;
	uint64_t magnitude;
	int err = number_scan_u64(&at, 10, &magnitude);

	if (err)
		return err;
	if (magnitude > (uint64_t)INT64_MAX + negative)
		return -ERANGE;
	*cursor = at;
	*value = (int64_t)(negative ? 0 - magnitude : magnitude);
	return 0;
}

int number_scan_double(const char **cursor, double *value)
{
	const char *digits = *cursor + (**cursor == '-' || **cursor == '+');
	double parsed;
	char *end;

	/* strtod() would also take spaces, "inf" and "nan". */
	if (digit_value(digits[*digits == '.']) >= 10)
		return -EINVAL;
	parsed = strtod_l(*cursor, &end, number_c_locale());
	if (!isfinite(parsed))
		return -ERANGE;
	*cursor = end;
	*value = parsed;
	return 0;
}

int number_parse_u64(const char *text, unsigned int base, uint64_t *value)
{
	uint64_t parsed;
	int err = number_scan_u64(&text, base, &parsed);

	if (err)
		return err;
	if (*text)
		return -EINVAL;
	*value = parsed;
	return 0;
}

int number_parse_int(const char *text, int least, int most, int *value)
{
	int64_t wide;
	int err = number_scan_i64(&text, &wide);

	if (err)
		return err;
	if (*text)
		return -EINVAL;
	if (wide < least || wide > most)
		return -ERANGE;
	*value = (int)wide;
	return 0;
}

int number_parse_double(const char *text, double *value)
{
	double parsed;
	int err = number_scan_double(&text, &parsed);

	if (err)
		return err;
	if (*text)
		return -EINVAL;
	*value = parsed;
	return 0;
}

static uint64_t ns_per_unit(const char *name)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = {
		{ "ns", 1 },
		{ "us", NS_PER_US },
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_SECOND },
		{ "m", 60 * NS_PER_SECOND },
		{ "min", 60 * NS_PER_SECOND },
		{ "h", 3600 * NS_PER_SECOND },
		{ "d", 86400 * NS_PER_SECOND },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (!strcmp(name, units[i].name))
			return units[i].ns;
	}
	return 0;
}

int number_parse_size(const char *text, double *value)
{
	static const char prefixes[] = "KMGT";
	const char *prefix;
	double number;
	const int err = number_scan_double(&text, &number);

	if (err)
		return err;
	prefix = *text ? strchr(prefixes, *text == 'k' ? 'K' : *text) : NULL;
	if (*text && (!prefix || (text[1] && strcmp(text + 1, "iB") != 0)))
		return -EINVAL;
	*value = prefix ? number * (double)(UINT64_C(1024) << 10 * (prefix - prefixes)) : number;
	return 0;
}

int number_parse_duration(const char *text, uint64_t bare_ns, uint64_t *ns)
{
	uint64_t unit;
	double number;
	/* In hexadecimal, the "d" of days would be a digit. */
	int err = strpbrk(text, "xX") ? -EINVAL : number_scan_double(&text, &number);

	if (err)
		return err;
	unit = *text ? ns_per_unit(text + strspn(text, " ")) : bare_ns;
	if (!unit || number < 0)
		return -EINVAL;
	number = number * (double)unit + 0.5;
	if (number >= 0x1p64)
		return -ERANGE;
	*ns = (uint64_t)number;
	return 0;
}

locale_t number_c_locale(void)
{
	/* glibc and musl both answer with a static object: nothing can fail, or needs freeing. */
	return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}
