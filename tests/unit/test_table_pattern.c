/* SPDX-License-Identifier: MIT */
/* CPU identities, and the patterns that name them. */
#include "unit.h"

#include <regex.h>
#include <stdio.h>

#include "event/table_pattern.h"
#include "machine/cpu_identity.h"

TEST(an_identity_has_one_spelling)
{
	static const char *const cases[][2] = {
		{ "genuineintel-6-8f-a", "GenuineIntel-6-8F-A" },
		{ "AuthenticAMD-25-01", "AuthenticAMD-25-1" },
		{ "0x413FD0C1", "0x00000000410fd0c0" },
	};
	struct cpu_identity identity;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_ok(cpu_identity_parse(cases[i][0], &identity));
		assert_string_equal(identity.text, cases[i][1]);
	}
}

TEST(a_malformed_identity_is_refused)
{
	static const char *const cases[] = { "",
					     "0x",
					     "0x1410fd0c0",
					     "GenuineIntel",
					     "GenuineIntel-6",
					     "GenuineIntel-6-8F-",
					     "GenuineIntel-6-8G",
					     "GenuineIntel-6-8F-8-1",
					     "-6-8F",
					     "GenuineIntel-6-143" };
	struct cpu_identity identity;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(cpu_identity_parse(cases[i], &identity), -EINVAL);
}

TEST(only_the_stepping_may_go_unmatched)
{
	assert_true(pattern_matches_cpu("GenuineIntel-6-(97|9A)", "GenuineIntel-6-9A-3"));
	assert_true(pattern_matches_cpu("GenuineIntel-6-55-[01234]", "GenuineIntel-6-55-4"));
	assert_false(pattern_matches_cpu("GenuineIntel-6-55-[01234]", "GenuineIntel-6-55-7"));
	assert_false(pattern_matches_cpu("GenuineIntel-6-55-[01234]", "GenuineIntel-6-55"));
	assert_false(pattern_matches_cpu("AuthenticAMD-25-[[:xdigit:]]", "AuthenticAMD-25-11-1"));
	assert_false(pattern_matches_cpu("GenuineIntel-6", "GenuineIntel-6-55-4"));
}

TEST(invalid_patterns_are_told)
{
	static const char *const cases[] = { "a(",   "a)",  "a[b",	 "*a",
					     "a{2}", "a\\", "[[:odd:]]", "((((a))))" };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_false(pattern_is_valid(cases[i]));
		assert_false(pattern_matches(cases[i], "a"));
	}
}

TEST(random_patterns_match_as_in_libc)
{
	static const char *const pieces[] = { "a",	"b",	       "1",    ".",
					      "(",	")",	       "|",    "*",
					      "+",	"?",	       "[ab]", "[^a]",
					      "[0-9b]", "[[:digit:]]", "\\.",  "(a|b1)" };
	uint64_t seed = 3;
	int matches = 0;

	for (int round = 0; round < 5000; round++) {
		struct text pattern = { 0 };
		char anchored[128];
		regex_t regex;

		for (uint64_t n = 1 + random_below(&seed, 6); n; n--)
			text_add(&pattern, pieces[random_below(&seed, ARRAY_SIZE(pieces))]);
		if (pattern_is_valid(text_string(&pattern))) {
			snprintf(anchored, sizeof(anchored), "^(%s)$", text_string(&pattern));
			assert_int_equal(regcomp(&regex, anchored, REG_EXTENDED | REG_NOSUB), 0);
			for (int i = 0; i < 20; i++) {
				char text[6] = "";
				bool wanted;

				for (uint64_t n = random_below(&seed, sizeof(text)); n; n--)
					text[n - 1] = "ab1."[random_below(&seed, 4)];
				wanted = !regexec(&regex, text, 0, NULL, 0);
				assert_int_equal(pattern_matches(text_string(&pattern), text),
						 wanted);
				matches += wanted;
			}
			regfree(&regex);
		}
		text_free(&pattern);
	}
	assert_true(matches > 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_identity_has_one_spelling),
		cmocka_unit_test(a_malformed_identity_is_refused),
		cmocka_unit_test(only_the_stepping_may_go_unmatched),
		cmocka_unit_test(invalid_patterns_are_told),
		cmocka_unit_test(random_patterns_match_as_in_libc),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
