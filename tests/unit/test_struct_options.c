/* SPDX-License-Identifier: MIT */
/* Size-first option structs, between programs and libraries of different ages. */
#include "unit.h"

#include "base/error.h"
#include "base/options.h"

struct older {
	size_t size;
	uint64_t first;
};

struct newer {
	size_t size;
	uint64_t first;
	uint64_t second;
};

TEST(null_means_the_defaults)
{
	struct older ours = { 1, 2 };

	assert_ok(options_copy(&ours, sizeof(ours), NULL));
	assert_int_equal(ours.first, 0);
}

TEST(an_older_program_gets_defaults_for_new_fields)
{
	const struct older given = { sizeof(given), 7 };
	struct newer ours = { 1, 2, 3 };

	assert_ok(options_copy(&ours, sizeof(ours), &given));
	assert_int_equal(ours.first, 7);
	assert_int_equal(ours.second, 0);
}

TEST(a_newer_program_is_refused_only_if_it_sets_a_new_field)
{
	struct newer given = { sizeof(given), 7, 0 };
	struct older ours;

	assert_ok(options_copy(&ours, sizeof(ours), &given));
	assert_int_equal(ours.first, 7);
	given.second = UINT64_C(1) << 63;
	assert_int_equal(options_copy(&ours, sizeof(ours), &given), -E2BIG);
	assert_contains(error_message(), "upgrade the library");
}

TEST(a_size_that_was_not_set_is_refused)
{
	struct older given = { 0 };
	struct older ours;

	assert_int_equal(options_copy(&ours, sizeof(ours), &given), -EINVAL);
	assert_contains(error_message(), "set it with sizeof");
	given.size = SIZE_MAX;
	assert_int_equal(options_copy(&ours, sizeof(ours), &given), -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(null_means_the_defaults),
		cmocka_unit_test(an_older_program_gets_defaults_for_new_fields),
		cmocka_unit_test(a_newer_program_is_refused_only_if_it_sets_a_new_field),
		cmocka_unit_test(a_size_that_was_not_set_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
