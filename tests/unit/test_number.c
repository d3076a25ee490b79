/* SPDX-License-Identifier: MIT */
/* Checked number parsing. */
#include "unit.h"

#include <errno.h>

#include "base/number.h"
#include "base/swar.h"

TEST(unsigned_numbers_are_exact_or_refused)
{
	static const struct {
		const char *text;
		unsigned int base;
		int result;
		uint64_t value;
	} cases[] = {
		{ "0", 10, 0, 0 },
		{ "18446744073709551615", 10, 0, UINT64_MAX },
		{ "18446744073709551616", 10, -ERANGE, 0 },
		{ "fF", 16, 0, 255 },
		{ "010", NUMBER_DECIMAL_OR_HEX, 0, 10 },
		{ "0XffffFFFFffffFFFF", NUMBER_DECIMAL_OR_HEX, 0, UINT64_MAX },
		{ "0x10000000000000000", NUMBER_DECIMAL_OR_HEX, -ERANGE, 0 },
		{ "0x", NUMBER_DECIMAL_OR_HEX, -EINVAL, 0 },
		{ "1f", NUMBER_DECIMAL_OR_HEX, -EINVAL, 0 },
		{ "0x1", 10, -EINVAL, 0 },
		{ "", 10, -EINVAL, 0 },
		{ "-1", 10, -EINVAL, 0 },
		{ "+1", 10, -EINVAL, 0 },
		{ " 1", 10, -EINVAL, 0 },
		{ "1 ", 10, -EINVAL, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t value = 0;

		assert_int_equal(number_parse_u64(cases[i].text, cases[i].base, &value),
				 cases[i].result);
		assert_int_equal(value, cases[i].value);
	}
}

TEST(a_scan_moves_the_cursor_only_on_success)
{
	const char *at = "-9223372036854775808,9223372036854775807,9223372036854775808";
	int64_t value;

	assert_ok(number_scan_i64(&at, &value));
	assert_int_equal(value, INT64_MIN);
	assert_int_equal(number_scan_i64(&at, &value), -EINVAL);
	assert_int_equal(*at++, ',');
	assert_ok(number_scan_i64(&at, &value));
	assert_int_equal(*at++, ',');
	assert_int_equal(number_scan_i64(&at, &value), -ERANGE);
	assert_int_equal(value, INT64_MAX);
	assert_string_equal(at, "9223372036854775808");
}

TEST(an_int_keeps_to_its_bounds)
{
	int value;

	assert_ok(number_parse_int("-5", -5, 5, &value));
	assert_int_equal(value, -5);
	assert_ok(number_parse_int("5", -5, 5, &value));
	assert_int_equal(number_parse_int("6", -5, 5, &value), -ERANGE);
	assert_int_equal(number_parse_int("-6", -5, 5, &value), -ERANGE);
	assert_int_equal(number_parse_int("4294967297", -5, 5, &value), -ERANGE);
	assert_int_equal(number_parse_int("1ms", -5, 5, &value), -EINVAL);
	assert_int_equal(number_parse_int("-", -5, 5, &value), -EINVAL);
	assert_int_equal(value, 5);
}

TEST(a_double_is_finite_and_has_a_point)
{
	static const char *const bad[] = { "", ".", "-", "inf", "-nan", " 1", "1,5", "1e", "--1" };
	double value;

	assert_ok(number_parse_double("2.3283064365386962890625e-10", &value));
	assert_near(value, 0x1p-32, 0);
	assert_ok(number_parse_double("-.5", &value));
	assert_int_equal(number_parse_double("1e999", &value), -ERANGE);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(number_parse_double(bad[i], &value), -EINVAL);
	assert_near(value, -0.5, 0);
}

TEST(a_duration_has_a_unit_or_the_usual_one)
{
	static const struct {
		const char *text;
		uint64_t ns;
	} cases[] = {
		{ "250", 250000000 },	{ "0.5", 500000 },	 { "7ns", 7 },
		{ "1.5us", 1500 },	{ "20 ms", 20000000 },	 { "0.007s", 7000000 },
		{ "2m", 120000000000 }, { "1h", 3600000000000 }, { "7d", 604800000000000 },
	};
	static const char *const bad[] = { "", "s", "-1s", "1sec2", "1 ", "0x1d", "1,5s", "1M" };
	uint64_t ns;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_ok(number_parse_duration(cases[i].text, 1000000, &ns));
		assert_int_equal(ns, cases[i].ns);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(number_parse_duration(bad[i], 1000000, &ns), -EINVAL);
	assert_int_equal(number_parse_duration("5", 0, &ns), -EINVAL);
	assert_int_equal(number_parse_duration("1e12s", 0, &ns), -ERANGE);
}

TEST(scanning_in_words_agrees_with_scanning_digits)
{
	uint64_t seed = 7;

	for (int round = 0; round < 100000; round++) {
		const size_t length = random_below(&seed, 22);
		char text[24 + DECIMAL_SCAN_PADDING] = { 0 };
		const char *quick = text;
		const char *careful = text;
		uint64_t got = 0;
		uint64_t wanted = 0;

		for (size_t i = 0; i < 23; i++)
			text[i] = (char)(i < length ? '0' + random_below(&seed, 10)
						    : random_below(&seed, 256));
		if (!decimal_scan(&quick, &got)) {
			assert_true(quick == text || quick - text > DECIMAL_SCAN_MOST_DIGITS);
			continue;
		}
		assert_ok(number_scan_u64(&careful, 10, &wanted));
		assert_ptr_equal(quick, careful);
		assert_int_equal(got, wanted);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(scanning_in_words_agrees_with_scanning_digits),
		cmocka_unit_test(unsigned_numbers_are_exact_or_refused),
		cmocka_unit_test(a_scan_moves_the_cursor_only_on_success),
		cmocka_unit_test(an_int_keeps_to_its_bounds),
		cmocka_unit_test(a_double_is_finite_and_has_a_point),
		cmocka_unit_test(a_duration_has_a_unit_or_the_usual_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
