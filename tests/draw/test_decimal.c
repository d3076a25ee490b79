/* SPDX-License-Identifier: MIT */
/* The tuned routes of a merge, against the careful parser and printf(). */
#include <inttypes.h>
#include <stdio.h>

#include "trace/decimal.h"
#include "trace/stat_line.h"
#include "unit.h"

enum {
	LINE_SIZE = 64,
	ROUNDS = 200000,
};

/* Of any length, and often next to a power of ten. */
static uint64_t random_number(uint64_t *seed)
{
	uint64_t power = 1;

	if (random_below(seed, 4))
		return random_next(seed) >> random_below(seed, 64);
	for (uint64_t zeros = random_below(seed, 20); zeros; zeros--)
		power *= 10;
	return power - random_below(seed, 2);
}

/* Returns whether the fast routes took the first line of @text. If so, all three must agree. */
static bool check_line(const char *text)
{
	char buffer[STAT_SCAN_MARGIN + LINE_SIZE + STAT_SCAN_MARGIN];
	char *line = buffer + STAT_SCAN_MARGIN;
	const char *vector_end = line;
	const char *word_end = line;
	const char *cause;
	struct hwt_point by_vectors = { 0 };
	struct hwt_point by_words = { 0 };
	struct hwt_point careful = { 0 };
	const size_t length = strcspn(text, "\r\n");
	size_t count;

	memset(buffer, '7', sizeof(buffer));
	snprintf(line, LINE_SIZE, "%s", text);
	count = stat_scan(&vector_end, &by_vectors, 1);
	assert_int_equal(stat_scan_portable(&word_end, &by_words, 1), count);
	assert_ptr_equal(vector_end, word_end);
	assert_ptr_equal(vector_end, count ? strchr(line, '\n') + 1 : line);
	if (!count)
		return false;

	line[length] = 0;
	assert_int_equal(stat_line_parse(line, length, &careful, &cause), STAT_LINE_POINT);
	assert_memory_equal(&by_vectors, &careful, sizeof(careful));
	assert_memory_equal(&by_words, &careful, sizeof(careful));
	return true;
}

TEST(the_fast_parsers_take_valid_lines_and_agree_on_damaged_ones)
{
	uint64_t seed = 1;

	for (int i = 0; i < ROUNDS; i++) {
		const uint64_t time = random_number(&seed) >> 1;
		const int64_t value = (int64_t)(random_number(&seed) >> 1);
		char line[LINE_SIZE];
		const int length =
			snprintf(line, sizeof(line), "%" PRIu64 "%s%" PRId64 "%s", time,
				 i % 3 ? ", " : ",", i % 2 ? value : -value, i % 5 ? "\n" : "\r\n");

		assert_true(check_line(line));
		line[random_below(&seed, (uint64_t)length)] = (char)random_below(&seed, 256);
		check_line(line);
	}
}

TEST(the_fast_routes_leave_what_could_overflow)
{
	assert_true(check_line("9999999999999999999, -9223372036854775807\n"));
	assert_false(check_line("18446744073709551616, 1\n"));
	assert_false(check_line("1, 9223372036854775808\n"));
	assert_false(check_line("1, -9223372036854775809\n"));
	assert_false(check_line("1111111111111111111111111111111111111111111111111111, 1\n"));
}

static void check_digits(char *printed, char *end, const char *wanted)
{
	*end = 0;
	assert_string_equal(printed, wanted);
}

TEST(digits_are_those_of_printf)
{
	struct decimal_memo memo = { 0 };
	uint64_t seed = 2;

	for (uint64_t i = 0; i < ROUNDS; i++) {
		const uint64_t number = i < 20000 ? i - 1000 : random_number(&seed);
		char wanted[32];
		char printed[32];

		snprintf(wanted, sizeof(wanted), "%" PRIu64, number);
		check_digits(printed, decimal_put_u64(printed, number), wanted);
		check_digits(printed, decimal_put_close(printed, number, &memo), wanted);
		snprintf(wanted, sizeof(wanted), "%" PRId64, (int64_t)number);
		check_digits(printed, decimal_put_i64(printed, (int64_t)number), wanted);
		snprintf(wanted, sizeof(wanted), ".%09" PRIu64, number % NS_PER_SECOND);
		check_digits(printed,
			     decimal_put_fraction(printed, (uint32_t)(number % NS_PER_SECOND), 9),
			     wanted);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_fast_parsers_take_valid_lines_and_agree_on_damaged_ones),
		cmocka_unit_test(the_fast_routes_leave_what_could_overflow),
		cmocka_unit_test(digits_are_those_of_printf),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
