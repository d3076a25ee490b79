/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/strmap.h"
#include "base/text_input.h"

#define INPUT_OF(text) \
	((struct text_input){ .name = "in", .memory = (text), .memory_size = sizeof(text) - 1 })

/* Each line in brackets, and "!" for a bad one. */
static void expect_lines(struct text_input input, const char *wanted)
{
	struct text got = { 0 };

	for (int result; (result = text_input_next_line(&input));) {
		assert_true(result == 1 || result == -EBADMSG);
		text_printf(&got, result > 0 ? "[%s]" : "!", input.line);
	}
	assert_string_equal(text_string(&got), wanted);
	text_free(&got);
	text_input_close(&input);
}

TEST(line_ends_and_marks_change_nothing)
{
	expect_lines(INPUT_OF("a\n\nb\n"), "[a][][b]");
	expect_lines(INPUT_OF("a\r\n\r\nb"), "[a][][b]");
	expect_lines(INPUT_OF("\xef\xbb\xbfx\r\r\xef\xbb\xbfy\r"), "[x][][y]");
	expect_lines(INPUT_OF(""), "");
}

TEST(utf16_is_decoded)
{
	expect_lines(INPUT_OF("\xff\xfex\0\r\0\n\0\xe9\0"), "[x][\xc3\xa9]");
	expect_lines(INPUT_OF("\xfe\xff\0x\0\n\xd8\x3d\xde\0"), "[x][\xf0\x9f\x98\x80]");
}

TEST(a_bad_line_loses_only_itself)
{
	expect_lines(INPUT_OF("x\ny\0\0y\nz"), "[x]![z]");
	expect_lines(INPUT_OF("\xff\xfe\0\xdcx\0\n\0y\0\n\0z"), "![y]!");
}

/* Each packet is one read(), so this cuts the text at every byte. */
TEST(a_text_may_come_a_byte_at_a_time)
{
	static const char text[] = "\xff\xfex\0\r\0\n\0\x3d\xd8\0\xde\r\0y\0";
	int fds[2];

	assert_ok(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, fds));
	for (size_t i = 0; i < sizeof(text) - 1; i++)
		assert_int_equal(write(fds[1], text + i, 1), 1);
	close(fds[1]);
	expect_lines((struct text_input){ .name = "in", .fd = fds[0] }, "[x][\xf0\x9f\x98\x80][y]");
	close(fds[0]);
}

TEST(a_line_has_a_limit)
{
	for (size_t extra = 0; extra < 100000; extra = extra * 300 + 1) {
		struct text text = { 0 };
		struct text_input input = { .name = "in" };

		text_add_repeated(&text, 'x', TEXT_LINE_MOST_BYTES + extra);
		text_add(&text, "\r\nlast");
		input.memory = text.bytes;
		input.memory_size = text.length;
		assert_int_equal(text_input_next_line(&input), extra ? -EBADMSG : 1);
		assert_int_equal(text_input_next_line(&input), 1);
		assert_string_equal(input.line, "last");
		assert_int_equal(input.number, 2);
		text_input_close(&input);
		text_free(&text);
	}
}

TEST(the_header_shows_the_separator)
{
	static const char *const cases[][2] = {
		{ "a,b", "," },	       { "a;b;c,d", ";" }, { "a,b,c\td", "\t" }, { "a|b", "|" },
		{ "\"a,b,\";c", ";" }, { "a,b\t", "," },   { "a", "\t" },
	};
	struct cells cells = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		cells_guess_separator(&cells, cases[i][0]);
		assert_string_equal(cells.separator, cases[i][1]);
	}
}

TEST(random_cells_come_back_from_their_quotes)
{
	struct cells cells = { .separator = "::", .trims = true };
	uint64_t seed = 1;

	for (int round = 0; round < 500; round++) {
		char wanted[5][40] = { 0 };
		struct text row = { 0 };
		char *rest;
		int err;

		for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
			text_add(&row, i ? ":: \"" : "\"");
			for (size_t k = 0, length = random_below(&seed, 40); k < length; k++) {
				wanted[i][k] = "a\": \n"[random_below(&seed, 5)];
				text_add_repeated(&row, wanted[i][k], 1 + (wanted[i][k] == '"'));
			}
			text_add(&row, "\" ");
		}
		rest = row.bytes;
		for (err = cells_split(&cells, strsep(&rest, "\n")); rest;
		     err = cells_continue(&cells, strsep(&rest, "\n")))
			assert_true(err == -EBADMSG && cells.is_open);
		assert_ok(err);
		assert_int_equal(cells.count, ARRAY_SIZE(wanted));
		for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
			assert_string_equal(cells.items[i], wanted[i]);
		text_free(&row);
		cells_free(&cells);
	}
}

TEST(a_string_map_keeps_each_key_once)
{
	struct strmap map = { 0 };
	const char *first = strmap_intern(&map, "");
	char key[16];

	for (size_t i = 0; i < 20000; i++) {
		snprintf(key, sizeof(key), "%zu", i % 10000);
		assert_int_equal(strmap_find(&map, key) != NULL, i >= 10000);
		assert_int_equal(strmap_add(&map, key)->number++, i / 10000);
	}
	assert_int_equal(map.entries.count, 10001);
	assert_ptr_equal(strmap_intern(&map, ""), first);
	assert_null(strmap_intern(&map, NULL));
	strmap_free(&map);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(line_ends_and_marks_change_nothing),
		cmocka_unit_test(utf16_is_decoded),
		cmocka_unit_test(a_bad_line_loses_only_itself),
		cmocka_unit_test(a_text_may_come_a_byte_at_a_time),
		cmocka_unit_test(a_line_has_a_limit),
		cmocka_unit_test(the_header_shows_the_separator),
		cmocka_unit_test(random_cells_come_back_from_their_quotes),
		cmocka_unit_test(a_string_map_keeps_each_key_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
