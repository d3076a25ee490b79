/* SPDX-License-Identifier: MIT */
/* Sets of CPUs, and their lists. */
#include "unit.h"

#include "base/cpuset.h"

static void assert_shortest(const char *list, const char *wanted)
{
	struct cpuset set = { 0 };
	struct text text = { 0 };

	assert_ok(cpuset_parse(&set, list));
	cpuset_format(&set, &text);
	assert_string_equal(text_string(&text), wanted);
	text_free(&text);
	cpuset_free(&set);
}

static void assert_refused(const char *list, const char *message)
{
	struct cpuset set = { 0 };

	assert_int_equal(cpuset_parse(&set, list), -EINVAL);
	assert_contains(error_message(), message);
	cpuset_free(&set);
}

TEST(lists_are_sorted_and_merged)
{
	assert_shortest("", "");
	assert_shortest("3-3", "3");
	assert_shortest("0,4-7", "0,4-7");
	assert_shortest("7,5,6,0,0", "0,5-7");
	assert_shortest("2-5,4-9,0-1", "0-9");
	assert_shortest("12,3,0-9,9,2-4,8-10", "0-10,12");
	assert_shortest("010", "10");
	assert_shortest("0-1048575", "0-1048575");
}

TEST(a_bad_list_gets_a_caret_at_the_fault)
{
	assert_refused("a", "a\n^ expected a CPU number");
	assert_refused("-1", "-1\n^ expected a CPU number");
	assert_refused("0,", "0,\n  ^ expected a CPU number");
	assert_refused("0-", "0-\n  ^ expected a CPU number");
	assert_refused("0 1", "0 1\n ^ expected a comma");
	assert_refused("1-2-3", "1-2-3\n   ^ expected a comma");
	assert_refused("0,7-4", "0,7-4\n  ^ this range of CPUs runs backwards");
	assert_refused("0-1048576", "\n  ^ no machine has a CPU");
	assert_refused("99999999999999999999", "\n^ no machine has a CPU");
}

static void add_random_range(struct cpuset *set, uint64_t *mask, uint64_t *seed)
{
	int first = (int)random_below(seed, 56);
	int last = first + (int)random_below(seed, 8);
	struct text list = { 0 };

	text_printf(&list, "%d-%d", first, last);
	assert_ok(first == last ? cpuset_add(set, first) : cpuset_parse(set, text_string(&list)));
	for (int cpu = first; cpu <= last; cpu++)
		*mask |= UINT64_C(1) << cpu;
	text_free(&list);
}

TEST(random_sets_agree_with_a_bit_mask_and_read_back)
{
	uint64_t seed = 2;

	for (int round = 0; round < 500; round++) {
		struct cpuset set = { 0 };
		struct cpuset copy = { 0 };
		struct text list = { 0 };
		uint64_t mask = 0;

		for (int i = 0; i <= round % 12; i++)
			add_random_range(&set, &mask, &seed);
		cpuset_format(&set, &list);
		assert_ok(cpuset_parse(&copy, text_string(&list)));
		assert_int_equal(set.cpus.count, __builtin_popcountll(mask));
		for (int cpu = 0; cpu < 64; cpu++) {
			assert_int_equal(cpuset_has(&set, cpu), mask >> cpu & 1);
			assert_int_equal(cpuset_has(&copy, cpu), mask >> cpu & 1);
		}
		text_free(&list);
		cpuset_free(&copy);
		cpuset_free(&set);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lists_are_sorted_and_merged),
		cmocka_unit_test(a_bad_list_gets_a_caret_at_the_fault),
		cmocka_unit_test(random_sets_agree_with_a_bit_mask_and_read_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
