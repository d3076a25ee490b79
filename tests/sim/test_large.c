/* SPDX-License-Identifier: MIT */
/* A machine with 512 CPUs. */
#include <errno.h>
#include <sys/resource.h>

#include "tally.h"

enum {
	PACKAGES = 4,
	CPUS = 512,
	DESCRIPTORS = 2 * CPUS + 64,
};

static void limit_descriptors(rlim_t count)
{
	struct rlimit limit;

	assert_ok(getrlimit(RLIMIT_NOFILE, &limit));
	limit.rlim_cur = count;
	if (setrlimit(RLIMIT_NOFILE, &limit)) {
		print_message("the hard limit on open files is below %ju\n", (uintmax_t)count);
		skip();
	}
}

/* CPU N retires N + 1 instructions in a microsecond. */
static int boot(void **state UNUSED)
{
	sim_boot_large(PACKAGES, CPUS / PACKAGES);
	for (int cpu = 0; cpu < CPUS; cpu++)
		sim_set_rate("cpu", SIM_INSTRUCTIONS, cpu, (uint64_t)cpu + 1);
	return 0;
}

static double retired_in_a_ms(size_t first_cpu, size_t count)
{
	return 1000.0 * (double)(count * (2 * first_cpu + count + 1)) / 2;
}

static void check_split(enum hwt_label label, uint64_t also, size_t cpus_in_a_row)
{
	limit_descriptors(DESCRIPTORS);
	tally_open("instructions", .cpus = "all", .split = HWT_BY(label) | also);
	assert_int_equal(tally_measure(1), CPUS / cpus_in_a_row);
	for (size_t row = 0; row < CPUS / cpus_in_a_row; row++)
		assert_reading(row, OK, retired_in_a_ms(row * cpus_in_a_row, cpus_in_a_row));
}

TEST(all_cpus_add_up)
{
	limit_descriptors(DESCRIPTORS);
	tally_open("{instructions,cycles},power/energy-pkg/", .cpus = "all");
	assert_int_equal(tally_measure(1), 3);
	assert_reading(0, OK, retired_in_a_ms(0, CPUS));
	assert_reading(1, OK, CPUS * true_count("cpu", SIM_CYCLES, 1));
	assert_reading(2, OK, PACKAGES * true_count("power", 2, 1) * 0x1p-32);
}

TEST(a_tick_reads_each_group_once)
{
	size_t before;

	limit_descriptors(DESCRIPTORS);
	tally_open("{instructions,cycles}", .cpus = "all");
	tally_run(1);
	before = sim_calls(SIM_READ);
	tally_read(HWT_SPAN_INTERVAL);
	assert_int_equal(sim_calls(SIM_READ) - before, CPUS);
}

TEST(each_cpu_core_package_and_node_gets_its_row)
{
	check_split(HWT_LABEL_CPU, 0, 1);
	assert_int_equal(tally_label(CPUS - 1, HWT_LABEL_CPU), CPUS - 1);
	check_split(HWT_LABEL_CORE, HWT_BY(HWT_LABEL_DIE) | HWT_BY(HWT_LABEL_PACKAGE), 2);
	check_split(HWT_LABEL_PACKAGE, 0, CPUS / PACKAGES);
	check_split(HWT_LABEL_NODE, 0, CPUS / PACKAGES);
}

TEST(a_cpus_number_is_not_its_position)
{
	tally_open("instructions", .cpus = "511,64,255-256", .split = HWT_BY(HWT_LABEL_CPU));
	assert_int_equal(tally_measure(1), 4);
	for (size_t row = 0; row < 4; row++)
		assert_reading(row, OK,
			       retired_in_a_ms((size_t)tally_label(row, HWT_LABEL_CPU), 1));
}

TEST(a_task_costs_no_descriptor_for_each_cpu)
{
	tally_open("instructions", .flags = HWT_COUNTERS_NO_INHERIT);
	assert_int_equal(sim_descriptors(), 1);
	sim_task_run(SIM_SELF, CPUS - 1);
	tally_measure(1);
	assert_reading(0, OK, retired_in_a_ms(CPUS - 1, 1));
}

TEST(events_take_turns_where_descriptors_are_short)
{
	static const rlim_t limits[] = { DESCRIPTORS, 1500, 2000 };

	for (size_t at = 0; at < ARRAY_SIZE(limits); at++) {
		tally_close();
		limit_descriptors(limits[at]);
		tally_open(raw_events("cpu", 4), .cpus = "all");
		tally_measure(40);
		for (size_t i = 0; i < 4; i++)
			assert_reading(i, SCALED, CPUS * true_count("cpu", nth_config(i), 40));
	}
}

TEST(too_few_descriptors_is_an_error_that_gives_the_need)
{
	tally_close();
	limit_descriptors(CPUS / 2);
	assert_int_equal(tally_try("instructions", .cpus = "all"), -EMFILE);
	assert_contains(hwt_error_message(), "512");
	assert_contains(hwt_error_message(), "ulimit -n");
	assert_int_equal(sim_descriptors(), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(all_cpus_add_up),
		cmocka_unit_test(a_tick_reads_each_group_once),
		cmocka_unit_test(each_cpu_core_package_and_node_gets_its_row),
		cmocka_unit_test(a_cpus_number_is_not_its_position),
		cmocka_unit_test(a_task_costs_no_descriptor_for_each_cpu),
		cmocka_unit_test(events_take_turns_where_descriptors_are_short),
		cmocka_unit_test(too_few_descriptors_is_an_error_that_gives_the_need),
	};

	return cmocka_run_group_tests(tests, boot, tally_halt);
}
