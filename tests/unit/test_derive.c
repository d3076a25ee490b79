/* SPDX-License-Identifier: MIT */
/* The derived column. */
#include "frame/derive.h"
#include "unit.h"

static struct hwt_frame frame;

static struct hwt_reading *add(enum role role, double value)
{
	assert_ok(vec_push(&frame.readings, (struct hwt_reading){ .role = role, .value = value }));
	return vec_last(&frame.readings);
}

static void derive(uint64_t elapsed_ns)
{
	struct derivation derivation = { 0 };

	frame.elapsed.ns = elapsed_ns;
	assert_ok(derivation_prepare(&derivation, &frame));
	derivation_apply(&derivation, &frame);
	derivation_free(&derivation);
}

static void expect(size_t row, double value, const char *unit)
{
	const struct derived *derived = &frame.readings.items[row].derived;

	assert_non_null(derived->unit);
	assert_string_equal(derived->unit, unit);
	assert_near(derived->value, value, 1e-9);
}

static void expect_nothing(size_t row)
{
	assert_null(frame.readings.items[row].derived.unit);
}

static int empty_frame(void **state UNUSED)
{
	vec_free(&frame.readings);
	return 0;
}

TEST(the_default_events_read_as_in_perf)
{
	add(ROLE_CPU_TIME, 2e9);
	add(ROLE_NONE, 500);
	add(ROLE_NONE, 5000);
	add(ROLE_CYCLES, 6e9);
	add(ROLE_INSTRUCTIONS, 9e9);
	add(ROLE_BRANCHES, 1e9);
	add(ROLE_BRANCH_MISSES, 2e7);
	add(ROLE_NONE, 8e12);
	derive(4 * NS_PER_SECOND);
	expect(0, 0.5, "CPUs utilized");
	expect(1, 250, "/sec");
	expect(2, 2.5, "K/sec");
	expect(3, 3, "GHz");
	expect(4, 1.5, "insn per cycle");
	expect(5, 500, "M/sec");
	expect(6, 2, "of all branches");
	expect(7, 4000, "G/sec");
	assert_true(frame.readings.items[6].derived.is_percent);
	assert_false(frame.readings.items[4].derived.is_percent);
}

TEST(a_missing_value_or_a_zero_divisor_gives_nothing)
{
	add(ROLE_CPU_TIME, 0);
	add(ROLE_NONE, 5);
	add(ROLE_CYCLES, 100)->status = HWT_STATUS_NOT_COUNTED;
	add(ROLE_INSTRUCTIONS, 100);
	add(ROLE_BRANCHES, 100);
	add(ROLE_BRANCH_MISSES, 1)->status = HWT_STATUS_DENIED;
	derive(0);
	for (size_t row = 0; row < frame.readings.count; row++)
		expect_nothing(row);
}

TEST(a_level_has_no_rate)
{
	add(ROLE_CPU_TIME, 1e9);
	add(ROLE_NONE, 5)->kind = HWT_READING_LEVEL;
	derive(NS_PER_SECOND);
	expect_nothing(1);
}

TEST(modes_and_kinds_of_core_share_only_the_clock)
{
	labels_set_text(&add(ROLE_CYCLES, 1000)->labels, HWT_LABEL_PMU, "cpu_core");
	labels_set_text(&add(ROLE_CYCLES, 100)->labels, HWT_LABEL_PMU, "cpu_atom");
	labels_set_text(&add(ROLE_INSTRUCTIONS, 3000)->labels, HWT_LABEL_PMU, "cpu_core");
	labels_set_text(&add(ROLE_INSTRUCTIONS, 50)->labels, HWT_LABEL_PMU, "cpu_atom");
	add(ROLE_CYCLES, 500);
	labels_set_text(&add(ROLE_INSTRUCTIONS, 70)->labels, HWT_LABEL_LEVEL, "user");
	add(ROLE_CPU_TIME, 1e9);
	derive(NS_PER_SECOND);
	expect(2, 3, "insn per cycle");
	expect(3, 0.5, "insn per cycle");
	expect(5, 70, "/sec");
}

TEST(each_group_keeps_to_its_own_divisor)
{
	add(ROLE_INSTRUCTIONS, 10);
	add(ROLE_CYCLES, 10);
	add(ROLE_CYCLES, 20);
	add(ROLE_INSTRUCTIONS, 60);
	derive(1);
	expect(0, 1, "insn per cycle");
	expect(3, 3, "insn per cycle");
}

TEST(cgroups_are_kept_apart)
{
	labels_set_text(&add(ROLE_CPU_TIME, 1e9)->labels, HWT_LABEL_CGROUP, "a");
	labels_set_text(&add(ROLE_NONE, 4)->labels, HWT_LABEL_CGROUP, "a");
	labels_set_text(&add(ROLE_NONE, 4)->labels, HWT_LABEL_CGROUP, "b");
	derive(1);
	expect(1, 4, "/sec");
	expect_nothing(2);
}

TEST(each_of_many_cpus_finds_its_own_partner)
{
	const int cpus = 5000;

	for (int cpu = 0; cpu < cpus; cpu++)
		labels_set_number(&add(ROLE_INSTRUCTIONS, 2 * cpu + 2)->labels, HWT_LABEL_CPU, cpu);
	for (int cpu = cpus - 1; cpu >= 0; cpu--)
		labels_set_number(&add(ROLE_CYCLES, cpu + 1)->labels, HWT_LABEL_CPU, cpu);
	derive(1);
	for (size_t row = 0; row < (size_t)cpus; row++)
		expect(row, 2, "insn per cycle");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(the_default_events_read_as_in_perf, empty_frame),
		cmocka_unit_test_teardown(a_missing_value_or_a_zero_divisor_gives_nothing,
					  empty_frame),
		cmocka_unit_test_teardown(a_level_has_no_rate, empty_frame),
		cmocka_unit_test_teardown(modes_and_kinds_of_core_share_only_the_clock,
					  empty_frame),
		cmocka_unit_test_teardown(each_group_keeps_to_its_own_divisor, empty_frame),
		cmocka_unit_test_teardown(cgroups_are_kept_apart, empty_frame),
		cmocka_unit_test_teardown(each_of_many_cpus_finds_its_own_partner, empty_frame),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
