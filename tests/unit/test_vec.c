/* SPDX-License-Identifier: MIT */
/* Growing arrays. */
#include "unit.h"

#include "base/vec.h"

static int compare_ints(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

TEST(items_survive_growth_and_are_sorted)
{
	int_vec numbers = { 0 };
	int wanted = 0;

	/* 7 and 1000 have no common factor, so this is each of 0 to 999 once. */
	for (int i = 0; i < 1000; i++)
		assert_ok(vec_push(&numbers, i * 7 % 1000));
	assert_int_equal(*vec_last(&numbers), 993);
	vec_sort(&numbers, compare_ints);
	vec_for_each(number, &numbers)
		assert_int_equal(*number, wanted++);
	assert_int_equal(wanted, 1000);
	vec_free(&numbers);
}

TEST(a_freed_vector_is_empty)
{
	int_vec numbers = { 0 };

	assert_ok(vec_push(&numbers, 1));
	vec_free(&numbers);
	vec_sort(&numbers, compare_ints);
	vec_for_each(number, &numbers)
		fail();
	assert_int_equal(numbers.count + numbers.capacity, 0);
}

TEST(reserved_room_does_not_move)
{
	int_vec numbers = { 0 };
	const int *items;

	assert_ok(vec_reserve(&numbers, 100));
	items = numbers.items;
	for (int i = 0; i < 100; i++)
		assert_ok(vec_push(&numbers, i));
	assert_ptr_equal(numbers.items, items);
	vec_free(&numbers);
}

TEST(an_impossible_size_fails_and_loses_nothing)
{
	int_vec numbers = { 0 };

	assert_ok(vec_push(&numbers, 42));
	assert_int_equal(vec_reserve(&numbers, SIZE_MAX / sizeof(int) + 2), -ENOMEM);
	assert_string_equal(error_message(), "out of memory");
	assert_int_equal(*vec_last(&numbers), 42);
	vec_free(&numbers);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(items_survive_growth_and_are_sorted),
		cmocka_unit_test(a_freed_vector_is_empty),
		cmocka_unit_test(reserved_room_does_not_move),
		cmocka_unit_test(an_impossible_size_fails_and_loses_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
