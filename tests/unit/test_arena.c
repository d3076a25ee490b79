/* SPDX-License-Identifier: MIT */
/* Arenas. */
#include "unit.h"

#include <stdalign.h>
#include <string.h>

#include "base/arena.h"
#include "base/error.h"

TEST(allocations_are_zeroed_aligned_and_apart)
{
	struct arena arena = { 0 };
	unsigned char *blocks[200];
	size_t sizes[ARRAY_SIZE(blocks)];
	uint64_t seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++) {
		sizes[i] = random_below(&seed, i % 10 ? 100 : 9000);
		blocks[i] = arena_alloc(&arena, sizes[i]);
		assert_non_null(blocks[i]);
		assert_int_equal((uintptr_t)blocks[i] % alignof(max_align_t), 0);
		for (size_t j = 0; j < sizes[i]; j++)
			assert_int_equal(blocks[i][j], 0);
		memset(blocks[i], (int)i + 1, sizes[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++) {
		for (size_t j = 0; j < sizes[i]; j++)
			assert_int_equal(blocks[i][j], i + 1);
	}
	arena_free(&arena);
}

TEST(strings_are_copied_and_terminated)
{
	struct arena arena = { 0 };

	assert_string_equal(arena_strdup(&arena, ""), "");
	assert_string_equal(arena_strndup(&arena, "cycles:u", 6), "cycles");
	assert_string_equal(arena_printf(&arena, "%s%d", "cpu", 12), "cpu12");
	assert_int_equal(strlen(arena_printf(&arena, "%9000d", 1)), 9000);
	arena_free(&arena);
}

TEST(an_impossible_size_fails_and_loses_nothing)
{
	struct arena arena = { 0 };
	const char *kept = arena_strdup(&arena, "kept");

	assert_null(arena_alloc(&arena, SIZE_MAX));
	assert_null(arena_strndup(&arena, kept, SIZE_MAX));
	assert_string_equal(error_message(), "out of memory");
	assert_string_equal(kept, "kept");
	arena_free(&arena);
}

TEST(a_freed_arena_is_empty_and_usable)
{
	struct arena arena = { 0 };

	assert_non_null(arena_alloc(&arena, 1));
	arena_free(&arena);
	assert_null(arena.newest);
	assert_string_equal(arena_strdup(&arena, "again"), "again");
	arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(allocations_are_zeroed_aligned_and_apart),
		cmocka_unit_test(strings_are_copied_and_terminated),
		cmocka_unit_test(an_impossible_size_fails_and_loses_nothing),
		cmocka_unit_test(a_freed_arena_is_empty_and_usable),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
