/* SPDX-License-Identifier: MIT */
#include "base/numeral.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/macros.h"
#include "base/number.h"

#define DIGITS "0123456789"

enum {
	MOST_DIGITS = 36,
	MOST_WHOLE_DIGITS = 20
};

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* The length of the separator at @at, if three digits follow it. */
static size_t group_gap(const char *at, char mark)
{
	size_t length = *at && *at != mark && strchr("., '", *at);

	if (!strncmp(at, "\xc2\xa0", 2))
		length = 2;
	else if (!strncmp(at, "\xe2\x80\xaf", 3))
		length = 3;
	return length && strspn(at + length, DIGITS) == 3 ? length : 0;
}

/* Writes @count @digits, of which @point come before the decimal point. */
static void spell(char *out, const char *digits, int count, int point)
{
	if (point < 1 || point > MOST_WHOLE_DIGITS) {
		/* The digits are bounded, and the exponent has at most four. */
		(void)snprintf(out, NUMERAL_SIZE - 1, "0.%.*se%d", count, digits, point);
		return;
	}
	while (count > point && digits[count - 1] == '0')
		count--;
	for (int i = 0; i < count || i < point; i++) {
		if (i == point)
			*out++ = '.';
		*out++ = (char)(i < count ? digits[i] : '0');
	}
	*out = '\0';
}

bool numeral_read(const char *text, char mark, struct numeral *numeral)
{
	char digits[MOST_DIGITS];
	char *out = numeral->plain;
	int64_t exponent = 0;
	int count = 0;
	int point = -1;

	while (*text == ' ')
		text++;
	if (*text == '-')
		*out++ = '-';
	text += *text == '-' || *text == '+';
	for (size_t gap, run = 0; *text && count < MOST_DIGITS; text++) {
		if (is_digit(*text)) {
			digits[count++] = *text;
			run++;
		} else if (*text == mark && point < 0) {
			point = count;
		} else if (point < 0 && run && run <= 3 && digits[0] != '0' &&
			   (gap = group_gap(text, mark))) {
			text += gap - 1;
			run = 0;
		} else {
			break;
		}
	}
	point = point < 0 ? count : point;
	numeral->is_rounded = *text == 'E';
	if (*text == 'e' || *text == 'E') {
		text += 1 + (text[1] == '+');
		if (number_scan_i64(&text, &exponent) || exponent < -999 || exponent > 999)
			return false;
	}
	while (*text == ' ')
		text++;
	point += (int)exponent;
	numeral->is_rounded &= point > count;
	spell(out, digits, count, point);
	return count && !*text;
}

/* Reads ".5" at *@at as nanoseconds, if it is there. */
static uint64_t take_fraction(const char **at)
{
	uint64_t ns = 0;

	if (**at != '.')
		return 0;
	for (uint64_t scale = NS_PER_SECOND / 10; is_digit(*++*at); scale /= 10)
		ns += scale * (uint64_t)(**at - '0');
	return ns;
}

bool numeral_seconds(const struct numeral *numeral, uint64_t *ns)
{
	const char *at = numeral->plain;
	uint64_t seconds;
	double tiny;

	if (number_scan_u64(&at, 10, &seconds) || seconds >= INT64_MAX / NS_PER_SECOND)
		return false;
	*ns = seconds * NS_PER_SECOND + take_fraction(&at);
	if (!*at)
		return true;
	if (number_parse_double(numeral->plain, &tiny) || tiny > 1)
		return false;
	*ns = (uint64_t)(tiny * (double)NS_PER_SECOND + 0.5);
	return true;
}

bool numeral_date(const char *text, uint64_t *unix_ns)
{
	struct tm date = { .tm_isdst = -1 };
	const char *at = strptime(text, "%Y-%m-%d", &date);
	const int day = date.tm_mday;
	struct tm zone = { 0 };
	uint64_t fraction;
	time_t seconds;
	bool has_zone;

	if (at && (*at == 'T' || *at == ' '))
		at = strptime(at + 1, "%H:%M", &date);
	if (at && *at == ':')
		at = strptime(at + 1, "%S", &date);
	if (!at)
		return false;
	fraction = take_fraction(&at);
	has_zone = *at;
	at = has_zone ? strptime(at, "%z", &zone) : at;
	seconds = has_zone ? timegm(&date) - zone.tm_gmtoff : mktime(&date);
	*unix_ns = (uint64_t)seconds * NS_PER_SECOND + fraction;
	return at && !*at && date.tm_mday == day && seconds >= 0 &&
	       (uint64_t)seconds < INT64_MAX / NS_PER_SECOND;
}
