/* SPDX-License-Identifier: MIT */
/* The names that are offered for a misspelt one. */
#include "unit.h"

#include <string.h>

#include "base/match.h"

static const char *suggest(const char *wanted)
{
	static const char *const names[] = {
		"cycles", "cycles", "page-faults", "task-clock", "cpu-clock", "instructions",
		"imc_0",  "imc_1",  "imc_2",	   "imc_3",	 "tx0",	      "tx1",
	};
	static struct suggestions suggestions;

	suggest_begin(&suggestions, wanted, strcspn(wanted, ":"));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		suggest_offer(&suggestions, names[i]);
	return suggest_sentence(&suggestions, "none");
}

TEST(each_kind_of_slip_finds_the_name_once)
{
	static const char *const slips[] = { "cyles",  "cyccles", "cykles",
					     "cylces", "CYCLES",  "cylces:u" };

	for (size_t i = 0; i < ARRAY_SIZE(slips); i++)
		assert_string_equal(suggest(slips[i]), "did you mean cycles?");
	assert_string_equal(suggest("Page_Faults"), "did you mean page-faults?");
	assert_string_equal(suggest("instr"), "did you mean instructions?");
}

TEST(only_the_nearest_are_named_and_at_most_three)
{
	assert_string_equal(suggest("tpu-clock"), "did you mean cpu-clock?");
	assert_string_equal(suggest("tx9"), "did you mean tx0 or tx1?");
	assert_string_equal(suggest("imc_9"), "did you mean imc_0, imc_1 or imc_2?");
}

TEST(nothing_is_offered_for_a_far_name)
{
	assert_string_equal(suggest("bananas"), "none");
	assert_string_equal(suggest(""), "none");
}

TEST(the_longest_names_fit)
{
	char name[4 * SUGGEST_NAME_SIZE] = "";
	struct suggestions suggestions;

	memset(name, 'a', sizeof(name) - 1);
	suggest_begin(&suggestions, name, strlen(name));
	suggest_offer(&suggestions, name);
	assert_int_equal(suggestions.count, 0);

	name[SUGGEST_NAME_SIZE - 1] = '\0';
	for (name[0] = 'b'; name[0] < 'z'; name[0]++)
		suggest_offer(&suggestions, name);
	assert_int_equal(strlen(suggest_sentence(&suggestions, "")),
			 strlen("did you mean ,  or ?") + 3 * strlen(name));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_kind_of_slip_finds_the_name_once),
		cmocka_unit_test(only_the_nearest_are_named_and_at_most_three),
		cmocka_unit_test(nothing_is_offered_for_a_far_name),
		cmocka_unit_test(the_longest_names_fit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
