/* SPDX-License-Identifier: MIT */
/* Error messages. */
#include "unit.h"

#include <pthread.h>
#include <string.h>

#include <hwtally/hwtally.h>

#include "base/error.h"
#include "base/text.h"

TEST(a_message_can_wrap_the_former_one)
{
	assert_int_equal(error_set(ENOENT, "no CPU %d", 9), -ENOENT);
	error_describe("-C: %s", error_message());
	assert_string_equal(hwt_error_message(), "-C: no CPU 9");
}

TEST(errno_is_named_and_is_never_success)
{
	errno = EACCES;
	assert_int_equal(error_from_errno("cannot open %s", "x"), -EACCES);
	assert_string_equal(error_message(), "cannot open x: Permission denied");
	errno = 0;
	assert_int_equal(error_from_errno("short write"), -EIO);
}

TEST(a_huge_message_is_cut)
{
	error_describe("start%9000d", 1);
	assert_in_range(strlen(error_message()), 500, 2000);
	assert_memory_equal(error_message(), "start ", 6);
}

TEST(the_caret_counts_characters_and_no_control_passes)
{
	assert_int_equal(error_at(EINVAL, "a,bc", 2, "no %s", "bc"), -EINVAL);
	assert_string_equal(error_message(), "a,bc\n  ^ no bc");
	error_describe_at("a,", 2, "end");
	assert_string_equal(error_message(), "a,\n  ^ end");
	error_describe_at("é€,x", 6, "here");
	assert_string_equal(error_message(), "é€,x\n   ^ here");
	error_describe_at("\033[\n\177x", 4, "here");
	assert_string_equal(error_message(), "?[??x\n    ^ here");
}

static size_t characters_between(const char *start, const char *end)
{
	size_t count = 0;

	for (; start < end; start++)
		count += (*start & 0xc0) != 0x80;
	return count;
}

TEST(the_caret_stays_under_the_fault_of_a_long_text)
{
	static const char *const letters[] = { "a", "b", "é", "€" };
	uint64_t seed = 3;

	for (int round = 0; round < 500; round++) {
		uint64_t fault = random_below(&seed, 150);
		const char *shown = error_message();
		struct text text = { 0 };
		const char *second;
		size_t offset = 0;

		for (uint64_t i = 0; i < 150; i++) {
			offset = i == fault ? text.length : offset;
			text_add(&text, i == fault ? "X" : letters[random_below(&seed, 4)]);
		}
		error_describe_at(text_string(&text), offset, "here");
		second = strchr(shown, '\n') + 1;
		assert_int_equal(characters_between(shown, strchr(shown, 'X')),
				 strcspn(second, "^"));
		assert_in_range(characters_between(shown, second), 1, 80);
		text_free(&text);
	}
}

static void *fail_elsewhere(void *unused)
{
	error_describe("theirs");
	return unused;
}

TEST(each_thread_has_its_own_message)
{
	pthread_t thread;

	error_describe("ours");
	assert_int_equal(pthread_create(&thread, NULL, fail_elsewhere, NULL), 0);
	assert_int_equal(pthread_join(thread, NULL), 0);
	assert_string_equal(error_message(), "ours");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_message_can_wrap_the_former_one),
		cmocka_unit_test(errno_is_named_and_is_never_success),
		cmocka_unit_test(a_huge_message_is_cut),
		cmocka_unit_test(the_caret_counts_characters_and_no_control_passes),
		cmocka_unit_test(the_caret_stays_under_the_fault_of_a_long_text),
		cmocka_unit_test(each_thread_has_its_own_message),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
