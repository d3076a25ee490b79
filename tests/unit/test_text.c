/* SPDX-License-Identifier: MIT */
/* Growing strings, with printf() as the oracle for numbers. */
#include "unit.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

TEST(pieces_are_appended_and_cut)
{
	struct text text = { 0 };

	assert_string_equal(text_string(&text), "");
	text_truncate(&text, 0);
	text_add(&text, "a");
	text_add_char(&text, 'b');
	text_add_bytes(&text, "cd", 1);
	text_add_repeated(&text, '-', 3);
	text_truncate(&text, 99);
	assert_string_equal(text_string(&text), "abc---");
	text_truncate(&text, 2);
	assert_string_equal(text_string(&text), "ab");
	assert_ok(text_check(&text));
	text_free(&text);
	assert_string_equal(text_string(&text), "");
}

TEST(a_format_of_any_length_is_whole)
{
	for (int width = 1; width < 1100; width++) {
		struct text text = { 0 };

		text_printf(&text, "%*d", width, 7);
		assert_int_equal(text.length, width);
		assert_int_equal(strlen(text_string(&text)), width);
		assert_int_equal(text_string(&text)[width - 1], '7');
		text_free(&text);
	}
}

TEST(an_impossible_length_is_remembered_and_loses_nothing)
{
	struct text text = { 0 };

	text_add(&text, "kept");
	/* What a padding of width - length comes to when the length is the greater. */
	text_add_repeated(&text, ' ', (size_t)-2);
	assert_int_equal(text_check(&text), -ENOMEM);
	assert_string_equal(text_string(&text), "kept");
	text_free(&text);
}

TEST(integers_are_exact_at_their_limits)
{
	struct text text = { 0 };

	text_add_u64(&text, UINT64_MAX);
	text_add_i64(&text, INT64_MIN);
	text_add_i64(&text, -1);
	text_add_char(&text, ' ');
	text_add_u64(&text, 0);
	assert_string_equal(text_string(&text), "18446744073709551615-9223372036854775808-1 0");
	text_free(&text);
}

static void assert_fixed(double value)
{
	struct text text = { 0 };
	char wanted[400];

	for (unsigned int decimals = 0; decimals <= 11; decimals++) {
		snprintf(wanted, sizeof(wanted), "%.*f", (int)decimals, value);
		text_truncate(&text, 0);
		text_add_fixed(&text, value, decimals);
		assert_string_equal(text_string(&text), wanted);
	}
	text_free(&text);
}

TEST(fixed_point_agrees_with_printf)
{
	static const double edges[] = { 0,	 -0.0,	       0.5,	 1.5,	 2.5,	 0.125,
					1.005,	 9.9999999999, -1.25,	 0x1p53, 0x1p63, 0x1p64,
					DBL_MAX, DBL_MIN,      INFINITY, NAN };
	uint64_t seed = 4;

	for (size_t i = 0; i < ARRAY_SIZE(edges); i++)
		assert_fixed(edges[i]);
	for (int i = 0; i < 5000; i++) {
		uint64_t count = random_next(&seed) >> random_below(&seed, 64);

		/* Nanoseconds as milliseconds often fall on a tie. */
		assert_fixed((double)count / 1e6);
		assert_fixed((double)count / (double)(1 + random_below(&seed, 100000)));
	}
}

TEST(a_double_is_short_and_reads_back)
{
	struct text text = { 0 };
	uint64_t seed = 5;

	text_add(&text, "x=");
	text_add_double(&text, 0.1);
	text_add_char(&text, ' ');
	text_add_double(&text, 0.1 + 0.2);
	assert_string_equal(text_string(&text), "x=0.1 0.30000000000000004");

	for (int i = 0; i < 5000; i++) {
		uint64_t bits = random_next(&seed);
		double value;

		memcpy(&value, &bits, sizeof(value));
		if (!isfinite(value))
			continue;
		text_truncate(&text, 0);
		text_add_double(&text, value);
		assert_near(strtod(text_string(&text), NULL), value, 0);
	}
	text_free(&text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pieces_are_appended_and_cut),
		cmocka_unit_test(a_format_of_any_length_is_whole),
		cmocka_unit_test(an_impossible_length_is_remembered_and_loses_nothing),
		cmocka_unit_test(integers_are_exact_at_their_limits),
		cmocka_unit_test(fixed_point_agrees_with_printf),
		cmocka_unit_test(a_double_is_short_and_reads_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
