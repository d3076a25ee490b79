/* SPDX-License-Identifier: MIT */
/* Escaping and the spelling of numbers: known answers, and seeded round trips. */
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <wctype.h>

#include "format/cell.h"
#include "format/escape.h"
#include "unit.h"

enum {
	ROUNDS = 20000,
	LONGEST = 64
};

static void check(void (*escape)(struct text *, const char *), const char *from, const char *to)
{
	struct text text = { 0 };

	escape(&text, from);
	assert_string_equal(text_string(&text), to);
	text_free(&text);
}

TEST(known_escapes)
{
	check(escape_plain, "a\tb\n\033\x7f\\\"", "a\\tb\\n\\x1b\\x7f\\\"");
	check(escape_plain, "\xc3\xa9\xf0\x9f\x98\x80", "\xc3\xa9\xf0\x9f\x98\x80");
	/* A C1 control, an overlong form, a surrogate, a code too high, a cut character. */
	check(escape_plain, "\xc2\x9b \xc0\xaf \xed\xa0\x80",
	      "\\xc2\\x9b \\xc0\\xaf \\xed\\xa0\\x80");
	check(escape_plain, "\xf4\x90\x80\x80 \xe6\x97", "\\xf4\\x90\\x80\\x80 \\xe6\\x97");
	check(escape_json_quoted, "\"\\\n\001\xe2\x80\xa8\xff",
	      "\"\\\"\\\\\\n\\u0001\\u2028\\\\xff\"");
	check(escape_csv, "", "");
	check(escape_csv, "a-b", "a-b");
	check(escape_csv, "-1", "'-1");
	check(escape_csv, " =A1", "' =A1");
	check(escape_csv, "\t=A1", "\\t=A1");
	check(escape_csv, "a;=A1", "\"a;=A1\"");
	check(escape_csv, "@f(\"a\",1)", "\"'@f(\"\"a\"\",1)\"");
}

/* Without an x, so that a \xNN in the result can only be an escape. */
static void random_name(uint64_t *seed, char name[LONGEST])
{
	static const char *const pieces[] = {
		"\"", ",", "\\", "\n", " ", "=", "a", "\xc3\xa9", "\xc2\x85", "\xf0\x9f\x98\x80"
	};
	char *end = name;

	for (uint64_t count = random_below(seed, 12); count; count--) {
		uint64_t byte = 1 + random_below(seed, 255);

		if (random_below(seed, 2) || byte == 'x')
			end = stpcpy(end, pieces[random_below(seed, ARRAY_SIZE(pieces))]);
		else
			*end++ = (char)byte;
	}
	*end = '\0';
}

static void use_utf8(void)
{
	if (!setlocale(LC_CTYPE, "C.UTF-8")) {
		print_message("skipped: libc has no C.UTF-8 locale to compare with\n");
		skip();
	}
}

static void assert_printable(const char *string)
{
	wchar_t wide[4 * LONGEST];
	size_t count = mbstowcs(wide, string, ARRAY_SIZE(wide));

	assert_in_range(count, 0, ARRAY_SIZE(wide) - 1);
	for (size_t i = 0; i < count; i++)
		assert_false(iswcntrl((wint_t)wide[i]));
}

static unsigned long take_hex(const char **at, size_t length)
{
	char digits[5] = { 0 };

	memcpy(digits, *at, length);
	*at += length;
	return strtoul(digits, NULL, 16);
}

static void read_json(const char *at, char *out)
{
	static const char letters[] = "nrt\"\\";

	while (*at) {
		assert_int_not_equal(*at, '"');
		if (strncmp(at, "\\\\x", 3) == 0) {
			at += 3;
			*out++ = (char)take_hex(&at, 2);
		} else if (strncmp(at, "\\u", 2) == 0) {
			at += 2;
			out += wctomb(out, (wchar_t)take_hex(&at, 4));
		} else if (*at == '\\') {
			size_t kind = strcspn(letters, (char[]){ at[1], '\0' });

			assert_in_range(kind, 0, strlen(letters) - 1);
			*out++ = "\n\r\t\"\\"[kind];
			at += 2;
		} else {
			*out++ = *at++;
		}
	}
	*out = '\0';
}

TEST(json_is_printable_and_reads_back)
{
	struct text text = { 0 };
	uint64_t seed = 1;

	use_utf8();
	for (int i = 0; i < ROUNDS; i++) {
		char name[LONGEST];
		char back[4 * LONGEST];

		random_name(&seed, name);
		text_truncate(&text, 0);
		escape_json(&text, name);
		assert_printable(text_string(&text));
		read_json(text_string(&text), back);
		assert_string_equal(back, name);
	}
	text_free(&text);
}

static void read_csv_field(const char *at, char *out)
{
	bool quoted = *at == '"';

	for (at += quoted; *at; at++) {
		assert_true(quoted || !strchr(",\"", *at));
		if (*at == '"' && *++at != '"') {
			quoted = false;
			break;
		}
		*out++ = *at;
	}
	assert_false(quoted);
	assert_int_equal(*at, '\0');
	*out = '\0';
}

TEST(csv_is_one_printable_field_and_never_a_formula)
{
	struct text plain = { 0 };
	struct text text = { 0 };
	uint64_t seed = 2;

	use_utf8();
	for (int i = 0; i < ROUNDS; i++) {
		char name[LONGEST];
		char back[4 * LONGEST] = "";

		random_name(&seed, name);
		text_truncate(&text, 0);
		text_truncate(&plain, 0);
		escape_csv(&text, name);
		escape_plain(&plain, name);
		assert_printable(text_string(&text));
		read_csv_field(text_string(&text), back);
		assert_int_equal(strspn(back + strspn(back, " "), "=+-@"), 0);
		assert_string_equal(back + (back[0] == '\''), text_string(&plain));
	}
	text_free(&text);
	text_free(&plain);
}

TEST(wrapping_keeps_long_words_whole)
{
	struct text text = { 0 };

	wrap_add(&text, "see /a/very/long/path now\n  then\033\n", 2, 2, 12);
	assert_string_equal(text_string(&text), "see\n  /a/very/long/path\n  now\n    then\\x1b\n");
	text_free(&text);
}

TEST(known_numbers)
{
	static const struct {
		double value;
		const char *spelt;
	} cases[] = {
		{ 0, "0" },
		{ 0.1, "0.1" },
		{ 999, "999" },
		{ 1000, "1,000" },
		{ -123456.5, "-123,456.5" },
		{ 999999.99999999, "1,000,000" },
		{ 1.0 / 3, "0.3333333333" },
		{ 0.00002, "0.00002" },
		{ 1e-9, "1e-09" },
		{ 123456789012345.0, "123,456,789,012,345" },
		{ 1e30, "1e+30" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct text text = { 0 };

		digits_add_number(&text, cases[i].value, 10);
		digits_group(&text, 0);
		assert_string_equal(text_string(&text), cases[i].spelt);
		text_free(&text);
	}
}

TEST(numbers_read_back_to_15_digits)
{
	struct text text = { 0 };
	uint64_t seed = 3;

	for (int i = 0; i < ROUNDS; i++) {
		double value =
			ldexp((double)random_next(&seed), (int)random_below(&seed, 110) - 100);

		text_truncate(&text, 0);
		digits_add_number(&text, value, 15);
		assert_near(strtod(text_string(&text), NULL), value, value * 1e-14);
	}
	text_free(&text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(known_escapes),
		cmocka_unit_test(json_is_printable_and_reads_back),
		cmocka_unit_test(csv_is_one_printable_field_and_never_a_formula),
		cmocka_unit_test(wrapping_keeps_long_words_whole),
		cmocka_unit_test(known_numbers),
		cmocka_unit_test(numbers_read_back_to_15_digits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
